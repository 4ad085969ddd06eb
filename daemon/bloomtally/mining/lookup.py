"""Finding sets among sets of the same size, whatever the order of their items."""

import numpy as np

from bloomtally.native.arrays import Indices, Items, Words
from bloomtally.native.kernel import kernel


@kernel
def _mix(item: int) -> np.uint64:
    """A set's hash is the sum of this over its items, so order does not matter and a subset's is one step away."""
    mixed = np.uint64(item + 1) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
    return mixed ^ mixed >> np.uint64(32)


@kernel
def _fill(sets: Items, hashes: Words, slots: Items) -> None:
    last = np.uint64(len(slots) - 1)
    for row in range(len(sets)):
        total = np.uint64(0)
        for column in range(sets.shape[1]):
            total += _mix(sets[row, column])
        hashes[row] = total
        slot = total & last
        while slots[slot] >= 0:
            slot = (slot + np.uint64(1)) & last
        slots[slot] = row


@kernel
def _probe(sets: Items, hashes: Words, slots: Items, wanted: Items, stop_at_miss: bool, found: Indices) -> None:
    """found[q, c] becomes the row of wanted[q], or where that is one item longer, of it without column c."""
    last, size, width = np.uint64(len(slots) - 1), sets.shape[1], wanted.shape[1]
    for query in range(len(wanted)):
        whole = np.uint64(0)
        for column in range(width):
            whole += _mix(wanted[query, column])
        for index in range(found.shape[1] - 1, -1, -1):
            dropped = index if width > size else width
            total = whole - _mix(wanted[query, index]) if width > size else whole
            slot = total & last
            while slots[slot] >= 0:
                row = np.uint32(slots[slot])
                if hashes[row] == total:
                    shared = 0
                    for column in range(size):
                        shared += sets[row, column] == wanted[query, np.uint32(column + (column >= dropped))]
                    if shared < size:
                        shared = 0
                        for column in range(size):
                            for other in range(width):
                                shared += other != dropped and sets[row, column] == wanted[query, other]
                    if shared == size:
                        break
                slot = (slot + np.uint64(1)) & last
            found[query, 0 if stop_at_miss else index] = slots[slot]
            if stop_at_miss and slots[slot] < 0:
                break


def _plain(sets: Items) -> Items:
    return np.require(sets, np.int32, ["C", "W"])


class SetIndex:
    """A hash table over distinct sets of one size, one set a row."""

    def __init__(self, sets: Items) -> None:
        self._table = (
            _plain(sets),
            np.empty(len(sets), np.uint64),
            np.full(2 << len(sets).bit_length(), -1, "i4"),
        )
        _fill(*self._table)

    def find(self, wanted: Items, columns: int = 1, stop_at_miss: bool = False) -> Indices:
        """Rows or -1. Wanted sets that are one item longer are looked up without each of their first columns.

        With `stop_at_miss` only the first column is filled, and says whether all were found.
        """
        found = np.empty((len(wanted), columns), np.int64)
        _probe(*self._table, _plain(wanted), stop_at_miss, found)
        return found
