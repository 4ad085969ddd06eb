"""One prefix's topics as sealed messages: where the wire format meets the log."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence

import msgspec

from bloomtally.encoding.keys import Key
from bloomtally.errors import BrokerError, LimitError
from bloomtally.limits import MESSAGE_BYTES
from bloomtally.transport.log import Log, Record
from bloomtally.transport.topics import Role, topics
from bloomtally.wire import seals
from bloomtally.wire.envelope import Message, Part
from bloomtally.wire.reasons import Unreadable
from bloomtally.wire.releases import release_name
from bloomtally.wire.seals import Seal

_COMPACTED = ("control", "ledger")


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


class Topics:
    """What needs no key."""

    def __init__(self, log: Log, prefix: str) -> None:
        self.log = log
        self.prefix = prefix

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

    def offsets(self, partitions: int) -> tuple[int, ...]:
        """Where each partition of `transactions` ends, which is past everything acknowledged so far."""
        ends = self.log.ends(self.topic("transactions"), range(partitions))
        return tuple(ends[partition] for partition in range(partitions))


class Channel(Topics):
    """Threads may share it. Each write returns once the broker has acknowledged all of it."""

    def __init__(self, log: Log, prefix: str, key: Key) -> None:
        super().__init__(log, prefix)
        self.key = key

    def send(self, role: Role, *messages: Message) -> list[str]:
        """Returns the keys of their records."""
        parts = (_parts(message.seal, message.record_name, msgspec.json.encode(message)) for message in messages)
        return self._write(role, (part for own in parts for part in own))

    def publish(self, job: str, number: int, release: bytes, readers: Iterable[str]) -> None:
        """Write an encoded release, for the owner and the readers with these addresses."""
        parts = _parts(Seal.RELEASE, release_name(job, number, self.end("results")), release)
        self._write("results", parts, list(map(bytes.fromhex, readers)))

    def _write(self, role: Role, parts: Iterable[Part], readers: Sequence[bytes] = ()) -> list[str]:
        topic = self.topic(role)
        outbox = Outbox(self.log)
        keys = []
        for part in parts:
            key = seals.record_key(self.key, part.seal, topic, part.record_name) if role in _COMPACTED else ""
            place = seals.place_of(topic, 0, key.encode())
            outbox.append(topic, 0, key, seals.seal_message(self.key, part.seal, place, part.plaintext(), readers))
            keys.append(key)
        outbox.flush()
        return keys

    def delete(self, role: Role, keys: Iterable[str]) -> None:
        """Let compaction drop these records."""
        outbox = Outbox(self.log)
        for key in keys:
            outbox.append(self.topic(role), 0, key, None)
        outbox.flush()

    def open(self, role: Role, record: Record) -> Part:
        if record.value is None:
            raise Unreadable("format")
        return Part.parse(*seals.open_message(self.key, seals.place_of(self.topic(role), 0, record.key), record.value))


def _parts(seal: Seal, name: str, text: bytes) -> Iterable[Part]:
    if len(text) > MESSAGE_BYTES:
        raise LimitError(f"a message would take over {MESSAGE_BYTES >> 20:,} MiB: raise --min-support")
    return Part.split(seal, name, text)
