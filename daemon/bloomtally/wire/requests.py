"""The messages of `control` that want a reply. The sender deletes each afterwards."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta, field

from bloomtally.counting.selection import Cut, Scope
from bloomtally.mining.query import Query
from bloomtally.release.terms import Terms
from bloomtally.wire.control import Filter, Hour, Hours, Listed
from bloomtally.wire.envelope import Id, Message, Natural, new_id


class Wanted(msgspec.Struct, kw_only=True, frozen=True, omit_defaults=True):
    """Which baskets. A reply names its scope, and a later request that gives it counts the very same ones."""

    since: Hour | None = None
    until: Hour | None = None
    window: Hours | None = None
    groups: tuple[Id, ...] | None = None
    other_groups: bool = False
    gap: tuple[Hour | None, Hour | None] | None = None  # Hours to leave out.
    cut: Cut | None = None  # That of an earlier reply, to count other baskets as they stood at the same moment.
    scope: Scope | None = None


class Request(Message, kw_only=True):
    id: Id = field(default_factory=new_id)
    timeout: Annotated[float, Meta(ge=0)]  # Seconds from when a worker sees it, so no two clocks need agree.
    after: Natural = 0  # Where `control` ended just before it was written, which is how a replay is known.

    @property
    def record_name(self) -> str:
        return f"request/{self.id}"


class Counting(Request, kw_only=True):
    wanted: Wanted = Wanted()


class Question(Counting, kw_only=True):
    """For the frequent sets, which the worker grows, or finds among listed candidates."""

    query: Query
    candidates: Listed | None = None


class DryRun(Counting, kw_only=True):
    """For what a new job would publish. Nothing is decided, and no reader gets it."""

    query: Query
    terms: Terms
    candidates: Listed | None = None


class Round(Counting, kw_only=True):
    """One round of the paper's Algorithm 1: the supports of listed candidates."""

    items: list[Id] = []
    size: Annotated[int, Meta(ge=1, le=64)] = 1
    sets: list[Annotated[int, Meta(ge=0, lt=1 << 31)]] = []  # Indices into items, `size` to a set.
    filters: list[Filter] = []  # Literal candidates, counted after the sets.

    def __post_init__(self) -> None:
        if len(self.sets) % self.size or max(self.sets, default=-1) >= len(self.items):
            raise ValueError("`sets` must be whole sets of indices into `items`")


class Census(Counting, kw_only=True):
    """For the number of baskets in each hour, or in each group."""

    by: Literal["hour", "group"]
    holding: list[Id] = []  # Only the baskets with all of these items.


class Gap(msgspec.Struct, frozen=True):
    """Baskets that neither the worker nor Kafka has any more."""

    partition: int
    kind: Literal["dropped", "anew", "frames"]
    start: int
    stop: int
    id: Id = field(default_factory=new_id)  # So that accepting one gap, played again, accepts no other.

    def __str__(self) -> str:
        return (
            f"partition {self.partition} "
            + {
                "dropped": f"lacks offsets {self.start} to {self.stop - 1}, which Kafka has dropped",
                "anew": f"was made anew, so whatever followed offset {self.start - 1} is lost",
                "frames": "lacks frames that their senders delivered: the topic was made anew, or records were deleted",
            }[self.kind]
        )


class StatusRequest(Request, kw_only=True):
    accept: list[Gap] = []  # Gaps that the operator gives up on.
