"""Itemsets as JSON Lines. Every line is some of a few pieces of text: an opening item, further ones, and an ending.

For the 255,000 sets of chess at 60%, polars needs 0.4 s and 160 MB, which is more than all the rest of the run.
"""

import json
from collections.abc import Iterator

import numpy as np

from bloomtally.mining.result import Result
from bloomtally.native.arrays import Bytes, Indices, Items, starts_of
from bloomtally.native.instructions import load, store
from bloomtally.native.kernel import kernel
from bloomtally.reports.sets import by_name

_BLOCK_BYTES = 1 << 20
_VECTOR_BYTES = 64  # Pieces are copied in whole vectors, so both arrays have this much to spare.


@kernel
def _append(pieces: Bytes, starts: Indices, piece: int, text: Bytes, at: int) -> int:
    size = starts[np.uint64(piece + 1)] - starts[np.uint64(piece)]
    for offset in range(0, size, _VECTOR_BYTES):
        store(text, at + offset, load(pieces, starts[np.uint64(piece)] + offset))
    return at + size


@kernel
def _lines(sets: Items, endings: Indices, names: int, pieces: Bytes, starts: Indices, text: Bytes) -> tuple[int, int]:
    """Write lines until they fill a block. Returns how many, and their bytes."""
    row = at = 0
    while row < len(sets) and at < _BLOCK_BYTES:
        for column in range(sets.shape[1]):
            if sets[row, column] < 0:
                break
            at = _append(pieces, starts, sets[row, column] + (0 if column else names), text, at)
        at = _append(pieces, starts, 2 * names + endings[row], text, at)
        row += 1
    return row, at


def itemset_lines(result: Result) -> Iterator[memoryview]:
    """In blocks, each of which overwrites the last."""
    names = [json.dumps(name, ensure_ascii=False) for name in result.names]
    is_new = np.diff(result.counts, prepend=-1) != 0  # Sets stand in the order of their counts.
    texts = [f",{name}" for name in names] + [f'{{"itemsets":[{name}' for name in names]
    texts += (f'],"count":{count},"support":{count / result.baskets}}}\n' for count in result.counts[is_new].tolist())
    encoded = [text.encode() for text in texts]
    lengths = np.fromiter(map(len, encoded), np.int64)
    pieces = np.frombuffer(b"".join([*encoded, bytes(_VECTOR_BYTES)]), np.uint8)
    starts = starts_of(lengths)

    sets = np.ascontiguousarray(by_name(result.itemsets, result.names), np.int32)
    endings = np.cumsum(is_new) - 1
    block = np.empty(_BLOCK_BYTES + (sets.shape[1] + 1) * lengths.max(initial=0) + _VECTOR_BYTES, np.uint8)
    done = 0
    while done < len(sets):
        rows, size = _lines(sets[done:], endings[done:], len(names), pieces, starts, block)
        yield block[:size].data
        done += rows
