"""A saved result under new options, with no mining.

A complete table of itemsets gives all that mining again would. Anything less can only be filtered.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from bloomtally.errors import InputError
from bloomtally.limits import Limits
from bloomtally.mining.choice import choose, meeting, ordered
from bloomtally.mining.constraints import Constraints
from bloomtally.mining.itemsets import Itemsets, Level
from bloomtally.mining.measures import measure_range
from bloomtally.mining.query import ITEM_OPTIONS, Query
from bloomtally.mining.result import Result, Rules
from bloomtally.native.arrays import Counts, Floats, Items, Mask

_REMEDY = "mine again, and save --itemsets without --closed, --maximal, --containing or --top"


def narrowed(saved: Result, query: Query, limits: Limits, must_have_rules: bool = False) -> Result:
    """Items are named alike in both. An option that asks for what the result lacks is refused."""
    before = saved.origin.query or Query()
    threshold, notes = _threshold(saved, query)
    _check_length(saved, query)
    frequent = _complete_table(saved)
    if frequent is not None and (saved.rules is None or _needs_table(query, before)):
        query = replace(query, min_confidence=query.min_confidence or before.min_confidence)
        kept = _keeper(query, saved, threshold)
        frequent = frequent.where(lambda level: kept(level.sets, level.counts))
        result = choose(query, frequent, saved.names, threshold, limits, saved.base, saved.most_slack)
        after = replace(query, max_length=query.max_length or before.max_length)
        after = replace(after, excluding=_united(before.excluding, query.excluding))
    else:
        if option := _needs_table(query, before):
            raise InputError(f"{option} needs every frequent itemset, and this result lacks some: {_REMEDY}")
        if saved.rules is None and (must_have_rules or _asks_about_rules(query)):
            raise InputError(f"rules need every frequent itemset, and this result lacks some: {_REMEDY}")
        notes += _check_confidence(saved, query)
        result = _filtered(saved, query, threshold)
        after = _combined(before, query)
        if saved.origin.query is None and query.min_confidence is None:
            after = replace(after, min_confidence="0")  # None would claim the default.
    origin = replace(saved.origin, query=after, is_partial=saved.origin.is_partial or saved.origin.query is None)
    if before.top and query != Query(rules=query.rules):
        origin = replace(origin, facts=(*origin.facts, f"Picked from a result that was cut to its top {before.top:,}."))
    return replace(result, notes=(*saved.notes, *notes), origin=origin)


def _threshold(saved: Result, query: Query) -> tuple[int, list[str]]:
    wanted = query.threshold(saved.baskets) or saved.min_count
    wanted = -(-wanted // saved.base) * saved.base
    if wanted >= saved.min_count:
        return wanted, []
    if saved.origin.query is None:
        return saved.min_count, [
            f"This result has nothing under {saved.min_count:,} baskets, so it may lack rarer sets."
        ]
    raise InputError(
        f"this result lacks the sets of under {saved.min_count:,} baskets, and the support asked for is {wanted:,}: "
        "raise it, or mine again"
    )


def _check_length(saved: Result, query: Query) -> None:
    longest = saved.origin.query and saved.origin.query.max_length
    if longest and (query.max_length or 0) > longest:
        raise InputError(f"this result lacks the sets of over {longest} items: lower --max-length, or mine again")


def _check_confidence(saved: Result, query: Query) -> list[str]:
    if saved.rules is None or query.min_confidence is None:
        return []
    if (before := saved.origin.query) is None:
        lowest = _least_confidence(saved.rules, saved).min(initial=1)
        doubt = f"This result has no confidence under {lowest:.1%}, so it may lack weaker rules."
        return [doubt] if query.confidence < lowest else []
    if query.confidence < before.confidence:
        raise InputError(
            f"this result lacks the rules with a confidence under {float(before.confidence):g}: "
            "raise --min-confidence, or show the result's itemsets, from which any rule can be made"
        )
    return []


def _least_confidence(rules: Rules, saved: Result) -> Floats:
    return measure_range(rules, saved.baskets, saved.base, "confidence")[0]


def _complete_table(saved: Result) -> Itemsets | None:
    """The result's itemsets, if none is missing above its threshold."""
    before = saved.origin.query or Query()
    if not saved.has_itemsets or before.closed or before.maximal or before.containing or before.top:
        return None
    sizes = (saved.itemsets >= 0).sum(axis=1)
    levels = [
        Level(np.ascontiguousarray(saved.itemsets[sizes == size, :size]), saved.counts[sizes == size])
        for size in range(1, sizes.max(initial=0) + 1)
    ]
    table = Itemsets(saved.baskets, tuple(levels))
    if not all(map(len, levels)) or any((rows < 0).any() for rows in table.subsets):
        return None
    for below, level, rows in zip(levels, levels[1:], table.subsets[1:], strict=False):
        if (below.counts[rows] < level.counts[:, None]).any():
            raise InputError("a set in this result has more baskets than a part of it: was the file edited?")
    return table


def _needs_table(query: Query, before: Query) -> str | None:
    """An option whose answer depends on more than the rows that it is applied to."""
    for name in ("closed", "maximal", "non_redundant"):
        if getattr(query, name) and not getattr(before, name):
            return f"--{name.replace('_', '-')}"
    if before.closed or before.maximal:  # Which sets are closed or maximal changes with these.
        if set(query.excluding) - set(before.excluding):
            return "--excluding"
        if query.max_length not in (None, before.max_length):
            return "--max-length"
    return None


def _asks_about_rules(query: Query) -> bool:
    sides = (getattr(query, name) for name in ITEM_OPTIONS if name not in ("containing", "excluding"))
    return bool(query.min_confidence or query.where or query.sort or any(sides))


def _keeper(query: Query, saved: Result, threshold: int) -> Callable[[Items, Counts], Mask]:
    """A test of padded sets and their counts, for the options that would have bounded the search."""
    items = Constraints(query, saved.names)

    def kept(sets: Items, counts: Counts) -> Mask:
        short = (sets >= 0).sum(axis=1) <= (query.max_length or sets.shape[1])
        return short & (counts >= threshold) & items.fit(sets, never=query.excluding)

    return kept


def _filtered(saved: Result, query: Query, threshold: int) -> Result:
    if threshold > saved.min_count and saved.origin.query and saved.origin.query.maximal:
        raise InputError(f"other sets are maximal at a higher support, and this result lacks them: {_REMEDY}")
    items = Constraints(query, saved.names)
    kept = _keeper(query, saved, threshold)

    def fit(sets: Items, counts: Counts) -> Mask:
        return kept(sets, counts) & items.fit(sets, must=query.containing)

    rows = np.flatnonzero(fit(saved.itemsets, saved.counts))
    rows = rows[np.argsort(-saved.counts[rows], kind="stable")][: query.top]
    if (rules := saved.rules) is not None:
        rules = rules.take(
            fit(np.hstack([rules.antecedents, rules.consequents]), rules.counts) & items.fit_sides(rules)
        )
        rules = _best(rules.take(meeting(query, rules, saved.baskets, saved.base)), query, saved)
    return replace(saved, min_count=threshold, itemsets=saved.itemsets[rows], counts=saved.counts[rows], rules=rules)


def _best(rules: Rules, query: Query, saved: Result) -> Rules:
    if query.min_confidence is not None:
        rules = rules.take(_least_confidence(rules, saved) >= float(query.confidence))
    if query.top and not query.top_is_by_measure:
        rules = rules.take(np.sort(np.argsort(-rules.counts, kind="stable")[: query.top]))
    if query.sort:
        rules = ordered(query, rules, saved.baskets, saved.base)
    return rules.take(np.arange(len(rules))[: query.top])


def _united(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*first, *second]))


def _combined(before: Query, query: Query) -> Query:
    """One query that describes what is left after both."""
    both: dict[str, Any] = {name: getattr(query, name) or value for name, value in vars(before).items()}
    both.update(min_support=None, min_count=None)
    if both["top"]:  # The order says what the top was taken by, so it stays with the query that took it.
        both["sort"] = query.sort if query.top else before.sort
    both |= {name: _united(getattr(before, name), getattr(query, name)) for name in (*ITEM_OPTIONS, "where")}
    for name in ("antecedent", "consequent"):  # These list what is allowed, so a second list only takes away.
        earlier, later = getattr(before, name), getattr(query, name)
        both[name] = tuple(item for item in later if item in earlier) or later or earlier
    return Query(**both)
