"""What an analysis needs of baskets, whether they are in a file or with a worker."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Protocol

import numpy as np

from bloomtally.mining.query import Query
from bloomtally.mining.thresholds import Found
from bloomtally.native.arrays import Counts, Indices, Items

EVERY_BASKET = np.full((1, 1), -1, np.int32)  # The empty set, which they all hold.


@dataclass(frozen=True)
class Part:
    """Some of the baskets. Times are in hours since 1970, and None is no bound."""

    groups: tuple[str, ...] = ()  # Any of these; all baskets if there are none.
    since: int | None = None
    until: int | None = None
    other_groups: bool = False  # The baskets outside `groups`, in their place.
    other_hours: bool = False  # The baskets outside the period, in its place.

    @property
    def is_timed(self) -> bool:
        return (self.since, self.until) != (None, None)

    def __str__(self) -> str:
        words = ["the baskets" if self.groups or self.is_timed else "all baskets"]
        if self.groups:
            names = " and ".join(f"“{name}”" for name in self.groups)
            words.append(f"{'outside' if self.other_groups else 'of'} the group{'s' * (len(self.groups) > 1)} {names}")
        if self.is_timed:
            words += ["outside the period"] * self.other_hours
            words += (f"{word} {_text(hour)}" for word, hour in self._bounds() if hour is not None)
        return " ".join(words)

    def _bounds(self) -> list[tuple[str, int | None]]:
        return [("from", self.since), ("up to", self.until)]


def _text(hour: int) -> str:
    return f"{datetime(1970, 1, 1, tzinfo=UTC) + timedelta(hours=hour):%Y-%m-%d %H:%M} UTC"


@dataclass(frozen=True)
class Searched:
    part: Part  # What was really covered: a worker may have dropped its oldest hours.
    found: Found
    names: Sequence[str]  # Of the search's items.


class Source(Protocol):
    """Every call on one source sees the same baskets."""

    hashes: int

    def part(self, groups: tuple[str, ...], since: int | None, until: int | None, window: int | None) -> Part:
        """With a window of the latest hours turned into bounds, by the source's clock."""

    def search(self, part: Part, query: Query, listed: Sequence[Sequence[str]] | None = None) -> Searched: ...

    def count(self, parts: Sequence[Part], names: Sequence[str], sets: Items) -> Counts:
        """At [p, s], the baskets of part p that hold set s. Sets are padded with -1, and may be empty."""

    def items(self) -> Sequence[str]:
        """Every item's name."""

    def groups(self, part: Part) -> Sequence[str]:
        """The names of the groups that have baskets in the part."""

    def hours(self, part: Part) -> Indices:
        """The hours that have baskets in the part."""
