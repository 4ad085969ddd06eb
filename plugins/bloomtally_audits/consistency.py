"""Could any data set give these counts? A guard against faults in counting, storing and rounding.

Where the sample is all of the baskets, it is that data set, and every count is counted again. Otherwise the
question is NP-complete (Theorem 3), and the audit checks what Theorems 1 and 2 ask: the baskets outside the
sample must leave no cell of a maximal set below zero.
"""

import numpy as np

from bloomtally.plugin import Case, Counts, Finding, Itemsets, Level, Mask, Verdict, hookimpl
from bloomtally_audits.inverse import Bounds
from bloomtally_audits.inverse.cells import negative_cell
from bloomtally_audits.inverse.published import counts_in
from bloomtally_audits.sentences import group_finding
from bloomtally_audits.witness.baskets import count, size_of

REMEDY = "no setting helps, as the counts are at fault: start the worker with an empty --state-dir to count again"


@hookimpl
def bloomtally_audit(case: Case) -> Verdict:
    fault = _in_table(case) or _in_rounding(case) or _in_counts(case)
    return Verdict("undecided", (fault,), REMEDY) if fault else Verdict("passed")


def _in_table(case: Case) -> Finding | None:
    for size, level in enumerate(case.exact.levels, 1):
        if level.size != size:
            return Finding(f"sets of {level.size} items are released, but none of {size}")
    for level, subsets in zip(case.exact.levels, case.exact.subsets, strict=True):
        fault = (
            _first(level, subsets.min(axis=1) < 0, "{0} is released without one of its subsets")
            or _first(level, level.find(level.sets) != np.arange(len(level)), "{0} is released twice")
            or _first(level, _due(case, level) < case.threshold, "{0} is released below the threshold")
        )
        if fault:
            return fault
    for level in case.border[: case.max_length]:
        if fault := _first(level, _due(case, level) >= case.threshold, "{0} reaches the threshold but is left out"):
            return fault
    return None


def _in_rounding(case: Case) -> Finding | None:
    base = case.policy.base
    total, most = case.release.baskets, case.exact.baskets + (case.policy.min_group - 1) * bool(len(case.previous))
    if total not in (case.exact.baskets // base * base, most // base * base) or case.threshold % base:
        return Finding(f"the total or the threshold is not rounded to {base}")
    if len(case.release) != len(case.exact):
        return Finding(f"{len(case.release):,} sets are released, of {len(case.exact):,} counted")
    for level in case.exact.levels:
        wrong = counts_in(case.release.levels, level.sets) != _due(case, level)
        if fault := _first(level, wrong, f"the count of {{0}} is not rounded down to a multiple of {base}"):
            return fault
    return None


def _due(case: Case, level: Level) -> Counts:
    """The counts to publish for these true ones."""
    base = case.policy.base
    kept = np.minimum(counts_in(case.previous.levels, level.sets), level.counts + case.policy.min_group - 1)
    return np.maximum(level.counts, kept) // base * base


def _in_counts(case: Case) -> Finding | None:
    levels = (Level(level.sets, level.counts - count(case.sample, level.sets)) for level in case.exact.levels)
    rest = Itemsets(case.exact.baskets - size_of(case.sample), tuple(levels))
    if rest.baskets < 0:
        return Finding("the sample has more baskets than were counted")
    for level in rest.levels:
        wrong = (level.counts < 0) | (level.counts > rest.baskets)
        if fault := _first(level, wrong, "the count of {0} does not fit the sampled baskets"):
            return fault
    if rest.baskets and (negative := negative_cell(rest)):
        group, number = negative
        return group_finding(group, Bounds(number, number), "by these counts, ", ", outside the sample")
    return None


def _first(level: Level, wrong: Mask, text: str) -> Finding | None:
    return Finding(text, (tuple(level.sets[wrong.argmax()].tolist()),)) if wrong.any() else None
