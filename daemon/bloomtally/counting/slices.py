"""Filters turned on their side: one column of bits for each filter position, one bit for each basket.

Filters are sorted by length and cut into tiles of up to 512, so that a tile's columns stay in cache and
one column is two vector loads. A short tile has narrower columns, so it never takes over 8 times its filters.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bloomtally.counting.filters import MIN_LOG_BITS, Filters, run_words
from bloomtally.counting.tags import NO_TAGS, Tags
from bloomtally.native.arrays import Bytes, Indices, Records, Words, aligned_zeros, starts_of
from bloomtally.native.instructions import LANES
from bloomtally.native.kernel import kernel

TILE_ROWS = 64 * LANES
SLACK = 8 * LANES  # Columns are always loaded at full width, so the last one needs bytes behind it.

# The columns of a table of tiles.
FIRST_ROW, ROWS, LOG_BITS, FIRST_BYTE = range(4)


def _tiles(runs: Records) -> tuple[Indices, int]:
    """The table of tiles for runs sorted by length, and the bytes that they take."""
    by_length = np.bincount(runs["log_bits"], runs["rows"]).astype(np.int64)
    shapes = [
        (min(TILE_ROWS, rows - first), log_bits)
        for log_bits, rows in enumerate(by_length.tolist())
        for first in range(0, rows, TILE_ROWS)
    ]
    rows, log_bits = np.array(shapes, np.int64).reshape(-1, 2).T
    first_bytes = starts_of((rows + 7) // 8 << log_bits)
    table = np.stack([starts_of(rows)[:-1], rows, log_bits, first_bytes[:-1]], axis=1)
    return np.ascontiguousarray(table), int(first_bytes[-1]) + SLACK


@kernel
def _transpose(block: Words) -> None:
    """Transpose eight 64 x 64 bit matrices, whose rows are interleaved, by swapping ever smaller corners."""
    width, mask = 32, np.uint64(0xFFFFFFFF)
    while width:
        shift = np.uint64(width)
        for first in range(0, 64 * LANES, 2 * width * LANES):
            low, high = block[first:], block[first + width * LANES :]
            for word in range(width * LANES):
                swapped = (low[word] >> shift ^ high[word]) & mask
                low[word] ^= swapped << shift
                high[word] ^= swapped
        width //= 2
        mask ^= mask << np.uint64(width)


@kernel
def _turn(words: Words, tiles: Indices, bits: Bytes, block: Words, block_bytes: Bytes, back: bool) -> None:
    """Copy filters to columns, or back."""
    at = 0
    for tile in range(len(tiles)):
        rows, filter_words = tiles[tile, ROWS], 1 << (tiles[tile, LOG_BITS] - MIN_LOG_BITS)
        width = (rows + 7) // 8
        for word in range(filter_words):
            columns = bits[tiles[tile, FIRST_BYTE] + 64 * word * width :]
            filters = words[at + word :]
            for cell in range(TILE_ROWS if rows < TILE_ROWS else 0):
                block[cell] = 0
            if back:
                for column in range(64):
                    for byte in range(width):
                        block_bytes[np.uint64(64 * column + byte)] = columns[np.uint64(width * column + byte)]
                _transpose(block)
                for row in range(rows):
                    filters[np.uint64(row * filter_words)] = block[np.uint64((row & 63) * LANES + (row >> 6))]
                continue
            for row in range(rows):
                block[np.uint64((row & 63) * LANES + (row >> 6))] = filters[np.uint64(row * filter_words)]
            _transpose(block)
            if rows == TILE_ROWS:
                for byte in range(len(block_bytes)):
                    columns[byte] = block_bytes[byte]
                continue
            for column in range(64):
                for byte in range(width):
                    columns[np.uint64(width * column + byte)] = block_bytes[np.uint64(64 * column + byte)]
        at += rows * filter_words


@dataclass(frozen=True)
class Slices:
    """Row r is the r-th filter of the runs, which are sorted by length."""

    runs: Records
    bits: Bytes
    tags: Tags = NO_TAGS

    @classmethod
    def of(cls, filters: Filters) -> Slices:
        if (np.diff(filters.runs["log_bits"]) < 0).any():
            filters = filters.take(np.argsort(filters.runs["log_bits"], kind="stable"))
        slices = cls(filters.runs, aligned_zeros(_tiles(filters.runs)[1], np.uint8), Tags.of(filters))
        slices._turn(filters.words, back=False)
        return slices

    @cached_property
    def rows(self) -> int:
        return int(self.runs["rows"].sum())

    @cached_property
    def tiles(self) -> Indices:
        return _tiles(self.runs)[0]

    def filters(self) -> Filters:
        words = np.empty(run_words(self.runs).sum(), np.uint64)
        self._turn(words, back=True)
        return Filters(np.array(self.runs), words, self.tags.by_row())

    def _turn(self, words: Words, back: bool) -> None:
        block = np.empty(TILE_ROWS, np.uint64)
        _turn(words, self.tiles, self.bits, block, block.view(np.uint8), back)
