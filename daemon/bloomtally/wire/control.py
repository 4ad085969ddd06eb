"""The `control` topic: what owners and operators tell workers, and what it all adds up to."""

from typing import Annotated, TypeAlias

import msgspec
import numpy as np
from msgspec import Meta

from bloomtally import limits
from bloomtally.counting.filters import MAX_LOG_BITS, item_id
from bloomtally.mining.query import Query
from bloomtally.release.terms import Terms
from bloomtally.wire.envelope import Id, Message, Natural, Unreadable

JOB_NAME = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}\Z"

JobName = Annotated[str, Meta(pattern=JOB_NAME)]
Hour = Annotated[int, Meta(ge=-(1 << 31), le=(1 << 31) - 1)]
Hours = Annotated[int, Meta(ge=1, le=1_000_000)]
Label = Annotated[str, Meta(pattern=r"^[A-Za-z0-9+/=]*\Z", max_length=2048)]
Filter = Annotated[list[Annotated[int, Meta(ge=0, lt=1 << MAX_LOG_BITS)]], Meta(min_length=1, max_length=4096)]
Listed = list[Annotated[list[Id], Meta(min_length=1, max_length=64)]]


class Keyed(Message, kw_only=True):
    key: Id


class Claim(Keyed, kw_only=True):
    """The earliest one fixes the prefix's key and partitions for good."""

    id: Id
    hashes: Annotated[int, Meta(ge=limits.HASHES[0], le=limits.HASHES[-1])]
    partitions: Annotated[int, Meta(ge=1, le=10_000)]

    @property
    def record_key(self) -> str:
        return f"claim/{self.id}"


class Item(Keyed, kw_only=True):
    positions: Filter
    label: Label

    @property
    def id(self) -> str:
        return item_id(np.array(self.positions, np.uint32))

    @property
    def record_key(self) -> str:
        return f"item/{self.id}"


class Job(Keyed, kw_only=True):
    name: JobName
    query: Query
    terms: Terms = Terms()
    every: Annotated[float, Meta(ge=0)] = 60.0
    window: Hours | None = None
    candidates: Listed | None = None

    @property
    def record_key(self) -> str:
        return f"job/{self.name}"


class JobRemoved(Keyed, kw_only=True):
    """A record and not a tombstone, since tombstones expire."""

    name: JobName

    @property
    def record_key(self) -> str:
        return f"job/{self.name}"


class Batch(Keyed, kw_only=True):
    """The owner's own note of what was sent. Workers need none of it."""

    id: Id
    name: Label
    time: Annotated[float, Meta(ge=0, le=1e11)]
    content: Id | None = None  # Of a file: keyed digests of its name and bytes, and of how it was read.
    reading: Id | None = None
    baskets: Natural | None = None  # Set once all of them are acknowledged.

    @property
    def record_key(self) -> str:
        return f"batch/{self.id}"


class Retraction(Keyed, kw_only=True):
    batch: Id

    @property
    def record_key(self) -> str:
        return f"retraction/{self.batch}"


class View(msgspec.Struct, kw_only=True, frozen=True, omit_defaults=True):
    """Which baskets. A reply names its view in full, and later rounds repeat that."""

    cut: tuple[Natural, ...] | None = None
    since: Hour | None = None
    until: Hour | None = None
    window: Hours | None = None
    group: Id | None = None
    baskets: Natural | None = None


class Request(Message, kw_only=True):
    """Something that wants a reply. The sender deletes it afterwards."""

    id: Id
    deadline: float

    @property
    def record_key(self) -> str:
        return f"request/{self.id}"


class Question(Request, kw_only=True):
    """For the frequent sets, which the worker grows, or finds among listed candidates."""

    key: Id
    query: Query
    view: View = View()
    candidates: Listed | None = None


class Round(Request, kw_only=True):
    """One round of the paper's Algorithm 1: the supports of listed candidates."""

    key: Id
    view: View = View()
    items: list[Id] = []
    size: Annotated[int, Meta(ge=1, le=64)] = 1
    sets: list[Annotated[int, Meta(ge=0, lt=1 << 31)]] = []  # Indices into items, `size` to a set.
    filters: list[Filter] = []  # Literal candidates, counted after the sets.

    def __post_init__(self) -> None:
        if len(self.sets) % self.size or max(self.sets, default=-1) >= len(self.items):
            raise ValueError("`sets` must be whole sets of indices into `items`")


class Gap(msgspec.Struct, frozen=True):
    """Offsets whose baskets neither the worker nor Kafka has any more."""

    partition: int
    start: int
    stop: int
    anew: bool = False  # The topic was made anew: what the old one held from `start` on is unknown.

    def __str__(self) -> str:
        if self.anew:
            return f"partition {self.partition} was made anew, so whatever followed offset {self.start - 1} is lost"
        return f"partition {self.partition} lacks offsets {self.start} to {self.stop - 1}, which Kafka has dropped"


class StatusRequest(Request, kw_only=True):
    accept: list[Gap] = []  # Gaps that the operator gives up on.


ControlMessage: TypeAlias = Claim | Item | Job | JobRemoved | Batch | Retraction | Question | Round | StatusRequest


class ControlState:
    """The same after compaction as before, and whatever the order of records under different keys."""

    def __init__(self, item_limit: int) -> None:
        self.claim: Claim | None = None
        self.ids: list[str] = []  # An item's place here is its number in this process, and in no other.
        self.numbers: dict[str, int] = {}
        self.labels: list[str] = []
        self.positions = np.empty((0, 0), np.uint32)  # With spare rows at the end.
        self.too_many_items = False
        self.jobs: dict[str, Job] = {}
        self.batches: dict[str, Batch] = {}
        self.retracted: frozenset[str] = frozenset()
        self.requests: dict[str, Question | Round | StatusRequest] = {}
        self._item_limit = item_limit
        self._early: list[ControlMessage] = []

    def apply(self, message: ControlMessage) -> None:
        if isinstance(message, StatusRequest):
            self.requests[message.id] = message
        elif self.claim is None:
            self._await_claim(message)
        elif message.key != self.claim.key:
            raise Unreadable("key", "it was made with another key")
        elif isinstance(message, Item):
            self._add(message, self.claim.hashes)
        elif isinstance(message, Job):
            self.jobs[message.name] = message
        elif isinstance(message, JobRemoved):
            self.jobs.pop(message.name, None)
        elif isinstance(message, Batch):
            self.batches[message.id] = message
        elif isinstance(message, Retraction):
            self.retracted |= {message.batch}
        elif isinstance(message, Request):
            self.requests[message.id] = message

    def withdraw(self, record_key: str) -> None:
        kind, _, name = record_key.partition("/")
        if kind == "request":
            self.requests.pop(name.partition("#")[0], None)

    def _await_claim(self, message: ControlMessage) -> None:
        if not isinstance(message, Claim):
            self._early += [message][: self._item_limit - len(self._early)]
            return
        self.positions = np.empty((1024, message.hashes), np.uint32)
        self.claim = message
        for early in self._early:
            try:
                self.apply(early)
            except Unreadable:
                continue
        self._early = []

    def _add(self, item: Item, hashes: int) -> None:
        if len(item.positions) != hashes:
            raise Unreadable("format", f"an item needs {hashes} positions")
        if (name := item.id) in self.numbers:
            return
        if (number := len(self.ids)) == self._item_limit:
            self.too_many_items = True
            return
        if number == len(self.positions):
            self.positions = np.concatenate([self.positions, np.empty_like(self.positions)])
        # In this order, since other threads match len(ids) items and may count any that has a number.
        self.positions[number] = item.positions
        self.labels.append(item.label)
        self.ids.append(name)
        self.numbers[name] = number
