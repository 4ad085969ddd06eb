"""How many items a worker could name, given similar baskets in plaintext.

The worker can split each basket into pseudonyms, so the encoding is a substitution cipher. Half of the
baskets play the worker's, known only by their items' ranks, and the other half its plaintext. These are two
attacks among many: what they name is a floor on what could be named.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from bloomtally.plugin import Counts, Indices, InputError, Items, Mask, kernel

MATCHED = 3072  # The commonest items, matched by co-occurrence. The rest keep their match by rank.
ANCHORS = 768
FIRST_ANCHORS = 8
ROUNDS = 2  # For each number of anchors.

Matrix = NDArray[np.float32]


@dataclass(frozen=True)
class Naming:
    """What one attack got right."""

    named: Items  # Commonest first.
    occurrences: float  # Their share of all item occurrences in the worker's half.


@dataclass(frozen=True)
class Exposure:
    baskets: int
    items: int  # In the worker's half.
    by_rank: Naming
    by_cooccurrence: Naming


def exposure(starts: Indices, items: Items, seed: int = 0) -> Exposure:
    """Basket i holds items[starts[i]:starts[i + 1]], maybe with repeats."""
    baskets, random = len(starts) - 1, np.random.default_rng(seed)
    workers = random.permutation(baskets) < baskets // 2
    counts, plain_counts = (
        _holders(starts, items, half, int(items.max(initial=0)) + 1) for half in (workers, ~workers)
    )
    if not counts.any() or not plain_counts.any():
        raise InputError("there are too few baskets to split in two: give a larger file")
    # Ties fall at random, or the items' own numbers would give them away.
    ranked, plain_ranked = (np.lexsort((random.random(len(c)), -c)) for c in (counts, plain_counts))
    guess = np.arange(len(ranked))  # The worker's item of rank r is taken for the plaintext's of rank guess[r].

    def naming() -> Naming:
        named = ranked[(plain_ranked[guess] == ranked) & (counts[ranked] > 0)]
        return Naming(named.astype(np.int32), float(counts[named].sum() / counts.sum()))

    by_rank = naming()
    top = min(MATCHED, len(ranked))
    guess[:top] = _match(
        _cooccurrence(starts, items, workers, ranked, top),
        _cooccurrence(starts, items, ~workers, plain_ranked, top),
    )
    return Exposure(baskets, int(np.count_nonzero(counts)), by_rank, naming())


def _match(seen: Matrix, known: Matrix) -> Indices:
    """Describe each item by how often it meets the anchors, the commonest items as matched so far."""
    guess = np.arange(len(seen))
    anchors = FIRST_ANCHORS
    while True:
        last = anchors >= min(ANCHORS, len(seen))
        for turn in range(ROUNDS):
            width = len(seen) if last and turn == ROUNDS - 1 else min(len(seen), 3 * anchors)
            columns = np.arange(min(anchors, len(seen)))
            ours, theirs = _profiles(seen, width, columns), _profiles(known, width, guess[columns])
            distance = (ours**2).sum(axis=1)[:, None] + (theirs**2).sum(axis=1) - 2 * ours @ theirs.T
            # The best assignment stays the same, and is found sooner where no column is cheap for every row.
            distance -= distance.min(axis=1, keepdims=True)
            distance -= distance.min(axis=0)
            guess[:width] = linear_sum_assignment(distance)[1]
        if last:
            return guess
        anchors = min(ANCHORS, anchors * 3 // 2)


def _profiles(roots: Matrix, width: int, anchors: Indices) -> Matrix:
    profiles = np.column_stack([roots.diagonal()[:width], roots[:width, anchors]])
    # An anchor's count with itself would only confirm the last guess. Its closest companion's stands in.
    own = (anchors, np.arange(len(anchors)) + 1)
    profiles[own] = 0
    profiles[own] = profiles[anchors, 1:].max(axis=1)
    return profiles


@kernel
def _holders(starts: Indices, items: Items, chosen: Mask, size: int) -> Counts:
    counts, last_seen = np.zeros(size, np.int64), np.full(size, -1)
    for basket in range(len(chosen)):
        if chosen[basket]:
            for item in items[starts[basket] : starts[basket + 1]]:
                counts[item] += last_seen[item] != basket
                last_seen[item] = basket
    return counts


@kernel
def _count_pairs(starts: Indices, ranks: Indices, chosen: Mask, pairs: Items) -> None:
    held, last_seen = np.empty(len(pairs), np.int64), np.full(len(pairs), -1)
    for basket in range(len(chosen)):
        size = 0
        for rank in ranks[starts[basket] : starts[basket + 1]]:
            if chosen[basket] and rank < len(pairs) and last_seen[rank] != basket:
                held[size], last_seen[rank] = rank, basket
                size += 1
        for one in held[:size]:
            for other in held[:size]:
                pairs[one, other] += 1


def _cooccurrence(starts: Indices, items: Items, chosen: Mask, ranked: Indices, top: int) -> Matrix:
    """By rank. Square roots, since those of counts all have about the same noise."""
    pairs = np.zeros((top, top), np.int32)
    _count_pairs(starts, np.argsort(ranked)[items], chosen, pairs)
    return np.sqrt(pairs + 0.375).astype(np.float32)
