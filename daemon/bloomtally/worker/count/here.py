"""Counting over partitions that this worker holds. The leader's own share goes this way too."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np

from bloomtally.counting.announced import Announced
from bloomtally.counting.matching import Matches
from bloomtally.counting.selection import Scope
from bloomtally.counting.shard import Piece, Shard
from bloomtally.counting.slices import Slices
from bloomtally.counting.versions import Versions
from bloomtally.errors import WorkerError
from bloomtally.limits import Limits
from bloomtally.native.arrays import Counts, Indices, Items
from bloomtally.store.matches import MatchCache
from bloomtally.store.segment import Damaged, Segment
from bloomtally.worker.count.work import Outcome, Work, nothing
from bloomtally.worker.ingest.ingest import Ingest
from bloomtally.worker.ingest.snapshot import Discard, Hurry


@dataclass(frozen=True)
class Holdings:
    """What all threads count from."""

    ingest: Ingest
    matches: MatchCache
    versions: Versions
    limits: Limits

    def held(self, partitions: Collection[int]) -> set[int]:
        return self.ingest.snapshots.keys() & partitions


class Here:
    """For one thread, and a short time: it keeps the segments that it last counted mapped."""

    def __init__(self, holdings: Holdings, items: Announced) -> None:
        self.items = items
        self._holdings = holdings
        self._segments: list[Segment] = []
        self._shard = Shard([], holdings.limits)

    def perform(self, work: Work, partitions: Collection[int]) -> Outcome | None:
        """None while any of the partitions cannot be counted up to the cut, and may yet be."""
        if (segments := self._reached(work, partitions)) is None:
            return None
        if segments != self._segments:
            holdings = self._holdings
            pieces = [Piece(segment.table, partial(_matches, holdings, self.items, segment)) for segment in segments]
            self._shard = Shard(pieces, holdings.limits, holdings.versions)
            self._segments = segments
        scope = self._shard.scope(work.selection)
        before = self._shard.scope(work.before) if work.before else None
        try:
            counts, keys = self._count(work, scope, before)
        except Damaged:
            return None  # Ingest reads that segment's records again.
        except OSError as error:
            raise WorkerError(f"the worker cannot write its scratch files: {error.strerror}") from error
        floors = [segment.header.kept_since for segment in segments if segment.header.kept_since is not None]
        earlier = (before.baskets, before.digest) if before else (0, 0)
        return Outcome((scope.baskets, scope.digest), earlier, max(floors, default=None), counts, keys)

    def _reached(self, work: Work, partitions: Collection[int]) -> list[Segment] | None:
        ingest = self._holdings.ingest
        snapshots = [snapshot for number, snapshot in ingest.snapshots.items() if number in partitions]
        reached = len(snapshots) == len(partitions)
        for snapshot in snapshots:
            offset = work.selection.cut.offsets[snapshot.partition]
            if snapshot.gap:
                raise WorkerError(f"{snapshot.gap}: restore the segments, or run `bloomtally gaps accept`")
            if not snapshot.covers(offset):
                if snapshot.problem:
                    raise WorkerError(snapshot.problem)
                ingest.ask(Hurry(snapshot.partition, offset))
                reached = False
        return [segment for snapshot in snapshots for segment in snapshot.segments] if reached else None

    def _count(self, work: Work, scope: Scope, before: Scope | None) -> tuple[Counts, Indices | Items]:
        shard = self._shard
        match work.operation:
            case "total":
                return nothing(), nothing()
            case "items":
                return nothing(), shard.items(scope, before)
            case "sets":
                return shard.count(work.items, scope, before), nothing()
            case "pairs":
                pairs = shard.pairs(work.items, work.detail.astype(np.bool_), scope, before)
                return pairs.counts, pairs.keys
            case "sample":
                return shard.sample(scope, int(work.detail[0]))
            case "hour" | "group" | "batch":
                census = shard.census(scope, work.operation, work.items)
                return census.counts, census.keys
            case "literal":
                return shard.literal(work.detail.astype(np.uint32), scope, self._slices), nothing()

    def _slices(self, place: int) -> Slices:
        segment = self._segments[place]
        with _reading(self._holdings, segment):
            segment.verify()
        return segment.slices


def _matches(holdings: Holdings, items: Announced, segment: Segment) -> Matches:
    with _reading(holdings, segment):
        return holdings.matches.matches(segment, items)


@contextmanager
def _reading(holdings: Holdings, segment: Segment) -> Iterator[None]:
    try:
        yield
    except Damaged as damage:
        holdings.ingest.ask(Discard(segment, damage))
        raise
