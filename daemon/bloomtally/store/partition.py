"""One partition's baskets on disk: a folder of segments and their manifest. One thread changes it.

Segments cover ranges of offsets without overlap. What no segment covers is a hole, for the worker to read
from Kafka: normally just the newest records, but also whatever a damaged segment held.
"""

import logging
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from bloomtally.counting.filters import Filters
from bloomtally.counting.slices import Slices
from bloomtally.errors import InputError
from bloomtally.native.arrays import Mask, Records, Words
from bloomtally.store.manifest import Entry, read_manifest, write_manifest
from bloomtally.store.segment import (
    SUFFIX,
    VERSION,
    Damaged,
    Header,
    Segment,
    open_segment,
    sync_folder,
    write_segment,
)

logger = logging.getLogger(__name__)


class PartitionStore:
    def __init__(self, folder: Path, partition: int, claims: Sequence[str], on_damage: Callable[[], None]) -> None:
        """`claims` are the names that the prefix has had, the present one first."""
        self.folder = folder
        self.partition = partition
        self.segments: tuple[Segment, ...] = ()  # By offset.
        self._claims = claims
        self._on_damage = on_damage
        self._manifest = folder / "manifest.sqlite"
        self._listed: set[Entry] = set()
        folder.mkdir(exist_ok=True)
        sync_folder(folder.parent)
        files = sorted(folder.glob(f"*{SUFFIX}"))
        self._serial = max((int(file.stem) for file in files if file.stem.isdigit()), default=0)
        self._load(files)
        self.origin = min([0, *(first for _, first, _ in self._listed)])

    def _load(self, files: list[Path]) -> None:
        try:
            self._listed = read_manifest(self._manifest)
            wanted, salvaging = [self.folder / name for name, _, _ in self._listed], False
        except Damaged as damage:
            if files:
                self._report(damage, "making it again from the segments")
            wanted, salvaging = files, True
        kept: list[Segment] = []
        for path in sorted(wanted, reverse=True):  # Newest first: a merged segment replaces its parts.
            if (segment := self._open(path)) and not (salvaging and any(_overlap(segment, k) for k in kept)):
                kept.append(segment)
        self.segments = _by_offset(kept)
        if salvaging:
            self._relist(self.segments)
        for path in set(files) - {segment.path for segment in kept}:
            path.unlink()

    def _open(self, path: Path) -> Segment | None:
        try:
            segment = open_segment(path)
        except Damaged as damage:
            self._report(damage, "reading its records from Kafka again")
            return None
        if segment.header.claim not in self._claims or segment.header.partition != self.partition:
            raise InputError(
                f"{path} belongs to another prefix or partition: check --prefix, or use an empty --state-dir"
            )
        return segment

    def _report(self, damage: Damaged, action: str) -> None:
        self._on_damage()
        logger.warning("%s: %s", damage, action)

    def discard(self, segment: Segment, damage: Damaged) -> None:
        if segment in self.segments:
            self._report(damage, "reading its records from Kafka again")
            self.segments = tuple(other for other in self.segments if other is not segment)
            segment.path.unlink(missing_ok=True)

    def hole(self) -> tuple[int, int | None]:
        """The first offset that no segment covers, and where the next segment starts, if there is one."""
        position = self.origin
        for segment in self.segments:
            if segment.header.first > position:
                return position, segment.header.first
            position = segment.header.stop
        return position, 0 if position < 0 else None

    @property
    def last_record(self) -> tuple[int, int] | None:
        return self.segments[-1].header.last_record if self.segments else None

    def unseen(self, runs: Records) -> Mask:
        """The runs of frames that come for the first time. Ids are looked up in the segments, so they go with them."""
        order = np.lexsort([runs["offset"], runs["sequence"], runs["batch"]])
        batch, sequence, offset = (runs[name][order] for name in ("batch", "sequence", "offset"))
        opens = np.r_[True, (batch[1:] != batch[:-1]) | (sequence[1:] != sequence[:-1])][: len(runs)]
        fresh = offset == offset[opens][np.cumsum(opens) - 1]
        batches, firsts = np.unique(batch, return_index=True)
        for name, first, stop in zip(batches.tolist(), firsts, np.r_[firsts[1:], len(runs)], strict=False):
            for table in (segment.table for segment in self.segments):
                if table.last_sequences.get(name, -1) >= int(sequence[first]):
                    seen = table.runs["sequence"][table.runs["batch"] == name]
                    fresh[first:stop] &= ~np.isin(sequence[first:stop], seen)
        unseen = np.empty(len(runs), np.bool_)
        unseen[order] = fresh
        return unseen

    def append(self, filters: Filters, listed: Words | None, first: int, stop: int, **header: Any) -> None:
        """Store what lay between two offsets. The keywords are further fields of the segment's header."""
        new = Header(claim=self._claims[0], partition=self.partition, first=first, stop=stop, **header)
        self.replace((), [(new, Slices.of(filters), listed)])

    def replace(self, old: Collection[Segment], contents: Iterable[tuple[Header, Slices, Words | None]]) -> None:
        """Put new segments in the place of old ones, if any.

        1. The new files are written and synced. After a crash here they are unlisted, and deleted.
        2. One transaction lists them with their offsets. From here on they are the truth.
        3. The old files are deleted. After a crash here, the next start does that.
        """
        new: list[Segment] = []
        try:
            for header, slices, listed in contents:
                self._serial += 1
                header = replace(header, v=VERSION, claim=self._claims[0])
                new.append(write_segment(self.folder / f"{self._serial:012}{SUFFIX}", header, slices, listed))
            segments = _by_offset([*(segment for segment in self.segments if segment not in old), *new])
            self._record(segments)
        except OSError:
            _delete(new)
            raise
        self.segments = segments
        _delete(old)

    def _record(self, segments: Sequence[Segment]) -> None:
        try:
            self._list(segments)
        except Damaged as damage:
            self._report(damage, "making it again from the segments")
            self._relist(segments)

    def _list(self, segments: Sequence[Segment]) -> None:
        entries = {(segment.path.name, segment.header.first, segment.header.stop) for segment in segments}
        write_manifest(self._manifest, self._listed, entries)
        self._listed = entries

    def _relist(self, segments: Sequence[Segment]) -> None:
        for path in self.folder.glob(f"{self._manifest.name}*"):
            path.unlink()
        self._listed = set()
        self._list(segments)

    def begin_anew(self) -> None:
        """Move every segment before offset 0, so that its baskets stay in all cuts of a topic made anew."""
        shift = self.segments[-1].header.stop

        def moved(segment: Segment) -> tuple[Header, Slices, Words | None]:
            runs = segment.table.runs.copy()
            runs["offset"] -= shift
            old = segment.header
            header = replace(old, first=old.first - shift, stop=old.stop - shift, last_record=None)
            return header, Slices(runs, segment.slices.bits, segment.slices.tags), segment.listed

        self.replace(self.segments, map(moved, self.segments))
        self.origin -= shift


def _by_offset(segments: Collection[Segment]) -> tuple[Segment, ...]:
    return tuple(sorted(segments, key=lambda segment: (segment.header.first, segment.header.stop)))


def _overlap(one: Segment, other: Segment) -> bool:
    return one.header.first < other.header.stop and other.header.first < one.header.stop


def _delete(segments: Collection[Segment]) -> None:
    for segment in segments:
        segment.path.unlink(missing_ok=True)
