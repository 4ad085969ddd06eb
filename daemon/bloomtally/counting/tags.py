"""A segment's order tags, sorted, so that two segments' versions of one order are found by a merge."""

from dataclasses import dataclass

import numpy as np

from bloomtally.counting.filters import Filters, run_tags
from bloomtally.native.arrays import Indices, Items, Words, spans, starts_of


def in_order(tags: Words, ages: Indices) -> Indices:
    """The order that sorts tags, and equal ones by age. Tags are random, so their first word settles nearly all."""
    order = np.argsort(np.ascontiguousarray(tags[:, 0]))
    same = np.diff(tags[order, 0]) == 0
    if same.any():
        places = np.flatnonzero(np.r_[same, False] | np.r_[False, same])
        tied = order[places]
        order[places] = tied[np.lexsort([ages[tied], tags[tied, 1], tags[tied, 0]])]
    return order


@dataclass(frozen=True)
class Tags:
    """An entry for each tagged row, by tag and then by offset."""

    high: Words
    low: Words
    rows: Items
    runs: Items

    def __len__(self) -> int:
        return len(self.rows)

    @classmethod
    def of(cls, filters: Filters) -> Tags:
        if not len(filters.tags):
            return NO_TAGS
        counts = run_tags(filters.runs)
        runs = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
        rows = spans(starts_of(filters.runs["rows"])[:-1], counts).astype(np.int32)
        order = in_order(filters.tags, filters.runs["offset"][runs])
        return cls(filters.tags[order, 0], filters.tags[order, 1], rows[order], runs[order])

    def by_row(self) -> Words:
        return np.stack([self.high, self.low], axis=1)[np.argsort(self.rows)]


NO_TAGS = Tags(np.empty(0, np.uint64), np.empty(0, np.uint64), np.empty(0, np.int32), np.empty(0, np.int32))
