"""From frequent sets to the itemsets and rules that a query asks for."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bloomtally.errors import LimitError
from bloomtally.limits import Limits
from bloomtally.mining.condensed.rules import rules_by_counting
from bloomtally.mining.constraints import Constraints
from bloomtally.mining.itemsets import Condensed, Itemsets
from bloomtally.mining.measures import measure_range
from bloomtally.mining.query import Query
from bloomtally.mining.result import Origin, Result, Rules
from bloomtally.mining.rules import Lattice, rules_of
from bloomtally.native.arrays import Mask

_WEIGHED_PER_RULE = 10  # Filters may go through this many times the limit on rules.
_REMEDY = "raise --min-confidence or --min-support, or add --max-length"
_FEWER = "--non-redundant or --top; --itemsets alone makes none"


def choose(
    query: Query,
    frequent: Itemsets,
    names: Sequence[str],
    threshold: int,
    limits: Limits,
    base: int = 1,
    slack: int = 0,
) -> Result:
    """The order of the result, and so which ties are cut, follows from counts and names alone, not from item numbers.

    A count r stands for r - slack to r + base - 1, and a rule passes a filter only if it does for all of those.
    """
    by_name = sorted(frequent.items.tolist(), key=names.__getitem__)
    frequent, names = frequent.renumbered(np.array(by_name, np.int32)), [names[item] for item in by_name]
    table, items = Lattice.of(frequent), Constraints(query, names)

    shown = items.fit(table.sets, must=query.containing)
    if frequent.levels and (query.closed or query.maximal) and not isinstance(frequent, Condensed):
        shown[np.concatenate(table.rows)] &= np.concatenate(frequent.maximal() if query.maximal else frequent.closed())
    rows = np.flatnonzero(shown)
    rules = _rules(query, frequent, table, rows, items, limits, base, slack) if query.rules else None
    rows = rows[: query.top]
    itemsets = table.sets if len(rows) == len(table.sets) else table.sets.take(rows, axis=0)
    result = Result(names, frequent.baskets, threshold, itemsets, table.counts[rows], rules, base)
    return replace(result, origin=Origin(query=query.plain()), slack=slack)


def _rules(
    query: Query,
    frequent: Itemsets,
    table: Lattice,
    wholes: np.ndarray,
    items: Constraints,
    limits: Limits,
    base: int,
    slack: int,
) -> Rules:
    may_follow = ~items.among(query.not_in_consequent)
    if query.consequent:
        may_follow &= items.among(query.consequent)
    kept: list[Rules] = []
    effort = found = 0
    wanted = table, wholes, query.confidence, may_follow, query.non_redundant
    parts = (
        rules_by_counting(frequent.count, *wanted)
        if isinstance(frequent, Condensed)
        else rules_of(frequent, *wanted, base, slack)
    )
    for made in parts:
        rules = made.rules
        fit = items.fit_sides(rules) & meeting(query, rules, frequent.baskets, base)
        kept.append(rules if fit.all() else rules.take(fit))
        effort += made.weighed
        found += len(kept[-1])
        if query.top_is_by_measure:
            kept = [ordered(query, _joined(kept), frequent.baskets, base).take(np.arange(found)[: query.top])]
            found = len(kept[0])
        elif query.top and found >= query.top:
            rules = _joined(kept)
            kept = [rules.take(np.argsort(-rules.counts, kind="stable")[: query.top])]
            if kept[0].counts[-1] >= made.highest_left:
                break
            found = query.top
        if found > limits.rules:
            raise LimitError(f"there are over {limits.rules:,} rules: {_REMEDY}, {_FEWER}")
        if effort > _WEIGHED_PER_RULE * limits.rules:
            raise LimitError(f"there are over {_WEIGHED_PER_RULE * limits.rules:,} rules to filter: {_REMEDY}")
    return ordered(query, _joined(kept), frequent.baskets, base)


def meeting(query: Query, rules: Rules, baskets: int, base: int) -> Mask:
    """Which rules meet the query's conditions on measures."""
    met = np.ones(len(rules), np.bool_)
    for name, compare, bound in query.conditions():
        least, most = measure_range(rules, baskets, base, name)
        met &= compare(least, bound) & compare(most, bound)
    return met


def ordered(query: Query, rules: Rules, baskets: int, base: int) -> Rules:
    """The best first, by the cautious end of the measure's range."""
    least, most = measure_range(rules, baskets, base, query.order)
    best_first = most if query.order.startswith("p_") else -least
    return rules.take(np.lexsort([-rules.counts, best_first]))


def _joined(parts: list[Rules]) -> Rules:
    columns = (name for name, value in vars(parts[0]).items() if isinstance(value, np.ndarray))
    joined: dict[str, Any] = {name: np.concatenate([getattr(part, name) for part in parts]) for name in columns}
    return replace(parts[0], **joined)
