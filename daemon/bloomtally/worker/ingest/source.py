"""One partition of `transactions`, as its store sees it.

An upgrade from format 1 leaves sealed copies after the old records. A store counts each copy at its old offset, so
old segments and old cuts stay right. Here those offsets are mapped onto the log's. With no upgrade they are the same.
"""

from contextlib import closing

import crc32c

from bloomtally.store.partition import PartitionStore
from bloomtally.transport.log import Log, Record
from bloomtally.transport.tail import read_on
from bloomtally.wire.control import Copied
from bloomtally.wire.requests import Gap


def fingerprint(record: Record) -> tuple[int, int]:
    return record.offset, crc32c.crc32c(record.value or b"")


class Source:
    """As it stood when this was made or last refreshed. Both ask Kafka."""

    def __init__(self, log: Log, topic: str, partition: int, end: int, copied: Copied) -> None:
        self._log = log
        self._topic = topic
        self._partition = partition
        self._end = end
        self.refresh()
        self._copies_lost = not self._holds((copied.copies_end - 1, copied.checksum))
        self.copied = Copied() if self._copies_lost else copied

    def refresh(self) -> None:
        self._beginning = self._log.beginnings(self._topic, [self._partition])[self._partition]

    def _holds(self, known: tuple[int, int]) -> bool:
        """Whether this is the log that had that record, as far as can still be told."""
        offset = known[0]
        if offset >= self._end:
            return False
        if offset < self._beginning:
            return True
        with closing(self._log.cursor(self._topic)) as cursor:
            records, _ = read_on(cursor, self._topic, self._partition, offset)
        return bool(records) and fingerprint(records[0]) == known

    def _first_readable(self, start: int) -> int:
        """The first offset from `start` on whose frame Kafka still has."""
        copied = self.copied
        if start >= copied.end:
            return max(start, self._beginning) if self._beginning > copied.copies_end else start
        if self._beginning <= copied.end:
            return max(start, copied.beginning)
        return max(self._beginning, copied.copies_end)

    def can_rebuild(self, store: PartitionStore) -> bool:
        return store.origin == 0 and self._first_readable(0) == 0

    def gap(self, store: PartitionStore) -> Gap | None:
        """What keeps the log from continuing the store."""
        if store.segments:
            last = store.segments[-1].header
            end = self.copied.end if last.v == 1 else self._end
            if end < last.stop or (last.last_record and not self._holds(last.last_record)):
                return Gap(self._partition, "anew", last.stop, last.stop)
        elif self._copies_lost:
            return Gap(self._partition, "frames", 0, 0)
        start, limit = store.hole()
        if (readable := self._first_readable(start)) > start:
            return Gap(self._partition, "dropped", start, readable if limit is None else min(readable, limit))
        return None
