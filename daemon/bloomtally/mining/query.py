"""What to look for. One query serves local mining, one-off questions and standing jobs."""

import math
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from typing import Any

from bloomtally.config.options import option
from bloomtally.errors import InputError

MEASURES = (
    "count",
    "antecedent support",
    "consequent support",
    "support",
    "confidence",
    "confidence_at_least",
    "confidence_at_most",
    "lift",
    "lift_at_least",
    "lift_at_most",
    "representativity",
    "leverage",
    "conviction",
    "zhangs_metric",
    "jaccard",
    "certainty",
    "kulczynski",
    "p_value",
    "p_adjusted",
)
DEFAULT_CONFIDENCE = "0.5"
_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "=": operator.eq}
ITEM_OPTIONS = (
    "containing",
    "excluding",
    "antecedent",
    "consequent",
    "in_antecedent",
    "in_consequent",
    "not_in_antecedent",
    "not_in_consequent",
)
_NUMBER = r"(?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:e[-+]?\d{1,3})?"


def share(text: str, name: str) -> Fraction:
    """0.01, 1% or 1/100, exactly."""
    match = re.fullmatch(rf"({_NUMBER}|\d{{1,30}}/[1-9]\d{{0,30}}) ?(%?)", text.strip().lower())
    if not match:
        raise InputError(f"{name} takes a share such as 0.01 or 1%, not {text!r}")
    return Fraction(match[1]) / (100 if match[2] else 1)


def measure_named(text: str, name: str) -> str:
    for measure in MEASURES:
        if text.strip().lower().replace(" ", "_") == measure.replace(" ", "_"):
            return measure
    raise InputError(f"{name}: {text.strip()!r} is not a measure; choose from {', '.join(MEASURES)}")


@dataclass(frozen=True)
class Query:
    """Items are names on the owner's side, and the ids of their filters on the worker's."""

    min_support: str | None = option(None, "The share of baskets that a set needs: 0.01, 1% or 1/100.")
    min_count: int | None = option(None, "The number of baskets that a set needs.")
    top: int | None = option(None, "Only the N most frequent itemsets and rules, or the N best by --sort.")
    min_confidence: str | None = option(None, "The confidence that a rule needs; 0.5 unless given.")
    max_length: int | None = option(None, "The most items in a set or a rule.")
    closed: bool = option(False, "Only sets with no superset of the same count, and their rules.")
    maximal: bool = option(False, "Only sets with no frequent superset, and their rules.")
    containing: tuple[str, ...] = option((), "An item that every set and rule must have.")
    excluding: tuple[str, ...] = option((), "An item to leave out altogether.")
    antecedent: tuple[str, ...] = option((), "Only these items may stand on a rule's left.")
    consequent: tuple[str, ...] = option((), "Only these items may stand on a rule's right.")
    in_antecedent: tuple[str, ...] = option((), "An item that must stand on a rule's left.")
    in_consequent: tuple[str, ...] = option((), "An item that must stand on a rule's right.")
    not_in_antecedent: tuple[str, ...] = option((), "An item that must not stand on a rule's left.")
    not_in_consequent: tuple[str, ...] = option((), "An item that must not stand on a rule's right.")
    where: tuple[str, ...] = option((), "A condition on rules, such as 'lift>1.5' or 'p_adjusted<0.05'.")
    non_redundant: bool = option(False, "Drop a rule if one with fewer antecedents is as confident.")
    sort: str | None = option(None, "The measure to rank rules by; lift unless given.")
    rules: bool = True

    def __post_init__(self) -> None:
        if self.min_support is not None and not 0 < share(self.min_support, "--min-support") <= 1:
            raise InputError(
                f"--min-support is a share above 0 and up to 1, not {self.min_support}: "
                "write a percentage as 10%, or give a number of baskets with --min-count"
            )
        if self.min_support is not None and self.min_count is not None:
            raise InputError("give --min-support or --min-count, not both")
        if self.confidence > 1:
            raise InputError(f"--min-confidence is a share up to 1, not {self.min_confidence}: write 0.8 or 80%")
        for name in ("min_count", "top", "max_length"):
            if (value := getattr(self, name)) is not None and not (isinstance(value, int) and 0 < value < 1 << 62):
                raise InputError(f"--{name.replace('_', '-')} must be a whole number from 1, not {value}")
        if self.sort is not None:
            measure_named(self.sort, "--sort")
        self.conditions()

    @property
    def confidence(self) -> Fraction:
        return share(self.min_confidence or DEFAULT_CONFIDENCE, "--min-confidence")

    @property
    def order(self) -> str:
        return measure_named(self.sort or "lift", "--sort")

    @property
    def top_is_by_measure(self) -> bool:
        """Whether `top` keeps the best rules by `sort`, in place of the most frequent."""
        return bool(self.top and self.sort and self.rules) and self.order not in ("count", "support")

    @property
    def items(self) -> list[str]:
        """Every item that a constraint names."""
        return list(dict.fromkeys(item for name in ITEM_OPTIONS for item in getattr(self, name)))

    def threshold(self, baskets: int) -> int | None:
        """The count that a set needs, unless the search is to choose it."""
        if self.min_support is None:
            return self.min_count
        return max(1, math.ceil(share(self.min_support, "--min-support") * baskets))

    def conditions(self) -> list[tuple[str, Callable[[Any, Any], Any], float]]:
        parsed = []
        for condition in self.where:
            match = re.fullmatch(rf"([^<>=]+)(>=|<=|>|<|=)=? *(-?{_NUMBER}) *(%?)", condition.strip().lower())
            if not match:
                raise InputError(f"--where takes a condition such as 'lift>1.5', not {condition!r}")
            bound = float(match[3]) / (100 if match[4] else 1)
            parsed.append((measure_named(match[1], "--where"), _COMPARISONS[match[2]], bound))
        return parsed

    def renamed(self, rename: Callable[[str], str]) -> Query:
        changes: dict[str, Any] = {name: tuple(map(rename, getattr(self, name))) for name in ITEM_OPTIONS}
        return replace(self, **changes)

    def plain(self) -> Query:
        """The options alone, without what a subclass knows."""
        return Query(**{option.name: getattr(self, option.name) for option in fields(Query)})

    def expanded(self, names: Iterable[str]) -> list[str]:
        """The items that these names of a constraint stand for."""
        return list(names)


@dataclass(frozen=True)
class CatalogQuery(Query):
    """A query that uses the owner's catalogue. It is never sent, since categories would help a worker to name items."""

    members: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # Of each category that a constraint names.
    across: Mapping[str, str] | None = None  # Each item's category, where a rule's sides must share none.

    def expanded(self, names: Iterable[str]) -> list[str]:
        return [item for name in names for item in self.members.get(name, (name,))]

    def renamed(self, rename: Callable[[str], str]) -> CatalogQuery:
        members = {rename(name): tuple(map(rename, items)) for name, items in self.members.items()}
        across = self.across and {rename(item): category for item, category in self.across.items()}
        return CatalogQuery(**vars(self.plain().renamed(rename)), members=members, across=across)
