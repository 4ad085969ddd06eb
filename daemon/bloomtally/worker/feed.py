"""One held partition: the records read but not yet on disk, and whether its store can be counted."""

import logging
import time
from collections.abc import Iterator, Sequence

import crc32c
import numpy as np

from bloomtally.counting.filters import Filters
from bloomtally.store.partition import SEGMENT_BYTES, SEGMENT_ROWS, PartitionStore
from bloomtally.store.segment import Damaged, Segment
from bloomtally.transport.log import Fetched, Record
from bloomtally.wire import frames
from bloomtally.wire.control import Gap
from bloomtally.wire.replies import PartitionStatus, Reject
from bloomtally.worker.context import Context

_CHECKPOINT_SECONDS = 5.0  # Kafka holds the records meanwhile, so this bounds only what a restart reads again.
_PARSE_BYTES = 1 << 21

logger = logging.getLogger(__name__)


def fingerprint(record: Record) -> tuple[int, int]:
    return record.offset, crc32c.crc32c(record.value or b"")


class Feed:
    """The ingest thread changes it. Others may read it, and set `wanted`, `damaged` and `accepted`."""

    def __init__(self, context: Context, store: PartitionStore) -> None:
        self.store, self.partition = store, store.partition
        self.end = self.wanted = 0
        self.checked = False  # The log is known to continue the store.
        self.rebuildable = True
        self.gap: Gap | None = None
        self.accepted: Gap | None = None
        self.problem: str | None = None
        self.damaged: list[tuple[Segment, Damaged]] = []
        self._context = context
        self.rewind()

    def rewind(self) -> None:
        """Forget what is not on disk, and go on from the store's first hole."""
        self.start, self.limit = self.store.hole()
        self.position = self.start
        self._pending: list[Filters] = []
        self._rejects: list[Reject] = []
        self._rows = self._bytes = 0
        self._last_record: tuple[int, int] | None = None
        self._opened = 0.0

    @property
    def hungry(self) -> bool:
        return self.checked and not self.gap and not self.problem and self.position < self.end

    def take(self, fetched: Fetched) -> None:
        stop = fetched.next if self.limit is None else min(fetched.next, self.limit)
        records = fetched.records if stop == fetched.next else [r for r in fetched.records if r.offset < stop]
        self._opened = self._opened if self.position > self.start else time.monotonic()
        for part in _parts(records):
            if self._rows >= SEGMENT_ROWS or self._bytes >= SEGMENT_BYTES:
                self.checkpoint()
            self._parse(part)
        self.position = stop

    def _parse(self, records: Sequence[Record]) -> None:
        claim = self._context.claim
        values, offsets = [record.value or b"" for record in records], [record.offset for record in records]
        unpacked = frames.unpack(values, offsets, claim.key, self.partition, claim.partitions)
        for offset, reason in unpacked.rejects:
            self._rejects.append(Reject("transactions", self.partition, offset, reason, frames.REASONS[reason]))
        self._pending.append(unpacked.filters)
        self._rows += len(unpacked.filters) + len(unpacked.rejects)
        self._bytes += unpacked.filters.words.nbytes
        self.position, self._last_record = offsets[-1] + 1, fingerprint(records[-1])

    @property
    def due(self) -> bool:
        if self.position == self.start:
            return False
        waited = time.monotonic() - self._opened
        urgent = self.start < self.wanted <= self.position or self.position == self.limit
        return urgent or waited > (0.2 if self._rejects else _CHECKPOINT_SECONDS)

    def checkpoint(self) -> None:
        """Put what was read on disk. If that fails, it is all still here."""
        if self.position == self.start:
            return
        metrics = self._context.metrics
        report_rejects(self._context, self._rejects)
        with metrics.checkpoint_seconds.time():
            filters = Filters.join(self._pending)
            unseen = self.store.unseen(filters.runs)
            retracted = np.isin(filters.runs["batch"], np.array(self._context.retracted, np.uint64))
            kept = filters.take(unseen & ~retracted)
            self.store.append(kept, self.start, self.position, self._last_record)
        metrics.baskets.inc(len(kept))
        metrics.repeats.inc(int(filters.runs["rows"][~unseen].sum()))
        self.rewind()
        self._opened = time.monotonic()

    def segments(self, offset: int) -> tuple[Segment, ...] | None:
        """All of them, if they cover every record before this offset."""
        segments = self.store.segments
        start, limit = self.store.hole()
        whole = start >= offset and limit is None and segments is self.store.segments
        return segments if whole and self.checked and not self.gap and not self.damaged else None

    def status(self, end: int) -> PartitionStatus:
        segments = self.store.segments
        baskets, size = sum(s.table.rows for s in segments), sum(len(s.data) for s in segments)
        lag = max(0, end - self.position)
        return PartitionStatus(self.partition, baskets, size, lag, self.rebuildable, self.gap, self.problem)


def _parts(records: Sequence[Record]) -> Iterator[Sequence[Record]]:
    """A broker may hand over its whole backlog at once."""
    sizes = np.cumsum([len(record.value or b"") for record in records], dtype=np.int64)
    firsts = np.flatnonzero(np.diff(sizes // _PARSE_BYTES, prepend=-1)).tolist()
    return (records[first:stop] for first, stop in zip(firsts, [*firsts[1:], len(records)], strict=False))


def report_rejects(context: Context, rejects: list[Reject]) -> None:
    """Write them to `rejects`, and take them off the list once the broker has them."""
    if reported := rejects.copy():
        context.channel.send("rejects", *reported)
        del rejects[: len(reported)]
        for reject in reported:
            context.metrics.rejects.labels(reject.reason).inc()
        first = reported[0]
        place = f"{first.topic} partition {first.partition} offset {first.offset}"
        logger.warning("rejected %d records, the first at %s: %s", len(reported), place, first.detail)
