"""Counted itemsets, kept by size. Items are small integers; what they stand for is the caller's business."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from bloomtally.mining.lookup import SetIndex
from bloomtally.mining.ordering import sorted_sets
from bloomtally.native.arrays import Counts, Indices, Items, Mask


@dataclass(frozen=True)
class Level:
    """Distinct sets of one size, one a row, and how many baskets hold each."""

    sets: Items
    counts: Counts

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def size(self) -> int:
        return int(self.sets.shape[1])

    @cached_property
    def _index(self) -> SetIndex:
        return SetIndex(self.sets)

    def find(self, sets: Items) -> Indices:
        """The row of each of these sets, or -1. The order of a set's items does not matter."""
        return self._index.find(sets)[:, 0]

    def find_subsets(self, larger: Items) -> Indices:
        """For sets of one more item: at [r, c], the row of set r without its column c, or -1."""
        return self._index.find(larger, larger.shape[1])

    def having_subsets(self, larger: Items, columns: int) -> Indices:
        """Which sets of one more item are here without any one of their first columns."""
        return np.flatnonzero(self._index.find(larger, columns, stop_at_miss=True)[:, 0] >= 0)

    def recounted(self, counts: Counts) -> Level:
        """The same sets with other counts, and the same index if one was built."""
        level = Level(self.sets, counts)
        vars(level).update(vars(self), counts=counts)
        return level

    def within(self, items: Items) -> Mask:
        """Which sets hold only these items."""
        return np.logical_and.reduce(np.isin(self.sets, items), axis=1)

    def take(self, rows: Mask | Indices) -> Level:
        rows = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows
        return Level(self.sets.take(rows, axis=0), self.counts[rows])


@dataclass(frozen=True)
class Itemsets:
    """levels[i] holds the sets of i + 1 items. With a set come all of its subsets; no level is empty."""

    baskets: int
    levels: tuple[Level, ...]

    @classmethod
    def of(cls, baskets: int, counts: Mapping[tuple[int, ...], int]) -> Itemsets:
        by_size: dict[int, list[tuple[int, ...]]] = {}
        for itemset in counts:
            by_size.setdefault(len(itemset), []).append(itemset)
        levels = (
            Level(np.array(sets, np.int32), np.array([counts[itemset] for itemset in sets], np.int64))
            for _, sets in sorted(by_size.items())
        )
        return cls(baskets, tuple(levels))

    def __len__(self) -> int:
        return sum(map(len, self.levels))

    def __iter__(self) -> Iterator[tuple[tuple[int, ...], int]]:
        """Each set as its items in ascending order, with its count."""
        for level in self.levels:
            yield from zip(map(tuple, np.sort(level.sets).tolist()), level.counts.tolist(), strict=True)

    @property
    def items(self) -> Items:
        return self.levels[0].sets[:, 0] if self.levels else np.empty(0, np.int32)

    @cached_property
    def subsets(self) -> tuple[Indices, ...]:
        """subsets[i][r, c] is the row, one level down, of levels[i]'s set r without its column c.

        Below the single items stands only the empty set, as row 0. A missing subset is -1.
        """
        found = [np.zeros((len(level), 1), np.int64) for level in self.levels[:1]]
        found += (below.find_subsets(level.sets) for below, level in pairwise(self.levels))
        return tuple(found)

    def maximal(self) -> list[Mask]:
        """For each level, which sets have no superset here."""
        return self._without_superset(same_count=False)

    def closed(self) -> list[Mask]:
        """For each level, which sets have no superset here with the same count."""
        return self._without_superset(same_count=True)

    def _without_superset(self, same_count: bool) -> list[Mask]:
        kept = [np.ones(len(level), np.bool_) for level in self.levels]
        for below, (level, rows) in enumerate(zip(self.levels[1:], self.subsets[1:], strict=True)):
            if same_count:
                rows = rows[self.levels[below].counts[rows] == level.counts[:, None]]
            kept[below][rows] = False
        return kept

    def where(self, keep: Callable[[Level], Mask]) -> Itemsets:
        """The sets that `keep` picks. It must pick every subset of a set that it picks."""
        levels = (level.take(keep(level)) for level in self.levels)
        return Itemsets(self.baskets, tuple(level for level in levels if len(level)))

    def without(self, hidden: Iterable[tuple[int, ...]]) -> Itemsets:
        """All but the hidden sets and their supersets."""
        hidden = [tuple(set(itemset)) for itemset in hidden]

        def visible(level: Level) -> Mask:
            kept = np.ones(len(level), np.bool_)
            for itemset in hidden:
                kept &= np.isin(level.sets, itemset).sum(axis=1) < len(itemset)
            return kept

        return self.where(visible)

    def renumbered(self, order: Items) -> Itemsets:
        """With item order[i] called i, and each level sorted, so that no trace of the search's order stays."""
        number = np.zeros(int(order.max(initial=0)) + 1, np.int32)
        number[order] = np.arange(len(order))
        levels = []
        for level in self.levels:
            sets, rows = sorted_sets(level.sets, number)
            levels.append(Level(sets, level.counts[rows]))
        return Itemsets(self.baskets, tuple(levels))


@dataclass(frozen=True)
class Condensed(Itemsets):
    """Only the closed or the maximal sets. So subsets are missing, and a level may be empty."""

    count: Callable[[Items], Counts]  # Of any sets of one size, over the same baskets.

    @cached_property
    def items(self) -> Items:
        present = np.zeros(max((level.sets.max(initial=0) for level in self.levels), default=0) + 1, np.bool_)
        for level in self.levels:
            present[level.sets] = True
        return np.flatnonzero(present).astype(np.int32)

    def renumbered(self, order: Items) -> Condensed:
        return Condensed(self.baskets, super().renumbered(order).levels, lambda sets: self.count(order[sets]))


def distinct_sets(sets: Items) -> tuple[Items, Indices]:
    """The different ones among sets that may be padded with -1, in order, and each set's place among them."""
    padding = int(sets.max(initial=0)) + 1
    ascending, rows = sorted_sets(sets, np.arange(padding + 1, dtype=np.int32))
    is_first = np.ones(len(sets), np.bool_)
    is_first[1:] = (ascending[1:] != ascending[:-1]).any(axis=1)
    places = np.empty(len(sets), np.int64)
    places[rows] = np.cumsum(is_first) - 1
    distinct = ascending[is_first]
    distinct[distinct == padding] = -1
    return distinct, places


def count_padded(count: Callable[[Items], Counts], sets: Items, baskets: Callable[[], int] = int) -> Counts:
    """From a count of sets that are all of one size. `baskets` gives that of the empty set."""
    sizes = (sets >= 0).sum(axis=1)
    counts = np.empty(len(sets), np.int64)
    for size in np.flatnonzero(np.bincount(sizes)).tolist():
        counts[sizes == size] = count(np.ascontiguousarray(sets[sizes == size, :size])) if size else baskets()
    return counts
