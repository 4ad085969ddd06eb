"""Holds a release unless it covers whole blocks, at the base of the earlier ones.

That stops the plain attack of subtracting two releases, and proves nothing more. With `--check differencing`
an integer program looks for small groups that recent releases give away together, and tells the owner.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from bloomtally.plugin import MIN_BLOCK, Case, Finding, InputError, Itemsets, Verdict, hookimpl
from bloomtally_audits.inverse import Budget, Published
from bloomtally_audits.inverse.together import Together
from bloomtally_audits.inverse.window import Window
from bloomtally_audits.sentences import MAX_FINDINGS, group_finding

RECENT = 4  # Earlier releases in the program.
WINDOW_ITEMS = 6


@hookimpl
def bloomtally_audit(case: Case) -> Verdict:
    if fault := _fault_in_blocks(case):
        return Verdict("undecided", (Finding(fault),), f"send more baskets: a block needs {MIN_BLOCK} or more")
    for earlier in reversed(case.earlier):
        if earlier.base != case.policy.base:
            text = (
                f"counts are rounded to {case.policy.base}, but a recent release's were rounded to "
                f"{earlier.base}: together they would give finer counts than either"
            )
            return Verdict("undecided", (Finding(text),), f"use --base {earlier.base}, or a new prefix")
    if "differencing" not in case.policy.requested:
        return Verdict("passed")
    try:
        return Verdict("passed", tuple(_report(case)))
    except InputError as error:  # The gate above needs no solver, so its absence holds nothing.
        return Verdict("passed", (Finding(f"recent releases were not checked together: {error}"),))


def _fault_in_blocks(case: Case) -> str:
    blocks, sizes = case.blocks, case.block_sizes
    if len(blocks) != len(sizes) or (np.diff(blocks) <= 0).any():
        return "the release's blocks are not distinct blocks of one sequence"
    if sizes.sum() != case.exact.baskets:
        return f"the release covers {case.exact.baskets:,} baskets, but its blocks hold {sizes.sum():,}"
    if (sizes < MIN_BLOCK).any():
        return f"block {blocks[sizes.argmin()]} holds only {sizes.min()} baskets"
    return ""


def _report(case: Case) -> Iterator[Finding]:
    budget, published = Budget(case.policy.budget), Published.of(case).hiding(case.policy.hidden)
    # An earlier release's threshold is not known, so only its counts are used.
    results = [
        (Published(Itemsets.of(earlier.baskets, earlier.counts), earlier.base), earlier.blocks.tolist())
        for earlier in case.earlier[-RECENT:]
    ]
    results.append((published, case.blocks.tolist()))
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
            yield group_finding(leak.group, leak.bounds, f"taken together, in {_named(leak.blocks)}, ")
        seen.update(window.items)
        decided, groups = decided + together.decided, groups + together.groups
    yield Finding(
        f"{len(results)} releases were checked together, over {len(seen):,} of {len(items):,} items, up to "
        f"{WINDOW_ITEMS} at a time: {decided:,} of {groups:,} groups were decided, and {leaks} proved small"
    )


def _named(blocks: tuple[int, ...]) -> str:
    return f"block {blocks[0]}" if len(blocks) == 1 else f"{len(blocks)} blocks from {blocks[0]} to {blocks[-1]}"
