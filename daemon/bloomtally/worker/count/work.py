"""One piece of counting and its outcome. Outcomes of different partitions add up."""

from dataclasses import dataclass, field, replace

import numpy as np

from bloomtally.counting.selection import Selection
from bloomtally.mining.pairs import Pairs
from bloomtally.native.arrays import Counts, Indices, Items
from bloomtally.wire.exchange import Operation

GIVING_ITEMS = ("items", "sample")  # The operations whose keys are items.


def nothing() -> np.ndarray:
    return np.empty(0, np.int32)


@dataclass(frozen=True)
class Work:
    operation: Operation
    selection: Selection
    before: Selection | None = None  # Its counts are taken off.
    items: Items = field(default_factory=nothing)
    detail: np.ndarray = field(default_factory=nothing)  # Which items are fresh, one in how many, or the filters.


@dataclass(frozen=True)
class Outcome:
    now: tuple[int, int]  # The selection's baskets, and their digest.
    before: tuple[int, int]
    kept_since: int | None  # Baskets before this hour were deleted.
    counts: Counts  # For a sample, its baskets' lengths.
    keys: Indices | Items  # Of pairs and of a census, or else items.

    def renumbered(self, operation: Operation, numbers: Items) -> Outcome:
        if operation == "pairs":
            pairs = Pairs(self.keys.astype(np.int64), self.counts).named(numbers)
            return replace(self, counts=pairs.counts, keys=pairs.keys)
        return replace(self, keys=numbers[self.keys]) if operation in GIVING_ITEMS else self
