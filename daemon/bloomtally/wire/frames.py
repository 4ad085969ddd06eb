"""Frames: runs of filters under a binary header, one frame to a sealed record. All little-endian.

header   batch u64, sequence u64, runs u32, listed items u32, offset in format 1 i64
per run  group u64, hour i32, rows u16, log2 of the filters' bits u8, flags u8
then     the tags of the runs that have them, the listed items' ids, every run's filters, and padding
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bloomtally.counting.filters import (
    CANCELS,
    MAX_LOG_BITS,
    MIN_LOG_BITS,
    RUN,
    TAG_WORDS,
    TAGGED,
    VOID,
    Filters,
)
from bloomtally.limits import FRAME_BYTES
from bloomtally.native.arrays import Bytes, Indices, Words, spans, starts_of
from bloomtally.native.instructions import popcount
from bloomtally.native.kernel import kernel
from bloomtally.native.moving import gathered

_HEADER = struct.Struct("<QQIIq")
_RUN = np.dtype([("group", "<u8"), ("hour", "<i4"), ("rows", "<u2"), ("log_bits", "u1"), ("flags", "u1")])
_UNLISTED = 0xFFFFFFFF  # In place of the number of listed items: the baskets may hold any.
_FLAGS = (0, TAGGED, TAGGED | CANCELS, TAGGED | VOID)

_REASONS = ("", "format", "size", "runs", "partition", "overfull")
_FORMAT, _SIZE, _RUNS, _PARTITION, _OVERFULL = range(1, 6)
_TAGS, _LISTED, _FILTERS, _END = range(4)  # The columns of a table of where each frame's sections start.


def header(batch: int, sequence: int, runs: int, listed: int | None, old_offset: int = -1) -> bytes:
    """`old_offset` is for the copies that an upgrade makes."""
    return _HEADER.pack(batch, sequence, runs, _UNLISTED if listed is None else listed, old_offset)


def pack(filters: Filters, listed: Words | None, batch: int, sequence: int) -> bytes:
    table = np.empty(len(filters.runs), _RUN)
    for name in _RUN.names or ():
        table[name] = filters.runs[name]
    start = header(batch, sequence, len(table), None if listed is None else len(listed))
    sections = (table, filters.tags, *([] if listed is None else [listed]), filters.words)
    return b"".join([start, *(section.tobytes() for section in sections)])


def old_offset_of(frame: bytes) -> int:
    return int.from_bytes(frame[_HEADER.size - 8 : _HEADER.size], "little", signed=True)


@kernel
def _judge(frame: Words, partition: int, partitions: int, sections: Indices) -> int:
    """The fault of a frame of at least a header's length, or 0. Nothing is read past its end."""
    runs = np.int64(frame[2] & np.uint64(0xFFFFFFFF))
    listed = np.int64(frame[2] >> np.uint64(32))
    at = sections[_TAGS] = 4 + 2 * runs
    if at > len(frame):
        return _RUNS
    for run in range(runs):
        shape = np.int64(frame[5 + 2 * run] >> np.uint64(32))
        rows, log_bits, flags = shape & 0xFFFF, shape >> 16 & 0xFF, shape >> 24
        if rows == 0 or not MIN_LOG_BITS <= log_bits <= MAX_LOG_BITS or flags not in _FLAGS:
            return _RUNS
        at += TAG_WORDS * rows * (flags & TAGGED)
    sections[_LISTED] = at
    at = sections[_FILTERS] = at + (0 if listed == _UNLISTED else listed)
    if at > len(frame):
        return _RUNS
    for tag in range(sections[_TAGS], sections[_LISTED], TAG_WORDS):
        if np.int64(frame[tag + 1] % np.uint64(partitions)) != partition:
            return _PARTITION
    for run in range(runs):
        shape = np.int64(frame[5 + 2 * run] >> np.uint64(32))
        rows, size = shape & 0xFFFF, 1 << ((shape >> 16 & 0xFF) - MIN_LOG_BITS)
        if at + rows * size > len(frame):
            return _RUNS
        for _ in range(rows):
            ones = 0
            for word in range(size):
                ones += popcount(frame[np.uint64(at + word)])
            if ones > 32 * size:
                return _OVERFULL
            at += size
    sections[_END] = at
    return 0


@kernel
def _judge_all(
    words: Words, starts: Indices, partition: int, partitions: int, faults: Bytes, sections: Indices
) -> None:
    for frame in range(len(faults)):
        if not faults[frame]:
            faults[frame] = _judge(words[starts[frame] : starts[frame + 1]], partition, partitions, sections[frame])


@dataclass(frozen=True)
class Unpacked:
    filters: Filters
    listed: Words | None  # The items of all the frames, maybe repeated. None if one of them lists none.
    reasons: dict[int, str]  # Why some frames were refused, by their places.


def unpack(frames: Sequence[bytes], offsets: Sequence[int], partition: int, partitions: int) -> Unpacked:
    """Many frames at once, since they may be as small as one basket. A frame counts whole or not at all."""
    sizes = np.fromiter(map(len, frames), np.int64, len(frames))
    faults = np.zeros(len(frames), np.uint8)
    faults[(sizes % 8 != 0) | (sizes < _HEADER.size)] = _FORMAT
    faults[sizes > FRAME_BYTES] = _SIZE
    if faults.any():
        frames = [b"" if fault else frame for frame, fault in zip(frames, faults, strict=True)]
        sizes[faults != 0] = 0
    words = np.frombuffer(bytearray().join(frames), "<u8")
    starts = starts_of(sizes // 8)
    sections = np.zeros((len(frames), 4), np.int64)
    _judge_all(words, starts, partition, partitions, faults, sections)

    good = np.flatnonzero(faults == 0)
    firsts, sections = starts[good], sections[good]
    counts = (words[firsts + 2] & 0xFFFFFFFF).astype(np.int64)
    table = words[spans(firsts + 4, 2 * counts)].view(_RUN)
    runs = np.zeros(len(table), RUN)
    runs["offset"] = np.repeat(np.asarray(offsets, np.int64)[good], counts)
    runs["batch"] = np.repeat(words[firsts], counts)
    runs["sequence"] = np.repeat(words[firsts + 1], counts)
    for name in _RUN.names or ():
        runs[name] = table[name]

    def section(column: int) -> Words:
        return gathered(words, firsts + sections[:, column], sections[:, column + 1] - sections[:, column])

    filters = Filters(runs, section(_FILTERS), section(_TAGS).reshape(-1, TAG_WORDS))
    listed = None if (words[firsts + 2] >> 32 == _UNLISTED).any() else section(_LISTED)
    return Unpacked(filters, listed, {at: _REASONS[faults[at]] for at in np.flatnonzero(faults).tolist()})
