"""Withholds the owner's sensitive sets, and holds the release unless their counts stay open.

A count is open where two data sets give what readers see and differ in it by `min_group` or more. The reader
is taken to know which sets are hidden.
"""

from collections.abc import Iterator

import numpy as np

from bloomtally.plugin import Case, EarlierRelease, Finding, Verdict, hookimpl
from bloomtally_audits.inverse import Bounds, Budget, Group, Published, bounds
from bloomtally_audits.inverse.published import counts_in
from bloomtally_audits.inverse.window import MAX_ITEMS
from bloomtally_audits.sentences import first_of
from bloomtally_audits.witness.check import Target
from bloomtally_audits.witness.shift import can_spread

REMEDY = "raise --base, lower --min-group, or also --hide a subset of the set"


@hookimpl
def bloomtally_audit(case: Case) -> Verdict:
    hidden = tuple(tuple(sorted(set(itemset))) for itemset in case.policy.hidden if itemset)
    if not hidden:
        return Verdict("passed")
    budget, width = Budget(case.policy.budget), case.policy.min_group
    visible = Published.of(case).hiding(hidden)
    target = Target.of(case, lambda each: Published.of(each).hiding(hidden))
    derived, doubtful = [], []
    for itemset in hidden:
        known = _bounds(visible, itemset)
        if known.high - known.low < width:
            text = f"the released counts put {{0}} in {known.low:,} to {known.high:,} baskets"
            derived.append(Finding(text, (itemset,)))
        elif not can_spread(target, itemset, width, budget):
            text = f"the released counts were not shown to leave the count of {{0}} open by {width}"
            doubtful.append(Finding(text, (itemset,)))
    findings = [*derived, *doubtful, *_published_before(case, hidden)]
    shown = first_of(findings, len(findings))
    if derived or doubtful:
        return Verdict("disclosing" if derived else "undecided", shown, REMEDY, withhold=hidden)
    return Verdict("passed", shown, withhold=hidden)


def _bounds(visible: Published, itemset: tuple[int, ...]) -> Bounds:
    if len(itemset) > MAX_ITEMS:
        return Bounds(0, visible.total[1])
    return bounds(visible, Group(itemset), solver=False)


def _published_before(case: Case, hidden: tuple[tuple[int, ...], ...]) -> Iterator[Finding]:
    """Holding this release would not take those back, so the owner is only told."""
    for itemset in hidden:
        for earlier in reversed(case.earlier):
            if _shows(earlier, itemset):
                yield Finding(
                    f"{{0}} is hidden here, but release {earlier.number} of {earlier.job} shows it",
                    (itemset,),
                )
                break


def _shows(earlier: EarlierRelease, itemset: tuple[int, ...]) -> bool:
    if any(set(itemset).issuperset(hidden) for hidden in earlier.hidden):
        return False
    return bool(counts_in(earlier.itemsets.levels, np.array([itemset], np.int32))[0] >= 0)
