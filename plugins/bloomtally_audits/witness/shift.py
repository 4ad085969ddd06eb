"""Showing that a count is not pinned: a second data set, with the same release and a different count."""

from dataclasses import replace

import numpy as np

from bloomtally.plugin import UNBOUNDED
from bloomtally_audits.inverse.answers import Budget
from bloomtally_audits.inverse.lattice import subsets_of
from bloomtally_audits.witness.baskets import count
from bloomtally_audits.witness.check import Band, Target
from bloomtally_audits.witness.search import find

MAX_ITEMS = 16  # The search follows every subset.


def can_shift(target: Target, itemset: tuple[int, ...], change: int, budget: Budget) -> bool:
    """Whether a data set was found whose count of the set is this far from the true one, or further."""
    if len(itemset) > MAX_ITEMS or not budget.left:
        return False
    # A set can be raised only in baskets that hold all but one of its items, so its subsets must get there.
    demands = [
        Band(sets, change - count(target.baskets, sets), np.full(len(sets), UNBOUNDED)) for sets in subsets_of(itemset)
    ]
    demands[-1].low[0], demands[-1].high[0] = (change, UNBOUNDED) if change > 0 else (-UNBOUNDED, change)
    target = replace(target, demands=tuple(demands))
    edit = find(target, budget)
    return edit is not None and target.accepts(edit)


def can_spread(target: Target, itemset: tuple[int, ...], width: int, budget: Budget) -> bool:
    """Whether two data sets were found whose counts of the set are `width` or more apart."""
    reached, failed, rise = 0, width + 1, width
    while rise > reached:  # Bisect for the greatest rise, trying the whole width first.
        reached, failed = (rise, failed) if can_shift(target, itemset, rise, budget) else (reached, rise)
        rise = (reached + failed) // 2
    return reached == width or can_shift(target, itemset, reached - width, budget)
