"""The ingest loop: follow the assignment, take requests, let each partition advance, read, and publish snapshots."""

import logging
import queue
import threading
from collections.abc import Mapping
from contextlib import suppress

from bloomtally.errors import BrokerError, InputError
from bloomtally.store.folder import StateFolder
from bloomtally.store.partition import PartitionStore
from bloomtally.transport.log import OutOfRange
from bloomtally.wire.control import Claim
from bloomtally.wire.seals import FrameOpener
from bloomtally.wire.view import View
from bloomtally.worker.follower import drained
from bloomtally.worker.ingest.calendar import Calendar
from bloomtally.worker.ingest.dormant import Dormant
from bloomtally.worker.ingest.partition import Partition
from bloomtally.worker.ingest.snapshot import Discard, Hurry, IngestRequest, Inspect, Snapshot
from bloomtally.worker.ingest.upkeep import Terms
from bloomtally.worker.membership import Assignment
from bloomtally.worker.setting import Setting

logger = logging.getLogger(__name__)


class Ingest:
    def __init__(self, setting: Setting, folder: StateFolder) -> None:
        self.snapshots: Mapping[int, Snapshot] = {}
        self.problem: str | None = None  # With the state folder as a whole.
        self.calendar = Calendar(setting.clock, setting.config.worker.retention_hours())
        self.wake = threading.Event()
        self._setting = setting
        self._folder = folder
        self._topic = setting.channel.topic("transactions")
        self._cursor = setting.channel.log.cursor(self._topic)
        self._opener = FrameOpener(setting.channel.key, self._topic)
        self._requests: queue.SimpleQueue[IngestRequest] = queue.SimpleQueue()
        self._partitions: dict[int, Partition] = {}
        self._dormant = Dormant(setting)

    def ask(self, request: IngestRequest) -> None:
        """For other threads."""
        self._requests.put(request)
        self.wake.set()

    def step(self, assignment: Assignment, view: View) -> bool:
        self.calendar.observe()
        requests = list(drained(self._requests))
        try:
            if view.claim is None or not assignment.settled:
                return False
            terms = Terms(view.retracted, self.calendar.first_hour_on_disk(), self.calendar.sweep())
            self._follow(assignment, view, view.claim, terms)
            for request in requests:
                self._attend(request, view)
            return self._advance(view, terms)
        except BrokerError as error:
            for partition in self._partitions.values():
                partition.reopen()  # Anything may have happened out of sight.
            if isinstance(error, OutOfRange):
                return False
            raise
        finally:
            self._publish()
            for request in requests:
                if isinstance(request, Inspect):
                    request.done.set()

    def _follow(self, assignment: Assignment, view: View, claim: Claim, terms: Terms) -> None:
        every = set(range(claim.partitions))
        held = assignment.partitions & every
        self._partitions = {
            number: partition
            for number, partition in self._partitions.items()
            if number in held and partition.store.folder.is_dir()
        }
        try:
            for number in sorted(held - self._partitions.keys()):
                if beyond := self._folder.partitions() - every:
                    raise InputError(
                        f"{self._folder.path} has a partition {max(beyond)}, and the prefix's claim only {len(every)} "
                        "partitions: check --prefix, or use an empty --state-dir"
                    )
                store = self._open(number, view)
                self._check_known(store, view)
                self._partitions[number] = Partition(self._setting, self._opener, claim, store)
                logger.info("holding partition %d from offset %d", number, store.hole()[0])
            dormant = self._folder.partitions() & every - held if every - held else set()
            self._dormant.tidy(dormant, view, terms, lambda number: self._open(number, view))
            self.problem = None
        except OSError as error:
            self.problem = f"cannot use {self._folder.path}: {error.strerror}"

    def _open(self, number: int, view: View) -> PartitionStore:
        channel = self._setting.channel
        names = [channel.prefix, *([view.upgraded.claim] if view.upgraded else [])]
        claims = [f"{channel.key.id}/{name}" for name in names]
        return PartitionStore(self._folder.partition(number), number, claims, self._setting.metrics.repairs.inc)

    @staticmethod
    def _check_known(store: PartitionStore, view: View) -> None:
        """Every batch is listed before its frames, except in format 1."""
        batches = [f"{batch:016x}" for segment in store.segments for batch in segment.table.batches]
        if batches and not view.upgraded and view.batches.keys().isdisjoint(batches):
            raise InputError(
                f"`control` knows none of the batches in {store.folder}, so it was made anew and their items are lost: "
                "restore it, or use an empty --state-dir and a new --prefix"
            )

    def _attend(self, request: IngestRequest, view: View) -> None:
        if isinstance(request, Inspect):
            for partition in self._partitions.values():
                partition.inspect(request.accepted, view)
        elif isinstance(request, Hurry) and request.partition in self._partitions:
            self._partitions[request.partition].hurry(request.offset)
        elif isinstance(request, Discard) and request.segment.header.partition in self._partitions:
            self._partitions[request.segment.header.partition].discard(request)

    def _advance(self, view: View, terms: Terms) -> bool:
        partitions = self._partitions
        ends = self._setting.channel.log.ends(self._topic, partitions)
        worked = [partition.advance(view, ends[number], terms) for number, partition in partitions.items()]
        self._publish()
        wanted = {number: at for number, partition in partitions.items() if (at := partition.next_offset) is not None}
        for number, fetched in self._cursor.read(wanted).items() if wanted else ():
            partitions[number].take(fetched, view)
            worked.append(fetched.next > wanted[number])
        return any(worked)

    def _publish(self) -> None:
        self.snapshots = {number: partition.snapshot() for number, partition in sorted(self._partitions.items())}

    def close(self, view: View) -> None:
        """Once the thread has ended."""
        with suppress(OSError):
            for partition in self._partitions.values():
                partition.checkpoint(view)
        self._cursor.close()
