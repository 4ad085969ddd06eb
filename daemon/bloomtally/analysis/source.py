"""What an analysis needs of baskets, whether they are in a file or with a worker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bloomtally.analysis.part import Part
from bloomtally.mining.query import Query
from bloomtally.mining.thresholds import Found
from bloomtally.native.arrays import Counts, Items

EVERY_BASKET = np.full((1, 1), -1, np.int32)  # The empty set, which they all hold.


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

    def count(self, part: Part, names: Sequence[str], sets: Items) -> Counts:
        """The baskets that hold each set. Sets are indices into `names`, padded with -1, and may be empty."""

    def items(self) -> Sequence[str]:
        """Every item's name."""

    def by_hour(self, part: Part, holding: Sequence[str] = ()) -> Mapping[int, int]:
        """For each hour that has any, the baskets that hold all of these items."""

    def by_group(self, part: Part, holding: Sequence[str] = ()) -> Mapping[str, int]:
        """The same for each group. Baskets without one are under the empty name."""
