"""What a search gives to people: the chosen itemsets and rules, in the order to show them.

A column of sets is a matrix with one set a row: indices into `names`, ascending, padded with -1.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bloomtally.native.arrays import Counts, Indices, Items, Mask


@dataclass(frozen=True)
class Rules:
    antecedents: Items
    consequents: Items
    counts: Counts  # Baskets that hold both sides.
    antecedent_counts: Counts
    consequent_counts: Counts
    tested: int  # How many rules the itemsets could form, to correct p-values by.
    slack: int = 0  # In a release, a count may be this much too high, since none falls for a few baskets.

    def __len__(self) -> int:
        return len(self.counts)

    def take(self, rows: Mask | Indices) -> "Rules":
        columns = {name: value[rows] for name, value in vars(self).items() if name not in ("tested", "slack")}
        return replace(self, **columns)


@dataclass(frozen=True)
class Result:
    names: Sequence[str]
    baskets: int
    min_count: int
    itemsets: Items
    counts: Counts
    rules: Rules | None  # None where rules were not asked for.
    base: int = 1  # Every count, `baskets` too, was rounded down to a multiple of this.
    notes: tuple[str, ...] = ()  # Sentences for the user: thresholds chosen, period, error bound.
