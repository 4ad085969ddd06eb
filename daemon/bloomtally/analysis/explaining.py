"""One rule from all sides: its table, what each item adds, and its course by month and by group."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bloomtally.analysis.source import Part, Source
from bloomtally.analysis.statistics import difference_p_value, interval, share
from bloomtally.errors import InputError
from bloomtally.native.arrays import Counts, Floats, Items

Columns = dict[str, Sequence[str | None] | Counts | Floats]


@dataclass(frozen=True)
class Facts:
    """Each table is its columns by name."""

    antecedents: tuple[str, ...]
    consequents: tuple[str, ...]
    part: Part
    whole: Columns  # One row.
    cells: tuple[tuple[int, int], tuple[int, int]]  # With and without the antecedent, by the same for the consequent.
    items: Columns
    months: Columns
    groups: Columns


def explain(source: Source, part: Part, antecedents: Sequence[str], consequents: Sequence[str]) -> Facts:
    left, right = tuple(dict.fromkeys(antecedents)), tuple(dict.fromkeys(consequents))
    if not (left and right):
        raise InputError("a rule needs at least one item on each side")
    if shared := set(left) & set(right):
        raise InputError(f"{min(shared)!r} is on both sides of the rule: leave it on one")
    names = [*left, *right]
    if_side, then_side = list(range(len(left))), list(range(len(left), len(names)))
    rule = [[], if_side, then_side, if_side + then_side]
    fewer = [[item for item in if_side if item != dropped] for dropped in if_side]

    (counts,) = source.count([part], names, _padded([*rule, *fewer, *(rest + then_side for rest in fewer)]))
    baskets, with_left, with_right, both = counts[:4].tolist()
    if not baskets:
        raise InputError(f"there is nothing to explain: {part} number 0")
    cells = (both, with_left - both), (with_right - both, baskets - with_left - with_right + both)

    months = _months(source, part)
    by_month = source.count(list(months.values()), names, _padded(rule))
    groups: list[str | None] = [*sorted(source.groups(part))]
    by_group = source.count([replace(part, groups=(name,)) for name in groups if name], names, _padded(rule))
    if groups and (ungrouped := counts[:4] - by_group.sum(axis=0)).any():
        groups.append(None)
        by_group = np.vstack([by_group, ungrouped])
    return Facts(
        left,
        right,
        part,
        _figures(counts[None, :4]),
        cells,
        {"item": left, **_additions(with_left, both, *np.split(counts[4:], 2))},
        {"month": list(months), **_figures(by_month)},
        {"group": groups, **_figures(by_group)},
    )


def _padded(sets: list[list[int]]) -> Items:
    width = max(map(len, sets))
    return np.array([members + [-1] * (width - len(members)) for members in sets], np.int32)


def _months(source: Source, part: Part) -> dict[str, Part]:
    """The months that have baskets, cut to the part's period. A single month shows no course."""
    hours = source.hours(part)
    months = np.unique(hours.astype("datetime64[h]").astype("datetime64[M]"))
    if len(months) < 2:
        return {}
    starts, ends = (edges.astype("datetime64[h]").astype(np.int64) for edges in (months, months + 1))
    bounds = np.maximum(starts, hours.min()).tolist(), np.minimum(ends, hours.max() + 1).tolist()
    return {
        str(month): replace(part, since=since, until=until) for month, since, until in zip(months, *bounds, strict=True)
    }


def _figures(counts: Counts) -> Columns:
    baskets, left, right, both = counts.T
    low, high = interval(both, left)
    return {
        "baskets": baskets,
        "antecedent_count": left,
        "count": both,
        "support": share(both, baskets),
        "confidence": share(both, left),
        "confidence_low": low,
        "confidence_high": high,
        "lift": share(both * baskets.astype(float), left * right.astype(float)),
    }


def _additions(left: int, both: int, fewer_left: Counts, fewer_both: Counts) -> Columns:
    """For each item, the rule without it. The test sets baskets with the item against those with only the rest."""
    lefts, boths = np.full(len(fewer_left), left), np.full(len(fewer_left), both)
    without = share(fewer_both, fewer_left)
    return {
        "confidence_without": without,
        "adds": share(boths, lefts) - without,
        "p_value": difference_p_value(boths, lefts, fewer_both - both, fewer_left - left),
    }
