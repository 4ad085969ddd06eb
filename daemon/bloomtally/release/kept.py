"""No published count falls for a few baskets, since its fall would name what those baskets held.

For a true count c that was last published as p, a release gives max(floor(c), min(p, floor(c + slack))), where
floor rounds to the base and the slack is min_group - 1. That keeps every set at or below its subsets.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bloomtally.mining.itemsets import Itemsets, Level
from bloomtally.mining.pairs import Pairs
from bloomtally.mining.search import Counter
from bloomtally.mining.thresholds import rounded
from bloomtally.native.arrays import Counts, Items
from bloomtally.release.earlier import EarlierRelease, union


def last_published(releases: Sequence[EarlierRelease]) -> Itemsets:
    """Each set's count after these releases, oldest first. A coarser count that agrees with it leaves it be."""
    every = union(release.itemsets for release in releases)
    levels: list[Level] = []
    for level, subsets in zip(every.levels, every.subsets, strict=True):
        counts = np.zeros(len(level), np.int64)
        for release in releases:
            low, high = release.limits(level)
            counts = np.where(counts > high, np.where(low > 0, low, high), np.maximum(counts, low))
        if levels:  # A set that has not been shown for a while fell with its subsets.
            counts = np.minimum(counts, levels[-1].counts[subsets].min(axis=1))
        levels.append(level.recounted(counts))
    return Itemsets(0, tuple(levels))


def any_fell(first: EarlierRelease, second: EarlierRelease) -> bool:
    levels = union([first.itemsets, second.itemsets]).levels
    return any((first.limits(level)[0] > second.limits(level)[1]).any() for level in levels)


class KeptCounter:
    """A Counter whose counts, once rounded down, are those to publish. So the threshold is tested on them too."""

    def __init__(self, counter: Counter, previous: Itemsets, base: int, slack: int) -> None:
        self.previous = rounded(previous, base)
        self._counter = counter
        self._slack = slack
        self._true = {level.size: np.zeros(len(level), np.int64) for level in self.previous.levels}
        items = self.previous.items[:, None]
        self.baskets = max(counter.baskets, int(self.count(items).max()) if len(items) else 0)

    def items(self) -> Items:
        return np.union1d(self._counter.items(), self.previous.items)

    def count(self, sets: Items) -> Counts:
        return self._kept(sets, self._counter.count(sets))

    def pairs(self, items: Items) -> Pairs:
        pairs = self._counter.pairs(items)
        if len(self.previous.levels) < 2:
            return pairs
        return replace(pairs, counts=self._kept(pairs.level().sets, pairs.counts))

    def _kept(self, sets: Items, counts: Counts) -> Counts:
        for previous in self.previous.levels[sets.shape[1] - 1 : sets.shape[1]]:
            rows = previous.find(sets)
            known = rows >= 0
            self._true[previous.size][rows[known]] = counts[known]
            return np.maximum(counts, np.minimum(previous.counts[rows] * known, counts + self._slack))
        return counts

    def true(self, level: Level) -> Level:
        """Sets that were counted here, with their true counts."""
        for previous in self.previous.levels[level.size - 1 : level.size]:
            rows = previous.find(level.sets)
            return Level(level.sets, np.where(rows >= 0, self._true[level.size][rows], level.counts))
        return level
