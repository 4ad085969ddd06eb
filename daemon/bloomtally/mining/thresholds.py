"""Running a query's search, at the threshold it names or at one found by stepping down."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from bloomtally.errors import LimitError
from bloomtally.limits import Limits
from bloomtally.mining.choice import choose
from bloomtally.mining.condensed.search import Gathering, condense
from bloomtally.mining.itemsets import Itemsets, Level
from bloomtally.mining.names import Names
from bloomtally.mining.query import Query
from bloomtally.mining.result import Result
from bloomtally.mining.search import Counter, Search, count_listed, grow
from bloomtally.native.arrays import Items

_ENOUGH_RULES = 25
_LOWER_CONFIDENCES = ("0.25", "0.1")


@dataclass(frozen=True)
class Found:
    search: Search
    query: Query  # With the confidence that was settled on.
    notes: tuple[str, ...] = ()


def rounded(exact: Itemsets, base: int) -> Itemsets:
    levels = (Level(level.sets, level.counts // base * base) for level in exact.levels)
    return Itemsets(exact.baskets // base * base, tuple(levels))


def find(
    query: Query,
    counter: Counter,
    names: Names,
    limits: Limits,
    listed: Sequence[Items] | None = None,
    base: int = 1,
    hidden: Sequence[Sequence[str]] = (),
    gathering: Gathering | None = None,
) -> Found:
    """With a base, every threshold is a multiple of it, and follows only from rounded counts that are not hidden.

    With `gathering`, closed or maximal sets may come alone, as a `Condensed`.
    """
    baskets = counter.baskets // base * base
    excluded = names.numbers_among(query.expanded(query.excluding))
    # A release is certified as a whole table, so nothing may be pruned from it.
    required = names.numbers_among(query.containing)[:1] if base == 1 else []
    items = counter.items() if listed is None else np.empty(0, np.int32)
    items = items[~np.isin(items, excluded)]

    def search(threshold: int) -> Search:
        threshold = -(-threshold // base) * base
        if listed is not None:
            allowed = [sets[~np.isin(sets, excluded).any(axis=1)] for sets in listed[: query.max_length]]
            return count_listed(counter, allowed, threshold)
        if gathering is None or not (query.closed or query.maximal):
            return grow(counter, items, threshold, limits, query.max_length, required)
        with suppress(LimitError):
            return grow(counter, items, threshold, _worth_listing(query, baskets, limits), query.max_length, required)
        return condense(query, counter, gathering, items, threshold, limits, required)

    def result(query: Query, found: Search) -> Result:
        numbers = {names[item]: item for item in found.frequent.items.tolist()} if hidden else {}
        withheld = [tuple(map(numbers.__getitem__, itemset)) for itemset in hidden if numbers.keys() >= set(itemset)]
        visible = found.frequent.without(withheld) if withheld else found.frequent
        return choose(query, rounded(visible, base) if base > 1 else visible, names, found.threshold, limits, base)

    return settle(query, baskets, search, result, listed is not None)


def _worth_listing(query: Query, baskets: int, limits: Limits) -> Limits:
    """Listing the frequent sets beats gathering the baskets where they are few beside them, or rules will need them."""
    if query.rules or query.max_length:
        return limits
    return replace(limits, itemsets=min(limits.itemsets, baskets // 16), candidates=min(limits.candidates, baskets))


def settle(
    query: Query, baskets: int, search: Callable[[int], Search], result: Callable[[Query, Search], Result], listed: bool
) -> Found:
    """Search at the query's threshold, or else at falling ones until the result will do."""
    if (threshold := query.threshold(baskets)) is not None:
        return Found(search(threshold), query)
    if listed:
        return Found(search(1), query)
    if query.top and not query.top_is_by_measure:
        return _find_top(query, query.top, baskets, search, result)
    return _find_useful(query, baskets, search, result)


def _steps(baskets: int, floor: int) -> Iterator[int]:
    """Falling thresholds: in tenths at first, since dense data explodes quickly, then 5%, 2%, 1%, 0.5% and so on."""
    shares = [(tenths, 10) for tenths in range(9, 0, -1)]
    shares += [(digit, 10**power) for power in range(2, 16) for digit in (5, 2, 1)]
    yield from dict.fromkeys(max(floor, -(-baskets * above // below)) for above, below in shares)


def _descend(
    thresholds: Iterator[int], search: Callable[[int], Search], enough: Callable[[Search], bool]
) -> tuple[Search, tuple[str, ...]]:
    """The first search that gives enough. After one that explodes, bisect between it and the last that did not."""
    best: Search | None = None
    for threshold in thresholds:
        try:
            if enough(found := search(threshold)):
                return found, ()
            best = found
        except LimitError:
            if best is None:
                raise
            for _ in range(3):
                middle = (threshold + best.threshold) // 2
                try:
                    if enough(found := search(middle)):
                        return found, ()
                    best = found
                except LimitError:
                    threshold = middle
            return best, ("A lower support gives too many sets, so the search stopped here; --max-length helps.",)
    assert best is not None
    return best, ()


def _find_top(
    query: Query,
    top: int,
    baskets: int,
    search: Callable[[int], Search],
    result: Callable[[Query, Search], Result],
) -> Found:
    def enough(found: Search) -> bool:
        chosen = result(query, found)
        return len(chosen.counts) == top and (chosen.rules is None or len(chosen.rules) == top)

    found, notes = _descend(_steps(baskets, 1), search, enough)
    return Found(found, query, (f"--top {top} searched down to a count of {found.threshold:,}.", *notes))


def _find_useful(
    query: Query, baskets: int, search: Callable[[int], Search], result: Callable[[Query, Search], Result]
) -> Found:
    """Thresholds that give a readable number of rules whose sides go together."""

    # The best few rules mean little unless they are picked from many.
    wanted = _ENOUGH_RULES * (query.top or 1)

    def enough(found: Search) -> bool:
        probe = replace(query, where=(*query.where, "lift>1"), top=wanted, sort=None, rules=True)
        return len(result(probe, found).rules or ()) == wanted

    floor = max(-(-baskets // 1000), min(5, -(-baskets // 4)), 1)
    found, notes = _descend(_steps(baskets, floor), search, enough)
    for confidence in _LOWER_CONFIDENCES if query.min_confidence is None else ():
        if not enough(found):
            query = replace(query, min_confidence=confidence)
    chosen = (
        f"Chose --min-count {found.threshold} (a support of {100 * found.threshold / max(baskets, 1):.3g}%) "
        f"and --min-confidence {float(query.confidence):g}."
    )
    return Found(found, query, (chosen, *notes))
