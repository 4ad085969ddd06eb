"""One job's messages on the `results` topic, as far as one key opens them."""

import logging
from collections.abc import Iterator
from typing import Any

from bloomtally.transport.channel import Channel
from bloomtally.transport.log import Record
from bloomtally.transport.tail import Tail
from bloomtally.transport.topics import Role
from bloomtally.wire.envelope import Part
from bloomtally.wire.releases import Release, Withdrawal, parse_release_name

Published = Release | Withdrawal  # Not a `type` statement, which isinstance would refuse.

logger = logging.getLogger(__name__)


class Results:
    def __init__(self, channel: Channel, job: str, reasons: set[str] | None = None) -> None:
        """`reasons` collects why records were passed over."""
        self._channel = channel
        self._job = job
        self._reasons = set() if reasons is None else reasons
        self._tail: Tail[Published] = Tail(channel, "results", Published, self._passed_over)

    def after(self, number: int) -> Iterator[Published]:
        """Those that have come since the last call, each once and in order."""
        for record, part, own, _ in self._parts():
            if own > number and (received := self._tail.assemble(record, part)):
                number = own
                yield received.message

    def newest(self, kind: Any = Published) -> Published | None:
        """Look back from the end in growing steps, since releases are large and the topic holds days of them.

        What stands last may be a replay. So the search goes back to where the best release was first written.
        """
        end, span = self._channel.end("results"), 8
        while True:
            self._tail.position = start = max(0, end - span)
            found = {part.record_name: (number, at, record, part) for record, part, number, at in self._parts()}
            for _, written_at, record, part in sorted(found.values(), key=lambda entry: -entry[0]):
                if start > written_at:
                    break
                if (received := self._tail.assemble(record, part)) and isinstance(received.message, kind):
                    return received.message
            if not start:
                return None
            span *= 4

    def _parts(self) -> Iterator[tuple[Record, Part, int, int]]:
        """Each with its message's number, and where that was first written."""
        for record in self._tail.records():
            if (part := self._tail.open(record)) and part.seal is Release.seal:
                name, number, written_at = parse_release_name(part.name)
                if name == self._job:
                    yield record, part, number, written_at

    def _passed_over(self, _role: Role, _partition: int, _offset: int, reason: str) -> None:
        if reason == "key" and reason not in self._reasons:
            channel = self._channel
            logger.warning("%s has records for another key than %s", channel.topic("results"), channel.key.id)
        self._reasons.add(reason)

    def close(self) -> None:
        self._tail.close()
