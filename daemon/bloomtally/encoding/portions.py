"""Cutting a chunk into portions, each of which makes one frame. The same chunk always gives the same portions."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bloomtally.baskets.chunk import Baskets
from bloomtally.counting.filters import CANCELS, RUN, TAG_WORDS, Filters
from bloomtally.encoding.encoder import Encoded
from bloomtally.limits import FRAME_BYTES
from bloomtally.native.arrays import Indices, Items, Mask, Words
from bloomtally.native.kernel import kernel

_RUN_WORDS = 2
_ROOM = FRAME_BYTES // 8 - 4 - _RUN_WORDS  # In words, after the frame's header and its first run's.
_MOST_ROWS = 0xFFFF


@dataclass(frozen=True)
class Portion:
    partition: int | None  # Its tags choose it. Without tags, any will do.
    filters: Filters
    items: Items  # Those that its baskets hold, as indices into the chunk's names.


def portions(chunk: Baskets, encoded: Encoded, partitions: int) -> Iterator[Portion]:
    standing = encoded.standing()
    tagged = encoded.tagged[standing]
    yield from _cut(chunk, encoded, standing[~tagged], None)
    if encoded.tags is not None:
        for partition, rows in _by_partition(encoded.tags[standing[tagged]], partitions):
            yield from _cut(chunk, encoded, standing[tagged][rows], partition)


def cancellations(tags: Words, partitions: int) -> Iterator[Portion]:
    most = _ROOM // (TAG_WORDS + 1)
    for partition, rows in _by_partition(tags, partitions):
        for first in range(0, len(rows), most):
            some = tags[rows[first : first + most]]
            run = np.zeros(1, RUN)
            run["rows"] = len(some)
            yield Portion(partition, Filters.blank(run, some, CANCELS), np.empty(0, np.int32))


def _by_partition(tags: Words, partitions: int) -> Iterator[tuple[int, Indices]]:
    places = tags[:, 1] % np.uint64(partitions)
    for partition in np.unique(places).tolist():
        yield partition, np.flatnonzero(places == partition)


def _cut(chunk: Baskets, encoded: Encoded, baskets: Indices, partition: int | None) -> Iterator[Portion]:
    baskets = encoded.arranged(baskets)
    costs = encoded.lengths(baskets) + _RUN_WORDS * encoded.opens_run(baskets)
    if partition is not None:
        costs += TAG_WORDS
    seen = np.zeros(len(chunk.names), np.bool_)
    first = 0
    while first < len(baskets):
        items = np.empty(len(chunk.names) + 1, np.int32)
        rows, listed = _fill(chunk.starts, chunk.items, baskets[first:], costs[first:], seen, items)
        yield Portion(partition, encoded.filters(baskets[first : first + rows]), items[:listed])
        first += rows


@kernel
def _fill(
    starts: Indices, items: Items, baskets: Indices, costs: Indices, seen: Mask, listed: Items
) -> tuple[int, int]:
    """How many of the baskets fit one frame, and how many items they list. `seen` comes and is left all false."""
    rows = fitting = found = words = 0
    while rows < min(len(baskets), _MOST_ROWS):
        for entry in range(starts[baskets[rows]], starts[baskets[rows] + 1]):
            item = np.uint32(items[np.uint64(entry)])
            listed[np.uint64(found)] = item
            found += not seen[item]
            seen[item] = True
        words += costs[rows]
        if words + found > _ROOM:
            break
        rows += 1
        fitting = found
    for entry in range(found):
        seen[listed[entry]] = False
    return rows, fitting
