"""The `replies` and `rejects` topics: exact answers for the owner, and the operator's view."""

from typing import Literal

import msgspec

from bloomtally.counting.selection import Scope
from bloomtally.errors import BloomtallyError, InputError, LimitError, WorkerError
from bloomtally.release.hooks import Verdict
from bloomtally.wire.envelope import Message
from bloomtally.wire.releases import Release
from bloomtally.wire.requests import Gap


class Reply(Message, kw_only=True):
    request: str

    @property
    def record_name(self) -> str:
        return f"reply/{self.request}"


class Accepted(Reply, kw_only=True):
    """Sent at once, so that a long count is not mistaken for an absent worker."""

    worker: str


class Refusal(Reply, kw_only=True):
    kind: Literal["input", "limit", "worker"]
    reason: str

    def error(self) -> BloomtallyError:
        return {"input": InputError, "limit": LimitError, "worker": WorkerError}[self.kind](self.reason)


class CountedSets(msgspec.Struct):
    sets: list[int]  # Indices into the answer's labels; as many to a set as the level's number.
    counts: list[int]


class Answer(Reply, kw_only=True):
    scope: Scope
    min_count: int
    min_confidence: str | None
    best_item: int
    error_bound: float  # What false matches are expected to add to any one count, at most.
    labels: list[str]
    levels: list[CountedSets]
    condensed: bool = False  # They are only the closed or maximal sets, and not all frequent ones.
    notes: tuple[str, ...] = ()


class Supports(Reply, kw_only=True):
    scope: Scope
    error_bound: float
    counts: list[int]


class Tallies(Reply, kw_only=True):
    """The reply to a census."""

    scope: Scope
    keys: list[int]  # Hours, or groups' tags.
    counts: list[int]


class Rehearsal(Reply, kw_only=True):
    """The reply to a dry run."""

    scope: Scope
    release: Release | None  # None where it would be held.
    verdicts: dict[str, Verdict]
    labels: dict[int, str]  # Of the items that the verdicts name.


class JobReport(Message, kw_only=True):
    job: str
    state: Literal["waiting", "released", "withdrawn", "held", "refused"]
    detail: str = ""
    number: int = 0  # Of the newest release; 0 for none.
    published: float | None = None
    waits_for: int | None = None  # Baskets, before its next release.
    verdicts: dict[str, Verdict] = {}
    labels: dict[int, str] = {}  # Of the items that the verdicts name.

    @property
    def record_name(self) -> str:
        return f"job/{self.job}"


class PartitionStatus(msgspec.Struct):
    partition: int
    baskets: int
    bytes: int
    lag: int  # Records.
    rebuildable: bool  # Kafka still has all of its records.
    gap: Gap | None = None
    problem: str | None = None


class Status(Reply, kw_only=True):
    worker: str
    claimed: int  # How many partitions the prefix has: none before its claim.
    partitions: list[PartitionStatus]
    jobs: list[JobReport]


type ReplyMessage = Accepted | Refusal | Answer | Rehearsal | Supports | Tallies | Status


class Reject(Message, kw_only=True):
    """Records that were set aside for one reason. It points at them and never copies one, which could be plaintext."""

    topic: str
    partition: int
    reason: str
    first: int  # Offsets.
    last: int
    records: int

    @property
    def record_name(self) -> str:
        return f"reject/{self.topic}/{self.partition}/{self.first}"
