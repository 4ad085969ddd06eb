"""Baskets in pieces of any size, as the layouts give them, and their cutting into chunks."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bloomtally.native.arrays import Indices, Items, Mask, starts_of
from bloomtally.native.moving import gathered, grouped

type Texts = NDArray[np.object_]

BLANK = -1  # Stands for an empty cell among item numbers.
CHUNK_BASKETS = 1 << 17
CHUNK_ITEMS = 1 << 21  # A chunk is larger only where it is one basket.


@dataclass(frozen=True)
class Rows:
    """The arrays of `Baskets`, without the names."""

    starts: Indices
    items: Items
    hours: Items | None = None
    groups: Items | None = None
    orders: Texts | None = None
    void: Mask | None = None

    @classmethod
    def of(cls, lengths: Indices, cells: Items) -> Rows:
        """Rows of so many cells each, less the blank cells."""
        starts = starts_of(lengths)
        filled = cells != BLANK
        return cls(starts, cells) if filled.all() else cls(starts_of(filled)[starts], cells[filled])

    @classmethod
    def scattered(cls, count: int, rows: Indices, cells: Items) -> Rows:
        """So many rows, from cells in any order that each name their row."""
        starts, by_row = grouped(rows.astype(np.int32), cells.astype(np.int32, copy=False), count)
        return cls.of(np.diff(starts), by_row)

    @classmethod
    def joined(cls, pieces: Sequence[Rows]) -> Rows:
        def column(name: str) -> Any:
            parts = [getattr(piece, name) for piece in pieces]
            return None if parts[0] is None else np.concatenate(parts)

        if len(pieces) == 1:
            return pieces[0]
        starts = starts_of(np.concatenate([piece.lengths for piece in pieces]))
        return cls(starts, *map(column, ("items", "hours", "groups", "orders", "void")))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Indices:
        return np.diff(self.starts)

    def take(self, rows: Mask | Indices) -> Rows:
        lengths = self.lengths[rows]
        return self._with(starts_of(lengths), gathered(self.items, self.starts[:-1][rows], lengths), rows)

    def between(self, first: int, stop: int) -> Rows:
        starts = self.starts[first : stop + 1]
        return self._with(starts - starts[0], self.items[starts[0] : starts[-1]], slice(first, stop))

    def _with(self, starts: Indices, items: Items, rows: Mask | Indices | slice) -> Rows:
        hours, groups = (None if column is None else column[rows] for column in (self.hours, self.groups))
        orders = None if self.orders is None else self.orders[rows]
        return Rows(starts, items, hours, groups, orders, None if self.void is None else self.void[rows])


def recut(pieces: Iterable[Rows]) -> Iterator[Rows]:
    """The same baskets in full chunks, whose boundaries do not depend on those of the pieces."""
    held: list[Rows] = []
    baskets = items = 0
    for piece in pieces:
        first = 0
        while first < len(piece):
            fitting = int(np.searchsorted(piece.starts, piece.starts[first] + CHUNK_ITEMS - items, "right")) - 1
            stop = max(min(fitting, first + CHUNK_BASKETS - baskets), first if held else first + 1)
            if stop > first:
                held.append(piece.between(first, stop))
                baskets, items = baskets + stop - first, items + len(held[-1].items)
            if stop < len(piece) or baskets == CHUNK_BASKETS:
                yield Rows.joined(held)
                held, baskets, items = [], 0, 0
            first = stop
    if held:
        yield Rows.joined(held)
