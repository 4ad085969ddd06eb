"""A depth-first search below one item, the pivot, over bitmaps of the baskets that hold it.

A node is a set with its baskets, and a list of the items that are frequent with it. The search goes through the list,
and adds each item in turn. Items before that one are *passed*: their sets are found elsewhere. So where a passed item
is in all of a node's baskets, nothing below it is closed. A later item that is in them all joins the set at once.
"""

import numpy as np

from bloomtally.native.arrays import Counts, Indices, Items, Words
from bloomtally.native.instructions import LANES, both, lane_ones, load, occupied, plus, spread, store, summed
from bloomtally.native.kernel import kernel

# The columns of the stack, which has a row for each depth.
NEXT, STOP, LISTED, BLOCKS, LENGTH = range(5)
STEP_WORK = 1 << 24  # Blocks that one call looks at, so that a search can be stopped.


@kernel
def count_partners(row_starts: Items, row_items: Items, rows: Items, counts: Items) -> None:
    for entry in range(len(rows)):
        for other in range(row_starts[rows[entry]], row_starts[rows[entry] + 1]):
            counts[np.uint32(row_items[np.uint64(other)])] += 1


@kernel
def draw(row_starts: Items, row_items: Items, rows: Items, slots: Items, bitmaps: Words) -> None:
    for entry in range(len(rows)):
        bit = np.uint64(1) << np.uint64(entry & 63)
        for other in range(row_starts[rows[entry]], row_starts[rows[entry] + 1]):
            bitmaps[np.uint32(slots[np.uint32(row_items[np.uint64(other)])]), np.uint64(entry >> 6)] |= bit


@kernel
def _support(bitmaps: Words, slot: int, baskets: Words, places: Items, depth: int, blocks: int) -> int:
    """How many baskets at this depth hold an item. They are kept as their non-empty blocks, with places."""
    total = spread(0)
    for block in range(blocks):
        item = load(bitmaps, slot * bitmaps.shape[1] + places[np.uint64(depth), np.uint64(block)])
        total = plus(total, lane_ones(both(item, load(baskets, depth * baskets.shape[1] + block * LANES))))
    return summed(total)


@kernel
def _narrow(
    bitmaps: Words, slot: int, baskets: Words, places: Items, depth: int, blocks: int, to: int
) -> tuple[int, int]:
    """Put those baskets at another depth, or the same. Returns how many they are, and their blocks."""
    total = spread(0)
    kept = 0
    for block in range(blocks):
        place = places[np.uint64(depth), np.uint64(block)]
        item = load(bitmaps, slot * bitmaps.shape[1] + place)
        lanes = both(item, load(baskets, depth * baskets.shape[1] + block * LANES))
        store(baskets, to * baskets.shape[1] + kept * LANES, lanes)
        places[np.uint64(to), np.uint64(kept)] = place
        kept += occupied(lanes) != 0
        total = plus(total, lane_ones(lanes))
    return summed(total), kept


@kernel
def descend(
    bitmaps: Words,
    members: Items,
    threshold: int,
    maximal: bool,
    stack: Indices,
    lists: Items,
    supports: Counts,
    baskets: Words,
    places: Items,
    head: Items,
    depth: int,
    sizes: Indices,
    counts: Counts,
    items: Items,
) -> tuple[int, int, int]:
    """Go on from a depth. Returns the depth reached, which is -1 at the end, and how many sets and items it wrote."""
    made = written = work = 0
    while depth >= 0 and work < STEP_WORK and made < len(sizes) and written + len(head) <= len(items):
        at = stack[depth, NEXT]
        if at == stack[depth, STOP]:
            depth -= 1
            continue
        stack[depth, NEXT] += 1
        below = depth + 1
        above, own = lists[depth], lists[below]
        count, blocks = _narrow(bitmaps, above[at], baskets, places, depth, stack[depth, BLOCKS], below)
        work += blocks * stack[depth, LISTED]

        passed = 0
        support = 0
        for other in range(at):
            slot = above[np.uint64(other)]
            support = _support(bitmaps, slot, baskets, places, below, blocks)
            if support == count:
                break
            own[np.uint64(passed)] = slot
            passed += support >= threshold
        if support == count:
            continue

        length = stack[depth, LENGTH] + 1
        head[length - 1] = members[above[at]]
        listed = passed
        for other in range(at + 1, stack[depth, LISTED]):
            slot = above[np.uint64(other)]
            support = _support(bitmaps, slot, baskets, places, below, blocks)
            if support == count:
                head[np.uint64(length)] = members[np.uint64(slot)]
                length += 1
            elif support >= threshold:  # The rarest go first, since they leave the least to search.
                place = np.uint64(listed)
                while place > np.uint64(passed) and supports[place - np.uint64(1)] > support:
                    own[place] = own[place - np.uint64(1)]
                    supports[place] = supports[place - np.uint64(1)]
                    place -= np.uint64(1)
                own[place] = slot
                supports[place] = support
                listed += 1

        stop = listed
        wanted = True
        if maximal:
            # The last items that are frequent all together need no search: only their union can be maximal.
            ahead, left = below, blocks
            while stop > passed and _support(bitmaps, own[stop - 1], baskets, places, ahead, left) >= threshold:
                stop -= 1
                count, left = _narrow(bitmaps, own[stop], baskets, places, ahead, left, below + 1)
                ahead = below + 1
            for other in range(stop - 1, -1, -1):
                if _support(bitmaps, own[np.uint64(other)], baskets, places, ahead, left) >= threshold:
                    wanted = False
                    break
        if wanted:
            for column in range(length):
                items[np.uint64(written + column)] = head[np.uint64(column)]
            for other in range(stop, listed):
                items[np.uint64(written + length + other - stop)] = members[own[other]]
            sizes[made] = length + listed - stop
            counts[made] = count
            written += sizes[made]
            made += 1
        if stop > passed:
            depth = below
            stack[depth, NEXT] = passed
            stack[depth, STOP] = stop
            stack[depth, LISTED] = listed
            stack[depth, BLOCKS] = blocks
            stack[depth, LENGTH] = length
    return depth, made, written
