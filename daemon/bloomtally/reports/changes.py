"""What changed between two results. Items are matched by name, since their numbers differ."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bloomtally.mining.result import Result
from bloomtally.reports.sets import named
from bloomtally.reports.sheets import Sheet, set_text, share
from bloomtally.reports.table import print_sheets

LARGE_CONFIDENCE_MOVE = 0.1  # In points.
LARGE_SUPPORT_MOVE = 0.25  # As a share of the earlier support.

type Sets = tuple[tuple[str, ...], ...]  # A rule's two sides, or one itemset.


class Figures(NamedTuple):
    baskets: int
    support: float
    confidence: float  # 1 for an itemset.


@dataclass(frozen=True)
class Changes:
    new: dict[Sets, Figures]
    lost: dict[Sets, Figures]
    moved: dict[Sets, tuple[Figures, Figures]]  # The largest move first.


def _figures(result: Result, of_rules: bool) -> dict[Sets, Figures]:
    if of_rules and (rules := result.rules) is not None:
        columns, counts, totals = (
            [rules.antecedents, rules.consequents],
            rules.counts,
            rules.antecedent_counts,
        )
    else:
        columns, counts, totals = [result.itemsets], result.counts, result.counts
    keys = zip(*(named(sets, result.names) for sets in columns), strict=True)
    return {
        key: Figures(count, count / result.baskets, count / total)
        for key, count, total in zip(keys, counts.tolist(), totals.tolist(), strict=True)
    }


def _both_have_rules(before: Result, after: Result) -> bool:
    return before.rules is not None and after.rules is not None


def changes(before: Result, after: Result) -> Changes:
    """The changes in the rules, or in the itemsets where there are no rules to compare."""
    old, new = (_figures(result, _both_have_rules(before, after)) for result in (before, after))
    rounding = max(before.base, after.base) - 1

    def move(key: Sets) -> float:
        """1 or more is large. What rounding alone could do to a count is not a move."""
        was, now = old[key], new[key]
        doubt = rounding / min(was.baskets, now.baskets)
        confidence = abs(now.confidence - was.confidence) - doubt * max(was.confidence, now.confidence)
        support = abs(now.support / was.support - 1) - doubt
        return round(max(confidence / LARGE_CONFIDENCE_MOVE, support / LARGE_SUPPORT_MOVE), 9)

    moved = sorted((key for key in new if key in old and move(key) >= 1), key=move, reverse=True)
    return Changes(
        new={key: figures for key, figures in new.items() if key not in old},
        lost={key: figures for key, figures in old.items() if key not in new},
        moved={key: (old[key], new[key]) for key in moved},
    )


def print_changes(before: Result, after: Result, limit: int = 10) -> None:
    found = changes(before, after)
    of_rules = _both_have_rules(before, after)
    noun = "rules" if of_rules else "itemsets"
    sets = ["if", "then"] if of_rules else ["itemset"]
    shown = ["support", "confidence"] if of_rules else ["support"]

    def sheet(title: str, steps: Mapping[Sets, Sequence[Figures]]) -> Sheet:
        keys = list(steps)[:limit]
        left_out = f", the first {limit} shown" if len(steps) > limit else ""
        labels = {heading: [set_text(key[place]) for key in keys] for place, heading in enumerate(sets)}
        numbers = {name: [" to ".join(share(getattr(at, name)) for at in steps[key]) for key in keys] for name in shown}
        return Sheet(f"{title}: {len(steps):,}{left_out}", labels, numbers)

    sheets = [
        sheet(f"New {noun}", {key: [figures] for key, figures in found.new.items()}),
        sheet(f"Lost {noun}", {key: [figures] for key, figures in found.lost.items()}),
        sheet("Large moves", found.moved),
    ]
    nothing = Sheet(f"No new {noun}, none lost, and no large moves.", {}, {})
    print_sheets([sheet for sheet in sheets if sheet.rows] or [nothing])
