"""Which rows match which items: the AND of an item's columns, a tile at a time.

match(B(X) | B(Y)) = match(B(X)) & match(B(Y)), so each item is matched once and sets are counted from that.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from bloomtally.arrays import Bytes, Indices, Items, Positions, Words
from bloomtally.counting.slices import FIRST_BYTE, FIRST_ROW, LANES, LOG_BITS, ROWS, Slices
from bloomtally.errors import LimitError
from bloomtally.kernel import kernel, trailing_zeros

# Each column rules out half of the rows, so after this many most items are ruled out for a whole tile.
_SIEVE = 14
# Far above what half-full filters of real baskets give, unless there are very few hashes.
_MOST_MATCHES = 1 << 28


def _emit_and_column(_context: Any, lanes: Any, bits: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = ir.IntType(64)
        vector_type = ir.VectorType(word, LANES)
        data = context.make_array(signature.args[1])(context, builder, args[1]).data
        column = builder.load(
            builder.bitcast(builder.gep(data, [args[2]]), vector_type.as_pointer()), align=1
        )
        vector = ir.Constant(vector_type, None)
        for lane in range(LANES):
            vector = builder.insert_element(vector, builder.extract_value(args[0], lane), word(lane))
        vector = builder.and_(vector, column)
        words = [builder.extract_element(vector, word(lane)) for lane in range(LANES)]
        return context.make_tuple(builder, signature.return_type, words)

    return lanes(lanes, bits, numba.int64), emit


# Eight words ANDed with the 64 bytes at bits[at]. LLVM keeps the words in the widest vectors there are.
_and_column: Callable[[tuple[Any, ...], Bytes, int], tuple[Any, ...]] = intrinsic(_emit_and_column)


@kernel
def _match(
    bits: Bytes,
    tiles: Indices,
    positions: Positions,
    survivors: Items,
    words: Words,
    rows: Items,
    items: Items,
) -> int:
    """Write each match's row and item, as far as there is room, and return how many there are."""
    found = 0
    ones = ~np.uint64(0)
    everything = (ones, ones, ones, ones, ones, ones, ones, ones)
    hashes = positions.shape[1]
    for tile in range(len(tiles)):
        first_row, height, base = tiles[tile, FIRST_ROW], tiles[tile, ROWS], tiles[tile, FIRST_BYTE]
        last, width = (1 << tiles[tile, LOG_BITS]) - 1, (height + 7) // 8
        for lane in range(LANES):
            left = height - 64 * lane
            words[lane] = ones if left >= 64 else ~(ones << np.uint64(max(left, 0)))
        present = _and_column(everything, words.view(np.uint8), 0)

        # Two passes, so that the first, over every item, has no branch to mispredict.
        alive = 0
        for item in range(len(positions)):
            lanes = present
            for hash_ in range(_SIEVE):
                lanes = _and_column(lanes, bits, base + (positions[item, hash_] & last) * width)
            survivors[np.uint64(alive)] = item
            alive += (lanes[0] | lanes[4] | lanes[2] | lanes[6]) | (
                lanes[1] | lanes[5] | lanes[3] | lanes[7]
            ) != 0
        for survivor in range(alive):
            item = survivors[survivor]
            lanes = present
            for hash_ in range(hashes):
                lanes = _and_column(lanes, bits, base + (positions[np.uint64(item), hash_] & last) * width)
            occupied = np.uint64(0)
            for lane in range(LANES):
                words[lane] = lanes[lane]
                occupied |= np.uint64(lanes[lane] != 0) << np.uint64(lane)
            while occupied:
                lane = trailing_zeros(occupied)
                occupied &= occupied - np.uint64(1)
                word = words[np.uint64(lane)]
                while word:
                    if found < len(rows):
                        rows[np.uint64(found)] = first_row + 64 * lane + trailing_zeros(word)
                        items[np.uint64(found)] = item
                    found += 1
                    word &= word - np.uint64(1)
    return found


def match(slices: Slices, positions: Positions) -> tuple[Items, Items]:
    """The row and the item, an index into positions, of every match."""
    if positions.shape[1] < _SIEVE:
        positions = np.tile(positions, _SIEVE)
    scratch = np.empty(len(positions) + 1, np.int32), np.empty(LANES, np.uint64)
    tiles, room = slices.tiles, min(len(slices.bits) // 4, slices.rows * len(positions))
    while True:
        rows, items = np.empty(room, np.int32), np.empty(room, np.int32)
        found = _match(slices.bits, tiles, np.ascontiguousarray(positions), *scratch, rows, items)
        if found <= room:
            return rows[:found], items[:found]
        if found > _MOST_MATCHES:
            raise LimitError("the filters match far too many baskets: use a key with more --hashes")
        room = found


@kernel
def _group(keys: Items, values: Items, starts: Items, grouped: Items) -> None:
    """Counting sort. `starts` comes zeroed, and one entry longer than it is left."""
    for entry in range(len(keys)):
        starts[np.uint32(keys[entry]) + 2] += 1
    for key in range(2, len(starts)):
        starts[key] += starts[key - 1]
    for entry in range(len(keys)):
        slot = np.uint64(np.uint32(keys[entry]) + 1)
        grouped[np.uint32(starts[slot])] = values[entry]
        starts[slot] += 1


def _grouped(keys: Items, values: Items, count: int) -> tuple[Items, Items]:
    starts, grouped = np.zeros(count + 2, np.int32), np.empty(len(values), np.int32)
    _group(keys, values, starts, grouped)
    return starts[:-1], grouped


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
        return cls(*_grouped(rows, items, row_count), *_grouped(items, rows, item_count))

    def extended(self, rows: Items, items: Items) -> "Matches":
        """With the matches of further items."""
        known = np.repeat(np.arange(len(self.item_starts) - 1, dtype=np.int32), np.diff(self.item_starts))
        return Matches.of(np.r_[self.item_rows, rows], np.r_[known, items], len(self.row_starts) - 1)
