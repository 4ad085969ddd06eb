"""All that a reader learns from one result: a range for the count of every set."""

from dataclasses import dataclass, replace

import numpy as np

from bloomtally.plugin import Case, Counts, Items, Itemsets, Level, Mask

UNBOUNDED = 1 << 60


@dataclass(frozen=True)
class Published:
    itemsets: Itemsets
    base: int = 1  # A count r, the total too, stands for r to r + base - 1.
    threshold: int | None = None  # Sets that are not published have a count below this, except:
    max_length: int | None = None  # those with more items,
    hidden: tuple[tuple[int, ...], ...] = ()  # these and their supersets,
    watched: tuple[Level, ...] | None = None  # and, where there is a fixed list, those not on it.

    @classmethod
    def of(cls, case: Case) -> "Published":
        """The most that a release can tell: nothing is hidden."""
        watched = case.border if case.listed else None
        return cls(case.release, case.policy.base, case.threshold, case.max_length, watched=watched)

    def hiding(self, hidden: tuple[tuple[int, ...], ...]) -> "Published":
        return replace(self, itemsets=self.itemsets.without(hidden), hidden=hidden)

    @property
    def total(self) -> tuple[int, int]:
        return self.itemsets.baskets, self.itemsets.baskets + self.base - 1

    def limits(self, sets: Items) -> tuple[Counts, Counts]:
        """The least and the greatest count that the result states for each of these sets of one size."""
        low, high = np.zeros(len(sets), np.int64), np.full(len(sets), UNBOUNDED)
        if self.threshold is not None:
            high[self._would_show(sets)] = self.threshold - 1
        counts = counts_in(self.itemsets.levels, sets)
        shown = counts >= 0
        low[shown], high[shown] = counts[shown], counts[shown] + self.base - 1
        return low, high

    def _would_show(self, sets: Items) -> Mask:
        shown = np.full(len(sets), self.max_length is None or sets.shape[1] <= self.max_length)
        if self.watched is not None:
            shown &= counts_in(self.watched, sets) >= 0
        for itemset in self.hidden:
            shown &= np.isin(sets, itemset).sum(axis=1) < len(set(itemset))
        return shown


def counts_in(levels: tuple[Level, ...], sets: Items) -> Counts:
    """Each set's count in the level of its size, or -1."""
    for level in levels:
        if len(level) and level.size == sets.shape[1]:
            rows = level.find(sets)
            return np.where(rows >= 0, level.counts[rows], -1)
    return np.full(len(sets), -1, np.int64)
