"""The log, over kafka-python 3."""

import logging
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from kafka import (
    ConsumerRebalanceListener,
    KafkaAdminClient,
    KafkaConsumer,
    KafkaProducer,
    TopicPartition,
    errors,
)
from kafka.admin import ConfigResource, MemberToRemove
from kafka.structs import OffsetAndMetadata

from bloomtally.config.settings import KafkaConfig
from bloomtally.errors import BrokerError
from bloomtally.transport.log import Fenced, Fetched, OutOfRange, Topic
from bloomtally.transport.options import client_options


class _LastComplaint(logging.Handler):
    """The client raises only a timeout when it cannot connect, and logs the cause."""

    text = ""

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()).startswith("Connection failed: "):
            self.text = message.removeprefix("Connection failed: ")


_complaint = _LastComplaint()
logging.getLogger("kafka").addHandler(_complaint)


class KafkaLog:
    def __init__(self, config: KafkaConfig) -> None:
        self._options = client_options(config)
        self.timeout_ms: int = self._options["request_timeout_ms"]
        self._lock = threading.Lock()
        self._producer: Any = None
        self._offsets = self.connect(KafkaConsumer)

    @contextmanager
    def translated(self, doing: str) -> Iterator[None]:
        try:
            yield
        except errors.OffsetOutOfRangeError as error:
            raise OutOfRange(f"Kafka no longer has the records needed to {doing}") from error
        except errors.FencedInstanceIdError as error:
            raise Fenced("of this one") from error
        except errors.AuthorizationError as error:
            raise BrokerError(
                f"Kafka does not allow this user to {doing}: see the ACLs in docs/operating.md"
            ) from error
        except (errors.KafkaError, OSError) as error:
            servers = ",".join(self._options["bootstrap_servers"])
            cause = _complaint.text if isinstance(error, errors.KafkaTimeoutError) and _complaint.text else error
            raise BrokerError(
                f"cannot {doing} at {servers} ({cause}): check that the broker runs, --bootstrap, and TLS and SASL"
            ) from error

    def connect(self, client: Any, **extra: Any) -> Any:
        options = {name: value for name, value in self._options.items() if name in client.DEFAULT_CONFIG}
        _complaint.text = ""
        with self.translated("reach Kafka"):
            connected = client(**options | extra)
            if client is KafkaConsumer:
                connected.bootstrap(self.timeout_ms)
            return connected

    @contextmanager
    def admin(self, doing: str) -> Iterator[Any]:
        admin = self.connect(KafkaAdminClient)
        try:
            with self.translated(doing):
                yield admin
        finally:
            admin.close()

    def create(self, topics: Mapping[str, Topic], replicas: int | None = None) -> None:
        wanted = {
            name: {
                "num_partitions": topic.partitions,
                "replication_factor": replicas or -1,
                "configs": topic.settings,
            }
            for name, topic in topics.items()
        }
        with self.admin("create topics") as admin:
            admin.create_topics(wanted, wait_for_metadata=True)

    def settings(self, topic: str) -> Mapping[str, str]:
        with self.admin(f"describe {topic}") as admin:
            described = admin.describe_configs([ConfigResource("TOPIC", topic)], config_filter="all")
        return {name: setting["value"] for name, setting in described["topic"][topic].items()}

    def partitions(self, topic: str) -> int:
        with self._lock, self.translated(f"look up {topic}"):
            return len(self._offsets.partitions_for_topic(topic))

    def beginnings(self, topic: str, partitions: Collection[int]) -> dict[int, int]:
        return self._look_up(self._offsets.beginning_offsets, topic, partitions)

    def ends(self, topic: str, partitions: Collection[int]) -> dict[int, int]:
        return self._look_up(self._offsets.end_offsets, topic, partitions)

    def _look_up(self, offsets: Callable[..., Any], topic: str, partitions: Collection[int]) -> dict[int, int]:
        if not partitions:
            return {}
        with self._lock, self.translated(f"read the offsets of {topic}"):
            found = offsets([TopicPartition(topic, partition) for partition in partitions], self.timeout_ms)
        return {place.partition: offset for place, offset in found.items()}

    def append(self, topic: str, partition: int, key: bytes | None, value: bytes | None) -> Callable[[], int]:
        if self._producer is None:
            with self._lock:
                self._producer = self._producer or self.connect(KafkaProducer)
        producer = self._producer

        @contextmanager
        def writing() -> Iterator[None]:
            try:
                with self.translated(f"write to {topic}"):
                    yield
            except BrokerError:
                self._discard(producer)
                raise

        def acknowledged() -> int:
            with writing():
                return int(future.get(self._options["delivery_timeout_ms"] / 1000 + 5).offset)

        with writing():
            try:
                future = producer.send(topic, value, key, partition=partition)
            except ValueError as error:
                raise BrokerError(f"{topic} has no partition {partition}: run `bloomtally doctor`") from error
        return acknowledged

    def _discard(self, producer: Any) -> None:
        """An idempotent producer may be unusable after a failure, so the next write gets a new one."""
        if self._producer is producer:
            self._producer = None
            with suppress(errors.KafkaError):
                producer.close(timeout=0)

    def truncate(self, topic: str, before: Mapping[int, int]) -> None:
        settings = self.settings(topic)
        if settings.get("cleanup.policy") != "compact":
            self._delete_records(topic, before)
            return
        # With "delete" in the policy, a retention would begin to delete too.
        wanted = {"cleanup.policy": "compact,delete", "retention.ms": "-1", "retention.bytes": "-1"}
        changes = {name: value for name, value in wanted.items() if settings.get(name, value) != value}
        try:
            self._alter(topic, changes)
            self._delete_records(topic, before)
        finally:
            self._alter(topic, {name: settings[name] for name in changes})

    def _alter(self, topic: str, settings: Mapping[str, str]) -> None:
        with self.admin(f"change the settings of {topic}") as admin:
            answer = admin.alter_configs([ConfigResource("TOPIC", topic, dict(settings))], raise_on_unknown=False)
        if (refusal := answer["topic"][topic]) != "OK":
            raise BrokerError(f"Kafka will not change the settings of {topic} ({refusal})")

    def _delete_records(self, topic: str, before: Mapping[int, int]) -> None:
        deadline = time.monotonic() + self.timeout_ms / 1000
        with self.admin(f"delete records of {topic}") as admin:
            for partition, offset in before.items():
                while True:
                    try:
                        admin.delete_records({TopicPartition(topic, partition): offset})
                        break
                    except errors.PolicyViolationError:  # The leader learns of a new policy a moment later.
                        if time.monotonic() > deadline:
                            raise
                        time.sleep(0.1)

    def cursor(self, topic: str) -> "KafkaCursor":
        return KafkaCursor(self, topic)

    def join(self, topic: str, group: str, member: str) -> "KafkaMembership":
        return KafkaMembership(self, topic, group, member)

    def close(self) -> None:
        if self._producer:
            self._discard(self._producer)
        self._offsets.close(timeout_ms=0)


class KafkaCursor:
    def __init__(self, log: KafkaLog, topic: str) -> None:
        self._log, self._topic = log, topic
        self._consumer: Any = None
        self._positions: dict[int, int] = {}

    def read(self, positions: Mapping[int, int]) -> dict[int, Fetched]:
        try:
            with self._log.translated(f"read {self._topic}"):
                return self._read(positions)
        except BrokerError:
            self.close()
            raise

    def _read(self, positions: Mapping[int, int]) -> dict[int, Fetched]:
        consumer = self._consumer = self._consumer or self._log.connect(KafkaConsumer)
        places = {number: TopicPartition(self._topic, number) for number in {*self._positions, *positions}}
        if places.keys() != self._positions.keys():
            consumer.assign(list(places.values()))
            self._positions = dict.fromkeys(places, -1)
        # Seeking throws fetched records away, so partitions that are not wanted now are only paused.
        for number, place in places.items():
            position = positions.get(number, max(self._positions[number], 0))
            if position != self._positions[number]:
                consumer.seek(place, position)
                self._positions[number] = position
            (consumer.resume if number in positions else consumer.pause)(place)
        polled, fetched = consumer.poll(200), {}
        for number in positions:
            records = polled.get(places[number], ())
            after = consumer.position(places[number], self._log.timeout_ms)
            self._positions[number] = after or (records[-1].offset + 1 if records else positions[number])
            fetched[number] = Fetched(records, self._positions[number])
        return fetched

    def close(self) -> None:
        if self._consumer:
            self._consumer.close(timeout_ms=0)
        self._consumer, self._positions = None, {}


class KafkaMembership(ConsumerRebalanceListener):  # type: ignore[misc]
    """A static member. The callbacks run on the client's I/O thread, where little is allowed."""

    def __init__(self, log: KafkaLog, topic: str, group: str, member: str) -> None:
        self._log, self._topic, self._group, self._member = log, topic, group, member
        self._held: frozenset[int] | None = None
        self._settling, self.generation = True, 0
        self._consumer = log.connect(KafkaConsumer, group_id=group, group_instance_id=member, retry_backoff_ms=300)
        self._consumer.subscribe([topic], listener=self)

    def on_partitions_revoked(self, revoked: Any) -> None:
        self._settling = True  # They stay held until the new shares are known, which are often the same.

    def on_partitions_lost(self, lost: Any) -> None:
        self._settling, self._held = True, None

    def on_partitions_assigned(self, assigned: Any) -> None:
        self.generation += 1
        for place in assigned:
            self._consumer.seek(place, 0)
            self._consumer.pause(place)
        self._settling, self._held = False, frozenset(place.partition for place in assigned)

    def poll(self, seconds: float) -> frozenset[int] | None:
        with self._log.translated(f"take part in the group {self._group}"):
            self._consumer.poll(1000 * seconds)
            # The client throws away a join that ends between two polls, so leave no pause while one is on.
            for _ in range(30):
                if self._settling:
                    self._consumer.poll(300)
        return self._held

    def commit(self, offsets: Mapping[int, tuple[int, str]]) -> None:
        marks = {TopicPartition(self._topic, at): OffsetAndMetadata(*mark, -1) for at, mark in offsets.items()}
        with self._log.translated(f"commit for the group {self._group}"):
            self._consumer.commit(marks, timeout_ms=self._log.timeout_ms)

    def committed(self, partition: int) -> tuple[int, str] | None:
        with self._log.translated(f"read the offsets of the group {self._group}"):
            mark = self._consumer.committed(TopicPartition(self._topic, partition), True, self._log.timeout_ms)
        return (mark.offset, mark.metadata or "") if mark else None

    def close(self, leave: bool) -> None:
        self._consumer.close(timeout_ms=1000)
        if leave:  # A static member does not leave by closing.
            with suppress(BrokerError), self._log.admin("leave the group") as admin:
                admin.remove_group_members(self._group, [MemberToRemove(group_instance_id=self._member)])
