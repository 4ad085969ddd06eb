"""Segment files: immutable, checksummed, memory-mapped.

"BTSEGMNT", CRC-32C of all that follows it u32, the header's length u32, the header as JSON,
then, each from a multiple of 64 bytes: the runs (filters.RUN), the four arrays of the tags, the listed items' ids,
and the bit slices. A segment of format 1 is one with no tags and no list.
"""

import mmap
import os
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import crc32c
import msgspec
import numpy as np

from bloomtally.counting.filters import RUN
from bloomtally.counting.runs import RunTable
from bloomtally.counting.slices import Slices
from bloomtally.counting.tags import Tags
from bloomtally.errors import InputError
from bloomtally.native.arrays import Words

VERSION = 2
SUFFIX = ".segment"
_MAGIC = b"BTSEGMNT"
_START = struct.Struct("<8sII")
_CHECKED_FROM = 12
_TAG_TYPES = ("<u8", "<u8", "<i4", "<i4")


class Damaged(Exception):
    """A state file is not as it was written."""


class Header(msgspec.Struct, frozen=True, kw_only=True):
    v: int = VERSION
    claim: str  # Of the prefix that the baskets came from.
    partition: int
    first: int  # The offsets covered, up to `stop`. Negative where the topic has since been made anew.
    stop: int
    runs: int = 0
    tags: int = 0
    listed: int | None = None
    last_record: tuple[int, int] | None = None  # Its offset and CRC-32C, to know the log again by.
    kept_since: int | None = None  # Baskets before this hour were deleted.
    frames: dict[int, int] = {}  # How many each batch has within these offsets, even if their baskets expired.
    waived: frozenset[int] = frozenset()  # Batches whose missing frames the operator has given up on.


class _Version(msgspec.Struct):
    v: int


@dataclass(frozen=True, eq=False)
class Segment:
    path: Path
    header: Header
    table: RunTable
    slices: Slices
    listed: Words | None  # The ids of all items that its baskets hold, if every frame listed its own.
    data: mmap.mmap

    def verify(self) -> None:
        _verify(self.path, self.data)

    def verify_size(self) -> None:
        _verify_size(self.path, self.data)


def _verify_size(path: Path, data: mmap.mmap) -> None:
    """Touching a mapped page past a file's end is a bus error."""
    if data.size() != len(data) or len(data) < _START.size:
        raise Damaged(f"{path} was cut short")


def _verify(path: Path, data: mmap.mmap) -> None:
    _verify_size(path, data)
    magic, checksum, _ = _START.unpack_from(data)
    if magic != _MAGIC or crc32c.crc32c(memoryview(data)[_CHECKED_FROM:]) != checksum:
        raise Damaged(f"{path} does not match its checksum")


def _aligned(size: int) -> int:
    return -(-size // 64) * 64


def open_segment(path: Path, verify: bool = True) -> Segment:
    try:
        with path.open("rb") as file:
            # A private mapping is never written to, but counts as writable, so kernels compile only once.
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    except (FileNotFoundError, ValueError) as error:
        raise Damaged(f"{path} is missing or empty") from error
    if verify:
        _verify(path, data)
    text = data[_START.size : _START.size + _START.unpack_from(data)[2]]
    if (version := msgspec.json.decode(text, type=_Version).v) > VERSION:
        raise InputError(f"{path} has format {version}, from a newer bloomtally: upgrade, or use another --state-dir")
    header = msgspec.json.decode(text, type=Header)
    shapes: list[tuple[Any, int]] = [(RUN, header.runs), *((kind, header.tags) for kind in _TAG_TYPES)]
    shapes.append(("<u8", header.listed or 0))
    arrays = []
    at = _aligned(_START.size + len(text))
    for kind, length in shapes:
        arrays.append(np.frombuffer(data, kind, length, at))
        at += _aligned(arrays[-1].nbytes)
    runs, *tag_arrays, listed = arrays
    tags = Tags(*tag_arrays)
    slices = Slices(runs, np.frombuffer(data, np.uint8, offset=at), tags)
    table = RunTable(header.partition, runs, tags)
    return Segment(path, header, table, slices, None if header.listed is None else listed, data)


def write_segment(path: Path, header: Header, slices: Slices, listed: Words | None) -> Segment:
    """On return the file and its name are on disk. On failure there is no file."""
    sizes = {"runs": len(slices.runs), "tags": len(slices.tags), "listed": None if listed is None else len(listed)}
    text = msgspec.json.encode(msgspec.structs.replace(header, **sizes))
    head = _START.pack(_MAGIC, 0, len(text)) + text
    pieces: list[bytes | memoryview] = [head[_CHECKED_FROM:], bytes(-len(head) % 64)]
    for array in (slices.runs, *vars(slices.tags).values(), *([] if listed is None else [listed])):
        pieces += [array.tobytes(), bytes(-array.nbytes % 64)]
    pieces.append(slices.bits.data)
    checksum = 0
    for piece in pieces:
        checksum = crc32c.crc32c(piece, checksum)
    try:
        with path.open("wb") as file:
            file.writelines([_START.pack(_MAGIC, checksum, 0)[:_CHECKED_FROM], *pieces])
            file.flush()
            os.fsync(file.fileno())
        sync_folder(path.parent)
    except OSError:
        path.unlink(missing_ok=True)
        raise
    return open_segment(path, verify=False)


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
