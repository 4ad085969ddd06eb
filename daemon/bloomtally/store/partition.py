"""One partition's baskets on disk: a folder of segments and their manifest. One thread changes it.

Segments cover ranges of offsets without overlap. What no segment covers is a hole, for the worker to read
from Kafka: normally just the newest records, but also whatever a damaged segment held.
"""

import logging
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from bloomtally.counting.filters import Filters
from bloomtally.counting.slices import Slices
from bloomtally.errors import InputError
from bloomtally.native.arrays import Mask, Records
from bloomtally.store.manifest import Entry, read_manifest, write_manifest
from bloomtally.store.segment import (
    SUFFIX,
    Damaged,
    Header,
    Segment,
    open_segment,
    sync_folder,
    write_segment,
)

SEGMENT_ROWS = 1 << 17
SEGMENT_BYTES = 64 << 20
_MERGE_AT = 8  # Neighbours of about one size are merged when there are this many.
_PURGE_HOURS = 24  # Expired baskets stay at most this long, so that a segment is not rewritten every hour.

logger = logging.getLogger(__name__)


class PartitionStore:
    def __init__(self, folder: Path, partition: int, claim: str, on_damage: Callable[[], None]) -> None:
        self.folder, self.partition, self._claim = folder, partition, claim
        self.segments: tuple[Segment, ...] = ()  # By offset. Replaced whole, so other threads may read it.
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
        if (segment.header.claim, segment.header.partition) != (self._claim, self.partition):
            raise InputError(
                f"{path} belongs to another prefix or partition, or the control topic was made anew: "
                "check --prefix, or use an empty --state-dir"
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

    def append(self, filters: Filters, first: int, stop: int, last_record: tuple[int, int] | None) -> None:
        header = Header(claim=self._claim, partition=self.partition, first=first, stop=stop, last_record=last_record)
        self._checkpoint((), [self._write(header, Slices.of(filters))])

    def _write(self, header: Header, slices: Slices) -> Segment:
        self._serial += 1
        return write_segment(self.folder / f"{self._serial:012}{SUFFIX}", header, slices)

    def _checkpoint(self, old: Collection[Segment], new: Sequence[Segment]) -> None:
        """Put new segments in the place of old ones, if any.

        1. The new files are written and synced (by _write). After a crash here they are unlisted, and deleted.
        2. One transaction lists them with their offsets. From here on they are the truth.
        3. The old files are deleted. After a crash here, the next start does that.
        """
        segments = _by_offset([*(segment for segment in self.segments if segment not in old), *new])
        try:
            self._list(segments)
        except Damaged as damage:
            self._report(damage, "making it again from the segments")
            self._relist(segments)
        except OSError:
            _delete(new)
            raise
        self.segments = segments
        _delete(old)

    def _list(self, segments: Sequence[Segment]) -> None:
        entries = {(segment.path.name, segment.header.first, segment.header.stop) for segment in segments}
        write_manifest(self._manifest, self._listed, entries)
        self._listed = entries

    def _relist(self, segments: Sequence[Segment]) -> None:
        for path in self.folder.glob(f"{self._manifest.name}*"):
            path.unlink()
        self._listed = set()
        self._list(segments)

    def _rewrite(self, old: Sequence[Segment], retracted: Collection[int] = (), since: int | None = None) -> None:
        """Neighbouring segments as one, less the baskets that are retracted or expired."""
        for segment in old:
            try:
                segment.verify()
            except Damaged as damage:
                return self.discard(segment, damage)
        filters = Filters.join([segment.slices.filters() for segment in old])
        kept = ~np.isin(filters.runs["batch"], np.array(list(retracted), np.uint64))
        floors = [segment.header.kept_since for segment in old]
        if since is not None and (filters.runs["hour"] < since).any():
            kept &= filters.runs["hour"] >= since
            floors.append(since)
        kept_since = max((floor for floor in floors if floor is not None), default=None)
        header = replace(old[-1].header, first=old[0].header.first, kept_since=kept_since)
        return self._checkpoint(old, [self._write(header, Slices.of(filters.take(kept)))])

    def tidy(self, retracted: frozenset[int], since: int | None) -> bool:
        """Do one piece of upkeep, and say whether there was any."""
        if self.hole()[1] is not None:
            return False
        for segment in self.segments:
            if not retracted.isdisjoint(segment.table.last_sequences) or _worth_purging(segment, since):
                self._rewrite([segment], retracted, since)
                return True
        if small := _mergeable(self.segments):
            self._rewrite(small)
        return bool(small)

    def begin_anew(self) -> None:
        """Move every segment before offset 0, so that its baskets stay in all cuts of a topic made anew."""
        shift, moved = self.segments[-1].header.stop, []
        for segment in self.segments:
            runs, header = segment.table.runs.copy(), segment.header
            runs["offset"] -= shift
            header = replace(header, first=header.first - shift, stop=header.stop - shift, last_record=None)
            moved.append(self._write(header, Slices(runs, segment.slices.bits)))
        self._checkpoint(self.segments, moved)
        self.origin -= shift


def _by_offset(segments: Collection[Segment]) -> tuple[Segment, ...]:
    return tuple(sorted(segments, key=lambda segment: segment.header.first))


def _overlap(one: Segment, other: Segment) -> bool:
    return one.header.first < other.header.stop and other.header.first < one.header.stop


def _delete(segments: Collection[Segment]) -> None:
    for segment in segments:
        segment.path.unlink(missing_ok=True)


def _worth_purging(segment: Segment, since: int | None) -> bool:
    hours = segment.table.hours
    return since is not None and bool(hours) and (hours.stop <= since or hours.start <= since - _PURGE_HOURS)


def _mergeable(segments: Sequence[Segment]) -> Sequence[Segment]:
    """Neighbours of which the largest holds under half, so that a basket is rewritten only a few times."""
    for first in range(len(segments) - _MERGE_AT + 1):
        rows = size = largest = 0
        stop = first
        for segment in segments[first : first + 4 * _MERGE_AT]:
            if rows + segment.table.rows > SEGMENT_ROWS or size + len(segment.data) > SEGMENT_BYTES:
                break
            rows, size, stop = rows + segment.table.rows, size + len(segment.data), stop + 1
            largest = max(largest, segment.table.rows)
        if stop - first >= _MERGE_AT and 2 * largest <= rows:
            return segments[first:stop]
    return ()
