"""Families of sets that hold every subset of their members, and the sets just outside them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np

from bloomtally.plugin import Indices, InputError, Items, Itemsets, Level, spans, starts_of


class Lattice:
    """The sets of some levels in one numbering. Number 0 is the empty set; a set's items ascend."""

    def __init__(self, levels: Sequence[Items]) -> None:
        self.levels = [np.sort(sets) for sets in levels if len(sets)]
        lengths = np.array([1, *map(len, self.levels)])
        self.starts = starts_of(lengths)  # The sets of k items are numbered from starts[k].
        self.sizes = np.repeat(np.arange(len(lengths)), lengths)
        # without[n, c] is the number of set n without its column c.
        self.without = np.zeros((len(self.sizes), len(self.levels)), np.int64)
        family = Itemsets(0, tuple(Level(sets, np.zeros(len(sets), np.int64)) for sets in self.levels))
        for size, (sets, rows) in enumerate(zip(self.levels, family.subsets, strict=True), 1):
            if sets.shape[1] != size or (rows < 0).any():
                raise InputError("a set is given without one of its subsets: give all frequent sets")
            self.without[self.starts[size] : self.starts[size + 1], :size] = rows + self.starts[size - 1]

    def items(self, number: int) -> list[int]:
        size = self.sizes[number]
        return list(self.levels[size - 1][number - self.starts[size]].tolist()) if size else []

    def subsets(self, numbers: Indices, size: int) -> Indices:
        """For each of these sets of one size, its subsets: entry m keeps the columns whose bits m has."""
        table = numbers[:, None]
        for column in reversed(range(size)):  # From the last, so that earlier columns keep their place.
            table = np.stack([self.without[table, column], table], axis=2).reshape(len(numbers), -1)
        return table


def subsets_of(items: Iterable[int]) -> list[Items]:
    """Every subset but the empty one, by size."""
    ordered = sorted(set(items))
    return [np.array(list(combinations(ordered, size + 1)), np.int32) for size in range(len(ordered))]


def outside(itemsets: Itemsets, size: int) -> Iterator[Items]:
    """In pieces, the sets of this size (two or more) that are not here, though all their subsets are."""
    if size - 1 > len(itemsets.levels):
        return
    below = itemsets.levels[size - 2]
    # With rare items first, few sets share a prefix, and so few are joined only to be dropped.
    by_rank = itemsets.items[np.argsort(itemsets.levels[0].counts, kind="stable")]
    rank = np.zeros(by_rank.max() + 1, np.int32)
    rank[by_rank] = np.arange(len(by_rank))
    ranked = np.sort(rank[below.sets])
    ranked = ranked[np.lexsort(ranked.T[::-1])]
    prefix = np.cumsum(np.r_[False, (ranked[1:, :-1] != ranked[:-1, :-1]).any(axis=1)])
    rows = np.arange(len(ranked))
    partners = np.searchsorted(prefix, prefix, side="right") - rows - 1
    ordered = by_rank[ranked]
    for piece in np.array_split(rows, partners.sum() // 1_000_000 + 1):
        last = ordered[spans(piece + 1, partners[piece]), -1:]
        sets = np.hstack([np.repeat(ordered[piece], partners[piece], axis=0), last])
        for column in range(size - 2):
            sets = sets[below.find(np.delete(sets, column, axis=1)) >= 0]
        yield sets[itemsets.levels[size - 1].find(sets) < 0] if size <= len(itemsets.levels) else sets
