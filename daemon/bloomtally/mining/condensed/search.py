"""The search for closed or maximal sets. It needs the baskets in one place, since its steps are too many to ask for."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from bloomtally.errors import LimitError
from bloomtally.limits import Limits
from bloomtally.mining.condensed import kernels
from bloomtally.mining.itemsets import Condensed, Level, distinct_sets
from bloomtally.mining.query import Query
from bloomtally.mining.search import Counter, Search
from bloomtally.native.arrays import Counts, Indices, Items, aligned_zeros, starts_of
from bloomtally.native.instructions import LANES
from bloomtally.native.moving import gathered, grouped
from bloomtally.native.threads import each

_STEP_SETS = 1 << 15
_BYTES_AN_ITEM = 20  # Of one basket, while the baskets are gathered and indexed.

type _Made = tuple[Indices, Counts, Items]  # Each set's size and count, and their items one after another.


@dataclass(frozen=True)
class Gathering:
    baskets: Callable[[], tuple[Indices, Items]]  # All that the counter covers: their lengths, and their items.
    heed: Callable[[], None] = lambda: None  # Called between steps. It raises to end the search.


def condense(
    query: Query,
    counter: Counter,
    gathering: Gathering,
    items: Items,
    threshold: int,
    limits: Limits,
    required: Collection[int],
) -> Search:
    """The query's closed or maximal sets of these items. With `required` items, only those that hold one of them."""
    singles = Level(items[:, None], counter.count(items[:, None]))
    if int(singles.counts.sum()) * _BYTES_AN_ITEM > limits.memory:
        raise LimitError(
            "the frequent itemsets are too many to list, and the baskets too many to search in one place: "
            "raise --min-support or limits.memory_mb, or choose fewer baskets"
        )
    frequent = singles.take(singles.counts >= threshold)
    by_rarity = frequent.sets[np.argsort(frequent.counts, kind="stable"), 0]
    table = _Table(*gathering.baskets(), by_rarity)
    pivots = np.flatnonzero(np.isin(by_rarity, list(required))) if required else np.arange(len(by_rarity))
    branches = (_Branch(table, pivots[: place + 1], threshold, query.maximal) for place in range(len(pivots)))

    made: list[_Made] = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.int32))]
    total = 0
    for part in _searched(branches):
        gathering.heed()
        made.append(part)
        _check_size(total := total + len(part[0]), query, limits)
    levels = _levels(*map(np.concatenate, zip(*made, strict=True)))
    if query.max_length and len(levels) > query.max_length:
        levels = _cut(levels, query.max_length, query, counter, limits)
    found = Condensed(counter.baskets, tuple(levels), counter.count)
    return Search(found, threshold, int(singles.counts.max(initial=0)))


def _check_size(sets: int, query: Query, limits: Limits) -> None:
    if sets > limits.itemsets:
        kind, other = ("maximal", "") if query.maximal else ("closed", ", or use --maximal")
        raise LimitError(f"there are over {limits.itemsets:,} {kind} itemsets: raise --min-support{other}")


class _Table:
    """The baskets by row and by item. An item goes by its place in `items`, and others are left out."""

    def __init__(self, lengths: Indices, cells: Items, items: Items) -> None:
        self.items = items
        places = np.full(max(cells.max(initial=0), items.max(initial=0)) + 2, -1, np.int32)
        places[items] = np.arange(len(items))
        cells = places[cells]
        rows = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)[cells >= 0]
        self.row_starts, self.row_items = grouped(rows, cells[cells >= 0], len(lengths))
        self.item_starts, self.item_rows = grouped(self.row_items, rows, len(items))
        self.longest = int(np.diff(self.row_starts).max(initial=0))


class _Branch:
    """The sets that hold the last of some pivots, and none of the others."""

    def __init__(self, table: _Table, pivots: Indices, threshold: int, maximal: bool) -> None:
        pivot = pivots[-1]
        rows = table.item_rows[table.item_starts[pivot] : table.item_starts[pivot + 1]]
        counts = np.zeros(len(table.items), np.int32)
        kernels.count_partners(table.row_starts, table.row_items, rows, counts)
        members = np.flatnonzero(counts >= threshold)
        is_later = pivots[np.searchsorted(pivots[:-1], members)] != members
        # The passed items come first, then the pivot, and then the others from the rarest on.
        members = members[np.argsort(np.where(is_later, counts[members], members == pivot) + is_later)]
        passed = len(members) - int(is_later.sum()) - 1

        blocks = -(-len(rows) // (64 * LANES))
        slots = np.full(len(table.items), len(members), np.int32)
        slots[members] = np.arange(len(members))
        bitmaps = aligned_zeros((len(members) + 1) * blocks * LANES, np.uint64).reshape(-1, blocks * LANES)
        kernels.draw(table.row_starts, table.row_items, rows, slots, bitmaps)

        longest = min(len(members), table.longest)
        stack = np.empty((longest + 2, 5), np.int64)
        stack[0] = passed, passed + 1, len(members), blocks, 0
        lists = np.empty((len(stack), len(members)), np.int32)
        lists[0] = np.arange(len(members))
        baskets = aligned_zeros(len(stack) * blocks * LANES, np.uint64).reshape(-1, blocks * LANES)
        baskets[0] = bitmaps[passed]
        places = np.empty((len(stack), blocks), np.int32)
        places[0] = np.arange(blocks) * LANES

        self.depth = 0
        self._longest = longest
        self._room = 1024  # For the sets of its next step. Most branches are small.
        supports = np.empty(len(members), np.int64)
        head = np.empty(longest, np.int32)
        self._descend = partial(
            kernels.descend,
            bitmaps,
            table.items[members],
            threshold,
            maximal,
            stack,
            lists,
            supports,
            baskets,
            places,
            head,
        )

    def advance(self) -> tuple[_Branch, _Made]:
        room = min(_STEP_SETS, self._room)
        self._room = 8 * room
        sizes, counts = np.empty((2, room), np.int64)
        items = np.empty(16 * room + self._longest, np.int32)
        self.depth, made, written = self._descend(self.depth, sizes, counts, items)
        return self, (sizes[:made].copy(), counts[:made].copy(), items[:written].copy())


def _searched(branches: Iterable[_Branch]) -> Iterator[_Made]:
    """Each takes a step in its turn, until all are done. Most end in their first, which is too short for a thread."""
    steps: Iterator[tuple[_Branch, _Made]] = map(_Branch.advance, branches)
    while True:
        unfinished = []
        for branch, made in steps:
            unfinished += [branch] * (branch.depth >= 0)
            yield made
        if not unfinished:
            return
        steps = each(_Branch.advance, unfinished)


def _levels(sizes: Indices, counts: Counts, items: Items) -> list[Level]:
    starts = starts_of(sizes)
    levels = []
    for size in range(1, sizes.max(initial=0) + 1):
        rows = np.flatnonzero(sizes == size)
        levels.append(Level(gathered(items, starts[rows], sizes[rows]).reshape(-1, size), counts[rows]))
    return levels


def _cut(levels: list[Level], size: int, query: Query, counter: Counter, limits: Limits) -> list[Level]:
    """With a cap on their size, every frequent set of that size is closed and maximal."""
    shorter = sum(map(len, levels[: size - 1]))
    sets = np.empty((0, size), np.int32)
    for level in filter(len, levels[size - 1 :]):
        _check_size(shorter + math.comb(level.size, size), query, limits)
        columns = np.array(list(combinations(range(level.size), size)))
        step = max(1, limits.itemsets // len(columns))
        for first in range(0, len(level), step):
            subsets = level.sets[first : first + step, columns].reshape(-1, size)
            sets = distinct_sets(np.concatenate([sets, subsets]))[0]
            _check_size(shorter + len(sets), query, limits)
    return [*levels[: size - 1], Level(sets, counter.count(sets))]
