"""Sorting sets: the items within each, and the sets among themselves."""

import numpy as np

from bloomtally.native.arrays import Items
from bloomtally.native.kernel import kernel


@kernel
def _sort(sets: Items, number: Items, ascending: Items, starts: Items, order: Items, spare: Items) -> None:
    """Insertion sort within rows, and then a counting sort by each column from the last. `order` gets the rows."""
    width = sets.shape[1]
    for row in range(len(sets)):
        order[row] = row
        for column in range(width):
            item = number[sets[row, column]]
            place = 0
            for other in range(width):  # Its place is the number of items that go before it, which needs no branch.
                before = number[sets[row, other]]
                place += (before < item) | ((before == item) & (other < column))
            ascending[row, np.uint64(place)] = item
    for column in range(width - 1, -1, -1):
        for item in range(len(starts)):
            starts[item] = 0
        for row in range(len(sets)):
            starts[np.uint32(ascending[row, column] + 1)] += 1
        for item in range(1, len(starts)):
            starts[item] += starts[item - 1]
        for entry in range(len(sets)):
            item = np.uint32(ascending[np.uint32(order[entry]), column])
            spare[np.uint32(starts[item])] = order[entry]
            starts[item] += 1
        for entry in range(len(sets)):
            order[entry] = spare[entry]


def sorted_sets(sets: Items, number: Items) -> tuple[Items, Items]:
    """The sets in order, with each item i called number[i], and the row that each came from."""
    sets = np.ascontiguousarray(sets, np.int32)
    ascending = np.empty_like(sets)
    order, spare = np.empty((2, len(sets)), np.int32)
    _sort(sets, number, ascending, np.empty(int(number.max(initial=0)) + 2, np.int32), order, spare)
    return ascending.take(order, axis=0), order
