"""What people read of a result, a comparison or an explanation: titled tables of text, for a terminal or a notebook."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bloomtally.analysis.comparing import Differences
from bloomtally.analysis.explaining import Columns, Facts
from bloomtally.analysis.recommending import Offer
from bloomtally.mining.measures import measure_range
from bloomtally.mining.result import Result, Rules
from bloomtally.native.arrays import Items
from bloomtally.reports.sets import named
from bloomtally.reports.text import printable


@dataclass(frozen=True)
class Sheet:
    title: str
    labels: dict[str, list[str]]  # Columns of words, by their headings.
    numbers: dict[str, list[str]]

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*self.labels.values(), *self.numbers.values(), strict=True))


def set_text(names: Iterable[str]) -> str:
    """Names that a terminal will not act on, quoted where a comma would make one look like two."""
    return ", ".join(f'"{name}"' if "," in name else name for name in map(printable, names))


def share(value: float) -> str:
    """A percentage with one decimal, or as many as show two digits."""
    return f"{value:.{max(1, -1 - math.floor(math.log10(value))) if value > 0 else 1}%}"


def _chance(value: float) -> str:
    return "<0.0001" if value < 1e-4 else f"{value:.4f}"


_whole = "{:,}".format
_decimal = "{:,.2f}".format


def _texts(write: Callable[[Any], str], *ends: Iterable[Any]) -> list[str]:
    """A column of values, or with two ends, of ranges."""
    rows = zip(*ends, strict=True)
    return ["-" if np.isnan(row).any() else " to ".join(dict.fromkeys(map(write, row))) for row in rows]


def _sets(sets: Items, names: Sequence[str]) -> list[str]:
    return list(map(set_text, named(sets, names)))


def _title(noun: str, total: int, limit: int, remedy: str) -> str:
    if total > limit:
        return f"The first {limit:,} of {total:,} {noun}s{remedy}"
    return f"{total:,} {noun}{'s' * (total > 1)}" if total else f"No {noun}s"


def of_result(result: Result, limit: int, remedy: str = "") -> list[Sheet]:
    """The first itemsets and rules. `remedy` says how to see the others, with {} for what they are."""
    sheets = []
    if result.has_itemsets:
        counts = result.counts[:limit]
        title = _title("frequent itemset", len(result.counts), limit, remedy.format("itemsets"))
        numbers = {"count": _texts(_whole, counts), "support": _texts(share, counts / result.baskets)}
        sheets.append(Sheet(title, {"itemset": _sets(result.itemsets[:limit], result.names)}, numbers))
    if result.rules is not None:
        title = _title("rule", len(result.rules), limit, remedy.format("rules"))
        sheets.append(_of_rules(title, result, result.rules.take(np.arange(min(limit, len(result.rules))))))
    return sheets


def _of_rules(title: str, result: Result, rules: Rules) -> Sheet:
    sides = {"if": _sets(rules.antecedents, result.names), "then": _sets(rules.consequents, result.names)}
    numbers = {"count": _texts(_whole, rules.counts), "support": _texts(share, rules.counts / result.baskets)}
    for name, write in (("confidence", share), ("lift", _decimal)):
        numbers[name] = _texts(write, *measure_range(rules, result.baskets, result.base, name))
    return Sheet(title, sides, numbers)


def of_offers(offers: Sequence[Offer]) -> list[Sheet]:
    labels = {
        "offer": [set_text([offer.item]) for offer in offers],
        "because of": [set_text(offer.antecedents) for offer in offers],
    }
    numbers = {"count": [_whole(offer.count) for offer in offers]}
    for name, write in (("confidence", share), ("lift", _decimal)):
        numbers[name] = _texts(write, *([getattr(offer, end) for offer in offers] for end in (name, f"{name}_at_most")))
    return [Sheet("Items to offer" if offers else "No rule applies to this basket", labels, numbers)]


def of_differences(found: Differences, limit: int, remedy: str = "") -> list[Sheet]:
    sides = {"if": _sets(found.antecedents[:limit], found.names), "then": _sets(found.consequents[:limit], found.names)}
    numbers = {}
    for prefix, side in (("", found.this), ("other ", found.other)):
        numbers[f"{prefix}count"] = _texts(_whole, side.counts[:limit])
        numbers[f"{prefix}conf."] = _texts(share, side.confidence[:limit])
        numbers[f"{prefix}lift"] = _texts(_decimal, side.lift[:limit])
    numbers["p adjusted"] = _texts(_chance, found.p_adjusted[:limit])
    if found.holds_up is not None:
        numbers["holds up"] = np.where(found.this.chosen, np.where(found.holds_up, "yes", "no"), "-")[:limit].tolist()
    return [Sheet(_title("compared rule", len(found.p_values), limit, remedy.format("rules")), sides, numbers)]


def of_facts(facts: Facts) -> list[Sheet]:
    left, right = set_text(facts.antecedents), set_text(facts.consequents)
    with_right, without_right = zip(*facts.cells, strict=True)
    items: dict[str, Any] = facts.items
    additions = {
        "confidence without it": _texts(share, items["confidence_without"]),
        "it adds": _texts(lambda gain: f"{100 * gain:+.1f} points", items["adds"]),
        "p": _texts(_chance, items["p_value"]),
    }
    sheets = [
        Sheet(printable(f"If {left}, then {right}: in {facts.part}"), {}, _course(facts.whole)),
        Sheet(
            "Baskets",
            {"": ["with the If side", "without it"]},
            {"with the Then side": _texts(_whole, with_right), "without it": _texts(_whole, without_right)},
        ),
        Sheet("What each item adds", {"item": [set_text([name]) for name in facts.antecedents]}, additions),
    ]
    for name, columns in (("month", facts.months), ("group", facts.groups)):
        if labels := [printable(str(label or "(none)")) for label in columns[name]]:
            sheets.append(Sheet(f"By {name}", {name: labels}, _course(columns)))
    return sheets


def _course(columns: Columns) -> dict[str, list[str]]:
    return {
        "baskets": _texts(_whole, columns["baskets"]),
        "with If": _texts(_whole, columns["antecedent_count"]),
        "with both": _texts(_whole, columns["count"]),
        "confidence": _texts(share, columns["confidence"]),
        "95% interval": _texts(share, columns["confidence_low"], columns["confidence_high"]),
        "lift": _texts(_decimal, columns["lift"]),
    }
