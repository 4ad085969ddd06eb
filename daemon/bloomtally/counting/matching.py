"""Which rows match which items: the AND of an item's columns, a tile at a time.

match(B(X) | B(Y)) = match(B(X)) & match(B(Y)), so each item is matched once and sets are counted from that.
"""

from dataclasses import dataclass

import numpy as np

from bloomtally.counting.slices import FIRST_BYTE, FIRST_ROW, LOG_BITS, ROWS, Slices
from bloomtally.errors import LimitError
from bloomtally.native.arrays import Bytes, Indices, Items, Mask, Positions, Words
from bloomtally.native.instructions import LANES, both, load, occupied, prefetch, store, trailing_zeros
from bloomtally.native.kernel import kernel
from bloomtally.native.moving import gathered, grouped

# Each column rules out at least half of the rows, so after this many most items are ruled out for a whole tile.
_SIEVE = 12
_STRIDE = 64  # Items sieved at a time: a bit of one word for each.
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
    busy: Bytes,
    busy_words: Words,
    rows: Items,
    items: Items,
) -> int:
    """Write each match's row and item, as far as there is room, and return how many there are.

    It goes in three passes, so that the first two, which do most of the work, have no branch to mispredict.
    """
    one = np.uint64(1)
    found = 0
    shape = 0, 0
    for tile in range(len(tiles)):
        height = tiles[tile, ROWS]
        columns = bits[tiles[tile, FIRST_BYTE] :]
        last = (1 << tiles[tile, LOG_BITS]) - 1
        width = (height + 7) // 8
        if shape != (last, width):
            shape = last, width
            for entry in range(len(sieve)):
                offsets[entry] = np.uint32(sieve[entry] & np.uint32(last)) * np.uint32(width)
        for part in range(LANES):
            rest = height - 64 * part
            left[part] = ~np.uint64(0) if rest >= 64 else (one << np.uint64(max(rest, 0))) - one
        present = load(left, 0)

        first = 0
        while first < len(positions):
            # 1. Sieve every item by a few columns.
            alive = 0
            while first < len(positions) and alive < _STRIDE:
                passed = np.uint64(0)
                for item in range(min(first + _STRIDE, len(positions)) - 1, first - 1, -1):
                    lanes = present
                    for hash_ in range(_SIEVE):
                        lanes = both(lanes, load(columns, offsets[np.uint64(item * _SIEVE + hash_)]))
                    passed = passed + passed + np.uint64(occupied(lanes) != 0)
                while passed:
                    item = first + trailing_zeros(passed)
                    survivors[np.uint64(alive)] = item
                    for line in range(3):
                        prefetch(positions, item * positions.shape[1] + _SIEVE + 14 * line)
                    alive += 1
                    passed &= passed - one
                first += _STRIDE

            # 2. Test the survivors by all of theirs.
            for survivor in range(alive):
                item = survivors[survivor]
                lanes = present
                for hash_ in range(_SIEVE):
                    lanes = both(lanes, load(columns, offsets[np.uint64(item * _SIEVE + hash_)]))
                for hash_ in range(_SIEVE, positions.shape[1]):
                    lanes = both(lanes, load(columns, (positions[np.uint64(item), np.uint64(hash_)] & last) * width))
                store(left, survivor * LANES, lanes)
                busy[survivor] = occupied(lanes)
            for survivor in range(alive, alive + 8):
                busy[np.uint64(survivor)] = 0

            # 3. Read the rows off the words that are not zero.
            for eighth in range((alive + 7) // 8):
                places = busy_words[eighth]
                while places:
                    place = 64 * eighth + trailing_zeros(places)
                    places &= places - one
                    word = left[np.uint64(place)]
                    while word:
                        if found < len(rows):
                            rows[np.uint64(found)] = tiles[tile, FIRST_ROW] + 64 * (place & 7) + trailing_zeros(word)
                            items[np.uint64(found)] = survivors[np.uint64(place >> 3)]
                        found += 1
                        word &= word - one
    return found


def match(slices: Slices, positions: Positions) -> tuple[Items, Items]:
    """The row and the item, an index into positions, of every match. Each row's items ascend."""
    if not len(positions):
        return np.empty(0, np.int32), np.empty(0, np.int32)
    if positions.shape[1] < _SIEVE:
        positions = np.tile(positions, _SIEVE)[:, :_SIEVE]
    positions = np.ascontiguousarray(positions)
    sieve = positions[:, :_SIEVE].ravel()
    survivors = np.empty(2 * _STRIDE, np.int32)
    busy = np.empty(len(survivors) + 8, np.uint8)
    scratch = np.empty_like(sieve), survivors, np.empty(len(survivors) * LANES, np.uint64), busy, busy.view("<u8")
    room = min(len(slices.bits) // 4, slices.rows * len(positions))
    while True:
        rows, items = np.empty((2, room), np.int32)
        found = _match(slices.bits, slices.tiles, positions, sieve, *scratch, rows, items)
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
    def of(cls, rows: Items, items: Items, row_count: int) -> Matches:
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

    def extended(self, rows: Items, items: Items) -> Matches:
        """With the matches of further items."""
        known = np.repeat(np.arange(len(self.item_starts) - 1, dtype=np.int32), np.diff(self.item_starts))
        return Matches.of(np.r_[self.item_rows, rows], np.r_[known, items], len(self.row_starts) - 1)
