"""The rounded table behind a release, as later releases need to know it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from bloomtally.mining.itemsets import Itemsets, Level
from bloomtally.native.arrays import Items
from bloomtally.release.earlier import EarlierRelease
from bloomtally.release.marks import Cover, Mark
from bloomtally.release.rungs import Rung


@dataclass(frozen=True, eq=False)
class Table:
    """All that the audits judged, of which a job's options may have shown only a part."""

    names: Sequence[str]  # Of the items in `itemsets` and `fallen`, by number.
    itemsets: Itemsets
    fallen: tuple[Level, ...]  # The earlier counts of the sets that it shows to have fallen.
    rung: Rung
    threshold: int
    min_group: int
    certified: bool
    excluding: Sequence[str] = ()
    hidden: Sequence[Sequence[str]] = ()
    candidates: Sequence[Sequence[str]] | None = None


@dataclass(frozen=True, eq=False)
class Footprint[Cut]:
    """What a prefix remembers of one release."""

    mark: Mark[Cut]
    table: Table

    def seen_from(self, cover: Cover[Cut], number_of: Callable[[str], int]) -> EarlierRelease:
        mark, table = self.mark, self.table
        return EarlierRelease(
            job=mark.job,
            number=mark.number,
            base=table.rung.base,
            itemsets=Itemsets(table.itemsets.baskets, renumbered(table.itemsets.levels, table.names, number_of)),
            threshold=table.threshold if table.candidates is None else None,
            max_length=table.rung.max_length,
            excluded=tuple(map(number_of, table.excluding)),
            hidden=tuple(tuple(sorted(map(number_of, names))) for names in table.hidden),
            same_start=cover.starts_with(mark.cover),
            same_end=cover.ends_with(mark.cover),
        )


def renumbered(levels: Sequence[Level], names: Sequence[str], number_of: Callable[[str], int]) -> tuple[Level, ...]:
    numbers = np.array([number_of(name) for name in names], np.int32)
    return tuple(Level(numbers[level.sets], level.counts) for level in levels)


def compacted(levels: Sequence[Level], items: Items) -> tuple[Level, ...]:
    """With each item called by its place among these, which ascend."""
    return tuple(Level(np.searchsorted(items, level.sets).astype(np.int32), level.counts) for level in levels)
