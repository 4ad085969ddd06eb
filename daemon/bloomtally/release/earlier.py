"""Earlier releases as audits see them, and their counts side by side."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bloomtally.mining.itemsets import Itemsets, Level
from bloomtally.native.arrays import Counts

UNBOUNDED = 1 << 60


@dataclass(frozen=True)
class EarlierRelease:
    """A release of any job of this prefix."""

    job: str
    number: int
    base: int
    itemsets: Itemsets  # Rounded: the most that its readers could see, with the hidden sets.
    threshold: int | None = None  # A set that is not there fell short of this, unless it is too long or excluded.
    max_length: int | None = None
    excluded: tuple[int, ...] = ()
    hidden: tuple[tuple[int, ...], ...] = ()
    same_start: bool = True  # It starts with the same baskets as the release under audit,
    same_end: bool = False  # or ends with the same. With either, one of the two holds the other, removals aside.

    @property
    def baskets(self) -> int:
        return self.itemsets.baskets

    @cached_property
    def counts(self) -> dict[tuple[int, ...], int]:
        return dict(self.itemsets.without(self.hidden))

    def limits(self, level: Level) -> tuple[Counts, Counts]:
        """The least and the greatest count that it gives each set of a level, which must have all of its own."""
        low, high = np.zeros(len(level), np.int64), np.full(len(level), UNBOUNDED)
        if self.threshold is not None and level.size <= (self.max_length or level.size):
            searched = ~np.isin(level.sets, self.excluded).any(axis=1) if self.excluded else slice(None)
            high[searched] = self.threshold - 1
        for own in self.itemsets.levels[level.size - 1 : level.size]:
            rows = level.find(own.sets)
            low[rows], high[rows] = own.counts, own.counts + self.base - 1
        return low, high


def union(tables: Iterable[Itemsets]) -> Itemsets:
    """Every set of any of these tables, with its highest count."""
    levels: list[Level] = []
    for table in tables:
        for place, level in enumerate(table.levels):
            if place == len(levels):
                levels.append(Level(level.sets, level.counts.copy()))
                continue
            known = levels[place]
            rows = known.find(level.sets)
            np.maximum.at(known.counts, rows[rows >= 0], level.counts[rows >= 0])
            if len(new := level.take(rows < 0)):
                levels[place] = Level(np.vstack([known.sets, new.sets]), np.concatenate([known.counts, new.counts]))
    return Itemsets(0, tuple(filter(len, levels)))
