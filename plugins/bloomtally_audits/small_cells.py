"""Passes a release only with a witness that it proves no group of under `min_group` baskets.

The witness gives the same release, and still does with any min_group - 1 baskets added. So a group that is
small in the witness could as well be large: a reader cannot prove any group to be both there and small.
Where these baskets have been released before, one witness must give all of their releases.
"""

from dataclasses import replace

from bloomtally.plugin import Case, Finding, Verdict, hookimpl
from bloomtally_audits.inverse import Budget, Published
from bloomtally_audits.inverse.intervals import Intervals, with_border
from bloomtally_audits.sentences import first_of, group_finding
from bloomtally_audits.witness.check import Target
from bloomtally_audits.witness.search import find

MAX_BORDER = 100_000  # Sets of each size that lend their bounds.


@hookimpl
def bloomtally_audit(case: Case) -> Verdict:
    if not case.policy.certify:
        return Verdict("passed")
    budget, min_group = Budget(case.policy.budget), case.policy.min_group
    # Bounds come first: they take a moment, and spare a search that could not succeed.
    intervals = _intervals(case, Published.of(case))
    if not intervals.possible:
        return Verdict("undecided", (Finding("no data set gives these counts"),))
    if len(intervals.small(min_group)):
        return _disclosing(case, intervals)
    if _may_have_witness(case):
        target = Target.certificate(case)
        edit = find(target, budget)
        if edit is not None and target.accepts(edit):
            return Verdict("passed", certified=True)
        cause = "the search gave up" if budget.left else f"the search ran out of its {case.policy.budget:g} s"
    else:
        cause = f"none exists at a base of {case.policy.base}"
    intervals.probe(min_group, budget)
    if len(intervals.small(min_group)):
        return _disclosing(case, intervals)
    if case.same_baskets:
        cause += ", also for " + ", ".join(sorted({other.job for other in case.same_baskets})) + " on these baskets"
    text = f"no witness shows that groups of under {min_group} baskets stay hidden: {cause}"
    return Verdict("undecided", (Finding(text),), _remedy(case), cure="coarser")


def _intervals(case: Case, published: Published) -> Intervals:
    """That a set is below the threshold says much only where it is just below."""
    near = case.threshold - 2 * case.policy.base
    border = [level.sets[level.counts >= max(1, near)][:MAX_BORDER] for level in case.border[1:]]
    return Intervals(published, with_border(published, border))


def _may_have_witness(case: Case) -> bool:
    room = case.policy.min_group - 1
    return case.policy.base > room and _intervals(case, replace(Published.of(case), room=room)).possible


def _disclosing(case: Case, intervals: Intervals) -> Verdict:
    small = intervals.small(case.policy.min_group)
    findings = (group_finding(group, bounds) for group, bounds in intervals.describe(small))
    return Verdict("disclosing", first_of(findings, len(small)), _remedy(case), cure="coarser")


def _remedy(case: Case) -> str:
    base, min_group, longest = case.policy.base, case.policy.min_group, len(case.release.levels)
    if base < min_group:
        return f"raise --base to {2 * min_group}, lower --min-group to {base}, or release with --uncertified"
    shorter = f", set --max-length {min(longest - 1, 3)}" if longest > 1 else ""
    return f"drop --strict, raise --min-support or --base (try {5 * base}){shorter}, or release with --uncertified"
