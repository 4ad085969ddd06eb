"""What the step rule knows of a release: which baskets it covered, and how far others must keep from it.

A *step* is base / support baskets: so many that even the rarest released set expects a whole base among them.
"""

import math
import secrets
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bloomtally.mining.itemsets import Itemsets
from bloomtally.mining.query import Query, share
from bloomtally.native.arrays import Counts, Indices, starts_of

MIN_STEP = 100
"""The fewest baskets in a step, and in a release."""

FEW = 20  # The most of the secret few, unless the base is larger.
EARLIEST, LATEST = -(1 << 40), 1 << 40  # The hours of a period with no bound.


def step_asked(query: Query, base: int) -> int | None:
    """None where the support is known only after the search."""
    if query.min_support is None:
        return None
    return max(MIN_STEP, min(math.ceil(base / share(query.min_support, "--min-support")), 1 << 50))


def step_found(table: Itemsets, threshold: int, base: int) -> int:
    rarest = min((int(level.counts.min()) for level in table.levels), default=threshold)
    return max(MIN_STEP, -(-base * table.baskets // rarest))


def secret_few(base: int) -> int:
    """Baskets to wait for beyond a step. Without them, the moment of a release would give its exact total away."""
    return secrets.randbelow(max(FEW, base) + 1)


@dataclass(frozen=True, eq=False)
class Census:
    """Baskets by hour. The hours ascend, and each has some."""

    hours: Indices
    counts: Counts

    @cached_property
    def _sums(self) -> Counts:
        return starts_of(self.counts)

    @property
    def baskets(self) -> int:
        return int(self._sums[-1])

    def before(self, hours: Indices | int) -> Counts:
        return self._sums[np.searchsorted(self.hours, hours)]

    def distance(self, other: Census) -> int:
        """The baskets that one has and the other lacks, hour by hour."""
        places = np.unique(np.r_[self.hours, other.hours], return_inverse=True)[1]
        return int(np.abs(np.bincount(places, np.r_[self.counts, -other.counts])).sum())

    def within(self, since: int, until: int) -> Census:
        inside = (self.hours >= since) & (self.hours < until)
        return Census(self.hours[inside], self.counts[inside])


@dataclass(frozen=True, eq=False)
class Cover[Cut]:
    """The baskets of one cut, from the hour `since` up to the hour `until`."""

    cut: Cut | None  # None where those baskets cannot be looked at again, as on another prefix.
    since: int
    until: int
    census: Census  # As it was then.
    digest: str  # Of which baskets they are.

    @property
    def baskets(self) -> int:
        return self.census.baskets

    def starts_with(self, other: Cover[Cut]) -> bool:
        """Whether neither has a basket from before the other's first hour."""
        return not (self.census.before(other.since) or other.census.before(self.since))

    def ends_with(self, other: Cover[Cut]) -> bool:
        since = max(self.since, other.since)
        ours, theirs = (cover.baskets - cover.census.before(since) for cover in (self, other))
        return self.digest == other.digest or bool(self.cut == other.cut and ours == theirs)


@dataclass(frozen=True, eq=False)
class Mark[Cut]:
    """One release of the prefix."""

    job: str
    number: int
    cover: Cover[Cut]
    step: int
    position: int  # Grows with the cut. Jobs that are slow to audit decide their releases out of this order.
