"""Where --since lies in each partition."""

from collections.abc import Collection
from typing import NamedTuple

from bloomtally.transport.log import Cursor, Log


class Found(NamedTuple):
    offset: int
    waiting: bool  # The partition has no record of that time yet, and the offset is its end.


class Search:
    """For the first record with that time or a later one. Records' times need not rise, so it reads them all."""

    def __init__(self, source: Log, cursor: Cursor, topic: str) -> None:
        self._source = source
        self._cursor = cursor
        self._topic = topic
        self._positions: dict[int, int] = {}
        self._found: dict[int, Found] = {}

    def advance(self, since_ms: int, partitions: Collection[int]) -> dict[int, Found] | None:
        """One read further, so that the relay stays in its group. None until it has an answer for each partition."""
        open_ = [number for number in partitions if number not in self._found]
        ends = self._source.ends(self._topic, open_)
        behind = {}
        for number, beginning in self._source.beginnings(self._topic, open_).items():
            position = max(beginning, self._positions.get(number, 0))
            if position < ends[number]:
                behind[number] = position
            else:
                self._found[number] = Found(position, waiting=True)
        if not behind:
            return {number: self._found[number] for number in partitions}
        for number, fetched in self._cursor.read(behind).items():
            self._positions[number] = fetched.next
            if first := next((record for record in fetched.records if record.timestamp >= since_ms), None):
                self._found[number] = Found(first.offset, waiting=False)
        return None
