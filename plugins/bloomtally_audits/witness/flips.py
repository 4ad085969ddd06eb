"""The inner loop of the search: flip one item in one basket, so that the weighted error falls.

Sets are known only by a hash, the sum of their items' codes. A collision misleads only the search.
"""

from typing import NamedTuple

import numpy as np

from bloomtally.plugin import Counts, Indices, Items, Words, kernel, trailing_zeros

LOW, HIGH, WEIGHT, QUEUED = range(4)  # A set's state. It is in range where LOW <= 0 <= HIGH.
KEY, ITEM, END, ROW = range(4)  # A step of a walk.
ONE = np.uint64(1)
ATTEMPTS = 4  # Flips tried for a set before its weight is raised.


class Table(NamedTuple):
    """The sets that the search follows. With a set come all of its subsets."""

    codes: Counts  # By item.
    slots: Counts  # Open addressing: a key and a row, or -1.
    sets: Items  # Padded with -1.
    state: Items
    queue: Indices  # Every set that is out of range, and some that no longer are.


class Bits(NamedTuple):
    """The baskets both ways round, shortest first."""

    by_item: Words
    by_basket: Words


@kernel
def fill_slots(slots: Counts, keys: Counts) -> None:
    for row in range(len(keys)):
        slot = keys[row] & (len(slots) - 1)
        while slots[slot, 1] >= 0:
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot, 0], slots[slot, 1] = keys[row], row


@kernel
def _find(slots: Counts, key: int) -> int:
    slot = key & (len(slots) - 1)
    while slots[slot, 1] >= 0 and slots[slot, 0] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return int(slots[slot, 1])


@kernel
def _walk(codes: Counts, slots: Counts, basket: Words, item: int, walk: Counts) -> int:
    """List the sets that flipping this item in this basket moves. Gives their number."""
    walk[0, ROW] = _find(slots, codes[item])
    found = 1
    for word in range(len(basket)):
        bits = basket[word]
        while bits:
            other = 64 * word + trailing_zeros(bits)
            bits &= bits - ONE
            key = codes[item] + codes[other]
            row = _find(slots, key)
            if row >= 0 and other != item and found < len(walk):
                walk[found, KEY], walk[found, ITEM], walk[found, ROW] = key, other, row
                found += 1
    walk[1:found, END] = found
    step = 1
    while step < found:  # A set grows by the last item of each later sibling.
        first = found
        for sibling in range(step + 1, walk[step, END]):
            key = walk[step, KEY] + codes[walk[sibling, ITEM]]
            row = _find(slots, key)
            if row >= 0 and found < len(walk):
                walk[found, KEY], walk[found, ITEM], walk[found, ROW] = key, walk[sibling, ITEM], row
                found += 1
        for child in range(first, found):
            walk[child, END] = found
        step += 1
    return found


@kernel
def _next_basket(by_item: Words, itemset: Items, lacking: int, start: int, baskets: int) -> int:
    """From `start` on, the first basket with all of the set, or else with all of it but `lacking`."""
    for word in range(start >> 6, by_item.shape[1]):
        bits = ~np.uint64(0) << np.uint64(start & 63 if word == start >> 6 else 0)
        for item in itemset:
            bits &= ~by_item[item, word] if item == lacking else by_item[item, word]
        if bits:
            basket = 64 * word + trailing_zeros(bits)
            return basket if basket < baskets else -1
    return -1


@kernel
def _cost(state: Items, walk: Counts, moved: int, change: int) -> int:
    cost = 0
    for step in range(moved):
        row = walk[step, ROW]
        if change > 0:
            cost += state[row, WEIGHT] * (int(state[row, HIGH] <= 0) - int(state[row, LOW] > 0))
        else:
            cost += state[row, WEIGHT] * (int(state[row, LOW] >= 0) - int(state[row, HIGH] < 0))
    return cost


@kernel
def improve(table: Table, bits: Bits, flipped: Indices, queued: int, effort: int, seed: int) -> int:
    """Work on the queue until it is empty or the effort is spent. Gives the queue's new length."""
    np.random.seed(seed)
    codes, slots, sets, state, queue = table
    by_item, by_basket = bits
    baskets = len(by_basket)
    walk = np.empty((len(sets), 4), np.int64)
    while queued and effort > 0:
        place = np.random.randint(queued)
        row = queue[place]
        if state[row, LOW] <= 0 <= state[row, HIGH]:
            queued -= 1
            queue[place], state[row, QUEUED] = queue[queued], 0
            continue
        change = 1 if state[row, LOW] > 0 else -1
        itemset = sets[row, : (sets[row] >= 0).sum()]
        best, best_basket, best_item = 1, -1, -1  # A flip that changes nothing is taken: it crosses plateaus.
        for _ in range(ATTEMPTS):
            item = itemset[np.random.randint(len(itemset))]
            lacking = item if change > 0 else -1
            start = int(baskets * np.random.random() ** 2)  # Short baskets move fewer sets.
            basket = _next_basket(by_item, itemset, lacking, start, baskets)
            if basket < 0:
                basket = _next_basket(by_item, itemset, lacking, 0, baskets)
            effort -= 10  # Finding a basket costs about as much as ten sets.
            if basket < 0:
                continue
            moved = _walk(codes, slots, by_basket[basket], item, walk)
            effort -= moved
            cost = _cost(state, walk, moved, change)
            if cost < best:
                best, best_basket, best_item = cost, basket, item
            if best < 0:
                break
        if best >= 0:
            state[row, WEIGHT] += 1
        if best_basket < 0:
            continue
        by_item[best_item, best_basket >> 6] ^= ONE << np.uint64(best_basket & 63)
        by_basket[best_basket, best_item >> 6] ^= ONE << np.uint64(best_item & 63)
        flipped[best_basket] += 1
        for step in range(_walk(codes, slots, by_basket[best_basket], best_item, walk)):
            row = walk[step, ROW]
            state[row, LOW] -= change
            state[row, HIGH] -= change
            if not (state[row, QUEUED] or state[row, LOW] <= 0 <= state[row, HIGH]):
                queue[queued], state[row, QUEUED] = row, 1
                queued += 1
    return queued
