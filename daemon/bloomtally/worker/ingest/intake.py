"""The records of one partition that were read but are not on disk yet. They fill the store's first hole."""

from collections.abc import Iterator, Sequence

import numpy as np

from bloomtally.counting.filters import BLANK, Filters
from bloomtally.native.arrays import Records, Words
from bloomtally.store.partition import PartitionStore
from bloomtally.store.tidying import SEGMENT_BYTES, SEGMENT_ROWS, is_retracted, union
from bloomtally.transport.log import Record
from bloomtally.wire import frames
from bloomtally.wire.control import Copied
from bloomtally.wire.seals import FrameOpener
from bloomtally.worker.ingest.source import fingerprint
from bloomtally.worker.setting import Setting

_PARSE_BYTES = 1 << 21


class Intake:
    def __init__(
        self, setting: Setting, opener: FrameOpener, store: PartitionStore, partitions: int, copied: Copied
    ) -> None:
        self._setting = setting
        self._opener = opener
        self._store = store
        self._partitions = partitions
        self._copied = copied
        self._begin()
        self._read_up_to(copied.end if self.start < copied.end else max(self.start, copied.copies_end))

    def _begin(self) -> None:
        self.start, self.limit = self._store.hole()
        self.position = self.start  # As the store counts offsets.
        self.waiting_since = self._setting.clock.steady()
        self._filters: list[Filters] = []
        self._lists: list[Words | None] = []
        self._rows = 0
        self._bytes = 0
        self._last_record: tuple[int, int] | None = None

    def _read_up_to(self, offset: int) -> None:
        self.next_offset = offset  # As the log counts them.
        if offset >= self._copied.copies_end:
            self._reach(offset)

    def _reach(self, position: int) -> None:
        if self.position == self.start:
            self.waiting_since = self._setting.clock.steady()
        self.position = position if self.limit is None else min(position, self.limit)

    @property
    def is_full(self) -> bool:
        return self._rows >= SEGMENT_ROWS or self._bytes >= SEGMENT_BYTES or self.position == self.limit

    def take(self, records: Sequence[Record], after: int, retracted: frozenset[int]) -> None:
        """Take a fetch, and write segments as they fill. What lies past the hole is left."""
        for part in _parts(records):
            if self.position == self.limit:
                return
            if self.is_full:
                self.checkpoint(retracted)
            self._parse(part)
        self._read_up_to(after)

    def _parse(self, records: Sequence[Record]) -> None:
        partition = self._store.partition
        if self.limit is not None:
            records = [record for record in records if record.offset < max(self.limit, self._copied.copies_end)]
        opened, reasons = self._opener.open(partition, [record.value for record in records])
        offsets = [record.offset for record in records]
        kept = self._within_hole(opened, offsets) if offsets and offsets[0] < self._copied.copies_end else None
        if kept is None:
            unpacked = frames.unpack(opened, offsets, partition, self._partitions)
            reasons = unpacked.reasons | reasons
        else:
            unpacked = frames.unpack([opened[at] for at in kept], list(kept.values()), partition, self._partitions)
        for at, reason in reasons.items():
            self._setting.rejects.add("transactions", partition, offsets[at], reason)
        self._filters.append(unpacked.filters)
        self._lists.append(unpacked.listed)
        self._rows += len(unpacked.filters)
        self._bytes += unpacked.filters.words.nbytes
        if records:
            self._last_record = fingerprint(records[-1])
            self._read_up_to(offsets[-1] + 1)

    def _within_hole(self, opened: list[bytes], offsets: list[int]) -> dict[int, int]:
        """Among the copies of an upgrade: the places of the frames that are wanted, each with the store's offset."""
        kept = {}
        for at, (frame, offset) in enumerate(zip(opened, offsets, strict=True)):
            if frame and offset < self._copied.copies_end:
                offset = frames.old_offset_of(frame)
            if frame and offset >= self.position:
                self._reach(offset + 1)
                if offset < self.position:
                    kept[at] = offset
        return kept

    def checkpoint(self, retracted: frozenset[int]) -> None:
        """Put what was read on disk. If that fails, it is all still here."""
        if self.position == self.start:
            return
        metrics = self._setting.metrics
        with metrics.checkpoint_seconds.time():
            filters = Filters.join(self._filters)
            unseen = self._store.unseen(filters.runs)
            kept = filters.take(unseen & ~is_retracted(filters.runs, retracted))
            listed = union(self._lists if len(kept) else [])
            counted = _frames(kept.runs)
            self._store.append(kept, listed, self.start, self.position, last_record=self._last_record, frames=counted)
        metrics.baskets.inc(int(kept.runs["rows"][kept.runs["flags"] & BLANK == 0].sum()))
        metrics.repeats.inc(int(filters.runs["rows"][~unseen].sum()))
        self._begin()


def _frames(runs: Records) -> dict[int, int]:
    """How many frames each batch has."""
    firsts = np.flatnonzero(np.diff(runs["offset"], prepend=-1))
    batches, counts = np.unique(runs["batch"][firsts], return_counts=True)
    return dict(zip(batches.tolist(), counts.tolist(), strict=True))


def _parts(records: Sequence[Record]) -> Iterator[Sequence[Record]]:
    """A broker may hand over its whole backlog at once."""
    sizes = np.cumsum([len(record.value or b"") for record in records], dtype=np.int64)
    firsts = np.flatnonzero(np.diff(sizes // _PARSE_BYTES, prepend=-1)).tolist()
    return (records[first:stop] for first, stop in zip(firsts, [*firsts[1:], len(records)], strict=False))
