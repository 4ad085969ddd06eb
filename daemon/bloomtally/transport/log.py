"""All that bloomtally asks of Kafka. Topics go by their full names."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from bloomtally.errors import BrokerError


class OutOfRange(BrokerError):
    """A read began at an offset that the partition does not have."""


class Fenced(BrokerError):
    """Another process has joined the group under this member's name."""

    def __init__(self, member: str) -> None:
        super().__init__(f"another process has joined under the name {member}: give each its own --name")


class Record(Protocol):
    @property
    def offset(self) -> int: ...
    @property
    def timestamp(self) -> int: ...
    @property
    def key(self) -> bytes | None: ...
    @property
    def value(self) -> bytes | None: ...


@dataclass(frozen=True)
class Fetched:
    records: Sequence[Record]
    next: int  # Offsets have holes, so this may lie well past the last record.


@dataclass(frozen=True)
class Topic:
    partitions: int
    settings: Mapping[str, str]


@dataclass(frozen=True)
class Placement:
    """How a topic lies on the brokers."""

    brokers: int  # Those that are up, in the whole cluster.
    copies: int  # Of the partition that has fewest.
    leaderless: Sequence[int]


class Cursor(Protocol):
    """Reads one topic, for one thread."""

    def read(self, positions: Mapping[int, int]) -> dict[int, Fetched]:
        """Some records from each partition's position on, maybe none. It waits briefly for them."""

    def close(self) -> None: ...


class Membership(Protocol):
    """A place in a consumer group, for one thread. It only shares out partitions; cursors read them."""

    @property
    def generation(self) -> int:
        """Changes whenever partitions were shared out anew. Another member may have had ours in between."""

    def poll(self, seconds: float) -> frozenset[int] | None:
        """Take part in the group for about this long. The partitions held, or None before any are settled.

        Raises Fenced, then and ever after, once another process has joined under this member's name.
        """

    def commit(self, offsets: Mapping[int, tuple[int, str]]) -> None:
        """Store an offset and a note for each partition. Refused to a member that the group has moved past."""

    def committed(self, partition: int) -> tuple[int, str] | None: ...

    def close(self, leave: bool) -> None:
        """Unless it leaves, the member's partitions wait for it until its session times out."""


class Log(Protocol):
    """Threads may share it. Every failure is a BrokerError."""

    def create(self, topics: Mapping[str, Topic], replicas: int | None = None) -> None:
        """Unless told otherwise, with three copies, or one on each broker where there are fewer."""

    def settings(self, topic: str) -> Mapping[str, str]: ...

    def placement(self, topic: str) -> Placement: ...

    def partitions(self, topic: str) -> int:
        """0 where there is no such topic."""

    def beginnings(self, topic: str, partitions: Collection[int]) -> dict[int, int]: ...

    def ends(self, topic: str, partitions: Collection[int]) -> dict[int, int]: ...

    def offsets_at(self, topic: str, partitions: Collection[int], time_ms: int) -> dict[int, int]:
        """The first record with that time or a later one, for the partitions that have one."""

    def append(self, topic: str, partition: int, key: bytes | None, value: bytes | None) -> Callable[[], int]:
        """Start a write. The function returned waits for its acknowledgement and gives its offset."""

    def truncate(self, topic: str, before: Mapping[int, int]) -> None:
        """Delete each partition's records below an offset, for good. Later records keep their offsets."""

    def cursor(self, topic: str) -> Cursor: ...

    def join(self, topic: str, group: str, member: str) -> Membership: ...

    def close(self) -> None: ...
