"""One segment's runs. A cut, a window, a group and a retraction all come down to a mask of them."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from bloomtally.counting.filters import BLANK, CANCELS, VOID
from bloomtally.counting.selection import Selection
from bloomtally.counting.tags import Tags
from bloomtally.native.arrays import Indices, Mask, Records, Words


class RunTable:
    """Runs with their summary, so that most selections take or leave a segment whole without reading it."""

    def __init__(self, partition: int, runs: Records, tags: Tags) -> None:
        self.partition = partition
        self.runs = runs
        self.tags = tags
        is_basket = runs["flags"] & BLANK == 0
        self.rows = int(runs["rows"].sum())
        self.baskets = int(runs["rows"][is_basket].sum())
        self.offsets = _range(runs["offset"])
        self.hours = _range(runs["hour"][is_basket])
        self.digest = self.digest_of(slice(None), runs["rows"])
        # A cancellation belongs to no batch, so these are the ones that a retraction takes rows from.
        self.batches = frozenset(_unrepeated(runs["batch"][runs["flags"] & CANCELS == 0]).tolist())
        self._has_void = bool((runs["flags"] & VOID).any())

    @cached_property
    def last_sequences(self) -> dict[int, int]:
        """For each batch, the highest sequence number of its frames."""
        batches, inverse = np.unique(self.runs["batch"], return_inverse=True)
        highest = np.zeros(len(batches), np.uint64)
        np.maximum.at(highest, inverse, self.runs["sequence"])
        return dict(zip(batches.tolist(), highest.tolist(), strict=True))

    def digest_of(self, runs: Mask | Indices | slice, rows: Indices | int) -> int:
        """Of that many rows in each of these runs."""
        places = self.runs["offset"][runs].astype(np.uint64) + np.uint64(self.partition << 48)
        return int((_mixed(places) * np.asarray(rows, np.uint64)).sum())

    def chosen(self, selection: Selection, excluded: frozenset[int]) -> Mask | bool:
        """A mask of the runs, or one answer for them all."""
        if not self.baskets:
            return False
        chosen = self._within("offset", self.offsets, None, selection.cut.offsets[self.partition])
        hours = self._within("hour", self.hours, selection.since, selection.until)
        if chosen is False or hours is False or self.batches <= excluded:
            return False
        chosen = chosen & hours
        if selection.gap is not None:
            chosen = chosen & ~np.broadcast_to(self._within("hour", self.hours, *selection.gap), len(self.runs))
        if selection.groups is not None:
            groups = np.array(selection.groups, np.uint64)
            chosen = chosen & np.isin(self.runs["group"], groups, invert=selection.other_groups)
        if batches := self.batches & excluded:
            chosen = chosen & np.isin(self.runs["batch"], np.array(list(batches), np.uint64), invert=True)
        if self._has_void:
            chosen = chosen & (self.runs["flags"] & VOID == 0)
        return chosen

    def _within(self, field: str, values: range, start: int | None, stop: int | None) -> Mask | bool:
        start = values.start if start is None else start
        stop = values.stop if stop is None else stop
        if stop <= values.start or values.stop <= start:
            return False
        if start <= values.start and values.stop <= stop:
            return True
        within: Mask = (self.runs[field] >= start) & (self.runs[field] < stop)
        return within


@dataclass(frozen=True)
class Choice:
    """A selection's rows of one segment: those of some runs, less those that were amended or cancelled."""

    table: RunTable
    runs: Mask | bool
    fallen: Indices  # Entries of the table's tags, all within those runs.

    @classmethod
    def of(cls, table: RunTable, runs: Mask | bool, fallen: Indices) -> Choice:
        return cls(table, runs, fallen if isinstance(runs, bool) else fallen[runs[table.tags.runs[fallen]]])

    def size(self) -> tuple[int, int]:
        """The number of baskets, and their digest."""
        table = self.table
        if self.runs is False:
            return 0, 0
        if self.runs is True:
            rows, digest = table.rows, table.digest
        else:
            each = table.runs["rows"][self.runs]
            rows, digest = int(each.sum()), table.digest_of(self.runs, each)
        if len(self.fallen):
            digest -= table.digest_of(table.tags.runs[self.fallen].astype(np.int64), 1)
        return rows - len(self.fallen), digest

    def rows_by_run(self) -> Indices:
        rows: Indices = self.table.runs["rows"].astype(np.int64) * self.runs
        return rows - np.bincount(self.table.tags.runs[self.fallen], minlength=len(rows))

    def mask(self) -> Mask:
        """Of the rows. It may be shared, and so must not be changed."""
        table = self.table
        if isinstance(self.runs, bool):
            mask = _uniform(self.runs, table.rows.bit_length())[: table.rows]
        else:
            mask = np.repeat(self.runs, table.runs["rows"])
        if len(self.fallen):
            mask = mask.copy()
            mask[table.tags.rows[self.fallen]] = False
        return mask

    def is_like(self, other: Choice) -> bool:
        return np.array_equal(self.runs, other.runs) and np.array_equal(self.fallen, other.fallen)


def _range(values: np.ndarray) -> range:
    return range(int(values.min()), int(values.max()) + 1) if len(values) else range(0)


def _unrepeated(values: np.ndarray) -> np.ndarray:
    """Without those that equal the one before, as most of a segment's runs do in their batch."""
    return values[np.r_[True, values[1:] != values[:-1]][: len(values)]]


def _mixed(values: Words) -> Words:
    mixed = (values + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    return (mixed ^ mixed >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93) >> np.uint64(2)


@cache
def _uniform(value: bool, log_rows: int) -> Mask:
    """Shared by all segments, so that masks take no memory that grows with history."""
    return np.full(1 << log_rows, value)
