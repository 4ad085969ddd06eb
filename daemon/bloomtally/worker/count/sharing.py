"""Jobs and questions start from each other's counters, where those are of nearly the same baskets."""

import math
from collections.abc import Iterable

from bloomtally.counting.selection import Scope, Selection
from bloomtally.counting.tally import Counters
from bloomtally.mining.query import Query
from bloomtally.worker.count.attempt import Attempt

_NEAR = 8  # Counters are worth moving where at most one basket in this many differs.
_COARSER = 1.25  # Those of a threshold up to this many times higher lack few candidates.


def best_counters(
    attempt: Attempt, scope: Scope, query: Query, others: Iterable[Counters], own: Counters | None = None
) -> Counters | None:
    """A job's `own` will do for any scope. It gives way only to counters that need no moving."""
    highest = _COARSER * (query.threshold(scope.baskets) or math.inf)
    reach = 0 if own else scope.baskets // _NEAR

    def distance(counters: Counters) -> int:
        return abs(counters.scope.baskets - scope.baskets)

    fit = (
        counters
        for counters in others
        if counters.threshold <= highest
        and distance(counters) <= reach
        and _are_alike(counters.scope.selection, scope.selection)
        and attempt.reaches(counters.scope.selection.cut)
    )
    best = min(fit, key=lambda counters: (distance(counters), counters.size), default=None)
    # Baskets may have been erased or have expired since, and then nothing can be taken off.
    if best and (best.scope == scope or attempt.scope(best.scope.selection) == best.scope):
        return best
    return own


def _are_alike(one: Selection, other: Selection) -> bool:
    """Whether the difference in their sizes says how many baskets they differ by."""
    kinds = [(each.groups, each.other_groups, each.gap, each.cut.retracted) for each in (one, other)]
    return kinds[0] == kinds[1] and (_spans(one, other) or _spans(other, one))


def _spans(outer: Selection, inner: Selection) -> bool:
    starts_before = outer.since is None or (inner.since is not None and outer.since <= inner.since)
    ends_after = outer.until is None or (inner.until is not None and outer.until >= inner.until)
    return starts_before and ends_after
