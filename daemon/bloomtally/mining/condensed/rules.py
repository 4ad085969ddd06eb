"""Rules from sets whose subsets were not listed. Each side is counted when a rule needs it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from bloomtally.mining.itemsets import count_padded, distinct_sets
from bloomtally.mining.result import Rules
from bloomtally.mining.rules import Lattice, Made, needed_counts, possible_rules
from bloomtally.native.arrays import Counts, Floats, Indices, Items, Mask

_STEP = 1 << 19  # Sides counted at a time.
_TRY_WEIGHT = 10  # Counting one part of an antecedent takes as long as weighing so many rules.


@dataclass(frozen=True)
class _Parts:
    """Subsets, each as the columns that it keeps of some row. It may still lose those before `bounds`."""

    rows: Indices
    kept: Mask
    bounds: Indices

    @classmethod
    def whole(cls, kept: Mask) -> _Parts:
        return cls(np.arange(len(kept)), kept, np.full(len(kept), kept.shape[1]))

    def take(self, chosen: Mask | slice) -> _Parts:
        return _Parts(self.rows[chosen], self.kept[chosen], self.bounds[chosen])

    def steps(self) -> list[_Parts]:
        """As a stack, with the first on top."""
        step = max(1, _STEP // self.kept.shape[1])
        return [self.take(slice(first, first + step)) for first in range(0, len(self.rows), step)][::-1]

    def smaller(self, may_go: Mask | bool = True) -> _Parts:
        """Each with one column less, but none empty."""
        may_go = may_go & self.kept & (np.arange(self.kept.shape[1]) < self.bounds[:, None])
        parents, columns = np.nonzero(may_go & (self.kept.sum(axis=1) > 1)[:, None])
        kept = self.kept[parents]
        kept[np.arange(len(kept)), columns] = False
        return _Parts(self.rows[parents], kept, columns)


def rules_by_counting(
    count: Callable[[Items], Counts],
    table: Lattice,
    wholes: Indices,
    confidence: Fraction,
    may_follow: Mask,
    non_redundant: bool,
) -> Iterator[Made]:
    """As mining.rules.rules_of."""

    def counted(sets: Items, kept: Mask) -> tuple[Items, Counts]:
        distinct, places = distinct_sets(np.where(kept, sets, -1))
        return distinct[places], count_padded(count, distinct)[places]

    sets, counts = table.sets[wholes], table.counts[wholes]
    tested = possible_rules(table.sizes[wholes])
    nothing = Rules(sets[:0], sets[:0], counts[:0], counts[:0], counts[:0], tested)
    every = _Parts.whole(sets >= 0)
    stack = every.steps() or [every]
    while stack:
        parts = stack.pop()
        parts = parts.smaller(may_follow[sets[parts.rows]])
        antecedents, left = counted(sets[parts.rows], parts.kept)
        fit = counts[parts.rows] >= needed_counts(left, confidence)
        confident = parts.take(fit)
        # Moving more items to the right only lowers confidence, so a failure ends the branch.
        stack += confident.steps()
        if non_redundant:
            redundant = np.zeros(len(confident.rows), np.bool_)
            confidences = counts[confident.rows] / left[fit]
            for tried in _find_redundant(counted, sets[confident.rows], confident.kept, confidences, redundant):
                yield Made(nothing, _TRY_WEIGHT * tried, int(counts[0]))
            fit[fit] = ~redundant
        parts = parts.take(fit)
        consequents, right = counted(sets[parts.rows], ~parts.kept)
        rules = Rules(antecedents[fit], consequents, counts[parts.rows], left[fit], right, tested)
        yield Made(rules, len(confident.rows), max((int(counts[later.rows[0]]) for later in stack), default=0))


def _find_redundant(
    counted: Callable[[Items, Mask], tuple[Items, Counts]],
    sets: Items,
    antecedents: Mask,
    confidences: Floats,
    redundant: Mask,
) -> Iterator[int]:
    """Mark the rules whose consequent follows as confidently from part of the antecedent. Yields each step's tries."""
    stack = _Parts.whole(antecedents).steps()
    while stack:
        parts = stack.pop()
        parts = parts.take(~redundant[parts.rows]).smaller()
        both = counted(sets[parts.rows], parts.kept | ~antecedents[parts.rows])[1]
        left = counted(sets[parts.rows], parts.kept)[1]
        redundant[parts.rows[both / left >= confidences[parts.rows]]] = True
        stack += parts.steps()
        yield len(parts.rows)
