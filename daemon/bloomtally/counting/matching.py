"""Which rows match which items: the AND of an item's columns, a tile at a time.

match(B(X) | B(Y)) = match(B(X)) & match(B(Y)), so each item is matched once and sets are counted from that.
"""

from dataclasses import dataclass

import numpy as np

from bloomtally.counting.slices import FIRST_BYTE, FIRST_ROW, LOG_BITS, ROWS, Slices
from bloomtally.errors import LimitError
from bloomtally.native.arrays import Bytes, Indices, Items, Mask, Positions, Words
from bloomtally.native.instructions import LANES, both, load, occupied, store, trailing_zeros
from bloomtally.native.kernel import kernel
from bloomtally.native.moving import gathered, grouped

# Each column rules out half of the rows, so after this many most items are ruled out for a whole tile.
_SIEVE = 14
_STRIDE = 128  # Items sieved at a time.
# Far above what half-full filters of real baskets give, unless there are very few hashes.
_MOST_MATCHES = 1 << 28


@kernel
def _match(
    bits: Bytes,
    tiles: Indices,
    positions: Positions,
    sieve: Positions,
    offsets: Positions,
    survivors: Items,
    left: Words,
    words: Words,
    rows: Items,
    items: Items,
) -> int:
    """Write each match's row and item, as far as there is room, and return how many there are."""
    found, shape, ones = 0, (0, 0), ~np.uint64(0)
    for tile in range(len(tiles)):
        first_row, height, columns = (
            tiles[tile, FIRST_ROW],
            tiles[tile, ROWS],
            bits[tiles[tile, FIRST_BYTE] :],
        )
        last, width = (1 << tiles[tile, LOG_BITS]) - 1, (height + 7) // 8
        if shape != (last, width):
            shape = last, width
            for entry in range(len(sieve)):
                offsets[entry] = np.uint32(sieve[entry] & np.uint32(last)) * np.uint32(width)
        for part in range(LANES):
            rest = height - 64 * part
            words[part] = ones if rest >= 64 else ~(ones << np.uint64(max(rest, 0)))
        present = load(words, 0)

        for first in range(0, len(positions), _STRIDE):
            # Two passes, so that the first, over every item, has no branch to mispredict.
            alive = 0
            for item in range(first, min(first + _STRIDE, len(positions))):
                lanes = present
                for hash_ in range(_SIEVE):
                    lanes = both(lanes, load(columns, offsets[np.uint64(item * _SIEVE + hash_)]))
                survivors[np.uint64(alive)] = item
                store(left, alive * LANES, lanes)
                alive += occupied(lanes) != 0
            for survivor in range(alive):
                item, lanes = survivors[survivor], load(left, survivor * LANES)
                for hash_ in range(_SIEVE, positions.shape[1]):
                    lanes = both(lanes, load(columns, (positions[np.uint32(item), np.uint64(hash_)] & last) * width))
                store(words, 0, lanes)
                busy = occupied(lanes)
                while busy:
                    lane = np.uint64(trailing_zeros(busy))
                    word = words[lane]
                    if found < len(rows):
                        rows[np.uint64(found)] = first_row + 64 * np.int64(lane) + trailing_zeros(word)
                        items[np.uint64(found)] = item
                    found += 1
                    words[lane] = word = word & (word - np.uint64(1))
                    busy ^= np.uint64(word == 0) << lane
    return found


def match(slices: Slices, positions: Positions) -> tuple[Items, Items]:
    """The row and the item, an index into positions, of every match. Each row's items ascend."""
    if not len(positions):
        return np.empty(0, np.int32), np.empty(0, np.int32)
    positions = np.ascontiguousarray(positions)
    sieve = positions.take(np.arange(_SIEVE), axis=1, mode="wrap").ravel()
    tiles, room = slices.tiles, min(len(slices.bits) // 4, slices.rows * len(positions))
    scratch = (
        np.empty_like(sieve),
        np.empty(_STRIDE, np.int32),
        np.empty(_STRIDE * LANES, np.uint64),
        np.empty(LANES, np.uint64),
    )
    while True:
        rows, items = np.empty(room, np.int32), np.empty(room, np.int32)
        found = _match(slices.bits, tiles, positions, sieve, *scratch, rows, items)
        if found <= room:
            return rows[:found], items[:found]
        if found > _MOST_MATCHES:
            raise LimitError("the filters match far too many baskets: use a key with more --hashes")
        room = found


@dataclass(frozen=True)
class Matches:
    """One segment's baskets as pseudonyms, by row and by item. Items past item_starts match no row."""

    row_starts: Items
    row_items: Items
    item_starts: Items
    item_rows: Items

    @classmethod
    def of(cls, rows: Items, items: Items, row_count: int) -> "Matches":
        item_count = int(items.max(initial=-1)) + 1
        return cls(*grouped(rows, items, row_count), *grouped(items, rows, item_count))

    def baskets(self, rows: Indices) -> tuple[Indices, Items]:
        """These rows' lengths, and their items one after another."""
        lengths = (self.row_starts[rows + 1] - self.row_starts[rows]).astype(np.int64)
        return lengths, gathered(self.row_items, self.row_starts[rows].astype(np.int64), lengths)

    def holding(self, items: Items) -> Mask:
        """Which rows hold all of these distinct items."""
        held = np.zeros(len(self.row_starts) - 1, np.int32)
        for item in items[items < len(self.item_starts) - 1].tolist():
            held[self.item_rows[self.item_starts[item] : self.item_starts[item + 1]]] += 1
        return held == len(items)

    def extended(self, rows: Items, items: Items) -> "Matches":
        """With the matches of further items."""
        known = np.repeat(np.arange(len(self.item_starts) - 1, dtype=np.int32), np.diff(self.item_starts))
        return Matches.of(np.r_[self.item_rows, rows], np.r_[known, items], len(self.row_starts) - 1)
