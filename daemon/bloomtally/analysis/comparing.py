"""One part of the baskets against another. Each rule that either side has is counted on both."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bloomtally.analysis.part import Part
from bloomtally.analysis.source import EVERY_BASKET, Searched, Source
from bloomtally.analysis.statistics import LEVEL, difference_p_value, share
from bloomtally.errors import InputError
from bloomtally.limits import Limits
from bloomtally.mining.choice import choose
from bloomtally.mining.itemsets import Condensed, distinct_sets
from bloomtally.mining.query import Query
from bloomtally.native.arrays import Counts, Floats, Indices, Items, Mask


@dataclass(frozen=True)
class Side:
    """The counts of every rule in one part."""

    part: Part
    baskets: int
    counts: Counts
    antecedent_counts: Counts
    consequent_counts: Counts
    chosen: Mask  # Which rules meet the query here.

    @property
    def confidence(self) -> Floats:
        return share(self.counts, self.antecedent_counts)

    @property
    def lift(self) -> Floats:
        return share(self.counts * float(self.baskets), self.antecedent_counts * self.consequent_counts.astype(float))

    def take(self, rows: Indices) -> Side:
        columns: dict[str, Any] = {
            name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        return replace(self, **columns)


@dataclass(frozen=True)
class Differences:
    """Rules in the order of how surely their confidence differs. Sets are indices into `names`, padded with -1."""

    names: Sequence[str]
    antecedents: Items
    consequents: Items
    this: Side
    other: Side
    p_values: Floats
    p_adjusted: Floats
    holds_up: Mask | None  # Only between periods, and it means something only for the rules chosen on this side.
    notes: tuple[str, ...]
    ids: Sequence[str] | None = None


def compare(source: Source, this: Part, other: Part, query: Query, limits: Limits) -> Differences:
    if query.sort:
        raise InputError("a comparison is ranked by its test of the difference: leave out --sort")
    if _overlap(this, other):
        raise InputError(
            f"{this} overlap {other}, and a basket may be on one side only: "
            "bound the first side with --in-group, --since or --until"
        )
    parts = this, other
    totals = [int(source.count(part, (), EVERY_BASKET)[0]) for part in parts]
    for part, baskets in zip(parts, totals, strict=True):
        if not baskets:
            raise InputError(f"there is nothing to compare, since there are none of {part}")

    first = source.search(this, replace(query, top=None, rules=True))
    second = source.search(other, _same_thresholds(first))
    names = sorted({side.names[item] for side in (first, second) for item in side.found.search.frequent.items})
    antecedents, consequents, chosen = _rules_of_either(first, second, names, limits)

    sets, (both, left, right) = _distinct([np.hstack([antecedents, consequents]), antecedents, consequents])

    def counted(place: int) -> Side:
        counts = source.count(parts[place], names, sets)
        return Side(parts[place], totals[place], counts[both], counts[left], counts[right], chosen[place])

    here, there = counted(0), counted(1)
    p_values = difference_p_value(here.counts, here.antecedent_counts, there.counts, there.antecedent_counts)
    weights = _weights(first, second, names)
    p_adjusted = np.minimum(1, p_values * weights[_sizes(antecedents)] * weights[_sizes(consequents)])
    between_periods = this.groups == other.groups and not other.other_groups
    holds_up = _holding_up(here, there, p_adjusted) if between_periods else None

    gap = np.nan_to_num(abs(here.confidence - there.confidence))
    order = np.lexsort([-gap, p_values, p_adjusted])[: query.top]
    notes = (*first.found.notes, *_summary(here, there, p_adjusted, holds_up))
    return Differences(
        names,
        antecedents[order],
        consequents[order],
        here.take(order),
        there.take(order),
        p_values[order],
        p_adjusted[order],
        None if holds_up is None else holds_up[order],
        notes,
    )


def _overlap(this: Part, other: Part) -> bool:
    if other.other_groups or other.other_hours:
        return False
    groups_meet = not this.groups or not other.groups or bool(set(this.groups) & set(other.groups))
    starts = [part.since for part in (this, other) if part.since is not None]
    ends = [part.until for part in (this, other) if part.until is not None]
    return groups_meet and max(starts, default=-np.inf) < min(ends, default=np.inf)


def _same_thresholds(first: Searched) -> Query:
    """Thresholds that the first search chose for itself hold for the second as a share."""
    query, search = first.found.query, first.found.search
    if query.threshold(1) is not None:
        return query
    return replace(query, min_support=f"{min(search.threshold, search.frequent.baskets)}/{search.frequent.baskets}")


def _renumbering(old: Sequence[str], names: Sequence[str]) -> Items:
    """For each old item, and last for the padding, its place in `names`."""
    number = {name: item for item, name in enumerate(names)}
    return np.array([*(number.get(name, -1) for name in old), -1], np.int32)


def _sizes(sets: Items) -> Indices:
    return (sets >= 0).sum(axis=1)


def _distinct(tables: Sequence[Items]) -> tuple[Items, list[Indices]]:
    """The distinct sets of all tables, and where each table's rows are among them."""
    width = max(table.shape[1] for table in tables)
    padded = np.concatenate(
        [np.pad(table, [(0, 0), (0, width - table.shape[1])], constant_values=-1) for table in tables]
    )
    sets, places = distinct_sets(padded)
    return sets[:, : _sizes(sets).max(initial=1)], np.split(places, np.cumsum([len(table) for table in tables])[:-1])


def _rules_of_either(
    first: Searched, second: Searched, names: Sequence[str], limits: Limits
) -> tuple[Items, Items, list[Mask]]:
    """Antecedents and consequents, and for each side which of these rules are its own."""
    tables: list[Items] = []
    for side in (first, second):
        search = side.found.search
        result = choose(side.found.query, search.frequent, side.names, search.threshold, limits)
        rules = result.required_rules()
        number = _renumbering(result.names, names)
        tables += number[rules.antecedents], number[rules.consequents]
    sets, places = _distinct(tables)
    keys = [places[0] * len(sets) + places[1], places[2] * len(sets) + places[3]]
    either = np.union1d(*keys)
    left, right = np.divmod(either, max(1, len(sets)))
    return sets[left], sets[right], [np.isin(either, own) for own in keys]


def _weights(first: Searched, second: Searched, names: Sequence[str]) -> Floats:
    """By size, what a p-value is multiplied by for a side of a rule: Bonferroni's correction, with weights.

    The rules were picked by looking at the baskets, so their own number would correct too little. The tests that could
    have been made pair any frequent set with any other, and sets of n items share 2^-n of the chance of a false alarm.
    """
    tables = [side.found.search.frequent for side in (first, second)]
    if any(isinstance(table, Condensed) for table in tables):  # The frequent sets are not known, so take every set.
        sizes = np.arange(1, max(len(table.levels) for table in tables) + 1)
        return np.cumprod(np.r_[1, 2 * (len(names) + 1 - sizes) / sizes], dtype=float)
    levels = [
        _renumbering(side.names, names)[level.sets]
        for side in (first, second)
        for level in side.found.search.frequent.levels
    ]
    frequent = np.bincount(_sizes(_distinct(levels)[0])) if levels else np.zeros(1)
    return frequent * 2.0 ** np.arange(len(frequent))


def _holding_up(here: Side, there: Side, p_adjusted: Floats) -> Mask:
    """In the other period the sides still go together beyond chance, and the confidence is not surely lower."""
    without = there.consequent_counts - there.counts, there.baskets - there.antecedent_counts
    beyond_chance = difference_p_value(there.counts, there.antecedent_counts, *without) < LEVEL
    weaker = (p_adjusted < LEVEL) & (there.confidence < here.confidence)
    return (there.lift > 1) & beyond_chance & ~weaker


def _summary(here: Side, there: Side, p_adjusted: Floats, holds_up: Mask | None) -> list[str]:
    sentences = [
        f"Here: {here.part} ({here.baskets:,}). Other: {there.part} ({there.baskets:,}).",
        f"Rules whose confidence differs beyond chance: {(p_adjusted < LEVEL).sum():,} of {len(p_adjusted):,}.",
    ]
    if holds_up is not None:
        held = (holds_up & here.chosen).sum()
        sentences.append(f"Rules found here that hold up in the other period: {held:,} of {here.chosen.sum():,}.")
    return sentences
