"""Random bits that bring each filter to exactly half full, so that its count of ones says nothing.

Every step treats all of a filter's free bits alike, so each choice of them is as likely as any other.
Chance comes from eight xoshiro256++ generators side by side, seeded by the system for each chunk.
"""

import math
import os
from typing import TypeAlias

import numpy as np

from bloomtally.counting.filters import MAX_LOG_BITS, MIN_LOG_BITS
from bloomtally.native.arrays import Bytes, Indices, Words
from bloomtally.native.kernel import kernel
from bloomtally.native.lanes import (
    LANES,
    Lanes,
    added,
    both,
    differing,
    either,
    load,
    ones,
    shifted_down,
    shifted_up,
    spread,
    store,
)

State: TypeAlias = tuple[Lanes, Lanes, Lanes, Lanes]

_DIGITS = 7  # A sprinkling's density is a whole number of 2^-7.
_FEW = 5  # This many missing bits in 512 are quicker set one by one.


@kernel
def _rotated(words: Lanes, by: int) -> Lanes:
    return either(shifted_up(words, spread(by)), shifted_down(words, spread(64 - by)))


@kernel
def _draw(state: State) -> tuple[Lanes, State]:
    a, b, c, d = state
    chance = added(_rotated(added(a, d), 23), a)
    c, d = differing(c, a), differing(d, b)
    return chance, (differing(a, d), differing(b, c), differing(c, shifted_up(b, spread(17))), _rotated(d, 45))


@kernel
def _pad(words: Words, starts: Indices, log_bits: Bytes, scratch: Words, padded: Words) -> None:
    state = load(scratch, 0), load(scratch, LANES), load(scratch, 2 * LANES), load(scratch, 3 * LANES)
    # From LANES - n on, these have the first n words set.
    masks = np.zeros(2 * LANES, np.uint64)
    for lane in range(LANES):
        masks[lane] = ~np.uint64(0)
    at = 0
    for basket in range(len(log_bits)):
        size = 1 << (log_bits[basket] - MIN_LOG_BITS)
        inside, missing = load(masks, max(LANES - size, 0)), 32 * size
        for word in range(0, size, LANES):
            lanes = both(load(words, starts[basket] + word), inside)
            store(padded, at + word, lanes)
            missing -= ones(lanes)

        # Sprinkle a little less than is missing over the whole filter, and throw away a try that overshoots.
        while missing > _FEW * ((size + LANES - 1) // LANES) + 1:
            density = int((missing - math.sqrt(missing)) * (1 << _DIGITS) / (32 * size + missing))
            left = 32 * size
            for word in range(0, size, LANES):
                sprinkled = spread(0)
                for digit in range(_DIGITS):  # OR halves the share of zeros, and AND the share of ones.
                    chance, state = _draw(state)
                    sprinkled = either(
                        both(sprinkled, chance), both(either(sprinkled, chance), spread(-(density >> digit & 1)))
                    )
                lanes = either(load(padded, at + word), both(sprinkled, inside))
                store(scratch, word, lanes)
                left -= ones(lanes)
            if left >= 0:
                missing = left
                for word in range(0, size, LANES):
                    store(padded, at + word, load(scratch, word))

        draws = 0
        while missing > 0:
            if draws % LANES == 0:
                chance, state = _draw(state)
                store(scratch, 0, chance)
            position = scratch[np.uint64(draws % LANES)] >> np.uint64(64 - MAX_LOG_BITS)
            index, bit = (
                np.uint64(at) + (position >> np.uint64(6) & np.uint64(size - 1)),
                np.uint64(1) << (position & np.uint64(63)),
            )
            missing -= padded[index] & bit == 0
            padded[index] |= bit
            draws += 1
        at += size


def pad(words: Words, starts: Indices, log_bits: Bytes) -> Words:
    """The filters at these starts, one after another, each exactly half full."""
    total = int((1 << (log_bits.astype(np.int64) - MIN_LOG_BITS)).sum())
    scratch, padded = np.empty(1 << (MAX_LOG_BITS - MIN_LOG_BITS), np.uint64), np.empty(total + LANES, np.uint64)
    scratch[: 4 * LANES] = np.frombuffer(os.urandom(32 * LANES), np.uint64)
    _pad(words, starts, log_bits, scratch, padded)
    return padded[:total]
