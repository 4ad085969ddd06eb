"""Sorting sets: the items within each, and the sets among themselves."""

import numpy as np

from bloomtally.native.arrays import Indices, Items
from bloomtally.native.kernel import kernel


@kernel
def _sort(
    sets: Items, number: Items, own: Indices, ascending: Items, starts: Items, order: Items, spare: Items
) -> None:
    """Sort within rows, and then by each column from the last, with a counting sort. `order` gets the rows."""
    width = sets.shape[1]
    for row in range(len(sets)):
        order[row] = row
        for column in range(width):
            own[column] = np.int64(number[sets[row, column]]) << 32 | column  # So that no two are equal.
        for column in range(width):
            place = 0
            for other in range(width):  # Counting those that go before it needs no branch.
                place += own[other] < own[column]
            ascending[row, np.uint64(place)] = own[column] >> 32
    for column in range(width - 1, -1, -1):
        for item in range(len(starts)):
            starts[item] = 0
        for row in range(len(sets)):
            starts[np.uint32(ascending[row, column] + 1)] += 1
        for item in range(1, len(starts)):
            starts[item] += starts[item - 1]
        for entry in range(len(sets)):
            key = np.uint32(ascending[np.uint32(order[entry]), column])
            spare[np.uint32(starts[key])] = order[entry]
            starts[key] += 1
        for entry in range(len(sets)):
            order[entry] = spare[entry]


def sorted_sets(sets: Items, number: Items) -> tuple[Items, Items]:
    """The sets in order, with each item i called number[i], and the row that each came from."""
    sets = np.ascontiguousarray(sets, np.int32)
    ascending = np.empty_like(sets)
    order, spare = np.empty((2, len(sets)), np.int32)
    starts = np.empty(int(number.max(initial=0)) + 2, np.int32)
    _sort(sets, number, np.empty(sets.shape[1], np.int64), ascending, starts, order, spare)
    return ascending.take(order, axis=0), order
