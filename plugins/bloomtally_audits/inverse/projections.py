"""Projections, and Theorems 1 and 2 of Mielikäinen, "On Inverse Frequent Set Mining"."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from bloomtally.plugin import InputError, Itemsets
from bloomtally_audits.inverse.answers import Basket, DataSet, Group
from bloomtally_audits.inverse.cells import maximal_cells


@dataclass(frozen=True)
class Projection:
    """A data set seen through some items only. Cells that no basket falls in are left out."""

    items: frozenset[int]
    cells: DataSet

    def __post_init__(self) -> None:
        for cell, count in self.cells.items():
            if count <= 0 or not cell <= self.items:
                raise InputError(f"no data set has {count} baskets in cell {set(cell)} of {set(self.items)}")

    @property
    def baskets(self) -> int:
        return sum(self.cells.values())

    def onto(self, items: Iterable[int]) -> Projection:
        return project(self.cells, self.items.intersection(items))


def project(data: Mapping[Basket, int], items: Iterable[int]) -> Projection:
    kept = frozenset(items)
    cells: Counter[Basket] = Counter()
    for basket, count in data.items():
        cells[basket & kept] += count
    return Projection(kept, dict(+cells))


def projections_of(itemsets: Itemsets) -> list[Projection]:
    """Theorem 1: the projections on the maximal sets, from exact counts."""
    found = []
    for sets, table in maximal_cells(itemsets):
        for items, cells in zip(sets.tolist(), table, strict=True):
            filled = np.flatnonzero(cells).tolist()
            counts = {frozenset(Group.of(items, cell).present): int(cells[cell]) for cell in filled}
            found.append(Projection(frozenset(items), counts))
    return found or [project({frozenset(): itemsets.baskets}, ())]


def supports_of(projections: Sequence[Projection]) -> Itemsets:
    """Theorem 1, the other way: the count of every subset of a projection's items."""
    if not pairwise_consistent(projections):
        raise InputError("two projections disagree on the items that they share")
    supports: dict[tuple[int, ...], int] = {}
    for projection in projections:
        items = sorted(projection.items)
        table = np.zeros(1 << len(items), np.int64)
        for cell, count in projection.cells.items():
            table[sum(1 << items.index(item) for item in cell)] = count
        for column in range(len(items)):
            halves = table.reshape(-1, 2, 1 << column)
            halves[:, 0] += halves[:, 1]
        supports |= {Group.of(items, subset).present: int(table[subset]) for subset in range(1, len(table))}
    return Itemsets.of(projections[0].baskets, supports)


def pairwise_consistent(projections: Sequence[Projection]) -> bool:
    """Theorem 2: whether one table of supports gives them all. A data set may still not exist."""
    if not projections:
        raise InputError("give at least one projection, if only on no items")
    if len({projection.baskets for projection in projections}) > 1:
        return False
    return all(
        one.onto(other.items) == other.onto(one.items)
        for one, other in combinations(projections, 2)
        if one.items & other.items
    )
