"""Incremental support counters: a known candidate costs only the baskets that came or went since it was counted."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np

from bloomtally.counting.selection import Scope
from bloomtally.errors import LimitError
from bloomtally.limits import EXPLOSION_REMEDY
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

    announced: int  # How many items it knows. One that is announced later may turn out to be in old baskets.

    def items(self, scope: Scope, before: Scope | None) -> Items:
        """At least every item of the baskets in which they differ, ascending."""

    def count(self, sets: Items, scope: Scope, before: Scope | None) -> Counts: ...

    def pairs(self, items: Items, fresh: Mask, scope: Scope, before: Scope | None) -> Pairs:
        """The pairs of these items that have a fresh one."""


def _bytes(levels: Iterable[Level], pairs: Pairs) -> int:
    return _PAIR_BYTES * len(pairs) + sum(_set_bytes(level.sets) for level in levels)


@dataclass(frozen=True)
class Counters:
    """What a search leaves for the next. It never changes, so any thread may start from it."""

    scope: Scope
    threshold: int
    announced: int
    items: Items | None  # At least those that the baskets hold, unless only listed candidates were counted.
    levels: Mapping[int, Level]  # By size.
    paired: Items
    pairs: Pairs  # Of the paired items.

    @property
    def size(self) -> int:
        return len(self.pairs) + sum(map(len, self.levels.values()))

    @property
    def bytes(self) -> int:
        return _bytes(self.levels.values(), self.pairs)


class Tally:
    """A mining.search.Counter over `scope`. The counters that it starts from are moved there when they are needed."""

    def __init__(self, source: Source, scope: Scope, room: int, start: Counters | None = None) -> None:
        """`room` is in bytes."""
        self.source = source
        self.scope = scope
        self._room = room
        self._start = start
        self._may_forget = start is not None
        self._items: Items | None = None
        self._levels = {size: (start.scope, level) for size, level in start.levels.items()} if start else {}
        self._pairs = (
            (start.scope, start.paired, start.pairs) if start else (scope, np.empty(0, np.int32), Pairs.join())
        )

    def _make_room(self, more: int) -> None:
        if _bytes((level for _, level in self._levels.values()), self._pairs[2]) + more > self._room:
            raise LimitError(f"the counters would take more than limits.memory_mb leaves: {EXPLOSION_REMEDY}")

    @property
    def baskets(self) -> int:
        return self.scope.baskets

    def items(self) -> Items:
        if self._items is None:
            self._items = self._held_items()
        return self._items

    def _held_items(self) -> Items:
        start, source = self._start, self.source
        if start is None or start.items is None or source.announced - start.announced > len(start.items):
            return source.items(self.scope, None)
        changed = [] if start.scope == self.scope else [source.items(self.scope, start.scope)]
        newer = np.arange(start.announced, source.announced, dtype=np.int32)
        items = np.unique(np.concatenate([start.items, newer, *changed]))
        return items[items < source.announced]

    def count(self, sets: Items) -> Counts:
        return self._or_afresh(partial(self._count, sets))

    def pairs(self, items: Items) -> Pairs:
        return self._or_afresh(partial(self._count_pairs, items))

    def _or_afresh[Counted](self, count: Callable[[], Counted]) -> Counted:
        """The counters that it started from must never be what takes it past a limit."""
        try:
            return count()
        except LimitError:
            if not self._may_forget:
                raise
        self._may_forget = False
        self._levels = {}
        self._pairs = self.scope, np.empty(0, np.int32), Pairs.join()
        return count()

    def _count(self, sets: Items) -> Counts:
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

    def _count_pairs(self, items: Items) -> Pairs:
        before, known, pairs = self._pairs
        if before != self.scope and len(known):
            pairs += self.source.pairs(known, np.ones(len(known), np.bool_), self.scope, before)
        together = np.union1d(known, items)
        if (late := ~np.isin(together, known)).any():
            pairs += self.source.pairs(together, late, self.scope, None)
        self._make_room(_PAIR_BYTES * (len(pairs) - len(self._pairs[2])))
        self._pairs = self.scope, together, pairs
        return pairs

    def kept(self, search: Search) -> Counters:
        """Less those that this search had little use for."""
        levels = {}
        for used in search.counted:
            if isinstance(used, Level):
                scope, known = self._levels.get(used.size, (self.scope, used))
                levels[used.size] = known if scope == self.scope and len(known) <= _SLACK * len(used) else used
        scope, paired, pairs = self._pairs
        needed = np.intersect1d(paired, search.frequent.items if scope == self.scope else paired[:0])
        if len(paired) > _SLACK * len(needed):
            paired, pairs = needed, pairs.take(pairs.level().within(needed))
        items = self._items
        if items is not None:
            items = items[self.count(items[:, None]) > 0]
        return Counters(self.scope, search.threshold, self.source.announced, items, levels, paired, pairs)
