"""The `results` topic, and the `ledger` that decides what goes there."""

from collections.abc import Sequence
from typing import ClassVar, Literal

import msgspec
import numpy as np

from bloomtally.counting.selection import Scope
from bloomtally.mining.measures import measures
from bloomtally.mining.result import Result, Rules
from bloomtally.native.arrays import Items
from bloomtally.wire.envelope import Message, new_id
from bloomtally.wire.seals import Seal


class ReleasedSet(msgspec.Struct, gc=False):
    items: list[int]  # Indices into the release's labels.
    count: int


class ReleasedRule(msgspec.Struct, gc=False):
    antecedents: list[int]
    consequents: list[int]
    count: int
    antecedent_count: int
    consequent_count: int
    confidence: float
    confidence_at_least: float
    lift: float
    confidence_at_most: float | None = None  # The releases of format 1 lack these three.
    lift_at_least: float | None = None
    lift_at_most: float | None = None


class Release(Message, kw_only=True):
    """Nothing here is exact: every count is a multiple of the base, and the order follows from those."""

    seal: ClassVar[Seal] = Seal.RELEASE
    job: str
    number: int
    published: int
    since: int | None
    until: int | None
    base: int
    max_length: int | None = None
    slack: int = 0  # A count may be this much too high.
    min_group: int
    certified: bool
    baskets: int
    min_count: int
    error_bound: float
    tested: int
    notes: tuple[str, ...]
    withdraws: tuple[int, ...] = ()  # Earlier releases that covered a large batch which was retracted.
    labels: list[str]
    itemsets: list[ReleasedSet]
    rules: list[ReleasedRule] | None

    def result(self, names: Sequence[str]) -> Result:
        def column(rows: Sequence[object], name: str) -> np.ndarray:
            return np.array([getattr(row, name) for row in rows], np.int64)

        rules = None
        if (rows := self.rules) is not None:
            sides = _padded([row.antecedents for row in rows]), _padded([row.consequents for row in rows])
            counts = column(rows, "count"), column(rows, "antecedent_count"), column(rows, "consequent_count")
            rules = Rules(*sides, *counts, self.tested, self.slack)
        sets, supports = _padded([row.items for row in self.itemsets]), column(self.itemsets, "count")
        return Result(
            names, self.baskets, self.min_count, sets, supports, rules, self.base, self.notes, slack=self.slack
        )


class Withdrawal(Message, kw_only=True):
    """The job's newest release is wrong, and no right one may go out yet. It takes a number, as a release does."""

    seal: ClassVar[Seal] = Seal.RELEASE
    job: str
    number: int
    published: int
    withdraws: tuple[int, ...]


def release_name(job: str, number: int, written_at: int) -> str:
    """`written_at` is where `results` ended just before. No newer release lies below it, however late a replay is."""
    return f"release/{job}/{number}/{written_at}"


def parse_release_name(name: str) -> tuple[str, int, int]:
    _, job, number, written_at = name.split("/")
    return job, int(number), int(written_at)


def released_sets(result: Result) -> list[ReleasedSet]:
    return list(map(ReleasedSet, _unpadded(result.itemsets), result.counts.tolist(), strict=True))


def released_rules(result: Result) -> list[ReleasedRule] | None:
    if (rules := result.rules) is None:
        return None
    columns = [rules.counts, rules.antecedent_counts, rules.consequent_counts]
    shown = ("confidence", "confidence_at_least", "lift", "confidence_at_most", "lift_at_least", "lift_at_most")
    values = [measures(rules, result.baskets, result.base, only=name)[name] for name in shown]
    sides = _unpadded(rules.antecedents), _unpadded(rules.consequents)
    return list(map(ReleasedRule, *sides, *(column.tolist() for column in [*columns, *values]), strict=True))


def _unpadded(sets: Items) -> list[list[int]]:
    return [row[:size] for row, size in zip(sets.tolist(), (sets >= 0).sum(axis=1).tolist(), strict=True)]


def _padded(rows: list[list[int]]) -> Items:
    sizes = np.array([len(row) for row in rows], np.int64)
    sets = np.full((len(rows), sizes.max(initial=1)), -1, np.int32)
    sets[np.arange(sets.shape[1]) < sizes[:, None]] = [item for row in rows for item in row]
    return sets


type Spans = dict[str, tuple[int, int]]
"""For each batch of 100 baskets or more, the first and the last of a job's releases that covered it."""


class Decision(Message, kw_only=True):
    """A release or a notice. Of the decisions with one serial number, the first whole one is confirmed."""

    id: str = msgspec.field(default_factory=new_id)
    serial: int  # Counts the decisions of all jobs, so that each was made in full knowledge of those before it.
    job: str
    number: int
    time: float
    definition: str  # A digest of the job as it stood.
    readers: tuple[str, ...]  # Their addresses.
    scope: Scope
    kind: Literal["release", "withdrawal", "upgraded"] = "upgraded"  # The last is a release of format 1.
    covered: Spans = {}
    release: msgspec.Raw

    @property
    def is_format_1(self) -> bool:
        return self.kind == "upgraded"

    @property
    def record_name(self) -> str:
        return f"decision/{self.id}"


class Confirmation(Message, kw_only=True):
    """It names the decision that came first, since replays and compaction can change the order later."""

    serial: int
    decision: str

    @property
    def record_name(self) -> str:
        return f"confirmation/{self.decision}"
