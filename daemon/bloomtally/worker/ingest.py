"""Reading the held partitions of `transactions` into their stores, and noticing when that cannot be done."""

import logging
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from bloomtally.counting.filters import Filters
from bloomtally.errors import BrokerError
from bloomtally.store.folder import StateFolder
from bloomtally.store.partition import PartitionStore
from bloomtally.transport.log import OutOfRange
from bloomtally.wire.control import Gap
from bloomtally.worker.context import Context
from bloomtally.worker.feed import Feed, fingerprint

_RETRY_SECONDS = 1.0
_UPKEEP_SECONDS = 30.0
_DORMANT_SECONDS = 3600.0  # A lost partition's folder waits this long, in case the partition comes back.

logger = logging.getLogger(__name__)


class Ingest:
    def __init__(self, context: Context, folder: StateFolder) -> None:
        self.feeds: dict[int, Feed] = {}  # Replaced whole, so other threads may read it.
        self.wake = threading.Event()
        self.problem: str | None = None
        self._context, self._folder = context, folder
        self._log, self._topic = context.channel.log, context.channel.topic("transactions")
        self._cursor = self._log.cursor(self._topic)
        self._retry_at: dict[int, float] = {}
        self._tidied: dict[int, object] = {}
        self._dormant_since: dict[int, float] = {}
        self._upkeep_at = 0.0

    def step(self) -> bool:
        if self._context.control.claim is None or self._context.assigned is None:
            return False
        try:
            self._follow_assignment(self._context.assigned)
            return self._read()
        except BrokerError as error:
            # Whatever happened out of sight, the log may no longer continue the stores.
            for feed in self.feeds.values():
                feed.checked = False
            if isinstance(error, OutOfRange):
                return False
            raise

    def _follow_assignment(self, assigned: frozenset[int]) -> None:
        held = {partition for partition in assigned if partition < self._context.claim.partitions}
        feeds = {number: feed for number, feed in self.feeds.items() if number in held and feed.store.folder.is_dir()}
        try:
            for partition in sorted(held - feeds.keys()):
                feeds[partition] = Feed(self._context, store := self._open(partition))
                self._dormant_since.pop(partition, None)
                logger.info("holding partition %d from offset %d", partition, store.hole()[0])
            self._tidy_dormant(held)
            self.problem = None
        except OSError as error:
            self.problem = f"cannot use {self._folder.path}: {error.strerror}"
        self.feeds = feeds

    def _open(self, partition: int) -> PartitionStore:
        claim, repairs = self._context.claim, self._context.metrics.repairs
        return PartitionStore(self._folder.partition(partition), partition, f"{claim.key}/{claim.id}", repairs.inc)

    def _read(self) -> bool:
        feeds, busy = self.feeds, False
        ends = self._log.ends(self._topic, feeds)
        for partition, feed in feeds.items():
            feed.end = ends[partition]
            if time.monotonic() >= self._retry_at.get(partition, 0) or feed.accepted:
                with self._on_disk(feed):
                    busy |= self._maintain(feed)
        if hungry := {partition: feed.position for partition, feed in feeds.items() if feed.hungry}:
            for partition, fetched in self._cursor.read(hungry).items():
                with self._on_disk(feed := feeds[partition]):
                    feed.take(fetched)
                busy |= fetched.next > hungry[partition]
        return busy

    @contextmanager
    def _on_disk(self, feed: Feed) -> Iterator[None]:
        """A full disk pauses the partition. Nothing is lost, and the write is tried again."""
        try:
            yield
        except OSError as error:
            if feed.problem is None:
                logger.error("partition %d is paused: %s", feed.partition, error)
            feed.problem = f"partition {feed.partition} is paused: {error.strerror} in {feed.store.folder}"
            self._retry_at[feed.partition] = time.monotonic() + _RETRY_SECONDS

    def _maintain(self, feed: Feed) -> bool:
        while feed.damaged:
            feed.store.discard(*feed.damaged[0])
            feed.rewind()
            feed.checked = False
            feed.damaged.pop(0)
        suspect = not feed.checked or feed.gap or feed.end < feed.position
        if due := bool(feed.due or suspect or feed.problem):
            feed.checkpoint()
        if feed.problem:
            logger.info("partition %d goes on", feed.partition)
        feed.problem = None
        if suspect:
            self._check(feed)
        return self._tidy(feed.store) or (due and not feed.gap) if self._in_step(feed) else True

    def _in_step(self, feed: Feed) -> bool:
        """Tidying may have found damage, and so made a hole."""
        if feed.store.hole() != (feed.start, feed.limit):
            feed.rewind()
            feed.checked = False
        return feed.checked

    def _check(self, feed: Feed) -> None:
        gap, accepted, store = self._find_gap(feed), feed.accepted, feed.store
        feed.accepted = None
        if gap and accepted and (accepted.start, accepted.anew) == (gap.start, gap.anew):
            logger.warning("the operator accepts that %s", accepted)
            if gap.anew:
                store.begin_anew()
            elif accepted.stop > gap.start:
                store.append(Filters.join([]), gap.start, min(gap.stop, accepted.stop), None)
            feed.rewind()
            gap = self._find_gap(feed)
        if gap:
            self._retry_at[feed.partition] = time.monotonic() + _RETRY_SECONDS
            if gap != feed.gap:
                logger.error("%s: restore the segments, or run `bloomtally gaps accept`", gap)
        feed.gap, feed.checked = gap, True

    def _find_gap(self, feed: Feed) -> Gap | None:
        partition, store = feed.partition, feed.store
        beginning = self._log.beginnings(self._topic, [partition])[partition]
        feed.rebuildable = beginning == 0 and store.origin == 0
        stored = store.segments[-1].header.stop if store.segments else 0
        last = store.last_record
        if feed.end < stored or (last and last[0] >= beginning and self._fingerprint(partition, last[0]) != last):
            return Gap(partition, stored, stored, anew=True)
        if feed.start < beginning:
            return Gap(partition, feed.start, beginning if feed.limit is None else min(beginning, feed.limit))
        return None

    def _fingerprint(self, partition: int, offset: int) -> tuple[int, int] | None:
        with closing(self._log.cursor(self._topic)) as cursor:
            for _ in range(150):
                fetched = cursor.read({partition: offset})[partition]
                if fetched.next > offset:
                    return fingerprint(fetched.records[0]) if fetched.records else None
        raise BrokerError(f"{self._topic} gives no records: raise kafka.client.receive_message_max_bytes")

    def _upkeep_terms(self) -> tuple[frozenset[int], int | None]:
        # An hour's grace lets counters take expired baskets off before they are gone.
        floor = self._context.retention_floor()
        return frozenset(self._context.retracted), None if floor is None else floor - 1

    def _tidy(self, store: PartitionStore) -> bool:
        state = (
            self._upkeep_terms(),
            id(store),
            [segment.path for segment in store.segments[-1:]],
            len(store.segments),
        )
        if self._tidied.get(store.partition) == state:
            return False
        if not (worked := store.tidy(*state[0])):
            self._tidied[store.partition] = state
        return worked

    def _tidy_dormant(self, held: set[int]) -> None:
        """Folders of partitions held elsewhere: deleted if Kafka could rebuild them, and otherwise kept in order."""
        state = self._upkeep_terms(), held
        if self._tidied.get(-1) == state and time.monotonic() < self._upkeep_at:
            return
        beginnings = self._log.beginnings(self._topic, range(self._context.claim.partitions))
        for partition, feed in self.feeds.items():
            feed.rebuildable = beginnings[partition] == 0 and feed.store.origin == 0
        for partition in self._folder.partitions() & beginnings.keys() - held:
            since = self._dormant_since.setdefault(partition, now := self._context.clock())
            expired = now - since > _DORMANT_SECONDS and beginnings[partition] == 0
            if expired or self._tidied.get(-1) != state:
                store = self._open(partition)
                while store.tidy(*state[0]):
                    pass
                if expired and store.origin == 0:
                    shutil.rmtree(store.folder)
        self._tidied[-1], self._upkeep_at = state, time.monotonic() + _UPKEEP_SECONDS

    def close(self) -> None:
        self._cursor.close()
