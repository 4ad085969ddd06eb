"""Where partitions are, and where they begin and end. Threads share it, and none waits for another.

The library's own look-up keeps asking a leader that has moved, and raises KeyError for a partition without one.
"""

import time
from collections.abc import Callable, Collection, Mapping
from typing import Any

from kafka import errors
from kafka.protocol.consumer import IsolationLevel, ListOffsetsRequest, OffsetSpec
from kafka.protocol.metadata import MetadataRequest

from bloomtally.transport.kafka.causes import Leaderless
from bloomtally.transport.kafka.network import Network
from bloomtally.transport.log import Placement

_PAUSE_SECONDS = 0.1
_ELECTION_SECONDS = 3.0  # A partition that has no leader for longer has lost its brokers, and waiting will not help.
_ABSENT = (errors.InvalidTopicError, errors.TopicAuthorizationFailedError, errors.UnknownTopicOrPartitionError)


def raise_for(code: int, message: str | None = None) -> None:
    if code:
        raise errors.for_code(code)(*filter(None, [message]))


class Cluster:
    def __init__(self, options: Mapping[str, Any]) -> None:
        self.timeout_ms: int = options["request_timeout_ms"]
        self._timeout = self.timeout_ms / 1000
        self._network = Network({**options, "max_in_flight_requests_per_connection": 100})
        self._network.loop.start()
        self._leaders: dict[str, Mapping[int, int]] = {}  # A cache, which any failure empties.

    def ask(self, request: Any, broker: int | None = None) -> Any:
        return self._network.loop.run(self._network.send, broker, request)

    def patiently[Answer](self, doing: str, attempt: Callable[[], Answer], also: tuple[type, ...] = ()) -> Answer:
        """Repeat the attempt while it fails in a way that passes, or in one of the ways `also` names."""
        began = time.monotonic()
        with self._network.translated(doing):
            while True:
                try:
                    return attempt()
                except errors.KafkaError as error:
                    self._leaders.clear()
                    self._network.cluster.request_update()  # For the addresses of new brokers.
                    passes = isinstance(error, (errors.RetriableError, errors.UnknownBrokerIdError, *also))
                    patience = _ELECTION_SECONDS if isinstance(error, Leaderless) else self._timeout
                    if not passes or time.monotonic() - began > min(patience, self._timeout):
                        raise
                time.sleep(_PAUSE_SECONDS)

    def brokers(self) -> list[int]:
        return self.patiently("list the brokers", lambda: [broker.node_id for broker in self._metadata([]).brokers])

    def controller(self) -> int | None:
        controller = self._metadata([]).controller_id
        return controller if controller >= 0 else None

    def partitions(self, topic: str) -> int:
        return len(self.patiently(f"look up {topic}", lambda: self._describe(topic)))

    def placement(self, topic: str) -> Placement:
        partitions = self.patiently(f"look up {topic}", lambda: self._describe(topic))
        return Placement(
            brokers=len(self.brokers()),
            copies=min((len(partition.replica_nodes) for partition in partitions), default=0),
            leaderless=sorted(partition.partition_index for partition in partitions if partition.leader_id < 0),
        )

    def await_topic(self, topic: str) -> None:
        """Brokers learn of a new topic one by one, and any of them may be asked next."""

        def attempt() -> None:
            if not all(self._describe(topic, broker.node_id) for broker in self._metadata([]).brokers):
                raise errors.UnknownTopicOrPartitionError(topic)

        self.patiently(f"find the new topic {topic}", attempt)

    def offsets(self, topic: str, partitions: Collection[int], which: OffsetSpec | int) -> dict[int, int]:
        return self.patiently(f"read the offsets of {topic}", lambda: self._offsets(topic, partitions, which))

    def leader(self, topic: str, partition: int) -> int:
        if (leaders := self._leaders.get(topic)) is None:
            leaders = self._leaders[topic] = {p.partition_index: p.leader_id for p in self._describe(topic)}
        if leaders.get(partition, -1) < 0:
            raise Leaderless(partition, exists=partition in leaders)
        return leaders[partition]

    def _offsets(self, topic: str, partitions: Collection[int], which: OffsetSpec | int) -> dict[int, int]:
        wanted: dict[int, list[Any]] = {}
        for number in partitions:
            place = ListOffsetsRequest.ListOffsetsTopic.ListOffsetsPartition(
                partition_index=number, current_leader_epoch=-1, timestamp=which
            )
            wanted.setdefault(self.leader(topic, number), []).append(place)
        requests = {
            leader: ListOffsetsRequest(isolation_level=IsolationLevel.READ_COMMITTED, topics=[(topic, places)])
            for leader, places in wanted.items()
        }
        found = {}
        for response in self._network.loop.run(self._ask_at_once, requests):
            for answer in response.topics[0].partitions:
                raise_for(answer.error_code)
                found[answer.partition_index] = answer.offset
        return {number: found[number] for number in partitions}

    async def _ask_at_once(self, requests: Mapping[int, Any]) -> list[Any]:
        asked = [self._network.send(broker, request) for broker, request in requests.items()]
        return [await response for response in asked]

    def _metadata(self, topics: list[str], broker: int | None = None) -> Any:
        named = [MetadataRequest.MetadataRequestTopic(name=topic) for topic in topics]
        return self.ask(MetadataRequest(topics=named, allow_auto_topic_creation=False), broker)

    def _describe(self, topic: str, broker: int | None = None) -> list[Any]:
        (described,) = self._metadata([topic], broker).topics
        if errors.for_code(described.error_code) in _ABSENT:
            return []
        raise_for(described.error_code)
        return described.partitions

    def close(self) -> None:
        self._network.close()
