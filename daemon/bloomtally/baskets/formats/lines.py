"""A basket a line, straight from bytes to item numbers. Only a new spelling becomes a Python string.

This is the layout of large files, and it is read in about the time that importing polars takes.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from bloomtally.baskets.formats.delimited import SPACES, Delimited
from bloomtally.baskets.rows import Rows
from bloomtally.baskets.vocabulary import Vocabulary
from bloomtally.native.arrays import Bytes, Indices, Items, Words
from bloomtally.native.instructions import bytes_like, trailing_zeros, word_at
from bloomtally.native.kernel import kernel

_SLOT_BITS = 18
_LINE_FEED, _QUOTE = b'\n"'
_PADDING = 64  # Text is read in words and vectors, which may reach past its end.
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_ONE = np.uint64(1)


@kernel
def _word(text: Bytes, at: int, size: int) -> np.uint64:
    """The first of so many bytes, up to eight."""
    return word_at(text, at) & ~np.uint64(0) >> np.uint64(64 - 8 * min(size, 8))


@kernel
def _split(
    text: Bytes,
    mark: int,
    other_mark: int,
    slots: Items,
    links: Items,
    keys: Words,
    bounds: Indices,
    pool: Bytes,
    known: int,
    cells: Items,
    starts: Indices,
) -> tuple[int, int]:
    """Number each cell by its spelling, and return how many lines and spellings there are.

    Spelling s is pool[bounds[s]:bounds[s + 1]], in a hash table chained through `links`. The text has regular quotes
    and no zero byte, and ends with a line feed. Indices are unsigned, which spares numba a test for each.
    """
    first = filled = lines = 0
    quoted = np.uint64(0)
    for window in range(0, len(text) - _PADDING, 64):
        # A byte is quoted if an odd number of quotes stand before it.
        quoted = bytes_like(text, window, _QUOTE) ^ quoted >> np.uint64(63)
        for step in range(6):
            quoted ^= quoted << np.uint64(1 << step)
        ends = (
            bytes_like(text, window, mark) | bytes_like(text, window, other_mark) | bytes_like(text, window, _LINE_FEED)
        )
        ends &= ~quoted
        while ends:
            end = window + trailing_zeros(ends)
            ends &= ends - _ONE
            size = end - first
            if size:
                # A short cell is its own key. That of a long one starts with a zero byte, so the two never meet.
                key = _word(text, first, size)
                for offset in range(8, size, 8):
                    key = (key ^ key >> np.uint64(29)) * _MIXER + _word(text, first + offset, size - offset)
                    key = (key ^ key >> np.uint64(32)) << np.uint64(8)
                slot = key * _MIXER >> np.uint64(64 - _SLOT_BITS)
                found = slots[slot]
                while found >= 0:
                    entry = np.uint64(found)
                    if keys[entry] == key:
                        if size <= 8:
                            break
                        differs = np.uint64(bounds[entry + _ONE] - bounds[entry] != size)
                        for offset in range(0, 0 if differs else size, 8):
                            rest = size - offset
                            differs |= _word(pool, bounds[entry] + offset, rest) ^ _word(text, first + offset, rest)
                        if not differs:
                            break
                    found = links[entry]
                if found < 0:
                    found = known
                    known += 1
                    links[found] = slots[slot]
                    keys[found] = key
                    bounds[known] = bounds[found] + size
                    slots[slot] = found
                    for offset in range(size):
                        pool[bounds[found] + offset] = text[first + offset]
                cells[np.uint64(filled)] = found
                filled += 1
            first = end + 1
            starts[np.uint64(lines + 1)] = filled
            lines += text[np.uint64(end)] == _LINE_FEED
    return lines, known


def _with_room[Scalar: np.generic](array: NDArray[Scalar], used: int, more: int) -> NDArray[Scalar]:
    """Room for the worst case costs nothing until it is touched."""
    if used + more <= len(array):
        return array
    larger = np.empty(2 * (used + more), array.dtype)
    larger[:used] = array[:used]
    return larger


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if cell.startswith('"') else cell


def read_lines(text: Delimited, vocabulary: Vocabulary, skipped: Counter[str]) -> Iterator[Rows]:
    marks = b" \t" if text.separator == SPACES else 2 * text.separator.encode()
    slots = np.full(1 << _SLOT_BITS, -1, np.int32)
    links, keys = np.empty(0, np.int32), np.empty(0, np.uint64)
    bounds, pool = np.zeros(1, np.int64), np.empty(0, np.uint8)
    item_of = np.empty(0, np.int32)
    for block in text.blocks:
        known, most = len(item_of), len(block) // 2 + 1
        links, keys = _with_room(links, known, most), _with_room(keys, known, most)
        bounds, pool = _with_room(bounds, known + 1, most), _with_room(pool, bounds[known], len(block) + _PADDING)
        cells, starts = np.empty(most, np.int32), np.empty(len(block) + 1, np.int64)
        starts[0] = 0
        data = np.frombuffer(block + bytes(_PADDING), np.uint8)
        lines, spellings = _split(data, marks[0], marks[1], slots, links, keys, bounds, pool, known, cells, starts)

        new = (pool[a:b].tobytes().decode() for a, b in pairwise(bounds[known : spellings + 1].tolist()))
        item_of = np.concatenate([item_of, vocabulary.items(map(_unquoted, new))])
        rows = Rows(starts[: lines + 1], cells[: starts[lines]])
        if not np.array_equal(item_of, np.arange(spellings)):
            rows = Rows.of(rows.lengths, item_of[rows.items])
        ends = rows.starts[1:][rows.lengths > 0]
        skipped["with no item, or of comment"] += lines - len(ends)
        yield Rows(np.concatenate([[0], ends]), rows.items)
