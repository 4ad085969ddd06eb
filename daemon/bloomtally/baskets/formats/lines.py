"""A basket a line, straight from bytes to item numbers. Only a new spelling becomes a Python string.

This is the layout of large files, and it is read in about the time that importing polars takes.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from bloomtally.baskets.formats.delimited import SPACES, Delimited
from bloomtally.baskets.rows import Rows
from bloomtally.baskets.vocabulary import Vocabulary
from bloomtally.native.arrays import Bytes, Indices, Items, Words
from bloomtally.native.kernel import kernel

Scalar = TypeVar("Scalar", bound=np.generic)

_SLOT_BITS = 18
_EXACT_BYTES = 7  # A key is its cell's bytes as digits in base 257, so short cells cannot share one.
_LINE_FEED, _QUOTE, _HASH, _SPACE = b'\n"# '
_PLAIN, _QUOTES, _ENDS_CELL = 0, 1, 2


@kernel
def _split(
    text: Bytes,
    roles: Bytes,
    slots: Items,
    links: Items,
    keys: Words,
    bounds: Indices,
    pool: Bytes,
    known: int,
    cells: Items,
    starts: Indices,
) -> tuple[int, int, int]:
    """Number each cell by its spelling, and return how many lines, comments and spellings there are.

    Spelling s is pool[bounds[s]:bounds[s + 1]], in a hash table chained through `links`. The text has
    regular quotes and ends with a line feed. Indices are unsigned, which spares numba a test for each.
    """
    one = np.uint64(1)
    at = filled = np.uint64(0)
    lines = comments = 0
    while at < np.uint64(len(text)):
        comment = text[at] == _HASH and text[at + one] == _SPACE
        comments += comment
        while True:
            first, key, quoted = at, np.uint64(0), False
            while True:
                role = roles[text[at]]
                if role != _PLAIN:
                    if role == _QUOTES:
                        quoted = not quoted
                    elif not quoted:
                        break
                key = key * np.uint64(257) + np.uint64(text[at]) + one
                at += one
            size = np.int64(at - first)
            if size and not comment:
                slot = (key * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(64 - _SLOT_BITS)
                found = slots[slot]
                while found >= 0:
                    entry = np.uint64(found)
                    if keys[entry] == key and bounds[entry + one] - bounds[entry] == size:
                        differences = 0
                        for offset in range(size if size > _EXACT_BYTES else 0):
                            differences |= pool[np.uint64(bounds[entry] + offset)] ^ text[first + np.uint64(offset)]
                        if not differences:
                            break
                    found = links[entry]
                if found < 0:
                    found = known
                    known += 1
                    links[found], keys[found], bounds[known] = slots[slot], key, bounds[found] + size
                    slots[slot] = found
                    for offset in range(size):
                        pool[bounds[found] + offset] = text[first + np.uint64(offset)]
                cells[filled] = found
                filled += one
            at += one
            if text[at - one] == _LINE_FEED:
                break
        lines += 1
        starts[lines] = filled
    return lines, comments, known


def _with_room(array: NDArray[Scalar], used: int, more: int) -> NDArray[Scalar]:
    """Room for the worst case costs nothing until it is touched."""
    if used + more <= len(array):
        return array
    larger = np.empty(2 * (used + more), array.dtype)
    larger[:used] = array[:used]
    return larger


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if cell.startswith('"') else cell


def read_lines(text: Delimited, vocabulary: Vocabulary, skipped: Counter[str]) -> Iterator[Rows]:
    roles = np.full(256, _PLAIN, np.uint8)
    roles[list(b" \t\n" if text.separator == SPACES else f"{text.separator}\n".encode())] = _ENDS_CELL
    roles[_QUOTE] = _QUOTES
    slots = np.full(1 << _SLOT_BITS, -1, np.int32)
    links, keys = np.empty(0, np.int32), np.empty(0, np.uint64)
    bounds, pool = np.zeros(1, np.int64), np.empty(0, np.uint8)
    item_of = np.empty(0, np.int32)
    for block in text.blocks:
        known, most = len(item_of), len(block) // 2 + 1
        links, keys = _with_room(links, known, most), _with_room(keys, known, most)
        bounds, pool = _with_room(bounds, known + 1, most), _with_room(pool, bounds[known], len(block))
        cells, starts = np.empty(most, np.int32), np.empty(len(block) + 1, np.int64)
        starts[0] = 0
        data = np.frombuffer(block, np.uint8)
        lines, comments, spellings = _split(data, roles, slots, links, keys, bounds, pool, known, cells, starts)

        new = (pool[a:b].tobytes().decode() for a, b in pairwise(bounds[known : spellings + 1].tolist()))
        item_of = np.concatenate([item_of, vocabulary.items(map(_unquoted, new))])
        rows = Rows(starts[: lines + 1], cells[: starts[lines]])
        if not np.array_equal(item_of, np.arange(spellings)):
            rows = Rows.of(rows.lengths, item_of[rows.items])
        ends = rows.starts[1:][rows.lengths > 0]
        skipped["of comment"] += comments
        skipped["without an item"] += lines - len(ends) - comments
        yield Rows(np.concatenate([[0], ends]), rows.items)
