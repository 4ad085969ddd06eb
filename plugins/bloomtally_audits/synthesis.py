"""A data set that gives a published result, made from the result alone."""

from collections import Counter
from contextlib import suppress
from itertools import pairwise

import numpy as np

from bloomtally.plugin import InputError, Itemsets, Level
from bloomtally_audits.inverse import Answer, Budget, Published, compatible, join, projections_of
from bloomtally_audits.inverse.lattice import outside
from bloomtally_audits.inverse.window import SOLVED_ITEMS, Window
from bloomtally_audits.witness.baskets import NO_BASKETS
from bloomtally_audits.witness.check import Target
from bloomtally_audits.witness.search import MAX_BITS, find

MAX_PROJECTED = 2000  # Sets, past which projections as Python objects cost more than they give.


def synthesize(published: Published, budget: Budget) -> Answer:
    """By a join where that is enough, by the solver over a few items, and else by flipping items."""
    itemsets = published.itemsets
    exact = published.base == 1 and published.threshold is None and len(itemsets) <= MAX_PROJECTED
    projections = projections_of(itemsets) if exact else None
    if projections and join.is_acyclic(join.chain_of(projections)):
        return compatible(projections)
    answer = Answer("undecided")
    with suppress(InputError):  # The solver is optional.
        if len(itemsets.items) <= SOLVED_ITEMS:
            window = Window(itemsets.items.tolist())
            status, counts = window.program(published).solve(budget.share(0.5))
            answer = Answer(status, None if counts is None else window.data(counts))
    if answer.status == "undecided":
        answer = _by_flips(published, budget)
    with suppress(InputError):
        if answer.status == "undecided" and projections:
            answer = compatible(projections, budget)
    return answer


def _by_flips(published: Published, budget: Budget) -> Answer:
    itemsets = published.itemsets
    if published.total[1] * max(64, len(itemsets.items)) > MAX_BITS:
        return Answer("undecided")
    # The search starts from no baskets, where every count is zero.
    nothing = Itemsets(0, tuple(Level(level.sets, np.zeros_like(level.counts)) for level in itemsets.levels))
    border = [Level(np.empty((0, size), np.int32), np.empty(0, np.int64)) for size in (1, 2)]
    if published.threshold is not None:
        larger = (np.vstack(list(outside(itemsets, size))) for size in range(3, len(itemsets.levels) + 2))
        border += (Level(sets, np.zeros(len(sets), np.int64)) for sets in larger)
    target = Target(published, nothing, tuple(border), NO_BASKETS)
    edit = find(target, budget)
    if edit is None or not target.accepts(edit):
        return Answer("undecided")
    items = edit.added.items.tolist()
    baskets = Counter(frozenset(items[first:stop]) for first, stop in pairwise(edit.added.starts.tolist()))
    return Answer("proved", dict(baskets))
