"""Which baskets a count covers. A cut, a window, a group and a retraction all come down to a mask of runs."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import TypeAlias

import numpy as np

from bloomtally.native.arrays import Mask, Records

Cut: TypeAlias = tuple[int, ...]
"""An offset for each partition: the first that is not covered."""


def hours_between(
    since: int | None, until: int | None, window: int | None, now: float
) -> tuple[int | None, int | None]:
    """A window is that many whole hours, the last of them the present one."""
    end = int(now // 3600) + 1
    return (since, until) if window is None else (end - window, end)


@dataclass(frozen=True)
class Stretch:
    """The baskets between two cuts and within some hours. None is no bound."""

    stop: Cut
    start: Cut | None = None
    since: int | None = None
    until: int | None = None


@dataclass(frozen=True)
class Selection:
    stretches: tuple[Stretch, ...]
    group: int | None = None
    retracted: tuple[int, ...] = ()


class RunTable:
    """One segment's runs, summed up so that most selections take or leave it whole without reading them."""

    def __init__(self, partition: int, runs: Records) -> None:
        self.partition, self.runs = partition, runs
        self.rows = int(runs["rows"].sum())
        self._recent: tuple[tuple[Selection, Mask | bool], ...] = ()

    @cached_property
    def offsets(self) -> range:
        return self._range("offset")

    @cached_property
    def hours(self) -> range:
        return self._range("hour")

    @cached_property
    def last_sequences(self) -> dict[int, int]:
        """For each batch here, the highest sequence number of its frames."""
        batches, inverse = np.unique(self.runs["batch"], return_inverse=True)
        highest = np.zeros(len(batches), np.uint64)
        np.maximum.at(highest, inverse, self.runs["sequence"])
        return dict(zip(batches.tolist(), highest.tolist(), strict=True))

    def _range(self, field: str) -> range:
        values = self.runs[field]
        return range(int(values.min()), int(values.max()) + 1) if len(values) else range(0)

    def chosen(self, selection: Selection | None) -> Mask | bool:
        """A mask of the runs, or one answer for them all."""
        if selection is None or not self.rows:
            return False
        for known, chosen in self._recent:  # A search asks of the same two selections again and again.
            if known is selection:
                return chosen
        chosen = self._choose(selection)
        self._recent = (selection, chosen), *self._recent[:1]
        return chosen

    def _choose(self, selection: Selection) -> Mask | bool:
        chosen: Mask | bool = False
        for stretch in selection.stretches:
            start = stretch.start[self.partition] if stretch.start else None
            within = self._within("offset", self.offsets, start, stretch.stop[self.partition])
            if within is not False:
                chosen = chosen | (within & self._within("hour", self.hours, stretch.since, stretch.until))
        if chosen is not False and selection.group is not None:
            chosen = chosen & (self.runs["group"] == np.uint64(selection.group))
        if chosen is not False and (retracted := self.last_sequences.keys() & selection.retracted):
            chosen = chosen & ~np.isin(self.runs["batch"], np.array(list(retracted), np.uint64))
        return chosen

    def _within(self, field: str, values: range, start: int | None, stop: int | None) -> Mask | bool:
        start, stop = values.start if start is None else start, values.stop if stop is None else stop
        if stop <= values.start or values.stop <= start:
            return False
        if start <= values.start and values.stop <= stop:
            return True
        within: Mask = (self.runs[field] >= start) & (self.runs[field] < stop)
        return within

    def baskets(self, chosen: Mask | bool) -> int:
        return self.rows * chosen if isinstance(chosen, bool) else int(self.runs["rows"][chosen].sum())

    def row_mask(self, chosen: Mask | bool) -> Mask:
        if chosen is True:
            return _all_rows(self.rows.bit_length())[: self.rows]
        return np.repeat(np.broadcast_to(chosen, len(self.runs)), self.runs["rows"])


@cache
def _all_rows(log_rows: int) -> Mask:
    """Shared by all segments, so that masks take no memory that grows with history."""
    return np.ones(1 << log_rows, np.bool_)
