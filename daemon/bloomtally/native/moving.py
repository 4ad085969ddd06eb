"""Moving the elements of large arrays, where numpy would need an index for each."""

import numpy as np
from numpy.typing import NDArray

from bloomtally.native.arrays import Indices, Items
from bloomtally.native.instructions import prefetch
from bloomtally.native.kernel import kernel

_AHEAD = 16  # Pieces are fetched this early.


@kernel
def _gather(source: np.ndarray, starts: Indices, lengths: Indices, target: np.ndarray) -> None:
    at = 0
    for piece in range(len(starts)):
        prefetch(source, starts[min(piece + _AHEAD, len(starts) - 1)])
        taken = source[starts[piece] :]
        into = target[at:]
        for place in range(lengths[piece]):
            into[place] = taken[place]
        at += lengths[piece]


def gathered[Scalar: np.generic](source: NDArray[Scalar], starts: Indices, lengths: Indices) -> NDArray[Scalar]:
    """These pieces of the source, one after another."""
    target = np.empty(lengths.sum(), source.dtype)
    _gather(source, starts, lengths, target)
    return target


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


def grouped(keys: Items, values: Items, count: int) -> tuple[Items, Items]:
    """Where each key's values start, and the values by key, in their order. Keys lie below `count`."""
    starts = np.zeros(count + 2, np.int32)
    by_key = np.empty(len(values), np.int32)
    _group(keys, values, starts, by_key)
    return starts[:-1], by_key
