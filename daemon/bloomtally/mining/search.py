"""The level-wise search for frequent itemsets (the paper's Algorithm 1), over any counter."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bloomtally.errors import LimitError
from bloomtally.limits import EXPLOSION_REMEDY, Limits
from bloomtally.mining.candidates import candidates
from bloomtally.mining.itemsets import Itemsets, Level
from bloomtally.mining.pairs import Pairs
from bloomtally.native.arrays import Counts, Items


class Counter(Protocol):
    """The counts of candidates, all over the same baskets. Who counts, and where, is not the search's concern."""

    @property
    def baskets(self) -> int: ...

    def items(self) -> Items:
        """At least every item that some basket holds, ascending."""

    def count(self, sets: Items) -> Counts:
        """The support of each row."""

    def pairs(self, items: Items) -> Pairs:
        """The supports of the pairs of these items, which ascend. A pair that is left out is not frequent."""


@dataclass(frozen=True)
class Search:
    """The frequent sets, and everything that was counted to find them."""

    frequent: Itemsets
    threshold: int
    best_item: int  # The highest count of any item, frequent or not.
    counted: tuple[Level | Pairs, ...] = ()

    @classmethod
    def of(cls, baskets: int, levels: list[Level], threshold: int, counted: Sequence[Level | Pairs]) -> Search:
        best_item = int(counted[0].counts.max(initial=0)) if counted else 0
        return cls(Itemsets(baskets, tuple(filter(len, levels))), threshold, best_item, tuple(counted))

    def border(self) -> tuple[Level, ...]:
        """The negative border by size: infrequent sets whose subsets are all frequent."""
        border = []
        for level in self.counted:
            if isinstance(level, Pairs):
                level = level.level()
                level = level.take(level.within(self.frequent.items))
            border.append(level.take(level.counts < self.threshold))
        return tuple(border)


def grow(
    counter: Counter,
    items: Items,
    threshold: int,
    limits: Limits,
    max_length: int | None = None,
    required: Collection[int] = (),
) -> Search:
    """The frequent sets of these items. With `required` items, at least all those that hold one of them."""
    singles = Level(items[:, None], counter.count(items[:, None]))
    level = singles.take(singles.counts >= threshold)
    counted: list[Level | Pairs] = [singles]
    levels = [level]
    if not required:
        _foresee(np.zeros(len(level), np.int32), counter.baskets, level.counts, threshold, limits, max_length)
    if len(level) > 1 and max_length != 1:
        counted.append(pairs := counter.pairs(np.sort(level.sets[:, 0])))
        met = pairs.take(pairs.counts >= threshold).level()
        if required:
            met = met.take(met.within(met.sets[np.isin(met.sets, list(required)).any(axis=1)]))
        met = met.take(met.within(level.sets))  # The counter may know of more.
        _check_size(len(met), limits)
        levels.append(level := _rarest_first(met, level))
        pivots = level.sets[:, 0]
        _foresee(pivots, singles.counts[singles.find(pivots[:, None])], level.counts, threshold, limits, max_length)
    room = limits.candidates
    while True:
        _check_size(found := sum(map(len, levels)), limits)
        if not 1 < level.size < min(len(level), max_length or found):
            return Search.of(counter.baskets, levels, threshold, counted)
        sets = candidates(level, room)
        room -= len(sets)
        counted.append(level := Level(sets, counter.count(sets)))
        levels.append(level := level.take(level.counts >= threshold))


def _check_size(itemsets: int, limits: Limits) -> None:
    if itemsets > limits.itemsets:
        raise LimitError(f"there are over {limits.itemsets:,} frequent itemsets: {EXPLOSION_REMEDY}")


def _foresee(
    parents: Items, parent_counts: Counts | int, counts: Counts, threshold: int, limits: Limits, max_length: int | None
) -> None:
    """Refuse at once where a long set must be frequent, and with it all of its subsets.

    An item added to a parent loses it a known number of baskets, and several together lose at most their sum.
    """
    for length in (16, 24, 64, 512, 4096):
        harmless = (parent_counts - counts) * length <= parent_counts - threshold
        if np.bincount(parents[harmless]).max(initial=0) >= length:
            _check_size(sum(math.comb(length, size + 1) for size in range(min(length, max_length or 64))), limits)


def _rarest_first(pairs: Level, singles: Level) -> Level:
    """The pairs of these items, sorted with rare items first: a set costs what its first item's rows cost."""
    by_rarity = singles.sets[np.argsort(singles.counts, kind="stable"), 0]
    rank = np.empty(by_rarity.max() + 1, np.int32)
    rank[by_rarity] = np.arange(len(by_rarity))
    ranks = np.sort(rank[pairs.sets])
    order = np.lexsort(ranks.T[::-1])
    return Level(by_rarity[ranks[order]], pairs.counts[order])


def with_subsets(listed: Sequence[Collection[int]], limits: Limits) -> list[Items]:
    """A list of candidates by size, with all of their subsets, which rules need."""
    levels: list[Items] = []
    longest = max(map(len, listed), default=0)
    for size in range(longest, 0, -1):
        parts = [np.array([sorted(row) for row in listed if len(row) == size], np.int32).reshape(-1, size)]
        parts += [np.delete(above, column, axis=1) for above in levels[-1:] for column in range(size + 1)]
        levels.append(np.unique(np.concatenate(parts), axis=0))
        if max(2**longest, sum(map(len, levels))) > limits.itemsets:
            raise LimitError(f"with their subsets the candidates are over {limits.itemsets:,}: list fewer")
    return levels[::-1]


def count_listed(counter: Counter, listed: Sequence[Items], threshold: int) -> Search:
    """The frequent ones among candidates that come with their subsets."""
    levels: list[Level] = []
    counted: list[Level] = []
    for sets in listed:
        if levels:
            sets = sets[levels[-1].having_subsets(sets, sets.shape[1])]
        counted.append(level := Level(sets, counter.count(sets)))
        levels.append(level.take(level.counts >= threshold))
    return Search.of(counter.baskets, levels, threshold, counted)
