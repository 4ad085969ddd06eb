"""Columns of sets as people see them: each set's items in the order of their names."""

from collections.abc import Sequence

import numpy as np

from bloomtally.native.arrays import Items


def by_name(sets: Items, names: Sequence[str]) -> Items:
    """The same sets, each sorted by name, with the padding still last."""
    order = np.array([*sorted(range(len(names)), key=names.__getitem__), -1], np.int32)
    if (np.diff(order[:-1]) == 1).all():
        return sets
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order))
    return order[np.sort(ranks[sets], axis=1)]


def named(sets: Items, names: Sequence[str]) -> list[tuple[str, ...]]:
    return [tuple(sorted(names[item] for item in row if item >= 0)) for row in sets.tolist()]
