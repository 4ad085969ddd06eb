"""One piece of counting, over some of the partitions held here. The leader's own share goes this way too."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from bloomtally.counting.matching import Matches
from bloomtally.counting.selection import Selection
from bloomtally.counting.shard import Piece, Shard, count_literal
from bloomtally.errors import WorkerError
from bloomtally.mining.pairs import Pairs
from bloomtally.native.arrays import Counts, Indices, Items
from bloomtally.store.matches import MatchCache
from bloomtally.store.segment import Damaged, Segment
from bloomtally.wire.exchange import Operation
from bloomtally.worker.context import Context
from bloomtally.worker.feed import Feed
from bloomtally.worker.ingest import Ingest


class Shifted(Exception):
    """Baskets were deleted, or found damaged, while they were being counted. Start again."""


def _nothing() -> np.ndarray:
    return np.empty(0, np.int32)


@dataclass(frozen=True)
class Work:
    """`detail` says which items are fresh (pairs), one in how many (sample), the cuts (census) or the filters."""

    operation: Operation
    selection: Selection
    before: Selection | None = None
    items: Items = field(default_factory=_nothing)
    detail: np.ndarray = field(default_factory=_nothing)


@dataclass(frozen=True)
class Outcome:
    baskets: int
    baskets_before: int
    kept_since: int | None
    counts: Counts  # For a sample, its baskets' lengths.
    keys: Indices | Items  # Of pairs and of a census; for a sample, its items.

    def renumbered(self, operation: Operation, numbers: Items) -> "Outcome":
        counts, keys = self.counts, self.keys
        if operation == "pairs":
            pairs = Pairs(keys.astype(np.int64), counts).named(numbers)
            counts, keys = pairs.counts, pairs.keys
        elif operation == "sample":
            keys = numbers[np.minimum(keys, len(numbers) - 1)]
        return Outcome(self.baskets, self.baskets_before, self.kept_since, counts, keys)


class Counting:
    def __init__(self, context: Context, ingest: Ingest, cache: MatchCache) -> None:
        self._context, self._ingest, self._cache = context, ingest, cache

    def held(self, partitions: Collection[int]) -> set[int]:
        return self._ingest.feeds.keys() & partitions

    def perform(self, work: Work, partitions: Collection[int]) -> Outcome | None:
        """None while any of the partitions has not reached the cut."""
        feeds, stored = self._ingest.feeds, []
        for partition in partitions:
            if (feed := feeds.get(partition)) is None:
                return None
            if feed.gap:
                raise WorkerError(f"{feed.gap}: restore the segments, or run `bloomtally gaps accept`")
            offset = max((stretch.stop[partition] for stretch in work.selection.stretches), default=0)
            if (segments := feed.segments(offset)) is None:
                if feed.problem:
                    raise WorkerError(feed.problem)
                if feed.wanted != offset and not feed.start < feed.wanted < offset:
                    feed.wanted = offset
                    self._ingest.wake.set()
            stored.append((feed, segments))
        if any(segments is None for _, segments in stored):
            return None
        try:
            return self._count(work, [(feed, segment) for feed, segments in stored for segment in segments or ()])
        except OSError as error:
            raise WorkerError(f"the worker cannot write its scratch files: {error.strerror}") from error

    def _count(self, work: Work, stored: list[tuple[Feed, Segment]]) -> Outcome:
        control = self._context.control
        known = len(control.ids)
        positions = control.positions[:known]

        def matches(feed: Feed, segment: Segment) -> Matches:
            with _reading(feed, segment):
                return self._cache.matches(segment, positions)

        pieces = [Piece(segment.table, partial(matches, feed, segment)) for feed, segment in stored]
        shard = Shard(pieces, self._context.config.limits)
        scope, before = shard.scope(work.selection), shard.scope(work.before) if work.before else None
        counts, keys = np.empty(0, np.int64), _nothing()
        match work.operation:
            case "sets":
                counts = shard.count(work.items, scope, before)
            case "pairs":
                pairs = shard.pairs(work.items, work.detail.astype(np.bool_), scope, before)
                counts, keys = pairs.counts, pairs.keys
            case "sample":
                counts, keys = shard.sample(scope, int(work.detail[0]))
            case "census":
                census = shard.census(work.selection, work.detail)
                counts, keys = census.counts, census.keys
            case "literal":
                counts = np.zeros(len(work.detail), np.int64)
                for feed, segment in stored:
                    with _reading(feed, segment):
                        segment.verify()
                    counts += count_literal(segment.table, segment.slices, work.selection, work.detail.astype("u4"))
        floors = [segment.header.kept_since for _, segment in stored if segment.header.kept_since is not None]
        return Outcome(scope.baskets, before.baskets if before else 0, max(floors, default=None), counts, keys)


@contextmanager
def _reading(feed: Feed, segment: Segment) -> Iterator[None]:
    try:
        yield
    except Damaged as damage:
        feed.damaged.append((segment, damage))
        raise Shifted from damage
