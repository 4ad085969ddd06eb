"""Bounds on the baskets that each of a run of releases adds, where each covers the baskets of the one before.

They use only that counts never fall, that a published count stands for a range, and that no set is in more of
any baskets than its subsets are. All bounds are proved, if no basket was taken back meanwhile.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from bloomtally.plugin import UNBOUNDED, Counts, EarlierRelease, Indices, kernel, union
from bloomtally_audits.inverse.answers import Bounds, Group
from bloomtally_audits.inverse.lattice import Lattice

MAX_SWEEPS = 12


@kernel
def _along_releases(low: Counts, high: Counts, least: Counts, most: Counts) -> bool:
    """Narrow one set's counts by its gains, and its gains by its counts. False where they cannot all hold."""
    steps = len(least)
    for step in range(steps):
        low[step + 1] = max(low[step + 1], low[step] + least[step])
        high[step + 1] = min(high[step + 1], high[step] + most[step])
    for step in range(steps - 1, -1, -1):
        high[step] = min(high[step], high[step + 1] - least[step])
        low[step] = max(low[step], low[step + 1] - most[step])
    for step in range(steps):
        least[step] = max(least[step], low[step + 1] - high[step])
        most[step] = min(most[step], high[step + 1] - low[step])
        if least[step] > most[step]:
            return False
    return True


@kernel
def _sweep(sets: Indices, subsets: Indices, low: Counts, high: Counts, least: Counts, most: Counts) -> int:
    """Narrow all bounds once. Gives how many gains moved along the links, or -1 where the bounds cannot hold."""
    for number in range(len(low)):
        if not _along_releases(low[number], high[number], least[number], most[number]):
            return -1
    moved = 0
    for link in range(len(sets) - 1, -1, -1):
        for step in range(least.shape[1]):
            if least[sets[link], step] > least[subsets[link], step]:
                least[subsets[link], step] = least[sets[link], step]
                moved += 1
    for link in range(len(sets)):
        for step in range(most.shape[1]):
            if most[subsets[link], step] < most[sets[link], step]:
                most[sets[link], step] = most[subsets[link], step]
                moved += 1
    return moved


@kernel
def _small_differences(sets: Indices, subsets: Indices, low: Counts, high: Counts, min_group: int) -> Indices:
    """The links and columns at which a subset surely has more baskets than its set, by under min_group."""
    found = [(0, 0)][:0]
    for link in range(len(sets)):
        part, whole = sets[link], subsets[link]
        for column in range(low.shape[1]):
            if low[whole, column] > high[part, column] and high[whole, column] - low[part, column] < min_group:
                found.append((link, column))
    return np.array([place for pair in found for place in pair], np.int64).reshape(-1, 2)


class Growth:
    """Row 0 of each table is the empty set, which every basket holds. Step i leads from release i to the next."""

    def __init__(self, releases: Sequence[EarlierRelease]) -> None:
        levels = union(release.itemsets for release in releases).levels
        self._lattice = Lattice([level.sets for level in levels])
        self._low = np.empty((len(self._lattice.sizes), len(releases)), np.int64)
        self._high = np.empty_like(self._low)
        for column, release in enumerate(releases):
            limits = [release.limits(level) for level in levels]
            most = release.baskets + release.base - 1
            self._low[:, column] = np.concatenate([[release.baskets], *(low for low, _ in limits)])
            self._high[:, column] = np.minimum(np.concatenate([[most], *(high for _, high in limits)]), most)
        self._least = np.zeros((len(self._low), len(releases) - 1), np.int64)
        self._most = np.full_like(self._least, UNBOUNDED)
        without = self._lattice.without
        self._sets, columns = np.nonzero(np.arange(without.shape[1]) < self._lattice.sizes[:, None])
        self._sets = np.ascontiguousarray(self._sets)
        self._subsets = without[self._sets, columns]
        self.possible = self._settle()  # False proves that some baskets were taken back.

    def _settle(self) -> bool:
        for _ in range(MAX_SWEEPS):
            moved = _sweep(self._sets, self._subsets, self._low, self._high, self._least, self._most)
            if moved <= 0:
                return moved == 0
        return True

    def small(self, min_group: int) -> Iterator[tuple[int | None, int, Group, Bounds]]:
        """The groups of 1 to min_group - 1 baskets, each after one release (or None) and up to another."""
        for low, high, is_gain in ((self._least, self._most, True), (self._low, self._high, False)):
            for number, column in np.argwhere((low > 0) & (high < min_group)).tolist():
                bounds = Bounds(int(low[number, column]), int(high[number, column]))
                yield column if is_gain else None, column + is_gain, Group(tuple(self._lattice.items(number))), bounds
            for link, column in _small_differences(self._sets, self._subsets, low, high, min_group).tolist():
                part, whole = self._sets[link], self._subsets[link]
                present = self._lattice.items(whole)
                group = Group(tuple(present), tuple(set(self._lattice.items(part)) - set(present)))
                least, most = low[whole, column] - high[part, column], high[whole, column] - low[part, column]
                bounds = Bounds(int(least), int(most))
                yield column if is_gain else None, column + is_gain, group, bounds
