"""Frames: runs of filters under a binary header, one frame to a Kafka message. All little-endian.

header   "BTF", version u8, runs u32, key id 8 bytes, batch u64, sequence u64
per run  group u64, hour i32, rows u16, log2 of the filters' bits u8, zero u8
then     every run's filters
"""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bloomtally.counting.filters import MAX_LOG_BITS, MIN_LOG_BITS, RUN, Filters, gather, run_words
from bloomtally.limits import FRAME_BYTES
from bloomtally.native.arrays import Bytes, Indices, Words, spans, starts_of
from bloomtally.native.kernel import kernel, popcount

VERSION = 1
_HEADER = struct.Struct("<3sBI8sQQ")
_RUN = struct.Struct("<QiHBx")
_MOST_ROWS = 0xFFFF
_MAGIC = int.from_bytes(b"BTF", "little")

REASONS = {
    "format": "it is not a frame",
    "version": "its version is not one that this worker reads",
    "size": f"it is over {FRAME_BYTES:,} bytes",
    "key": "it was made with another key",
    "partition": "its id belongs on another partition",
    "runs": "its runs do not add up to its length",
    "overfull": "a filter is more than half full",
}
_FORMAT, _VERSION, _SIZE, _KEY, _PARTITION, _RUNS, _OVERFULL = range(1, 8)


def partition_of(batch: int, sequence: int, partitions: int) -> int:
    """A frame sent twice goes to the same partition, and meets its twin."""
    return (batch + sequence) % partitions


def pack(filters: Filters, key_id: str, batch: int, sequence: int) -> Iterator[bytes]:
    """Full frames, numbered on from `sequence`. Where they end follows from the runs' shapes alone."""
    words, start, stop, room = filters.words.astype("<u8", copy=False), 0, 0, FRAME_BYTES - _HEADER.size
    table: list[bytes] = []

    def frame() -> bytes:
        header = _HEADER.pack(b"BTF", VERSION, len(table), bytes.fromhex(key_id), batch, sequence)
        return b"".join([header, *table, words[start:stop].data])

    for group, hour, rows, log_bits in filters.runs[["group", "hour", "rows", "log_bits"]].tolist():
        size = 1 << (log_bits - 3)
        while rows:
            if (taken := min(rows, _MOST_ROWS, (room - _RUN.size) // size)) <= 0:
                yield frame()
                table, start, room, sequence = [], stop, FRAME_BYTES - _HEADER.size, sequence + 1
                continue
            table.append(_RUN.pack(group, hour, taken, log_bits))
            rows, room, stop = rows - taken, room - _RUN.size - taken * size, stop + taken * size // 8
    if table:
        yield frame()


@kernel
def _judge(frame: Words, key: np.uint64, partition: int, partitions: int) -> int:
    """The fault of a frame of at least a header's length, or 0. Nothing is read past its end."""
    if frame[0] & np.uint64(0xFFFFFF) != _MAGIC:
        return _FORMAT
    if frame[0] >> np.uint64(24) & np.uint64(0xFF) != VERSION:
        return _VERSION
    if frame[1] != key:
        return _KEY
    modulus = np.uint64(partitions)
    if np.int64((frame[2] % modulus + frame[3] % modulus) % modulus) != partition:
        return _PARTITION
    runs = np.int64(frame[0] >> np.uint64(32))
    at = 4 + 2 * runs
    if runs == 0 or at > len(frame):
        return _RUNS
    for run in range(runs):
        shape = np.int64(frame[5 + 2 * run] >> np.uint64(32))
        rows, log_bits = shape & _MOST_ROWS, shape >> 16
        if rows == 0 or not MIN_LOG_BITS <= log_bits <= MAX_LOG_BITS:
            return _RUNS
        size = 1 << (log_bits - MIN_LOG_BITS)
        if at + rows * size > len(frame):
            return _RUNS
        for _ in range(rows):
            ones = 0
            for word in range(size):
                ones += popcount(frame[np.uint64(at + word)])
            if ones > 32 * size:
                return _OVERFULL
            at += size
    return 0 if at == len(frame) else _RUNS


@kernel
def _judge_all(words: Words, starts: Indices, key: np.uint64, partition: int, partitions: int, faults: Bytes) -> None:
    for frame in range(len(faults)):
        if not faults[frame]:
            faults[frame] = _judge(words[starts[frame] : starts[frame + 1]], key, partition, partitions)


@dataclass(frozen=True)
class Unpacked:
    filters: Filters
    rejects: list[tuple[int, str]]  # Each refused record's offset, and its key in REASONS.


def unpack(values: Sequence[bytes], offsets: Sequence[int], key_id: str, partition: int, partitions: int) -> Unpacked:
    """Many records at once, since frames may be as small as one basket. A frame counts whole or not at all."""
    sizes = np.fromiter(map(len, values), np.int64, len(values))
    faults = np.zeros(len(values), np.uint8)
    faults[(sizes % 8 != 0) | (sizes < _HEADER.size)] = _FORMAT
    faults[sizes > FRAME_BYTES] = _SIZE
    if faults.any():
        values = [b"" if fault else value for value, fault in zip(values, faults, strict=True)]
        sizes[faults != 0] = 0
    words, starts = np.frombuffer(bytearray().join(values), "<u8"), starts_of(sizes // 8)
    key = np.uint64(int.from_bytes(bytes.fromhex(key_id), "little"))
    _judge_all(words, starts, key, partition, partitions, faults)

    good = np.flatnonzero(faults == 0)
    firsts = starts[good]
    counts = (words[firsts] >> 32).astype(np.int64)
    table = words[spans(firsts + 4, 2 * counts)].reshape(-1, 2)
    runs = np.zeros(len(table), RUN)
    runs["offset"] = np.repeat(np.asarray(offsets, np.int64)[good], counts)
    runs["batch"], runs["sequence"] = (
        np.repeat(words[firsts + 2], counts),
        np.repeat(words[firsts + 3], counts),
    )
    runs["group"], runs["hour"] = table[:, 0], table[:, 1].astype(np.uint32).view(np.int32)
    runs["rows"], runs["log_bits"] = table[:, 1] >> 32 & _MOST_ROWS, table[:, 1] >> 48
    bodies = firsts + 4 + 2 * counts
    filters = np.empty(run_words(runs).sum(), np.uint64)
    gather(words, bodies, starts[good + 1] - bodies, filters)
    reasons = ["", *REASONS]
    return Unpacked(
        Filters(runs, filters), [(offsets[at], reasons[faults[at]]) for at in np.flatnonzero(faults).tolist()]
    )
