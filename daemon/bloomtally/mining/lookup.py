"""Finding sets among sets of the same size, whatever the order of their items."""

import numpy as np

from bloomtally.arrays import Indices, Items, Words
from bloomtally.kernel import kernel


@kernel
def _hash_sets(sets: Items, hashes: Words) -> None:
    for row in range(len(sets)):
        total = np.uint64(0)
        for column in range(sets.shape[1]):
            mixed = np.uint64(sets[row, column] + 1) * np.uint64(0x9E3779B97F4A7C15)
            mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
            total += mixed ^ (mixed >> np.uint64(32))  # A sum, so that order does not matter.
        hashes[row] = total


@kernel
def _fill(hashes: Words, slots: Items) -> None:
    last = np.uint64(len(slots) - 1)
    for row in range(len(hashes)):
        slot = hashes[row] & last
        while slots[slot] >= 0:
            slot = (slot + np.uint64(1)) & last
        slots[slot] = row


@kernel
def _probe(
    sets: Items, hashes: Words, slots: Items, wanted: Items, wanted_hashes: Words, found: Indices
) -> None:
    last = np.uint64(len(slots) - 1)
    size = sets.shape[1]
    for query in range(len(wanted)):
        slot = wanted_hashes[query] & last
        while slots[slot] >= 0:
            row = slots[slot]
            if hashes[row] == wanted_hashes[query]:
                shared = 0
                for column in range(size):
                    shared += sets[row, column] == wanted[query, column]
                if shared < size:
                    shared = 0
                    for column in range(size):
                        for other in range(size):
                            shared += sets[row, column] == wanted[query, other]
                if shared == size:
                    break
            slot = (slot + np.uint64(1)) & last
        found[query] = slots[slot]


def _hashed(sets: Items) -> tuple[Items, Words]:
    sets = np.require(sets, np.int32, ["C", "W"])
    hashes = np.empty(len(sets), np.uint64)
    _hash_sets(sets, hashes)
    return sets, hashes


class SetIndex:
    """A hash table over distinct sets of one size, one set a row."""

    def __init__(self, sets: Items) -> None:
        self._sets, self._hashes = _hashed(sets)
        self._slots = np.full(4 << len(sets).bit_length(), -1, np.int32)
        _fill(self._hashes, self._slots)

    def find(self, wanted: Items) -> Indices:
        """The row of each wanted set, or -1."""
        found = np.empty(len(wanted), np.int64)
        _probe(self._sets, self._hashes, self._slots, *_hashed(wanted), found)
        return found
