"""One prefix's topics as messages: where the wire format meets the log."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, Generic

import msgspec

from bloomtally.errors import BrokerError, InputError, LimitError
from bloomtally.limits import MESSAGE_BYTES
from bloomtally.transport.log import Log, OutOfRange, Record
from bloomtally.transport.topics import Role, topics
from bloomtally.wire.envelope import Assembler, Kind, Message, Unreadable, records

_STALL_SECONDS = 60


class Outbox:
    """Writes with a bound on what is in flight, which the client itself does not have. For one thread."""

    MOST_BYTES, MOST_RECORDS = 16 << 20, 20_000

    def __init__(self, log: Log) -> None:
        self._log = log
        self._flying: deque[tuple[Callable[[], int], int]] = deque()
        self._bytes = 0

    def append(self, topic: str, partition: int, key: str | None, value: bytes | None) -> None:
        while self._bytes > self.MOST_BYTES or len(self._flying) > self.MOST_RECORDS:
            self._land()
        size = len(value or b"")
        self._flying.append((self._log.append(topic, partition, key.encode() if key else None, value), size))
        self._bytes += size

    def flush(self) -> None:
        """Return once the broker has acknowledged every write; raise if it will not."""
        while self._flying:
            self._land()

    def _land(self) -> None:
        acknowledged, size = self._flying.popleft()
        self._bytes -= size
        try:
            acknowledged()
        except BrokerError:
            self._flying, self._bytes = deque(), 0  # The caller must now write them all again.
            raise


class Channel:
    def __init__(self, log: Log, prefix: str) -> None:
        self.log, self.prefix = log, prefix

    def topic(self, role: Role) -> str:
        return f"{self.prefix}.{role}"

    def create_topics(self, partitions: int, replicas: int | None = None) -> list[str]:
        """Make those that are missing, and return their names."""
        wanted = {self.topic(role): topic for role, topic in topics(partitions).items()}
        if missing := {name: topic for name, topic in wanted.items() if not self.log.partitions(name)}:
            self.log.create(missing, replicas)
        return list(missing)

    def require(self, *roles: Role) -> None:
        for topic in map(self.topic, roles):
            if not self.log.partitions(topic):
                raise BrokerError(
                    f"there is no topic {topic}, or this user may not see it: "
                    "check --prefix, or run `bloomtally topics create`"
                )

    def end(self, role: Role) -> int:
        return self.log.ends(self.topic(role), [0])[0]

    def cut(self, partitions: int) -> tuple[int, ...]:
        """Everything acknowledged so far."""
        ends = self.log.ends(self.topic("transactions"), range(partitions))
        return tuple(ends[partition] for partition in range(partitions))

    def send(self, role: Role, *messages: Message) -> list[str]:
        """Write the messages, wait for the broker, and return the keys of their records."""
        return self.send_encoded(role, *((message.record_key, msgspec.json.encode(message)) for message in messages))

    def send_encoded(self, role: Role, *messages: tuple[str, bytes]) -> list[str]:
        outbox, keys = Outbox(self.log), []
        for message_key, message in messages:
            if len(message) > MESSAGE_BYTES:
                raise LimitError(f"a message would take over {MESSAGE_BYTES >> 20:,} MiB: raise --min-support")
            for key, value in records(message_key, message):
                outbox.append(self.topic(role), 0, key, value)
                keys.append(key)
        outbox.flush()
        return keys

    def delete(self, role: Role, keys: list[str]) -> None:
        """Let compaction drop these records."""
        outbox = Outbox(self.log)
        for key in keys:
            outbox.append(self.topic(role), 0, key, None)
        outbox.flush()


class Tail(Generic[Kind]):
    """Follows a topic of one partition, from its beginning unless moved. For one thread at a time."""

    def __init__(self, channel: Channel, role: Role, kinds: Any) -> None:
        self.position = 0
        self.assembler: Assembler[Kind] = Assembler(kinds)
        self._channel, self._role = channel, role
        self._topic = channel.topic(role)
        self._cursor = channel.log.cursor(self._topic)

    def skip(self) -> None:
        self.position = self._channel.end(self._role)

    def records(self) -> Iterator[Record]:
        """At least all that were acknowledged before the call. It reads only when there are some, to idle cheaply."""
        end, moved = self._channel.end(self._role), time.monotonic()
        if end < self.position:
            raise OutOfRange(f"{self._topic} was made anew, and what it held is lost")
        while self.position < end:
            try:
                fetched = self._cursor.read({0: self.position})[0]
            except OutOfRange:
                if (beginning := self._channel.log.beginnings(self._topic, [0])[0]) <= self.position:
                    raise
                self.position = beginning
                continue
            if fetched.next > self.position:
                moved = time.monotonic()
            elif time.monotonic() - moved > _STALL_SECONDS:
                raise BrokerError(f"{self._topic} gives no records: raise kafka.client.receive_message_max_bytes")
            for record in fetched.records:
                self.position = record.offset + 1
                yield record
            self.position = fetched.next

    def messages(self, key_start: str = "") -> Iterator[Kind]:
        """The whole messages whose record keys start so. Records that are not messages are passed over."""
        start = key_start.encode()
        for record in self.records():
            wanted = record.value is not None and (record.key or b"").startswith(start)
            if wanted and (message := self.decode(record.value or b"")) is not None:
                yield message

    def decode(self, value: bytes) -> Kind | None:
        try:
            return self.assembler.add(value)
        except Unreadable as error:
            if error.reason == "version":
                raise InputError(f"{self._topic} has a message from a newer bloomtally: upgrade") from error
            return None

    def close(self) -> None:
        self._cursor.close()
