"""Incremental support counters: a known candidate costs only the baskets that came or went since it was counted."""

from typing import Protocol

import numpy as np

from bloomtally.counting.selection import Scope
from bloomtally.errors import LimitError
from bloomtally.limits import EXPLOSION_REMEDY, Limits
from bloomtally.mining.itemsets import Level
from bloomtally.mining.pairs import Pairs
from bloomtally.mining.search import Search
from bloomtally.native.arrays import Counts, Items, Mask

_SLACK = 1.5  # Counters that are no longer needed stay until there are this many times too many.
_PAIR_BYTES = 16


def _set_bytes(sets: Items) -> int:
    return sets.nbytes + 32 * len(sets)  # With its count, and its hash and slots in the index.


class Source(Protocol):
    """Counts over a scope, less those over the scope `before`. It reads only where the two differ."""

    def count(self, sets: Items, scope: Scope, before: Scope | None) -> Counts: ...

    def pairs(self, items: Items, fresh: Mask, scope: Scope, before: Scope | None) -> Pairs:
        """The pairs of these items that have a fresh one."""


class Tally:
    """A mining.search.Counter over `scope`. Move it, and the counters follow when next asked.

    Each table remembers its own scope, so a search that fails halfway leaves them all usable.
    """

    def __init__(self, source: Source, scope: Scope, limits: Limits) -> None:
        self.move(source, scope, limits.memory_mb << 20)
        self._levels: dict[int, tuple[Scope, Level]] = {}
        self._pairs = scope, np.empty(0, np.int32), Pairs.join()

    def move(self, source: Source, scope: Scope, room: int) -> None:
        """`room` is in bytes, and less than the limit where other tallies share that."""
        self._source: Source | None = source
        self.scope = scope
        self.room = room

    def rest(self) -> None:
        """Let go of the source until the next move, since it may keep deleted segments mapped."""
        self._source = None

    @property
    def source(self) -> Source:
        assert self._source, "a tally at rest counts nothing"
        return self._source

    @property
    def size(self) -> int:
        """How many counters it keeps."""
        return len(self._pairs[2]) + sum(len(level) for _, level in self._levels.values())

    @property
    def bytes(self) -> int:
        levels = self._levels.values()
        return _PAIR_BYTES * len(self._pairs[2]) + sum(_set_bytes(level.sets) for _, level in levels)

    def _make_room(self, more: int) -> None:
        if self.bytes + more > self.room:
            raise LimitError(f"the counters would take more than limits.memory_mb leaves: {EXPLOSION_REMEDY}")

    @property
    def baskets(self) -> int:
        return self.scope.baskets

    def count(self, sets: Items) -> Counts:
        size = sets.shape[1]
        if size not in self._levels:
            self._make_room(_set_bytes(sets))
            counts = self.source.count(sets, self.scope, None)
            self._levels[size] = self.scope, Level(sets, counts)
            return counts
        before, known = self._levels[size]
        if before != self.scope:
            known = known.recounted(known.counts + self.source.count(known.sets, self.scope, before))
        rows = known.find(sets)
        if len(late := np.flatnonzero(rows < 0)):
            self._make_room(_set_bytes(sets[late]))
            rows[late] = len(known) + np.arange(len(late))
            counted_back = self.source.count(sets[late], self.scope, None)
            known = Level(np.concatenate([known.sets, sets[late]]), np.concatenate([known.counts, counted_back]))
        self._levels[size] = self.scope, known
        return known.counts[rows]

    def pairs(self, items: Items) -> Pairs:
        before, known, pairs = self._pairs
        if before != self.scope and len(known):
            pairs += self.source.pairs(known, np.ones(len(known), np.bool_), self.scope, before)
        together = np.union1d(known, items)
        if (late := ~np.isin(together, known)).any():
            pairs += self.source.pairs(together, late, self.scope, None)
        self._make_room(_PAIR_BYTES * (len(pairs) - len(self._pairs[2])))
        self._pairs = self.scope, together, pairs
        return pairs

    def trim(self, search: Search) -> None:
        """Forget counters that this search, over the present scope, had little use for."""
        used = {level.size: level for level in search.counted if isinstance(level, Level)}
        self._levels = {
            size: (scope, known) if len(known) <= _SLACK * len(used[size]) else (self.scope, used[size])
            for size, (scope, known) in self._levels.items()
            if size in used
        }
        scope, known_items, pairs = self._pairs
        if len(known_items) > _SLACK * len(items := np.intersect1d(known_items, search.frequent.items)):
            self._pairs = scope, items, pairs.take(pairs.level().within(items))
