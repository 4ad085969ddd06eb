"""Apriori's candidate generation: join sets that differ in their last item, and prune by the other subsets."""

import numpy as np

from bloomtally.errors import LimitError
from bloomtally.limits import EXPLOSION_REMEDY
from bloomtally.mining.itemsets import Level
from bloomtally.native.arrays import Items, spans, starts_of

_STEP = 1 << 20  # Joins pruned at a time, so that memory follows the candidates kept.


def candidates(frequent: Level, limit: int) -> Items:
    """The sets one item larger whose subsets are all frequent.

    Rows must be sorted under one order of the items, within and among themselves; the candidates are too.
    """
    sets, size = frequent.sets, frequent.size
    opens = np.r_[True, (sets[1:, :-1] != sets[:-1, :-1]).any(axis=1)]
    family_ends = np.r_[np.flatnonzero(opens)[1:], len(sets)][np.cumsum(opens) - 1]
    later = family_ends - np.arange(len(sets)) - 1
    joins = starts_of(later)

    kept, total, first = [np.empty((0, size + 1), np.int32)], 0, 0
    while first < len(sets):
        stop = max(first + 1, int(np.searchsorted(joins, joins[first] + _STEP, side="right")) - 1)
        joined = np.empty((joins[stop] - joins[first], size + 1), np.int32)
        joined[:, :-1] = np.repeat(sets[first:stop], later[first:stop], axis=0)
        joined[:, -1] = sets[spans(np.arange(first, stop) + 1, later[first:stop]), -1]
        kept.append(joined.take(frequent.having_subsets(joined, size - 1), axis=0))
        if (total := total + len(kept[-1])) > limit:
            raise LimitError(f"there are too many candidates of {size + 1} items: {EXPLOSION_REMEDY}")
        first = stop
    return np.concatenate(kept)
