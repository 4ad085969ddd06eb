"""Names for the arrays that data travels in."""

import numpy as np
from numpy.typing import DTypeLike, NDArray

type Bytes = NDArray[np.uint8]
type Counts = NDArray[np.int64]
type Floats = NDArray[np.float64]
type Indices = NDArray[np.int64]
type Items = NDArray[np.int32]
type Mask = NDArray[np.bool_]
type Positions = NDArray[np.uint32]
type Records = NDArray[np.void]
type Words = NDArray[np.uint64]

_CACHE_LINE = 64


def aligned_zeros(length: int, dtype: DTypeLike) -> np.ndarray:
    """It starts a line of the cache, so that a vector is never loaded from two."""
    size = length * np.dtype(dtype).itemsize
    room = np.zeros(size + _CACHE_LINE, np.uint8)
    return room[-room.ctypes.data % _CACHE_LINE :][:size].view(dtype)


def starts_of(lengths: NDArray[np.integer] | Mask) -> Indices:
    """Where each of some consecutive pieces starts, and then where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def spans(starts: NDArray[np.integer], lengths: NDArray[np.integer]) -> Indices:
    """range(start, start + length) for each pair, joined."""
    joined = starts_of(lengths)
    return np.repeat(starts - joined[:-1], lengths) + np.arange(joined[-1])
