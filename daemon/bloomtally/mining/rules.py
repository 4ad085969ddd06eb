"""Rules from frequent sets: the paper's Algorithm 2, on the items of a set in place of its bits.

Any subset of a set is reached by dropping its columns from the right, since that leaves the others in place.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import numpy as np

from bloomtally.mining.itemsets import Itemsets
from bloomtally.mining.result import Rules
from bloomtally.native.arrays import Counts, Indices, Items, Mask, starts_of
from bloomtally.native.instructions import popcount
from bloomtally.native.kernel import kernel

_STEP = 1 << 19  # Rules made at a time, so that memory follows the rules kept.


@dataclass(frozen=True)
class Lattice:
    """All levels as one table, with the most frequent sets first, for sets whose items ascend."""

    sets: Items  # Padded with -1.
    sizes: Indices
    counts: Counts
    rows: Sequence[Indices]  # For each level, where its sets stand.

    @classmethod
    def of(cls, itemsets: Itemsets) -> Lattice:
        levels = itemsets.levels
        lengths = np.array([len(level) for level in levels], np.int64)
        counts = np.concatenate([np.empty(0, np.int64), *(level.counts for level in levels)])
        below_highest = counts.max(initial=0) - counts
        # In the narrowest type that holds them, numpy often sorts in linear time.
        order = np.argsort(below_highest.astype(np.min_scalar_type(below_highest.max(initial=0))), kind="stable")
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        rows = [places[first:stop] for first, stop in pairwise(starts_of(lengths))]
        sizes = np.repeat(np.arange(1, len(levels) + 1), lengths)[order]
        return cls(_stacked([level.sets for level in levels], rows), sizes, counts[order], rows)


@dataclass(frozen=True)
class Made:
    """Some of a query's rules."""

    rules: Rules
    weighed: int  # With those that were redundant.
    highest_left: int  # No later rule has a higher count.


def needed_counts(antecedents: Counts, confidence: Fraction) -> Counts:
    """The count that a rule needs, by that of its antecedent."""
    distinct, places = np.unique(antecedents, return_inverse=True)
    return np.array([math.ceil(confidence * count) for count in distinct.tolist()], np.int64)[places]


def possible_rules(sizes: Indices) -> int:
    return int(min((2.0 ** np.minimum(sizes, 62) - 2).sum(), 2.0**62))


def _stacked(blocks: Iterable[np.ndarray], rows: Sequence[Indices]) -> Items:
    table = np.full((sum(map(len, rows)), max(1, len(rows))), -1, np.int32)
    for places, block in zip(rows, blocks, strict=False):
        table[places, : block.shape[1]] = block
    return table


@kernel
def _is_redundant(
    whole: int, antecedent: int, right: int, sizes: Indices, counts: Counts, drop: Items, stack: Indices
) -> bool:
    """Whether the same consequent follows as confidently from only some of the antecedent."""
    confidence = counts[whole] / counts[antecedent]
    stack[0, 0], stack[0, 1], stack[0, 2] = whole, antecedent, sizes[whole]
    depth = 1
    while depth:
        depth -= 1
        both, left, columns = stack[depth, 0], stack[depth, 1], stack[depth, 2]
        for column in range(columns if sizes[left] > 1 else 0):
            if not right >> column & 1:
                smaller = drop[both, column]
                fewer = drop[left, column - popcount(np.uint64(right & ((1 << column) - 1)))]
                if counts[smaller] / counts[fewer] >= confidence:
                    return True
                stack[depth, 0], stack[depth, 1], stack[depth, 2] = smaller, fewer, column
                depth += 1
    return False


@kernel
def _make_rules(
    wholes: Indices,
    sets: Items,
    sizes: Indices,
    counts: Counts,
    drop: Items,
    needed: Counts,
    may_follow: Mask,
    non_redundant: bool,
    stacks: Indices,
    rules: Items,
) -> tuple[int, int, int]:
    """Write a step's rules as (whole, antecedent, consequent). Returns the rules made and weighed, and sets done."""
    made, weighed, stack = 0, 0, stacks[0]
    for done in range(len(wholes)):
        if weighed >= _STEP:
            return made, weighed, done
        whole = wholes[done]
        stack[0, 0], stack[0, 1], stack[0, 2] = whole, 0, sizes[whole]
        depth = 1
        while depth:
            depth -= 1
            left, moved, columns = stack[depth, 0], stack[depth, 1], stack[depth, 2]
            for column in range(columns if sizes[left] > 1 else 0):
                antecedent, right = int(drop[left, column]), moved | 1 << column
                # Moving more items to the right only lowers confidence, so a failure ends the branch.
                if counts[whole] < needed[antecedent] or not may_follow[sets[whole, column]]:
                    continue
                stack[depth, 0], stack[depth, 1], stack[depth, 2] = antecedent, right, column
                depth += 1
                weighed += 1
                if non_redundant and _is_redundant(whole, antecedent, right, sizes, counts, drop, stacks[1]):
                    continue
                consequent = whole
                for other in range(sizes[whole] - 1, -1, -1):
                    if not right >> other & 1:
                        consequent = drop[consequent, other]
                rules[made, 0], rules[made, 1], rules[made, 2] = whole, antecedent, consequent
                made += 1
    return made, weighed, len(wholes)


def rules_of(
    itemsets: Itemsets,
    table: Lattice,
    wholes: Indices,
    confidence: Fraction,
    may_follow: Mask,
    non_redundant: bool,
    base: int = 1,
    slack: int = 0,
) -> Iterator[Made]:
    """The confident rules that these ascending rows of the table form, in at least one part."""
    smaller = (below[subsets] for below, subsets in zip(table.rows, itemsets.subsets[1:], strict=False))
    drop = _stacked([*itemsets.subsets[:1], *smaller], table.rows)
    # Of rounded counts, the antecedent's is taken at its highest and the whole set's at its lowest.
    needed = needed_counts(table.counts + base - 1, confidence) + slack
    tested = possible_rules(table.sizes[wholes])
    longest = table.sets.shape[1]
    stacks, made = (
        np.empty((2, longest * longest + 1, 3), np.int64),
        np.empty((_STEP + 2**longest, 3), np.int32),
    )
    while True:
        count, weighed, done = _make_rules(
            wholes,
            table.sets,
            table.sizes,
            table.counts,
            drop,
            needed,
            may_follow,
            non_redundant,
            stacks,
            made,
        )
        whole, antecedent, consequent = made[:count].T
        sides = table.sets.take(antecedent, axis=0), table.sets.take(consequent, axis=0)
        counts = table.counts[whole], table.counts[antecedent], table.counts[consequent]
        wholes = wholes[done:]
        yield Made(Rules(*sides, *counts, tested, slack), weighed, int(table.counts[wholes[:1]].sum()))
        if not len(wholes):
            return
