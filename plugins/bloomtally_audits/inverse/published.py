"""All that a reader learns from one result: a range for the count of every set."""

from dataclasses import dataclass, replace

import numpy as np

from bloomtally.plugin import UNBOUNDED, Case, Counts, Items, Itemsets, Level, Mask


@dataclass(frozen=True)
class Published:
    itemsets: Itemsets
    base: int = 1  # A count r, the total too, stands for r to r + base - 1.
    threshold: int | None = None  # Sets that are not published have a count below this, except:
    max_length: int | None = None  # those with more items,
    hidden: tuple[tuple[int, ...], ...] = ()  # these and their supersets,
    watched: tuple[Level, ...] | None = None  # where there is a fixed list, those not on it,
    excluded: tuple[int, ...] = ()  # and those with one of these items.
    previous: tuple[Level, ...] = ()  # A set's count reaches any multiple of the base up to its count here
    slack: int = 0  # this many baskets early.
    exact: Itemsets | None = None  # With `previous`: a count that did not fall is taken to be too high only if it is.
    room: int = 0  # Every upper bound is lowered by this.

    @classmethod
    def of(cls, case: Case) -> Published:
        """The most that a release can tell: nothing is hidden, and the reader knows where nothing was taken back."""
        published = cls(case.release, case.policy.base, case.threshold, case.max_length, excluded=case.excluded)
        if case.listed:
            published = replace(published, watched=case.border)
        if len(case.previous):
            slack = case.policy.min_group - 1
            published = replace(published, previous=case.previous.levels, slack=slack, exact=case.exact)
        return published

    def hiding(self, hidden: tuple[tuple[int, ...], ...]) -> Published:
        return replace(self, itemsets=self.itemsets.without(hidden), hidden=hidden)

    @property
    def total(self) -> tuple[int, int]:
        shown = self.itemsets.baskets
        kept = self.exact is not None and self.exact.baskets < shown
        return shown - self.slack * kept, shown + self.base - 1 - self.room

    def limits(self, sets: Items) -> tuple[Counts, Counts]:
        """The least and the greatest count that the result states for each of these sets of one size."""
        counts = counts_in(self.itemsets.levels, sets)
        shown = counts >= 0
        low = np.maximum(counts, 0)
        missed = np.full(len(sets), UNBOUNDED)  # The least published count that the set does not reach.
        if self.threshold is not None:
            missed[self._would_show(sets)] = self.threshold
        missed[shown] = counts[shown] + self.base
        if self.exact is not None:
            previous = counts_in(self.previous, sets)
            early = (counts < previous) | (counts_in(self.exact.levels, sets) < counts)
            low -= self.slack * (shown & early)
            missed -= self.slack * (missed <= previous)
        return low, np.where(missed < UNBOUNDED, missed - 1 - self.room, UNBOUNDED)

    def _would_show(self, sets: Items) -> Mask:
        shown = np.full(len(sets), self.max_length is None or sets.shape[1] <= self.max_length)
        if self.watched is not None:
            shown &= counts_in(self.watched, sets) >= 0
        if self.excluded:
            shown &= ~np.isin(sets, self.excluded).any(axis=1)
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
