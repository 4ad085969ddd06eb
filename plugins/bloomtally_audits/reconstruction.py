"""Reports the baskets that a release forces, and how many data sets fit it. Baskets are of released items.

With `--check reconstruction` it gates: a release passes only where a second data set is shown to give it,
and no basket that fewer than `min_group` hold is found to be forced.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise

import numpy as np

from bloomtally.plugin import UNBOUNDED, Case, Finding, InputError, Verdict, hookimpl
from bloomtally_audits.inverse import Budget, Group, Published, join, projections_of
from bloomtally_audits.inverse.lattice import outside
from bloomtally_audits.inverse.window import SOLVED_ITEMS, Window
from bloomtally_audits.witness.baskets import keeping, size_of
from bloomtally_audits.witness.check import Target
from bloomtally_audits.witness.shift import can_shift

SHOWN = 5
MAX_SETS = 5000  # Past it, the closed form is not tried.
ENUMERATED = 1000
TRIED = 20  # Sets whose count is tried for a shift.
REMEDY = "raise --min-support or --base, set --max-length, or drop --check reconstruction"

Forced = dict[tuple[int, ...], int]  # A basket, and how often it must occur.


@hookimpl
def bloomtally_audit(case: Case) -> Verdict:
    if not len(case.release):
        return Verdict("passed")
    published = Published.of(case)
    forced = _forced(published)
    if "reconstruction" not in case.policy.requested:
        return Verdict("passed", (*_forced_findings(case, forced), _closed_form(case)))
    budget = Budget(case.policy.budget)
    another = _shows_another(case, budget.share(0.5))
    number, only_one = _closed_form(case), _is_unique(case)
    if len(case.release.items) <= SOLVED_ITEMS:
        with suppress(InputError):  # Without the solver, the closed form is what there is to report.
            found, complete = Window(case.release.items.tolist()).program(published).solutions(ENUMERATED, budget)
            number = Finding(f"{'exactly' if complete else 'at least'} {len(found):,} data sets give this release")
            another, only_one = another or len(found) > 1, only_one or (complete and len(found) == 1)
    rare = _rare(case, forced)
    findings = (*_forced_findings(case, forced), number)
    if only_one or rare:
        causes = [Finding("only one data set gives this release")] * only_one + rare[:SHOWN]
        return Verdict("disclosing", (*causes, *findings), REMEDY)
    if not another:
        return Verdict("undecided", (Finding("no second data set was found"), *findings), REMEDY)
    return Verdict("passed", findings)


def _forced(published: Published) -> Forced:
    items = published.itemsets.items.tolist()
    if len(items) > SOLVED_ITEMS:
        return dict(_forced_by_supersets(published))
    window = Window(items)
    intervals = window.intervals(published)
    baskets = (Group.of(window.items, kind) for kind in range(1, window.size))
    return {basket.present: low for basket in baskets if (low := intervals.of(basket).low)}


def _forced_by_supersets(published: Published) -> Iterator[tuple[tuple[int, ...], int]]:
    """Of the baskets that hold a set, those in none of its next larger sets hold nothing else."""
    itemsets, most = published.itemsets, published.total[1]
    for size, level in enumerate(itemsets.levels, 1):
        capped = published.watched is None and size < (published.max_length or UNBOUNDED)
        unpublished = published.threshold - 1 if capped and published.threshold else most
        larger = np.full(len(level), (len(itemsets.items) - size) * unpublished)
        for above, rows in zip(itemsets.levels[size : size + 1], itemsets.subsets[size:], strict=False):
            np.add.at(larger, rows, above.counts[:, None] + published.base - 1 - unpublished)
        for row in np.flatnonzero(level.counts > larger):
            yield tuple(sorted(level.sets[row].tolist())), int(level.counts[row] - larger[row])


def _forced_findings(case: Case, forced: Forced) -> Iterator[Finding]:
    if forced:
        total = sum(forced.values())
        yield Finding(f"bounds force {total:,} of {case.exact.baskets:,} baskets, of {len(forced):,} kinds")
    for basket in sorted(forced, key=forced.__getitem__)[:SHOWN]:
        yield Finding(f"{forced[basket]:,} or more baskets hold {{0}} and no other released item", (basket,))


def _rare(case: Case, forced: Forced) -> list[Finding]:
    """Forced baskets that neither the bounds nor the sample show to be common."""
    doubtful = [basket for basket, low in forced.items() if low < case.policy.min_group]
    if not doubtful:
        return []
    sample = keeping(case.sample, np.isin(case.sample.items, case.release.items))
    held = Counter(frozenset(sample.items[a:b].tolist()) for a, b in pairwise(sample.starts.tolist()))
    among = "" if size_of(sample) == case.exact.baskets else " sampled"
    text = f"some basket must hold {{0}} and no other released item, and under {case.policy.min_group}{among} do"
    return [Finding(text, (basket,)) for basket in doubtful if held[frozenset(basket)] < case.policy.min_group]


def _acyclic_chain(case: Case) -> join.Chain | None:
    # Each maximal set of an acyclic family brings an item of its own.
    maximal = sum(int(mask.sum()) for mask in case.exact.maximal())
    if maximal > len(case.exact.items) or len(case.exact) > MAX_SETS:
        return None
    chain = join.chain_of(projections_of(case.exact))
    return chain if join.is_acyclic(chain) else None


def _closed_form(case: Case) -> Finding:
    chain = _acyclic_chain(case)
    if chain is None:
        return Finding("data sets were not counted: the maximal sets are cyclic or too many for a closed form")
    return Finding(f"about 10^{join.log10_ordered(chain):,.0f} sequences of baskets have the exact counts")


def _is_unique(case: Case) -> bool:
    chain = _acyclic_chain(case) if case.policy.base == 1 else None
    return chain is not None and join.joins_one_way(chain)


def _shows_another(case: Case, budget: Budget) -> bool:
    if case.policy.base > 1 and case.exact.baskets % case.policy.base < case.policy.base - 1:
        return True  # One more basket, with no released item, leaves the release as it is.
    rounded = case.exact.items[:TRIED, None].tolist() if case.policy.base > 1 else []
    sizes = range(2, len(case.exact.levels) + 2)
    unreleased = (row for size in sizes for sets in outside(case.exact, size) for row in sets[:TRIED].tolist())
    target = Target.of(case)
    return any(
        can_shift(target, tuple(itemset), change, budget)
        for itemset in [*rounded, *islice(unreleased, TRIED)]
        for change in (-1, 1)
        if budget.left
    )
