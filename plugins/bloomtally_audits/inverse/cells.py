"""Theorem 1 over arrays: the cells of every maximal set, from exact counts."""

from collections.abc import Iterator

import numpy as np

from bloomtally.plugin import Counts, Items, Itemsets
from bloomtally_audits.inverse.answers import Group
from bloomtally_audits.inverse.lattice import Lattice

CELLS_AT_ONCE = 1 << 22


def maximal_cells(itemsets: Itemsets) -> Iterator[tuple[Items, Counts]]:
    """In pieces, maximal sets and their cells. Bit c of a cell's index says that column c is present."""
    lattice = Lattice([level.sets for level in itemsets.levels])
    counts = np.concatenate([[itemsets.baskets], *(level.counts for level in itemsets.levels)])
    for size, maximal in enumerate(itemsets.maximal(), 1):
        rows, step = np.flatnonzero(maximal), max(1, CELLS_AT_ONCE >> size)
        for first in range(0, len(rows), step):
            piece = rows[first : first + step]
            cells = counts[lattice.subsets(piece + lattice.starts[size], size)]
            for column in range(size):  # Möbius inversion: those without an item are all less those with it.
                halves = cells.reshape(len(piece), -1, 2, 1 << column)
                halves[:, :, 0] -= halves[:, :, 1]
            yield lattice.levels[size - 1][piece], cells


def cells_between(itemsets: Itemsets, low: float, high: float) -> Iterator[tuple[Group, int]]:
    """The cells of maximal sets with a count in low..high."""
    for sets, cells in maximal_cells(itemsets):
        for row, cell in np.argwhere((low <= cells) & (cells <= high)).tolist():
            yield Group.of(sets[row].tolist(), cell), int(cells[row, cell])


def negative_cell(itemsets: Itemsets) -> tuple[Group, int] | None:
    """A cell that these counts put below zero, which proves that no data set has them."""
    return next(cells_between(itemsets, -np.inf, -1), None)
