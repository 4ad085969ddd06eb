"""The log, in memory: it lets every stage run with no broker, as compiling ahead of time needs."""

import bisect
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from bloomtally.errors import BrokerError
from bloomtally.transport.log import Fenced, Fetched, OutOfRange, Placement, Topic


class MemoryRecord(NamedTuple):
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None


@dataclass
class _Partition:
    records: list[MemoryRecord] = field(default_factory=list)
    beginning: int = 0
    end: int = 0


@dataclass
class _Group:
    members: set[str] = field(default_factory=set)
    takeovers: Counter[str] = field(default_factory=Counter)  # Joins under a name that was in use.
    generation: int = 0
    offsets: dict[int, tuple[int, str]] = field(default_factory=dict)

    def change(self, members: set[str]) -> None:
        self.members, self.generation = members, self.generation + 1


class MemoryLog:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._topics: dict[str, tuple[Topic, list[_Partition]]] = {}
        self._groups: dict[str, _Group] = {}

    def create(self, topics: Mapping[str, Topic], replicas: int | None = None) -> None:
        """A topic that exists is made anew."""
        for name, topic in topics.items():
            self._topics[name] = topic, [_Partition() for _ in range(topic.partitions)]

    def settings(self, topic: str) -> Mapping[str, str]:
        return self._topics[topic][0].settings

    def placement(self, topic: str) -> Placement:
        return Placement(brokers=1, copies=1, leaderless=())

    def partitions(self, topic: str) -> int:
        return self._topics[topic][0].partitions if topic in self._topics else 0

    def _partition(self, topic: str, partition: int) -> _Partition:
        if partition >= self.partitions(topic):
            raise BrokerError(f"there is no partition {partition} of {topic}")
        return self._topics[topic][1][partition]

    def beginnings(self, topic: str, partitions: Collection[int]) -> dict[int, int]:
        return {number: self._partition(topic, number).beginning for number in partitions}

    def ends(self, topic: str, partitions: Collection[int]) -> dict[int, int]:
        return {number: self._partition(topic, number).end for number in partitions}

    def offsets_at(self, topic: str, partitions: Collection[int], time_ms: int) -> dict[int, int]:
        found: dict[int, int] = {}
        for number in partitions:
            for record in self._partition(topic, number).records:
                if record.timestamp >= time_ms:
                    found.setdefault(number, record.offset)
        return found

    def append(self, topic: str, partition: int, key: bytes | None, value: bytes | None) -> Callable[[], int]:
        with self._lock:
            target = self._partition(topic, partition)
            target.records.append(MemoryRecord(offset := target.end, int(time.time() * 1000), key, value))
            target.end += 1
        return lambda: offset

    def fetch(self, topic: str, partition: int, position: int, most: int = 1000) -> Fetched:
        with self._lock:
            source = self._partition(topic, partition)
            if not source.beginning <= position <= source.end:
                raise OutOfRange(f"partition {partition} of {topic} has no offset {position}")
            first = bisect.bisect_left(source.records, position, key=lambda record: record.offset)
            records = source.records[first : first + most]
            return Fetched(records, records[-1].offset + 1 if len(records) == most else source.end)

    def truncate(self, topic: str, before: Mapping[int, int]) -> None:
        with self._lock:
            for number, offset in before.items():
                partition = self._partition(topic, number)
                if not 0 <= offset <= partition.end:
                    raise OutOfRange(f"partition {number} of {topic} has no offset {offset}")
                partition.records = [record for record in partition.records if record.offset >= offset]
                partition.beginning = max(offset, partition.beginning)

    def cursor(self, topic: str) -> MemoryCursor:
        return MemoryCursor(self, topic)

    def join(self, topic: str, group: str, member: str) -> MemoryMembership:
        return MemoryMembership(self._groups.setdefault(group, _Group()), member, self.partitions(topic))

    def close(self) -> None:
        pass


@dataclass
class MemoryCursor:
    log: MemoryLog
    topic: str

    def read(self, positions: Mapping[int, int]) -> dict[int, Fetched]:
        return {number: self.log.fetch(self.topic, number, position) for number, position in positions.items()}

    def close(self) -> None:
        pass


class MemoryMembership:
    def __init__(self, group: _Group, member: str, partitions: int) -> None:
        self._group, self._member, self._partitions = group, member, partitions
        if member in group.members:
            group.takeovers[member] += 1
        self._takeovers = group.takeovers[member]
        group.change(group.members | {member})

    @property
    def _fenced(self) -> bool:
        return self._group.takeovers[self._member] > self._takeovers

    @property
    def generation(self) -> int:
        return self._group.generation

    def poll(self, seconds: float) -> frozenset[int] | None:
        time.sleep(min(seconds, 0.01))
        if self._fenced:
            raise Fenced(self._member)
        members = sorted(self._group.members)
        if self._member not in members:
            return None
        return frozenset(range(members.index(self._member), self._partitions, len(members)))

    def commit(self, offsets: Mapping[int, tuple[int, str]]) -> None:
        if not offsets.keys() <= (self.poll(0) or set()):
            raise BrokerError("the group has given the partition to another member")
        self._group.offsets.update(offsets)

    def committed(self, partition: int) -> tuple[int, str] | None:
        return self._group.offsets.get(partition)

    def close(self, leave: bool) -> None:
        if leave and not self._fenced:
            self._group.change(self._group.members - {self._member})
