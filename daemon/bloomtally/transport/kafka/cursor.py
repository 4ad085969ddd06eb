"""Reading one topic from given positions."""

from collections.abc import Mapping
from typing import Any

from kafka import KafkaConsumer, TopicPartition

from bloomtally.errors import BrokerError
from bloomtally.transport.kafka.network import Network
from bloomtally.transport.log import Fetched


class KafkaCursor:
    """It connects at its first read, and again after a failure."""

    def __init__(self, options: Mapping[str, Any], topic: str) -> None:
        self._options = options
        self._topic = topic
        self._consumer: Any = None
        self._positions: dict[int, int] = {}

    def read(self, positions: Mapping[int, int]) -> dict[int, Fetched]:
        if self._consumer is None:
            self._network = Network(self._options, self._topic)
            self._consumer = self._network.client(KafkaConsumer)
        try:
            with self._network.translated(f"read {self._topic}"):
                self._aim(positions)
                return self._fetch(positions)
        except BrokerError:
            self.close()
            raise

    def _place(self, number: int) -> Any:
        return TopicPartition(self._topic, number)

    def _aim(self, positions: Mapping[int, int]) -> None:
        """Seeking throws fetched records away, so partitions that are not wanted now are only paused."""
        if not positions.keys() <= self._positions.keys():
            self._positions = dict.fromkeys([*self._positions, *positions], -1)
            self._consumer.assign(list(map(self._place, self._positions)))
        for number, reached in self._positions.items():
            position = positions.get(number, max(reached, 0))
            if position != reached:
                self._consumer.seek(self._place(number), position)
                self._positions[number] = position
            (self._consumer.resume if number in positions else self._consumer.pause)(self._place(number))

    def _fetch(self, positions: Mapping[int, int]) -> dict[int, Fetched]:
        polled = self._consumer.poll(200)
        # With time to wait, the library would spend it on any partition that has no leader.
        self._positions |= {number: self._consumer.position(self._place(number), 0) for number in positions}
        return {number: Fetched(polled.get(self._place(number), ()), self._positions[number]) for number in positions}

    def close(self) -> None:
        if self._consumer:
            self._consumer.close(timeout_ms=0)
        self._consumer = None
        self._positions = {}
