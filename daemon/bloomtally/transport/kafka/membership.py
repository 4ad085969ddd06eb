"""A static member of a consumer group. It reads nothing: it holds partitions, and commits.

The library joins only while `KafkaConsumer.poll` runs. A join that outlasts its poll is thrown away or, where new
metadata began it, never looked at again: the member then sends no heartbeat, learns no partitions and has every
commit refused, for good. So nothing here calls that poll. A join runs to its end on the client's I/O thread.
"""

import logging
import struct
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from kafka import KafkaConsumer, TopicPartition, errors
from kafka.structs import OffsetAndMetadata

from bloomtally.errors import BrokerError
from bloomtally.transport.kafka.network import Network
from bloomtally.transport.log import Fenced

_JOIN_WAIT_SECONDS = 2.0  # A poll waits this long for a join, which is usually enough, to spare commits a refusal.

logger = logging.getLogger(__name__)


class _Client:
    """One consumer, and its coordinator: the part of the library that speaks the group's protocol."""

    def __init__(self, options: Mapping[str, Any], topic: str, group: str, member: str) -> None:
        self.network = Network(options)
        self.consumer = self.network.client(KafkaConsumer, group_id=group, group_instance_id=member)
        self.consumer.subscribe([topic])
        self.coordinator = self.consumer._coordinator
        self.fenced = threading.Event()
        self._topic = topic
        self._member = member
        self._was_leader = False
        self._joins = 0
        self._handle_heartbeat = self.coordinator._handle_heartbeat_response
        self._handle_join = self.coordinator._process_join_group_response
        self.coordinator._handle_heartbeat_response = self._watch_heartbeat
        self.coordinator._process_join_group_response = self._watch_join

    def _watch_heartbeat(self, response: Any, sent: float) -> None:
        """The library only logs that it was fenced."""
        if response.error_code == errors.FencedInstanceIdError.errno:
            self.fenced.set()
        self._handle_heartbeat(response, sent)

    def _watch_join(self, response: Any, sent: float) -> None:
        """Kafka tells a group's leader that restarts that its former self leads. An id begins with the name."""
        self._handle_join(response, sent)
        self._was_leader = response.leader != response.member_id and response.leader.startswith(f"{self._member}-")

    def needs_join(self) -> bool:
        """Only the leader watches for new partitions, so one that restarted joins twice, to lead again."""
        return self.coordinator.need_rejoin() or (self._was_leader and self._joins == 1)

    async def join(self) -> frozenset[int]:
        self._joins += 1
        cluster = self.network.cluster
        while not cluster.partitions_for_topic(self._topic):  # Or the group's leader would share out nothing.
            cluster.request_update()
            await self.network.loop.sleep(0.02)
        while True:
            self.coordinator.request_rejoin()  # Unlike a change of metadata, this holds until a join has ended.
            with suppress(struct.error):  # A member that the leader's shares do not name gets no bytes at all.
                if await self.coordinator.ensure_active_group_async():
                    return frozenset(place.partition for place in self.consumer.assignment())
            await self.network.loop.sleep(0.1)

    def ask_again(self) -> None:
        """Dropping its connection makes the library repeat a join, which Kafka takes in place of the first."""
        if (node := self.coordinator.coordinator_id) is not None:
            self.network.loop.call_soon_threadsafe(lambda: self.network.close(node))


class _Join:
    def __init__(self, client: _Client) -> None:
        self.began = time.monotonic()
        self.asked = self.began
        self.ended = threading.Event()
        self.future = client.network.loop.call_soon_with_future(client.join)
        self.future.add_both(lambda _: self.ended.set())


class KafkaMembership:
    def __init__(
        self, options: Mapping[str, Any], topic: str, group: str, member: str, leave: Callable[[], None]
    ) -> None:
        self.generation = 0
        self._options = options
        self._topic = topic
        self._group = group
        self._member = member
        self._leave = leave
        self._timeout_ms: int = options["request_timeout_ms"]
        self._held: frozenset[int] | None = None
        self._client = _Client(options, topic, group, member)
        self._join: _Join | None = None

    @contextmanager
    def _as_member(self, doing: str) -> Iterator[None]:
        with self._client.network.translated(f"{doing} the group {self._group}"):
            if not self._client.fenced.is_set():
                try:
                    yield
                    return
                except errors.FencedInstanceIdError:
                    self._client.fenced.set()
        raise Fenced(self._member)

    def poll(self, seconds: float) -> frozenset[int] | None:
        with self._as_member("take part in"):
            coordinator = self._client.coordinator
            coordinator.poll_heartbeat()
            if self._join is None and self._client.needs_join():
                self._join = _Join(self._client)
            if coordinator.group_metadata().generation_id < 0:  # The group has gone on without this member.
                self._held = None
            if self._join:
                self._await(self._join, max(seconds, _JOIN_WAIT_SECONDS))
            else:
                time.sleep(seconds)
        return self._held

    def _await(self, join: _Join, seconds: float) -> None:
        """Partitions stay held until the new shares are known, which are often the same."""
        if join.ended.wait(seconds):
            self._join = None
            if join.future.failed():
                raise join.future.exception
            self._held = join.future.value
            self.generation += 1
        else:
            self._hurry(join)

    def _hurry(self, join: _Join) -> None:
        """The library would wait five minutes for an answer that was lost."""
        # A sound join can take a whole session, while the group waits for a member that has died.
        patience = (self._client.coordinator.config["session_timeout_ms"] + self._timeout_ms) / 1000
        if time.monotonic() - join.began > patience:
            self._begin_again()
            raise BrokerError(f"the group {self._group} gave no partitions in {patience:g} s: joining it again")
        if time.monotonic() - join.asked > self._timeout_ms / 1000:
            logger.warning("the group %s has not shared out its partitions yet: asking again", self._group)
            join.asked = time.monotonic()
            self._client.ask_again()

    def _begin_again(self) -> None:
        self._held = None
        stuck = self._client
        self._client = _Client(self._options, self._topic, self._group, self._member)
        self._join = None
        stuck.consumer.close(timeout_ms=0)

    def commit(self, offsets: Mapping[int, tuple[int, str]]) -> None:
        marks = {TopicPartition(self._topic, at): OffsetAndMetadata(*mark, -1) for at, mark in offsets.items()}
        with self._as_member("commit for"):
            if self._join:  # It may have ended unseen, and Kafka would not check whose the partitions now are.
                raise errors.RebalanceInProgressError
            self._client.consumer.commit(marks, timeout_ms=self._timeout_ms)

    def committed(self, partition: int) -> tuple[int, str] | None:
        with self._as_member("read the offsets of"):
            mark = self._client.consumer.committed(TopicPartition(self._topic, partition), True, self._timeout_ms)
        return (mark.offset, mark.metadata or "") if mark else None

    def close(self, leave: bool) -> None:
        self._client.consumer.close(timeout_ms=1000)
        if leave and not self._client.fenced.is_set():  # The name of a fenced member is another's now.
            with suppress(BrokerError):
                self._leave()
