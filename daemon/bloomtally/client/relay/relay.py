"""The relay's loop.

The two clusters share no transaction, so each range of offsets takes these steps:

1. Read it and make its frames. A crash leaves nothing behind.
2. Commit its first offset, with a note of its end. From now on, whoever holds the partition sends this very range.
3. Send it. After a crash it goes again as the same frames with the same ids, which the worker drops as repeats.
4. Commit its end, with the next range or when idle.
"""

import logging
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from bloomtally.client.producer.session import Session
from bloomtally.client.relay import format_1
from bloomtally.client.relay.lane import Lane
from bloomtally.client.relay.notes import Mark
from bloomtally.client.relay.reporting import Reporter
from bloomtally.client.relay.resuming import Resumption, find_since
from bloomtally.client.relay.route import Route
from bloomtally.client.relay.sender import Sender
from bloomtally.errors import BrokerError, InputError
from bloomtally.service.clock import Clock
from bloomtally.service.loops import Loop, Loops
from bloomtally.transport.log import Log

_GROUP_SECONDS = 1.0
# So many unreadable orders at the partitions' ends mean that the options do not fit. A few on each are only strays.
_MOST_UNREADABLE = 20
_STRAYS = 3

logger = logging.getLogger(__name__)


class Relay:
    """A service.serving.Service."""

    def __init__(self, session: Session, source: Log, route: Route, clock: Clock | None = None) -> None:
        for topic in filter(None, (route.topic, route.reject_topic)):
            if topic.startswith(f"{session.channel.prefix}."):
                raise InputError(f"{topic} is under the worker's prefix: orders belong on the owner's own topics")
            if not source.partitions(topic):
                raise BrokerError(f"there is no topic {topic}, or this user may not see it: check its name")
        self._source = source
        self._route = route
        self._clock = clock or Clock()
        self._group = f"{session.channel.prefix}.relay.{route.topic}"
        self._sender = Sender(session, route, self._clock)
        self._reporter = Reporter(source, route.reject_topic, lambda: not self.readiness()[0])
        self._cursor = source.cursor(route.topic)
        self._lanes: dict[int, Lane] = {}
        self._committed: dict[int, Mark | None] = {}
        self._held: frozenset[int] | None = None
        self._generation = 0
        self._poll_at = 0.0
        self._doubt: str | None = None  # Why no order could be read so far.
        self.loops = Loops(self._clock)
        self.registry = self._reporter.registry

    def start(self) -> None:
        self._membership = self._source.join(self._route.topic, self._group, self._route.name)
        self.loops.start(Loop("relay", self._step, stuck_after=900))

    def readiness(self) -> tuple[list[str], dict[str, Any]]:
        problem = "it has not joined its consumer group yet" if self._held is None else self._doubt
        return [*self.loops.troubles(), *filter(None, [problem])], {"partitions": sorted(self._held or ())}

    def stop(self) -> None:
        if self.loops.stop():
            with suppress(BrokerError):
                self._commit(lane for lane in self._lanes.values() if self._committed[lane.partition])
            self._cursor.close()
        self._membership.close(leave=False)

    def _step(self) -> bool:
        try:
            if self._clock.steady() >= self._poll_at:
                self._take_part()
            if missing := (self._held or frozenset()) - self._lanes.keys():
                self._resume(missing)
                return True
            return self._relay()
        except BrokerError:
            self._lanes = {}  # Go by what was committed, as after a crash.
            self._poll_at = 0.0
            raise

    def _take_part(self) -> None:
        """Drop lanes that another relay may have moved on, and those whose batch was taken back."""
        held = self._membership.poll(0.02)
        if (held, self._membership.generation) != (self._held, self._generation):
            self._lanes = {}
        self._held = held
        self._generation = self._membership.generation
        self._poll_at = self._clock.steady() + _GROUP_SECONDS
        self._sender.catch_up()
        self._drop([lane for lane in self._lanes.values() if self._is_retracted(lane) and not lane.is_replay])

    def _is_retracted(self, lane: Lane) -> bool:
        return self._sender.view.is_retracted(lane.mark.note.batch)

    def _commit(self, lanes: Iterable[Lane]) -> None:
        if marks := {lane.partition: lane.mark for lane in lanes if lane.mark != self._committed[lane.partition]}:
            self._membership.commit({number: mark.encode() for number, mark in marks.items()})
            self._committed |= marks

    def _drop(self, lanes: Collection[Lane]) -> None:
        """The next step resumes them from their marks."""
        self._commit(lanes)
        for lane in lanes:
            del self._lanes[lane.partition]

    def _resume(self, partitions: Collection[int]) -> None:
        """All of them or none, so that a --since which is refused for one has not been acted on for another."""
        route, since = self._route, self._route.since_ms()
        committed = {number: self._membership.committed(number) for number in partitions}
        noted = {number: Mark.decode(committed[number]) for number in partitions}
        moving = [number for number, mark in noted.items() if not mark or mark.note.since != since]
        found = {} if since is None else find_since(self._source, route.topic, moving, since)
        self._sender.catch_up()
        beginnings = self._source.beginnings(route.topic, partitions)
        lanes = {}
        for number, end in sorted(self._source.ends(route.topic, partitions).items()):
            resumption = Resumption(
                place=self._place(number),
                beginning=beginnings[number],
                end=end,
                batches=self._sender.batches_of(number),
                ids=self._sender.ids,
                since=since,
                found=found.get(number),
                skip_lost=route.skip_lost,
            )
            mark = resumption.mark(noted[number], (committed[number] or (None,))[0])
            read = partial(format_1.read, route.format) if mark.note.v == 1 else route.format.read
            lanes[number] = Lane(route.topic, number, mark, read)
        self._committed |= noted
        self._lanes |= lanes
        self._commit(lanes[number] for number in found)

    def _place(self, partition: int) -> str:
        return f"partition {partition} of {self._route.topic}"

    def _relay(self) -> bool:
        lanes = list(self._lanes.values())
        ends = self._source.ends(self._route.topic, self._lanes)
        self._reporter.lag.set(sum(max(0, ends[lane.partition] - lane.mark.start) for lane in lanes))
        if not (behind := {lane.partition: lane.position for lane in lanes if lane.position != ends[lane.partition]}):
            self._commit(lanes)
            return False
        for number, fetched in self._cursor.read(behind).items():
            self._lanes[number].take(fetched)
        if changed := [lane for lane in lanes if lane.is_replay and lane.has_range and self._has_changed(lane)]:
            self._give_up_replay(changed[0])
            self._drop(lanes)
            return True
        refusal = self._refusal(lanes, ends)
        for lane in lanes:
            # What stops the relay is not reported, or each restart would report it again.
            self._reporter.reject(reject for reject in lane.unreported if not refusal or reject.offset < lane.stop)
            lane.unreported.clear()
        self._send([lane for lane in lanes if lane.has_range])
        if refusal:
            raise refusal
        self._doubt = self._doubt_of(lanes)
        return True

    def _doubt_of(self, lanes: Collection[Lane]) -> str | None:
        unreadable = [lane.unreadable[-1] for lane in lanes if lane.unreadable]
        if not unreadable or any(self._sender.batches_of(lane.partition) for lane in lanes):
            return None
        return f"it has sent no order yet, and cannot read {unreadable[0]}"

    def _refusal(self, lanes: Collection[Lane], ends: Mapping[int, int]) -> InputError | None:
        stuck = [lane for lane in lanes if lane.is_blocked or lane.position >= ends[lane.partition]]
        unreadable = [reject for lane in stuck for reject in lane.unreadable]
        if len(unreadable) < max(_MOST_UNREADABLE, _STRAYS * len(lanes)) and not any(lane.is_blocked for lane in lanes):
            return None
        return InputError(
            f"none of the last {len(unreadable):,} orders of {self._route.topic} could be read, such as "
            f"{unreadable[-1]}. They are not committed: mend the options, or give a --since that lies after them"
        )

    def _has_changed(self, lane: Lane) -> bool:
        return self._sender.digest(lane) != lane.mark.note.format

    def _give_up_replay(self, lane: Lane) -> None:
        """Its range no longer makes the same frames, and some of the first ones may count already."""
        mark = lane.mark
        has_same_ids = (
            self._sender.ids and mark.note.ids == self._sender.ids and lane.pile.size and not lane.without_ids
        )
        if has_same_ids and not self._is_retracted(lane):
            lane.mark = mark.anew_at(mark.start)
        elif self._route.skip_lost or self._is_retracted(lane):
            lane.mark = mark.on_at(mark.note.stop)
        else:
            raise InputError(
                f"the relay was stopped halfway through {self._place(lane.partition)}, and those orders now read "
                "differently: run it with its earlier options and catalogue first, "
                f"or add --skip-lost to go on from offset {mark.note.stop}"
            )

    def _send(self, lanes: Collection[Lane]) -> None:
        ranges = {lane: self._sender.prepare(lane) for lane in lanes}
        for lane in lanes:
            if ranges[lane] and not lane.is_replay:
                lane.promise(self._sender.digest(lane))
        self._commit(lanes)
        self._sender.send(ranges)
        for lane in lanes:
            self._reporter.orders.inc(lane.pile.baskets)
            self._reporter.cancellations.inc(len(lane.pile.cancelled))
            if lane.left_out:
                logger.warning("orders with no id that may have been sent before, and are left out: %d", lane.left_out)
            lane.sent()
        self._drop([lane for lane in lanes if lane.is_replay])
