"""From the owner's own topic of JSON orders to filters, with each order counted once.

The two clusters share no transaction. So before it sends a range of offsets, the relay commits that range to
its consumer group, and after a crash it sends the very same range again: same frames, same ids, which the
worker drops as repeats.
"""

import collections
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import msgspec
from prometheus_client import CollectorRegistry, Counter, Gauge, ProcessCollector

from bloomtally.baskets.vocabulary import Vocabulary
from bloomtally.client.producer.orders import OrderFormat, Pile, UnreadableOrder
from bloomtally.client.producer.session import Session
from bloomtally.client.producer.stream import Stream, delivery_of, new_batch
from bloomtally.errors import BrokerError, InputError
from bloomtally.service.loops import Loop, Loops
from bloomtally.transport.channel import Outbox
from bloomtally.transport.log import Log, Record
from bloomtally.wire.control import Batch
from bloomtally.wire.envelope import new_id

_GROUP_SECONDS = 1.0

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Route:
    topic: str
    format: OrderFormat
    name: str = "relay"
    reject_topic: str | None = None
    skip_lost: bool = False


class _Note(msgspec.Struct):
    """Committed with an offset: the orders from there up to `stop` may already be with the worker."""

    batch: str
    stop: int
    format: str
    v: int = 1


class Reject(msgspec.Struct, tag="reject"):
    """An unreadable order, for the owner's own topic. It points at the record and never copies it."""

    topic: str
    partition: int
    offset: int
    reason: str
    detail: str
    v: int = 1


@dataclass
class _Lane:
    batch: str
    start: int
    position: int
    promised: int  # Where the range that was committed ends.
    listed: bool
    records: list[Record] = field(default_factory=list)
    settled: bool = False  # The commit says that nothing is under way.


class Relay:
    """A service.serving.Service."""

    def __init__(self, session: Session, source: Log, route: Route) -> None:
        for topic in filter(None, (route.topic, route.reject_topic)):
            if topic.startswith(f"{session.channel.prefix}."):
                raise InputError(f"{topic} is under the worker's prefix: orders belong on the owner's own topics")
            if not source.partitions(topic):
                raise BrokerError(f"there is no topic {topic}, or this user may not see it: check its name")
        self.loops, self.registry = Loops(), CollectorRegistry()
        self._session, self._source, self._route = session, source, route
        self._stream = Stream(session)
        self._vocabulary = Vocabulary()
        paths = route.format.items, route.format.time, route.format.group
        self._format = session.digest(
            "relay", *(".".join(("$", *steps)) if steps is not None else "" for steps in paths)
        )
        self._cursor = source.cursor(route.topic)
        self._lanes: dict[int, _Lane] = {}
        self._held: frozenset[int] | None = None
        self._poll_at, self._generation = 0.0, 0
        ProcessCollector(registry=self.registry)
        named: dict[str, Any] = {"namespace": "bloomtally_relay", "registry": self.registry}
        self._orders = Counter("orders_total", "Orders sent as filters.", **named)
        self._rejects = Counter("rejects_total", "Orders that could not be read.", ["reason"], **named)
        self._lag = Gauge("lag_records", "Orders not sent yet.", **named)
        Gauge("ready", "1 while /readyz passes.", **named).set_function(lambda: not self.readiness()[0])
        for reason in UnreadableOrder.REASONS:
            self._rejects.labels(reason)

    def start(self) -> None:
        group = f"{self._session.channel.prefix}.relay.{self._route.topic}"
        self._membership = self._source.join(self._route.topic, group, self._route.name)
        self.loops.start(Loop("relay", self._step, stuck_after=900))

    def readiness(self) -> tuple[list[str], dict[str, Any]]:
        waiting = ["it has not joined its consumer group yet"] if self._held is None else []
        return self.loops.troubles() + waiting, {"partitions": sorted(self._held or ())}

    def stop(self) -> None:
        if self.loops.stop():
            with suppress(BrokerError):
                self._settle()
            self._cursor.close()
        self._membership.close(leave=False)

    def _step(self) -> bool:
        try:
            return self._relay()
        except BrokerError:
            self._lanes, self._poll_at = {}, 0.0  # Go by what was committed, as after a crash.
            raise

    def _relay(self) -> bool:
        if time.monotonic() > self._poll_at:
            self._take_part()
        ends = self._source.ends(self._route.topic, self._held or ())
        lanes = self._lanes = {number: self._lanes.get(number) or self._resume(number, ends[number]) for number in ends}
        self._lag.set(sum(max(0, ends[number] - lane.start) for number, lane in lanes.items()))
        if not (behind := {number: lane.position for number, lane in lanes.items() if lane.position != ends[number]}):
            self._settle()
            return False
        for number, fetched in self._cursor.read(behind).items():
            lane = lanes[number]
            lane.position = min(fetched.next, lane.promised) if lane.promised > lane.start else fetched.next
            lane.records += (record for record in fetched.records if record.offset < lane.position)
        if ready := {number: lane for number, lane in lanes.items() if lane.start < lane.position >= lane.promised}:
            self._commit(ready)
            for number, lane in ready.items():
                self._send(number, lane)
            self._stream.flush()
            for lane in ready.values():
                lane.start, lane.promised, lane.records, lane.settled = (
                    lane.position,
                    lane.position,
                    [],
                    False,
                )
        return True

    def _take_part(self) -> None:
        """Forget lanes that another relay may have moved on, and those whose batch was taken back."""
        self._held, self._poll_at = self._membership.poll(0.02), time.monotonic() + _GROUP_SECONDS
        view = self._session.control.catch_up()
        if self._generation != self._membership.generation:
            self._lanes, self._generation = {}, self._membership.generation
        self._lanes = {number: lane for number, lane in self._lanes.items() if not view.is_retracted(lane.batch)}

    def _commit(self, lanes: dict[int, _Lane]) -> None:
        notes = {n: msgspec.json.encode(_Note(lane.batch, lane.position, self._format)) for n, lane in lanes.items()}
        self._membership.commit({number: (lanes[number].start, note.decode()) for number, note in notes.items()})

    def _settle(self) -> None:
        idle = {n: lane for n, lane in self._lanes.items() if lane.promised <= lane.start == lane.position}
        if unsettled := {number: lane for number, lane in idle.items() if not lane.settled}:
            self._commit(unsettled)
            for lane in unsettled.values():
                lane.settled = True

    def _new_batch(self, partition: int) -> Batch:
        """Its content marks it as a relay's."""
        batch = new_batch(self._session, "stream", f"{self._route.topic}/{partition}")
        batch.content = self._session.digest("relay", self._route.topic, str(partition))
        return batch

    def _resume(self, partition: int, end: int) -> _Lane:
        route, view = self._route, self._session.control.catch_up()
        place = f"partition {partition} of {route.topic}"
        beginning = self._source.beginnings(route.topic, [partition])[partition]
        start, text = self._membership.committed(partition) or (beginning, "")
        note = msgspec.json.decode(text, type=_Note) if text.startswith("{") else None
        name = self._new_batch(partition).name
        earlier = {b.id for b in view.batches.values() if b.name == name and b.content and not view.is_retracted(b.id)}
        if note is None and earlier:
            if not route.skip_lost:
                raise InputError(
                    f"{place} was relayed before, but its group's offsets are gone: "
                    f"retract the batch {min(earlier)} to relay it all again, or add --skip-lost to go on from its end"
                )
            start = end
        if note and view.is_retracted(note.batch):
            start, note = note.stop, None  # What was relayed stays out, and later orders make a new batch.
        if not beginning <= start <= end:
            if not route.skip_lost:
                raise InputError(f"{place} no longer has offset {start}, so orders are lost: add --skip-lost to go on")
            start, note = beginning, None
        if note and note.stop > start and note.format != self._format:
            if not route.skip_lost:
                raise InputError(
                    f"the relay was stopped halfway through {place}, with other options or before an upgrade: "
                    f"run it as it was first, or add --skip-lost to go on from offset {note.stop}"
                )
            start = note.stop
        batch = note.batch if note else new_id()
        return _Lane(batch, start, start, note.stop if note else start, listed=batch in view.batches)

    def _send(self, partition: int, lane: _Lane) -> None:
        if not lane.listed:
            batch = self._new_batch(partition)
            batch.id = lane.batch
            self._session.channel.send("control", batch)
            lane.listed = True
        orders, rejects = Pile(), []
        for record in lane.records:
            try:
                orders.add(*self._route.format.read(record.value, record.timestamp))
            except UnreadableOrder as error:
                rejects.append(Reject(self._route.topic, partition, record.offset, error.reason, str(error)))
        self._report(rejects)
        if orders.baskets:
            # A range has no more frames than orders, so numbering them from its first offset never collides.
            chunk = orders.chunk(self._vocabulary)
            packed = self._stream.pack(chunk, lane.batch, lane.start)
            self._stream.announce(chunk)
            self._stream.send(packed)
            if lane.batch not in self._session.control.catch_up().deliveries:
                self._stream.flush()
                delivered = collections.Counter(frame.partition for frame in packed)
                self._session.channel.send("control", delivery_of(self._session, lane.batch, delivered))
        self._orders.inc(orders.baskets)

    def _report(self, rejects: Sequence[Reject]) -> None:
        outbox = Outbox(self._source)
        for reject in rejects:
            logger.warning(
                "skipped the order at partition %d offset %d: %s",
                reject.partition,
                reject.offset,
                reject.detail,
            )
            self._rejects.labels(reject.reason).inc()
            if self._route.reject_topic:
                outbox.append(
                    self._route.reject_topic,
                    0,
                    f"{reject.topic}/{reject.partition}/{reject.offset}",
                    msgspec.json.encode(reject),
                )
        outbox.flush()
