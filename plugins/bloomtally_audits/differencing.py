"""Makes a release wait where, together with earlier ones, it would prove a small group.

Steps keep releases far enough apart while items sell at steady rates. This covers the rest, by bounds on the baskets
between releases. With `--check differencing`, an integer program looks further and tells the owner what it finds.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from bloomtally.plugin import Case, EarlierRelease, Finding, InputError, Verdict, hookimpl
from bloomtally_audits.inverse import Budget, Published
from bloomtally_audits.inverse.growth import Growth
from bloomtally_audits.inverse.published import counts_in
from bloomtally_audits.inverse.together import Together
from bloomtally_audits.inverse.window import Window
from bloomtally_audits.sentences import MAX_FINDINGS, first_of, group_finding

MAX_COUNTS = 3_000_000  # Sets times releases, in one run of bounds. Past it, the oldest releases are left out.
RECENT = 4  # Earlier releases in the integer program.
WINDOW_ITEMS = 6
REMEDY = "send more baskets; after three steps the job also tries a coarser release, unless it is --strict"

Run = list[EarlierRelease]  # Each covers the baskets of the one before.


@hookimpl
def bloomtally_audit(case: Case) -> Verdict:
    threshold = None if case.listed else case.threshold
    new = EarlierRelease(case.job, 0, case.policy.base, case.release, threshold, case.max_length, case.excluded)
    growing = [release for release in case.earlier if release.same_start and _may_nest(release, new)]
    reaching = [release for release in case.earlier if release.same_end and _may_nest(release, new)]
    # Another job's release in between hides steps from the bounds, so a reader of this job alone may prove more.
    own = [release for release in growing if release.job == case.job]
    runs = {tuple(map(id, run)): run for run in (growing, own, reaching) if run}
    for run in runs.values() if case.policy.certify else ():
        if findings := _proved_by(new, run, case.policy.min_group):
            shown = first_of(findings, len(findings))
            return Verdict("disclosing", shown, REMEDY, cure="later", rests_on_earlier=True)
    if "differencing" not in case.policy.requested:
        return Verdict("passed", rests_on_earlier=True)
    try:
        report = tuple(_report(case, new, _in_order([*growing[-RECENT:], new])))
    except InputError as error:  # The gate above needs no solver, so its absence holds nothing.
        report = (Finding(f"no integer program was run: {error}"),)
    return Verdict("passed", report, rests_on_earlier=True)


def _in_order(releases: Sequence[EarlierRelease]) -> Run:
    return sorted(releases, key=lambda release: release.baskets)


def _may_nest(one: EarlierRelease, other: EarlierRelease) -> bool:
    """False where the counts themselves show that the larger release lacks some baskets of the smaller."""
    smaller, larger = _in_order([one, other])
    for level in smaller.itemsets.levels[:1]:
        later = counts_in(larger.itemsets.levels, level.sets)
        return not ((later >= 0) & (later + larger.base <= level.counts)).any()
    return True


def _proved_by(new: EarlierRelease, earlier: Sequence[EarlierRelease], min_group: int) -> list[Finding]:
    """The small groups that these releases prove with the new one, and not without it."""
    widest = max(len(release.itemsets) for release in (new, *earlier))
    earlier = earlier[-max(1, MAX_COUNTS // max(1, widest)) :]
    while earlier:
        growth = Growth(run := _in_order([*earlier, new]))
        if growth.possible:
            findings = list(_findings(growth, run, min_group))
            if not findings:
                return []
            known = set(_findings(Growth(before := _in_order(earlier)), before, min_group))
            return [finding for finding in findings if finding not in known]
        earlier = earlier[len(earlier) // 4 + 1 :]  # The bounds hold only for a run in which nothing was taken back.
    return []


def _findings(growth: Growth, run: Run, min_group: int) -> Iterator[Finding]:
    for first, last, group, bounds in growth.small(min_group):
        yield group_finding(group, bounds, f"taken together, {_where(run, first, last)}, ")


def _where(run: Run, first: int | None, last: int) -> str:
    def named(release: EarlierRelease) -> str:
        return f"release {release.number} of {release.job}" if release.number else "this release"

    return f"in {named(run[last])}" if first is None else f"between {named(run[first])} and {named(run[last])}"


def _report(case: Case, new: EarlierRelease, run: Run) -> Iterator[Finding]:
    budget, published = Budget(case.policy.budget), Published.of(case).hiding(case.policy.hidden)
    run = [release for release in run if release is new or not release.same_end]
    results = [published if release is new else _published(release) for release in run]
    items = published.itemsets.items
    rarest_first = items[np.argsort(published.limits(items[:, None])[0], kind="stable")].tolist()
    seen: set[int] = set()
    leaks = decided = groups = 0
    for item in rarest_first:
        if item in seen or not budget.left or leaks >= MAX_FINDINGS:
            continue
        window = Window.around(published, [item], WINDOW_ITEMS)
        together = Together(results, window)
        for leak in islice(together.leaks(case.policy.min_group, budget), MAX_FINDINGS - leaks):
            leaks += 1
            where = _where(run, leak.parts[0] - 1 if leak.parts[0] else None, leak.parts[-1])
            yield group_finding(leak.group, leak.bounds, f"taken together, {where}, ")
        seen.update(window.items)
        decided += together.decided
        groups += together.groups
    yield Finding(
        f"{len(results)} releases were checked together, over {len(seen):,} of {len(items):,} items, up to "
        f"{WINDOW_ITEMS} at a time: {decided:,} of {groups:,} groups were decided, and {leaks} proved small"
    )


def _published(release: EarlierRelease) -> Published:
    whole = Published(release.itemsets, release.base, release.threshold, release.max_length, excluded=release.excluded)
    return whole.hiding(release.hidden)
