"""Mining in one process, with no broker: the same encoder, filters and counters under a throwaway key."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import chain, islice

import numpy as np

from bloomtally.analysis.part import Part
from bloomtally.analysis.source import Searched
from bloomtally.baskets.chunk import Baskets
from bloomtally.client.period import Period
from bloomtally.client.rehearsal import Rehearsed
from bloomtally.counting.matching import Matches, match
from bloomtally.counting.runs import RunTable
from bloomtally.counting.selection import Cut, Scope, Selection, hours_between
from bloomtally.counting.shard import Once, Piece, Shard
from bloomtally.counting.slices import Slices
from bloomtally.counting.tally import Tally
from bloomtally.encoding.encoder import Encoder
from bloomtally.encoding.keys import DEFAULT_HASHES, Key
from bloomtally.errors import InputError
from bloomtally.limits import Limits
from bloomtally.mining.condensed.search import Gathering
from bloomtally.mining.itemsets import count_padded
from bloomtally.mining.names import Names
from bloomtally.mining.query import Query
from bloomtally.mining.search import with_subsets
from bloomtally.mining.thresholds import Found, find
from bloomtally.native.arrays import Counts, Items
from bloomtally.native.threads import each
from bloomtally.release.drafts import Ground, Request


class LocalMiner:
    """An analysis.source.Source. `scope` is that of the period, which a file that lacks its columns fails at once."""

    def __init__(self, chunks: Iterable[Baskets], period: Period, limits: Limits, hashes: int = DEFAULT_HASHES) -> None:
        self.hashes = hashes
        self.limits = limits
        self._read: Sequence[str] = ()
        self._group_names: Sequence[str] = ()
        self._key = Key.generate(hashes)
        self._encoder = Encoder(self._key)
        self._now = time.time()
        self._has_times = self._has_groups = True
        self.chosen = self.part(period.groups, *period.hours())
        pieces = list(each(self._piece, enumerate(self._noted(chunks))))
        self.names = Names.of(self._read)
        self._cut = Cut((len(pieces),))
        self.shard = Shard(pieces, limits)
        self.scope = self._scope(self.chosen)

    def _noted(self, chunks: Iterable[Baskets]) -> Iterator[Baskets]:
        for chunk in chunks:
            self._read = chunk.names
            self._group_names = chunk.group_names
            self._has_times &= chunk.hours is not None
            self._has_groups &= chunk.groups is not None
            self._check(self.chosen)
            yield chunk

    def _check(self, part: Part) -> None:
        if part.is_timed and not self._has_times:
            raise InputError("a period needs each basket's time: name its column with --time")
        if part.groups and not self._has_groups:
            raise InputError("--in-group needs each basket's group: name its column with --group")

    def _piece(self, numbered: tuple[int, Baskets]) -> Piece:
        """A chunk's number serves as its offset, so that an order's later version supersedes an earlier one."""
        filters = self._encoder.encode(numbered[1]).all_filters()
        filters.runs["offset"] = numbered[0]
        slices = Slices.of(filters)
        matches = Matches.of(*match(slices, self._encoder.positions), slices.rows)
        return Piece(RunTable(0, slices.runs, slices.tags), lambda: matches)

    def _scope(self, part: Part) -> Scope:
        self._check(part)
        since, until, gap = part.bounds
        groups = tuple(map(self._key.group_tag, part.groups)) or None
        return self.shard.scope(Selection(self._cut, since, until, groups, part.other_groups, gap))

    def _numbers(self, names: Iterable[str]) -> Items:
        """A name that no basket has gets a number too, which nothing matches."""
        return np.fromiter(map(self.names.number_of, names), np.int32)

    def _find(self, part: Part, query: Query, candidates: Sequence[Sequence[str]] | None) -> Found:
        listed: list[Items] | None = None
        if candidates is not None:
            numbers = iter(self._numbers(chain.from_iterable(candidates)).tolist())
            listed = with_subsets([set(islice(numbers, len(row))) for row in candidates], self.limits)
        scope = self._scope(part)
        threshold = query.threshold(scope.baskets)
        counter = Once(self.shard, scope, threshold) if threshold else Tally(self.shard, scope, self.limits.memory)
        gathering = Gathering(cache(partial(self.shard.sample, scope, 1)))
        return find(query, counter, self.names, self.limits, listed, gathering=gathering)

    def part(self, groups: tuple[str, ...], since: int | None, until: int | None, window: int | None) -> Part:
        return Part(groups, *hours_between(since, until, window, self._now))

    def search(self, part: Part, query: Query, listed: Sequence[Sequence[str]] | None = None) -> Searched:
        return Searched(part, self._find(part, query, listed), self.names)

    def count(self, part: Part, names: Sequence[str], sets: Items) -> Counts:
        scope = self._scope(part)
        numbers = self._numbers(names)
        return count_padded(lambda some: self.shard.count(numbers[some], scope, None), sets, lambda: scope.baskets)

    def items(self) -> Sequence[str]:
        return self.names

    def by_hour(self, part: Part, holding: Sequence[str] = ()) -> Mapping[int, int]:
        census = self.shard.census(self._scope(part), "hour", self._numbers(holding))
        return dict(zip(census.keys.tolist(), census.counts.tolist(), strict=True))

    def by_group(self, part: Part, holding: Sequence[str] = ()) -> Mapping[str, int]:
        census = self.shard.census(self._scope(part), "group", self._numbers(holding))
        names = {self._key.group_tag(name): name for name in ("", *self._group_names)}
        return dict(
            zip(map(names.__getitem__, census.keys.view(np.uint64).tolist()), census.counts.tolist(), strict=True)
        )

    def ground(self, budget: float, part: Part | None = None) -> Ground:
        """These baskets, as the release pipeline takes them."""
        scope = self.scope if part is None else self._scope(part)
        tally = Tally(self.shard, scope, self.limits.memory)
        return Ground(tally, Names.of(self._read), partial(self.shard.sample, scope), self.limits, budget)

    def rehearse(self, part: Part, request: Request) -> Rehearsed:
        from bloomtally.release.pipeline import release
        from bloomtally.release.runner import BUDGET, AuditRunner

        ground = self.ground(BUDGET, part)
        with AuditRunner() as audits:
            outcome = release(request, ground, audits)
        judgement = outcome.judgement
        result = outcome.result() if judgement.passed else None
        return Rehearsed(part, result, judgement.certified, judgement.verdicts, dict(enumerate(ground.names)))
