"""Setting a basket's bits, in the shortest filter that fits."""

import numpy as np

from bloomtally.counting.filters import MAX_LOG_BITS, MIN_LOG_BITS
from bloomtally.native.arrays import Bytes, Indices, Items, Positions, Words
from bloomtally.native.instructions import (
    LANES,
    either,
    lane_ones,
    load,
    plus,
    popcount,
    prefetch,
    spread,
    store,
    summed,
)
from bloomtally.native.kernel import kernel

# An item's pattern is its filter at one length that fits most baskets, so that adding it is a few ORs.
PATTERN_LOG_BITS = 11
PATTERN_WORDS = 4 * LANES

_AHEAD = 12  # Patterns lie far apart, so they are fetched this many items early.
_ONE = np.uint64(1)


@kernel
def _set_bits(positions: Positions, item: int, bits: int, words: Words) -> None:
    for hash_ in range(positions.shape[1]):
        position = np.uint64(positions[item, hash_] & (bits - 1))
        words[position >> np.uint64(6)] |= _ONE << (position & np.uint64(63))


@kernel
def draw_patterns(positions: Positions, patterns: Words) -> None:
    for item in range(len(positions)):
        _set_bits(positions, item, 1 << PATTERN_LOG_BITS, patterns[item])


@kernel
def _fold(words: Words, at: int, half: int, keep: bool) -> int:
    """The ones of a filter folded in two. With `keep`, the fold replaces its first half."""
    total = 0
    for low in range(at, at + half if half >= LANES else at, LANES):
        folded = either(load(words, low), load(words, low + half))
        if keep:
            store(words, low, folded)
        else:
            total += summed(lane_ones(folded))
    for low in range(at, at + half if half < LANES else at):
        word = words[np.uint64(low)] | words[np.uint64(low + half)]
        if keep:
            words[np.uint64(low)] = word
        else:
            total += popcount(word)
    return total


@kernel
def encode(
    starts: Indices,
    items: Items,
    positions: Positions,
    patterns: Words,
    words: Words,
    word_starts: Indices,
    log_bits: Bytes,
) -> None:
    """Give each basket the shortest filter that it fills at most half.

    Folding a filter in two never makes it emptier, so start long and fold until the next fold would overfill.
    """
    at = 0
    for basket in range(len(log_bits)):
        first, last = starts[basket], starts[basket + 1]
        hashes, length = (last - first) * positions.shape[1], PATTERN_LOG_BITS
        a = b = c = d = spread(0)
        for entry in range(first, last):
            ahead = items[np.uint64(min(entry + _AHEAD, len(items) - 1))] * PATTERN_WORDS
            for part in range(4):
                prefetch(patterns, ahead + part * LANES)
            pattern = items[np.uint64(entry)] * PATTERN_WORDS
            a, b = either(a, load(patterns, pattern)), either(b, load(patterns, pattern + LANES))
            c, d = (
                either(c, load(patterns, pattern + 2 * LANES)),
                either(d, load(patterns, pattern + 3 * LANES)),
            )
        for part, lanes in enumerate((a, b, c, d)):
            store(words, at + part * LANES, lanes)
        ones = plus(plus(lane_ones(a), lane_ones(b)), plus(lane_ones(c), lane_ones(d)))
        if 2 * hashes > 1 << length and 2 * summed(ones) > 1 << length:
            while length < MAX_LOG_BITS and 2 * hashes > 1 << length:
                length += 1
            row = words[at : at + (1 << (length - MIN_LOG_BITS))]
            for word in range(len(row)):
                row[word] = 0
            for entry in range(first, last):
                _set_bits(positions, items[entry], 1 << length, row)
        while length > MIN_LOG_BITS:
            half = 1 << (length - MIN_LOG_BITS - 1)
            if 4 * hashes > 1 << length and 4 * _fold(words, at, half, False) > 1 << length:
                break
            _fold(words, at, half, True)
            length -= 1
        word_starts[basket] = at
        log_bits[basket] = length
        at += 1 << (length - MIN_LOG_BITS)
