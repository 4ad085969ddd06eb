"""What a search gives to people: the chosen itemsets and rules, in the order to show them.

A column of sets is a matrix with one set a row: indices into `names`, ascending, padded with -1.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bloomtally.errors import InputError
from bloomtally.mining.query import Query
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

    def take(self, rows: Mask | Indices) -> Rules:
        rows = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows
        columns = {
            name: value.take(rows, axis=0) for name, value in vars(self).items() if name not in ("tested", "slack")
        }
        return replace(self, **columns)


@dataclass(frozen=True)
class Origin:
    """What a result covers. It is saved with the result and shown on its page, so it must be fit to pass on."""

    title: str = "bloomtally"
    facts: tuple[str, ...] = ()  # Sentences on the baskets: their groups, their period, the release.
    query: Query | None = None  # With items as the result names them. None where it is not known.
    across: tuple[str, ...] = ()  # The catalogue's columns in which a rule's sides share no category.
    listed: bool = False  # Only listed candidates were counted.
    is_partial: bool = False  # The query is only the last of the choices, and earlier ones are not known.


@dataclass(frozen=True)
class Result:
    names: Sequence[str]
    baskets: int
    min_count: int
    itemsets: Items
    counts: Counts
    rules: Rules | None  # None where rules were not asked for.
    base: int = 1  # Every count, `baskets` too, was rounded down to a multiple of this.
    notes: tuple[str, ...] = ()  # Sentences for whoever asked, and for no file: thresholds chosen, findings.
    origin: Origin = Origin()
    ids: Sequence[str] | None = None  # Each name as the baskets spell it, where tables are to show both.
    has_itemsets: bool = True  # False for one that was read from a table of rules.
    slack: int | None = None  # As that of its rules, for a result that has none. None where it is not known.

    @property
    def most_slack(self) -> int:
        if self.rules is not None:
            return self.rules.slack
        return self.base - 1 if self.slack is None else self.slack

    def required_rules(self) -> Rules:
        if self.rules is None:
            raise InputError(
                "this result has no rules: it was made with rules=False or --no-rules, "
                "or saved without the itemsets that they need"
            )
        return self.rules
