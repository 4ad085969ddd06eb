"""Following a topic of one partition. A record that does not open is passed over, whoever reads."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from bloomtally.errors import BrokerError
from bloomtally.transport.channel import Channel
from bloomtally.transport.log import Cursor, OutOfRange, Record
from bloomtally.transport.topics import Role
from bloomtally.wire.envelope import Assembler, Message, Part, Received
from bloomtally.wire.reasons import Unreadable

_STALL_SECONDS = 60

type OnReject = Callable[[Role, int, int, str], None]
"""Takes a record's topic, partition and offset, and the reason."""


def read_on(cursor: Cursor, topic: str, partition: int, position: int) -> tuple[list[Record], int]:
    """Some records from a position that lies before the end, and the position after them, which is further on."""
    asked = time.monotonic()
    while (fetched := cursor.read({partition: position})[partition]).next <= position:
        if time.monotonic() - asked > _STALL_SECONDS:
            raise BrokerError(f"{topic} gives no records: raise kafka.client.receive_message_max_bytes")
    return list(fetched.records), fetched.next


def key_of(record: Record) -> str:
    return (record.key or b"").decode(errors="replace")


class Tail[Kind: Message]:
    """It starts at the topic's beginning, unless moved. For one thread at a time."""

    def __init__(self, channel: Channel, role: Role, kinds: Any, on_reject: OnReject = lambda *_: None) -> None:
        self.position = 0
        self._channel = channel
        self._role = role
        self._on_reject = on_reject
        self._topic = channel.topic(role)
        self._cursor = channel.log.cursor(self._topic)
        self._assembler: Assembler[Kind] = Assembler(kinds)

    def skip(self) -> None:
        self.position = self._channel.end(self._role)

    def records(self, end: int | None = None) -> Iterator[Record]:
        """At least all that were acknowledged before the call. It reads only when there are some, to idle cheaply."""
        end = self._channel.end(self._role) if end is None else end
        if end < self.position:
            raise OutOfRange(f"{self._topic} was made anew, and what it held is lost")
        while self.position < end:
            try:
                records, after = read_on(self._cursor, self._topic, 0, self.position)
            except OutOfRange:
                if (beginning := self._channel.log.beginnings(self._topic, [0])[0]) <= self.position:
                    raise
                records, after = [], beginning
            for record in records:
                self.position = record.offset + 1
                yield record
            self.position = after

    def open(self, record: Record) -> Part | None:
        try:
            return self._channel.open(self._role, record)
        except Unreadable as error:
            self.reject(record, error)
            return None

    def assemble(self, record: Record, part: Part | None) -> Received[Kind] | None:
        """The message, if this was its last part."""
        try:
            return None if part is None else self._assembler.add(part, key_of(record))
        except Unreadable as error:
            self.reject(record, error)
            return None

    def reject(self, record: Record, error: Unreadable) -> None:
        self._on_reject(self._role, 0, record.offset, error.reason)

    def messages(self, name_start: str = "") -> Iterator[Kind]:
        """The whole messages whose names start so."""
        for record in self.records():
            part = self.open(record)
            if part and part.name.startswith(name_start) and (received := self.assemble(record, part)):
                yield received.message

    def close(self) -> None:
        self._cursor.close()
