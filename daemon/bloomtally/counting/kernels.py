"""Supports from one segment's matches. Each kernel adds `sign` times its count over the chosen rows.

Every set is counted from one of its items, the pivot, by visiting only the rows that hold it.
"""

import numpy as np

from bloomtally.native.arrays import Counts, Indices, Items, Mask, Words
from bloomtally.native.instructions import beyond, popcount, prefetch, trailing_zeros
from bloomtally.native.kernel import kernel

_BLOCK_WORDS = 64
"""Sets are counted over this many words of the pivot's rows at a time, so that the bitmaps stay in cache."""
SPARE = 32
"""Slots for unwanted items. That saves a branch, and with only one each write would wait for the last."""


@kernel
def _visit(row_starts: Items, row_items: Items, item_rows: Items, entry: int) -> np.uint64:
    """The row at this entry. Rows lie far apart, so those some way ahead are fetched meanwhile."""
    last = len(item_rows) - 1
    prefetch(row_starts, item_rows[np.uint64(min(entry + 16, last))])
    ahead = row_starts[np.uint32(item_rows[np.uint64(min(entry + 8, last))])]
    prefetch(row_items, ahead)
    prefetch(row_items, ahead + 16)
    return np.uint64(np.uint32(item_rows[np.uint64(entry)]))


@kernel
def count_items(
    item_starts: Items, item_rows: Items, chosen: Mask, all_chosen: bool, sign: int, items: Items, counts: Counts
) -> None:
    for index in range(len(items)):
        if items[index] < len(item_starts) - 1:
            rows = item_rows[item_starts[items[index]] : item_starts[items[index] + 1]]
            total = len(rows) if all_chosen else 0
            for entry in range(0 if all_chosen else len(rows)):
                total += chosen[np.uint32(rows[entry])]
            counts[index] += sign * total


@kernel
def count_pairs(
    row_starts: Items,
    row_items: Items,
    item_starts: Items,
    item_rows: Items,
    chosen: Mask,
    sign: int,
    pivots: Items,
    slots: Items,
    all_partners: bool,
    counts: Counts,
) -> None:
    """counts[p, slots[item]] gains the rows that hold both pivots[p] and the item: any item, or only a smaller one."""
    for index in range(len(pivots)):
        pivot = pivots[index]
        if pivot >= len(item_starts) - 1:
            continue
        for entry in range(item_starts[pivot], item_starts[pivot + 1]):
            row = _visit(row_starts, row_items, item_rows, entry)
            if not chosen[row]:
                continue
            if all_partners:
                for other in range(np.uint32(row_starts[row]), np.uint32(row_starts[row + np.uint64(1)])):
                    counts[index, np.uint32(slots[np.uint32(row_items[other])])] += sign
            else:
                at = np.uint64(np.uint32(row_starts[row]))
                while row_items[at] != pivot:  # A row's items ascend, and the pivot is one of them.
                    counts[index, np.uint32(slots[np.uint32(row_items[at])])] += sign
                    at += np.uint64(1)


@kernel
def take_pairs(
    counts: Counts,
    places: Indices,
    items: Items,
    fresh: Mask,
    all_fresh: bool,
    least: int,
    keys: Indices,
    taken: Counts,
) -> int:
    """Empty what count_pairs counted for the items at these places, and write the pairs that reach `least`."""
    found = 0
    for index in range(len(places)):
        place = places[index]
        row = counts[index]
        row[:SPARE] = 0
        for first in range(0, SPARE + (place if all_fresh else len(items)), 64):
            cells = beyond(row, first, least)
            while cells:
                slot = first + trailing_zeros(cells)
                cells &= cells - np.uint64(1)
                other = slot - SPARE
                keys[found] = np.int64(items[max(place, other)]) << 32 | items[min(place, other)]
                taken[found] = row[slot]
                found += other < place or not fresh[other]  # A pair of two fresh items was counted from both.
            for slot in range(first, first + 64):
                row[np.uint64(slot)] = 0
    return found


@kernel
def assign_slots(sets: Items, slots: Items, local: Items, members: Items, groups: Indices) -> int:
    """Split sets into groups of one pivot, their first item, and number each group's other items.

    groups[g] is (first set, first member); the group's items are members[first member:], in slot order.
    Returns the number of groups. `slots` comes and is left zeroed.
    """
    count = used = 0
    for row in range(len(sets) + 1):
        if row == 0 or row == len(sets) or sets[row, 0] != sets[row - 1, 0]:
            for member in range(groups[count - 1, 1] if count else 0, used):
                slots[members[member]] = 0
            groups[count, 0], groups[count, 1] = row, used
            count += 1
        for column in range(1, sets.shape[1] if row < len(sets) else 0):
            item = sets[row, column]
            if slots[item] == 0:
                members[used] = item
                used += 1
                slots[item] = used - groups[count - 1, 1]
            local[row, column - 1] = slots[item] + SPARE - 1
    return count - 1


@kernel
def _count_block(local: Items, bitmaps: Words, words: int, prefixes: Words, sign: int, counts: Counts) -> None:
    """Each set costs one AND on its parent, which it mostly shares with the set before it."""
    last = local.shape[1] - 1
    for row in range(len(local)):
        depth = 0
        while row and depth < last and local[row, depth] == local[row - 1, depth]:
            depth += 1
        for column in range(depth, last):
            slot = np.uint32(local[row, column])
            for word in range(words):
                prefixes[column + 1, word] = prefixes[column, word] & bitmaps[slot, word]
        slot, parent, total = np.uint32(local[row, last]), np.uint32(last), 0
        for word in range(words):
            total += popcount(prefixes[parent, word] & bitmaps[slot, word])
        counts[row] += sign * total


@kernel
def count_sets(
    row_starts: Items,
    row_items: Items,
    item_starts: Items,
    item_rows: Items,
    chosen: Mask,
    sign: int,
    pivots: Items,
    groups: Indices,
    members: Items,
    local: Items,
    slots: Items,
    bitmaps: Words,
    prefixes: Words,
    counts: Counts,
) -> None:
    """For each pivot, draw a bitmap of each other item over the pivot's rows alone, then AND and count."""
    for group in range(len(pivots)):
        pivot = pivots[group]
        if pivot >= len(item_starts) - 1:
            continue
        first, stop = groups[group, 0], groups[group + 1, 0]
        others = members[groups[group, 1] : groups[group + 1, 1]]
        for slot in range(len(others)):
            slots[others[slot]] = slot + SPARE
        entry, end = item_starts[pivot], item_starts[pivot + 1]
        while entry < end:
            drawn = 0
            while entry < end and drawn < 64 * _BLOCK_WORDS:
                row = _visit(row_starts, row_items, item_rows, entry)
                entry += 1
                if chosen[row]:
                    word, bit = np.uint64(drawn >> 6), np.uint64(1) << np.uint64(drawn & 63)
                    for other in range(np.uint32(row_starts[row]), np.uint32(row_starts[row + np.uint64(1)])):
                        bitmaps[np.uint32(slots[np.uint32(row_items[other])]), word] |= bit
                    drawn += 1
            words = (drawn + 63) >> 6
            if words:
                _count_block(local[first:stop], bitmaps, words, prefixes, sign, counts[first:stop])
            for slot in range(SPARE, SPARE + len(others)):
                for used in range(words):
                    bitmaps[slot, used] = 0
        for slot in range(len(others)):
            slots[others[slot]] = others[slot] % SPARE


def spare_slots(items: int) -> Items:
    return np.arange(items, dtype=np.int32) % SPARE


def scratch(items: int, members: int, size: int) -> tuple[Items, Words, Words]:
    """The slots, bitmaps and prefixes that count_sets needs."""
    width = _BLOCK_WORDS + 8  # Not a power of two, or all the bitmaps would share a few cache sets.
    return (
        spare_slots(items),
        np.zeros((SPARE + members, width), np.uint64),
        np.full((size, width), ~np.uint64(0)),
    )
