"""Bounds on every cell of a family of sets, from exact or rounded counts, with no solver.

One rule does it all: a group is the sum of its part that has some item and its part that lacks it. Applied
until nothing moves, it gives every inclusion-exclusion bound, and often better ones. All bounds are proved.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from bloomtally.plugin import Counts, Indices, Items, kernel, starts_of
from bloomtally_audits.inverse.answers import Bounds, Budget, Group
from bloomtally_audits.inverse.lattice import Lattice
from bloomtally_audits.inverse.published import Published

MAX_CELLS = 1 << 23
MAX_SWEEPS = 30
PROBED_CELLS = 1 << 21  # Over all probes, each of which sweeps every cell again.


@kernel
def _sweep(order: Indices, sizes: Indices, without: Indices, first: Indices, bounds: Counts) -> int:
    """Narrow the bounds once. Gives how many sums moved, or -1 where one cannot hold."""
    moved = 0
    for number in order:
        for column in range(sizes[number]):
            for cell in range(1 << (sizes[number] - 1)):
                whole = first[without[number, column]] + cell
                lacks = first[number] + cell + (cell >> column << column)
                has = lacks + (1 << column)
                low = max(bounds[whole, 0], bounds[lacks, 0] + bounds[has, 0])
                high = min(bounds[whole, 1], bounds[lacks, 1] + bounds[has, 1])
                if low > high:
                    return -1
                changed = low > bounds[whole, 0] or high < bounds[whole, 1]
                bounds[whole, 0], bounds[whole, 1] = low, high
                for part, rest in ((lacks, has), (has, lacks)):
                    least, most = low - bounds[rest, 1], high - bounds[rest, 0]
                    changed |= least > bounds[part, 0] or most < bounds[part, 1]
                    bounds[part, 0], bounds[part, 1] = max(bounds[part, 0], least), min(bounds[part, 1], most)
                moved += changed
    return moved


class Intervals:
    """Bounds on the cells of the sets in `levels`, as far up as MAX_CELLS allows."""

    def __init__(self, published: Published, levels: Sequence[Items]) -> None:
        cells = np.cumsum([len(sets) << sets.shape[1] for sets in levels])
        self.lattice = Lattice(levels[: int((cells <= MAX_CELLS).sum())])
        self._first = starts_of(1 << self.lattice.sizes)
        self._bounds = np.zeros((self._first[-1], 2), np.int64)
        self._bounds[:, 1] = published.total[1]
        limits = [np.column_stack(published.limits(sets)) for sets in self.lattice.levels]
        stated = np.vstack([np.array(published.total), *limits])
        stated[:, 1] = np.minimum(stated[:, 1], published.total[1])
        # A set's last cell has every item present: it is the set's own count.
        self._bounds[self._first[1:] - 1] = stated
        self.possible = self._settle(self._bounds)  # False proves that no data set gives the counts.

    def _settle(self, bounds: Counts) -> bool:
        order = np.arange(len(self.lattice.sizes))
        for _ in range(MAX_SWEEPS):
            moved = _sweep(order, self.lattice.sizes, self.lattice.without, self._first, bounds)
            if moved <= 0:
                return moved == 0
            order = order[::-1].copy()
        return True

    def of(self, group: Group) -> Bounds:
        """The bounds of a group whose items are one of the sets."""
        items = group.items
        number = 0
        if items:
            (row,) = np.flatnonzero((self.lattice.levels[len(items) - 1] == items).all(axis=1))
            number = self.lattice.starts[len(items)] + row
        cell = sum(1 << items.index(item) for item in group.present)
        return Bounds(*self._bounds[self._first[number] + cell].tolist())

    def probe(self, min_group: int, budget: Budget) -> None:
        """Suppose that a nearly small group is not small. Where that cannot hold, it is small."""
        low, high = self._bounds.T
        near = np.flatnonzero((low > 0) & (low < min_group) & (high >= min_group) & (high < 3 * min_group))
        for cell in near[np.argsort(high[near], kind="stable")][: PROBED_CELLS // len(low)]:
            if not budget.left:
                return
            supposed = self._bounds.copy()
            supposed[cell, 0] = min_group
            if not self._settle(supposed):
                high[cell] = min_group - 1

    def small(self, min_group: int) -> Indices:
        """The cells that surely hold a basket, and surely fewer than min_group. Simplest first."""
        return np.flatnonzero((self._bounds[:, 0] > 0) & (self._bounds[:, 1] < min_group))

    def describe(self, cells: Indices) -> Iterator[tuple[Group, Bounds]]:
        numbers = np.searchsorted(self._first, cells, side="right") - 1
        for cell, number in zip(cells.tolist(), numbers.tolist(), strict=True):
            group = Group.of(self.lattice.items(number), cell - int(self._first[number]))
            yield group, Bounds(*self._bounds[cell].tolist())


def with_border(published: Published, border: Sequence[Items]) -> list[Items]:
    """The published sets, with some of those just outside them, by size."""
    every = [level.sets for level in published.itemsets.levels] + [sets for sets in border if len(sets)]
    sizes = sorted({sets.shape[1] for sets in every})
    return [np.vstack([sets for sets in every if sets.shape[1] == size]) for size in sizes]
