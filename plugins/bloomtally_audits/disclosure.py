"""What a table of itemsets gives away, judged from the table alone."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from bloomtally.plugin import InputError
from bloomtally_audits.inverse import Bounds, Budget, Group, Published
from bloomtally_audits.inverse.cells import cells_between, negative_cell
from bloomtally_audits.inverse.intervals import Intervals, with_border
from bloomtally_audits.inverse.lattice import outside
from bloomtally_audits.itemset_files import Named
from bloomtally_audits.sentences import group_finding

MAX_BORDER = 200_000  # Of one size. More sets than this are too far below the threshold to say much.


@dataclass(frozen=True)
class Disclosures:
    groups: list[tuple[Group, Bounds]]
    examined: str  # What was looked at, since finding nothing there proves nothing of the rest.


def small_groups(named: Named, published: Published, min_group: int, budget: Budget) -> Disclosures:
    """The groups that the table proves to hold 1 to min_group - 1 baskets."""
    _require_table(named, published)
    itemsets = published.itemsets
    if published.base == 1 and (negative := negative_cell(itemsets)):
        group, count = negative
        raise InputError(f"no data set gives these counts: by them, {sentence(named, group, Bounds(count, count))}")
    if published.base == 1 and published.threshold is None:
        cells = cells_between(itemsets, 1, min_group - 1)
        maximal = sum(int(mask.sum()) for mask in itemsets.maximal())
        found = [(group, Bounds(count, count)) for group, count in cells]
        return Disclosures(found, f"every cell of the {maximal:,} maximal sets")
    sizes = range(2, len(itemsets.levels) + 2) if published.threshold else ()
    border = [np.vstack(list(outside(itemsets, size))) for size in sizes]
    intervals = Intervals(published, with_border(published, [sets for sets in border if len(sets) <= MAX_BORDER]))
    if not intervals.possible:
        raise InputError("no data set gives these counts: check --baskets, --base and --min-count")
    intervals.probe(min_group, budget)
    examined = f"bounds on the cells of {len(intervals.lattice.sizes) - 1:,} sets"
    return Disclosures(list(intervals.describe(intervals.small(min_group))), examined)


def sentence(named: Named, group: Group, bounds: Bounds) -> str:
    finding = group_finding(group, bounds)
    return finding.text.format(*(named.names[item] for (item,) in finding.sets))


def _require_table(named: Named, published: Published) -> None:
    def shown(items: Iterable[int]) -> str:
        return "{" + ", ".join(map(str, named.of(items))) + "}"

    def without_subset(items: list[int], column: int) -> InputError:
        return InputError(
            f"{shown(items)} is listed but its subset {shown(items[:column] + items[column + 1 :])} is not: "
            "give all frequent sets, not only the closed, maximal or top ones"
        )

    itemsets, base = published.itemsets, published.base
    for size, level in enumerate(itemsets.levels, 1):
        if level.size != size:
            raise without_subset(level.sets[0].tolist(), 0)
    if itemsets.baskets % base:
        raise InputError(f"--baskets must be rounded down to a multiple of --base {base}, as the counts are")
    for level, subsets in zip(itemsets.levels, itemsets.subsets, strict=True):
        for row, column in np.argwhere(subsets < 0)[:1].tolist():
            raise without_subset(level.sets[row].tolist(), column)
        for row in np.flatnonzero(level.counts % base)[:1]:
            raise InputError(f"the count of {shown(level.sets[row])} is not a multiple of --base {base}")
        for row in np.flatnonzero(level.counts < (published.threshold or 0))[:1]:
            raise InputError(f"the count of {shown(level.sets[row])} is below --min-count")
