"""What a result says of a few items, with one unknown for each kind of basket over them.

Looking through a window drops what is known of other items. So bounds stay proved, and may not be tight.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from bloomtally.plugin import UNBOUNDED, Counts, Indices, InputError, LimitError
from bloomtally_audits.inverse.answers import Bounds, Budget, DataSet, Group
from bloomtally_audits.inverse.intervals import Intervals
from bloomtally_audits.inverse.lattice import subsets_of
from bloomtally_audits.inverse.program import Program, Sum
from bloomtally_audits.inverse.published import Published

MAX_ITEMS = 14
SOLVED_ITEMS = 10  # A window is widened to this many, and no wider one goes to the solver.


class Window:
    """Kind k is the basket that holds items[c] for each bit c of k."""

    def __init__(self, items: Iterable[int]) -> None:
        self.items = sorted(set(items))
        if len(self.items) > MAX_ITEMS:
            raise LimitError(f"bounds take up to {MAX_ITEMS} items at once, not {len(self.items)}")
        self.size = 1 << len(self.items)

    @classmethod
    def around(cls, published: Published, items: Iterable[int], width: int) -> Window:
        """These items, and up to `width` in all: those that share the most published sets with them."""
        chosen, every = sorted(set(items)), published.itemsets.items
        ties = np.zeros(every.max(initial=0) + 1)
        for level in published.itemsets.levels:
            np.add.at(ties, level.sets, np.isin(level.sets, chosen).sum(axis=1, keepdims=True))
        others = np.setdiff1d(every, chosen)
        nearest = others[np.argsort(-ties[others], kind="stable")][: max(0, width - len(chosen))]
        return cls(chosen + nearest.tolist())

    def kinds(self, group: Group) -> Indices:
        present, named = (sum(1 << self.items.index(i) for i in items) for items in (group.present, group.items))
        return np.flatnonzero(np.arange(self.size) & named == present)

    def sums(self, published: Published) -> Iterator[Sum]:
        yield Sum(np.arange(self.size), *published.total)
        for sets in subsets_of(self.items):
            lows, highs = published.limits(sets)
            for itemset, low, high in zip(sets.tolist(), lows.tolist(), highs.tolist(), strict=True):
                if high < UNBOUNDED:
                    yield Sum(self.kinds(Group(tuple(itemset))), low, high)

    def program(self, published: Published) -> Program:
        return Program([published.total[1]] * self.size, self.sums(published))

    def intervals(self, published: Published) -> Intervals:
        return Intervals(published, subsets_of(self.items))

    def data(self, counts: Counts) -> DataSet:
        kinds = np.flatnonzero(counts).tolist()
        return {frozenset(Group.of(self.items, kind).present): int(counts[kind]) for kind in kinds}


def bounds(published: Published, group: Group, budget: Budget | None = None, solver: bool = True) -> Bounds:
    """Bounds on any set or cell: by inclusion-exclusion, then by the solver where that leaves doubt."""
    if len(set(group.items)) < len(group.items):
        raise InputError("a group names an item twice")
    window = Window.around(published, group.items, SOLVED_ITEMS)
    intervals = window.intervals(published)
    found = intervals.of(group) if intervals.possible else None
    if found and found.low < found.high and solver and len(window.items) <= SOLVED_ITEMS:
        found = window.program(published).bounds(window.kinds(group), found, budget or Budget())
    if found is None:
        raise InputError("no data set gives these counts")
    whole = np.isin(published.itemsets.items, window.items).all()
    return Bounds(found.low, found.high, tight=found.low == found.high or bool(found.tight and whole))
