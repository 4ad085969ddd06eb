"""The parts, joined as one Log."""

import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

from kafka import KafkaAdminClient
from kafka.admin import MemberToRemove
from kafka.protocol.consumer import OffsetSpec

from bloomtally.config.settings import KafkaConfig
from bloomtally.transport.kafka import admin
from bloomtally.transport.kafka.cluster import Cluster
from bloomtally.transport.kafka.cursor import KafkaCursor
from bloomtally.transport.kafka.membership import KafkaMembership
from bloomtally.transport.kafka.network import Network
from bloomtally.transport.kafka.options import client_options
from bloomtally.transport.kafka.writer import Writer
from bloomtally.transport.log import Placement, Topic


class KafkaLog:
    def __init__(self, config: KafkaConfig) -> None:
        self._options = client_options(config)
        self._cluster = Cluster(self._options)
        self._writer: Writer | None = None  # Made for the first write, and again after a failure.
        self._writer_lock = threading.Lock()

    @contextmanager
    def admin(self, doing: str) -> Iterator[Any]:
        """The library's admin client, for the moment."""
        network = Network(self._options)
        with closing(network.client(KafkaAdminClient)) as client, network.translated(doing):
            yield client

    def create(self, topics: Mapping[str, Topic], replicas: int | None = None) -> None:
        for name, topic in topics.items():
            admin.create(self._cluster, name, topic, replicas)

    def settings(self, topic: str) -> Mapping[str, str]:
        return admin.settings(self._cluster, topic)

    def placement(self, topic: str) -> Placement:
        return self._cluster.placement(topic)

    def partitions(self, topic: str) -> int:
        return self._cluster.partitions(topic)

    def beginnings(self, topic: str, partitions: Collection[int]) -> dict[int, int]:
        return self._cluster.offsets(topic, partitions, OffsetSpec.EARLIEST)

    def ends(self, topic: str, partitions: Collection[int]) -> dict[int, int]:
        return self._cluster.offsets(topic, partitions, OffsetSpec.LATEST)

    def offsets_at(self, topic: str, partitions: Collection[int], time_ms: int) -> dict[int, int]:
        found = self._cluster.offsets(topic, partitions, max(time_ms, 0))  # A negative time would name an end.
        return {number: offset for number, offset in found.items() if offset >= 0}

    def append(self, topic: str, partition: int, key: bytes | None, value: bytes | None) -> Callable[[], int]:
        with self._writer_lock:
            if self._writer is None or self._writer.failure:
                self._writer = Writer(self._options, topic)
            writer = self._writer
        return writer.append(topic, partition, key, value)

    def truncate(self, topic: str, before: Mapping[int, int]) -> None:
        admin.truncate(self._cluster, topic, before)

    def cursor(self, topic: str) -> KafkaCursor:
        return KafkaCursor(self._options, topic)

    def join(self, topic: str, group: str, member: str) -> KafkaMembership:
        def leave() -> None:
            """A static member does not leave by closing."""
            with self.admin("leave the group") as client:
                client.remove_group_members(group, [MemberToRemove(group_instance_id=member)])

        return KafkaMembership(self._options, topic, group, member, leave)

    def close(self) -> None:
        if self._writer:
            self._writer.close()
        self._cluster.close()
