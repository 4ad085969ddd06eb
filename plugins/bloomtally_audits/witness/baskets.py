"""Plain operations on baskets in arrays."""

import numpy as np

from bloomtally.plugin import Counts, Indices, Items, Mask, Sample, Words, kernel, popcount, spans, starts_of

NO_BASKETS = Sample(np.zeros(1, np.int64), np.empty(0, np.int32))


def size_of(baskets: Sample) -> int:
    return len(baskets.starts) - 1


def take(baskets: Sample, rows: Indices) -> Sample:
    lengths = np.diff(baskets.starts)[rows]
    return Sample(starts_of(lengths), baskets.items[spans(baskets.starts[rows], lengths)])


def keeping(baskets: Sample, kept: Mask) -> Sample:
    """The same baskets with only the marked entries of `items`."""
    return Sample(starts_of(kept.view(np.uint8))[baskets.starts], baskets.items[kept])


@kernel
def _mark(starts: Indices, columns: Items, bitmaps: Words) -> None:
    for basket in range(len(starts) - 1):
        for column in columns[starts[basket] : starts[basket + 1]]:
            bitmaps[column, basket >> 6] |= np.uint64(1) << np.uint64(basket & 63)


@kernel
def _count(bitmaps: Words, sets: Items, counts: Counts) -> None:
    shared = np.empty(bitmaps.shape[1], np.uint64)
    for row in range(len(sets)):
        fresh = row == 0
        for column in range(sets.shape[1] - 1):
            fresh |= sets[row, column] != sets[row - 1, column]
        if fresh:  # Neighbours often differ only in their last item.
            shared[:] = ~np.uint64(0)
            for column in range(sets.shape[1] - 1):
                bitmap = bitmaps[sets[row, column]]
                for word in range(len(shared)):
                    shared[word] &= bitmap[word]
        bitmap, total = bitmaps[sets[row, -1]], 0
        for word in range(len(shared)):
            total += popcount(shared[word] & bitmap[word])
        counts[row] += total


def count(baskets: Sample, sets: Items) -> Counts:
    """How many of the baskets hold each set."""
    counts = np.zeros(len(sets), np.int64)
    if not len(sets):
        return counts
    # Items may have high numbers, so nothing here goes through them all.
    column = np.zeros(max(sets.max(), baskets.items.max(initial=0)) + 1, np.int32)
    places = np.arange(sets.size).reshape(sets.shape)
    column[sets] = places
    wanted = sets[column[sets] == places]  # Of an item's places, one was written last.
    column[wanted] = np.arange(len(wanted)) + 1  # Column 0 takes the items of no interest.
    columns, held = column[sets], column[baskets.items]
    step = 1 << 14  # Few enough baskets that the bitmaps stay in the cache.
    for first in range(0, size_of(baskets), step):
        starts = baskets.starts[first : first + step + 1]
        bitmaps = np.zeros((len(wanted) + 1, (len(starts) + 62) // 64), np.uint64)
        _mark(starts, held, bitmaps)
        _count(bitmaps, columns, counts)
    return counts


def pairs_in(baskets: Sample) -> Items:
    """Every pair of items that some basket holds."""
    places = np.arange(len(baskets.items))
    later = np.repeat(baskets.starts[1:], np.diff(baskets.starts)) - places - 1
    found = np.empty(0, np.int64)
    for piece in np.array_split(places, later.sum() // 4_000_000 + 1):
        one = np.repeat(baskets.items[piece], later[piece]).astype(np.int64)
        other = baskets.items[spans(piece + 1, later[piece])].astype(np.int64)
        keys = (np.minimum(one, other) << 32 | np.maximum(one, other))[one != other]
        keys = np.sort(np.concatenate([found, keys]))
        found = keys[np.diff(keys, prepend=-1) > 0]
    return np.column_stack([found >> 32, found & 0xFFFFFFFF]).astype(np.int32)
