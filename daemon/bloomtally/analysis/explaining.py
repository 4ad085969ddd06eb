"""One rule from all sides: its table, what each item adds, and its course by month and by group."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bloomtally.analysis.part import Part
from bloomtally.analysis.source import Source
from bloomtally.analysis.statistics import difference_p_value, interval, share
from bloomtally.errors import InputError
from bloomtally.native.arrays import Counts, Floats, Items

type Columns = dict[str, Sequence[str | None] | Counts | Floats]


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
    names = left + right
    rule = [(), left, right, names]
    fewer = [tuple(item for item in left if item != dropped) for dropped in left]
    counts = source.count(part, names, _padded([*rule, *fewer, *(rest + right for rest in fewer)], names))
    baskets, with_left, with_right, both = counts[:4].tolist()
    if not baskets:
        raise InputError(f"there is nothing to explain, since there are none of {part}")
    return Facts(
        left,
        right,
        part,
        _figures(counts[None, :4]),
        ((both, with_left - both), (with_right - both, baskets - with_left - with_right + both)),
        {"item": left, **_additions(with_left, both, *np.split(counts[4:], 2))},
        _course("month", lambda holding: _by_month(source.by_hour(part, holding)), rule),
        _course("group", lambda holding: source.by_group(part, holding), rule),
    )


def _padded(sets: Sequence[Sequence[str]], names: Sequence[str]) -> Items:
    return np.array([[*map(names.index, members), *[-1] * (len(names) - len(members))] for members in sets], np.int32)


def _by_month(by_hour: Mapping[int, int]) -> Mapping[str, int]:
    months: Counter[str] = Counter()
    for hour, baskets in by_hour.items():
        months[str(np.datetime64(hour, "h").astype("datetime64[M]"))] += baskets
    return months


def _course(heading: str, census: Callable[[Sequence[str]], Mapping[str, int]], rule: list[tuple[str, ...]]) -> Columns:
    """A row for each month or group. Where there is only one, it shows no course, and there are no rows."""
    everyone = census(())
    labels = sorted(everyone) if len(everyone) > 1 else []
    tallies = [everyone, *(census(holding) if labels else {} for holding in rule[1:])]
    counts = np.array([[tally.get(label, 0) for label in labels] for tally in tallies], np.int64).T
    return {heading: [label or None for label in labels], **_figures(counts)}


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
