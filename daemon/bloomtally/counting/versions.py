"""Which version of each order stands.

A version falls at the offset of the order's next version, or of its first cancellation, whichever is lower. A
cancellation fells itself too. Only versions in batches that count fell others. So once each version's fall is known,
any cut is one comparison. All versions of an order share a partition.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

from bloomtally.counting.filters import CANCELS, RUN
from bloomtally.counting.runs import RunTable
from bloomtally.native.arrays import Indices, Items, Words
from bloomtally.native.kernel import kernel

_NEVER = np.iinfo(np.int64).max
_RECKONINGS = 3  # Enough for a job's last cut, its next one, and a question in between.
_OFFSET, _BATCH, _FLAGS = 0, 1, 5  # A run's fields, as 64-bit words. The flags are the upper half of theirs.


@dataclass(frozen=True)
class Falls:
    """The entries of one segment's tags that fall, and the offset at which each does."""

    entries: Items
    offsets: Indices

    def before(self, offset: int) -> Indices:
        return self.entries[self.offsets < offset].astype(np.int64)


NO_FALLS = Falls(np.empty(0, np.int32), np.empty(0, np.int64))


@dataclass(frozen=True)
class _Reckoning:
    """The falls in one partition's segments, with some batches counted and others skipped."""

    counted: frozenset[int] = frozenset()
    skipped: frozenset[int] = frozenset()
    falls: WeakKeyDictionary[RunTable, Falls] = field(default_factory=WeakKeyDictionary)


class Versions:
    """A cache of falls, under a lock. New segments and completed files add to it; only a retraction starts it again."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._reckonings: dict[int, list[_Reckoning]] = {}

    def falls(self, tables: Sequence[RunTable], excluded: frozenset[int]) -> dict[RunTable, Falls]:
        """For the segments that have tags. `tables` must be all those of their partitions."""
        tagged = [table for table in tables if len(table.tags)]
        found: dict[RunTable, Falls] = {}
        with self._lock:
            for partition in {table.partition for table in tagged}:
                own = [table for table in tagged if table.partition == partition]
                found |= self._reckon(self._reckonings.setdefault(partition, []), own, excluded)
        return found

    @staticmethod
    def _reckon(known: list[_Reckoning], tables: list[RunTable], excluded: frozenset[int]) -> dict[RunTable, Falls]:
        usable = [reckoning for reckoning in known if reckoning.counted.isdisjoint(excluded)]
        base = min(usable, key=lambda reckoning: len(reckoning.skipped - excluded), default=_Reckoning())
        revived = base.skipped - excluded
        news = [table for table in tables if table not in base.falls or table.batches & revived]
        if not news:
            return {table: base.falls[table] for table in tables}
        falls = {
            table: _falls(table, news if table in base.falls else tables, excluded, base.falls.get(table, NO_FALLS))
            for table in tables
        }
        batches = frozenset().union(*(table.batches for table in tables))
        latest = _Reckoning(base.counted | batches - excluded, batches & excluded, WeakKeyDictionary(falls))
        others = [reckoning for reckoning in known if revived or reckoning is not base]
        known[:] = [latest, *others][:_RECKONINGS]
        return falls


def cancelled_rows(table: RunTable, tables: Sequence[RunTable]) -> Items:
    """The rows of this segment whose orders any of those cancels, other than the cancellations themselves."""
    every_batch = frozenset().union(*(other.batches for other in tables))
    entries = _falls(table, tables, every_batch, NO_FALLS).entries
    return table.tags.rows[entries[table.runs["flags"][table.tags.runs[entries]] & CANCELS == 0]]


def _falls(table: RunTable, others: Sequence[RunTable], excluded: frozenset[int], known: Falls) -> Falls:
    offsets = np.full(len(table.tags), _NEVER)
    offsets[known.entries] = known.offsets
    for other in others:
        skipped = np.array(list(other.batches & excluded), np.uint64).view(np.int64)
        _merge(*_arrays(table), *_arrays(other), skipped, offsets)
    entries = np.flatnonzero(offsets != _NEVER)
    return Falls(entries.astype(np.int32), offsets[entries])


def _arrays(table: RunTable) -> tuple[Words, Words, Items, Indices]:
    return table.tags.high, table.tags.low, table.tags.runs, table.runs.view(np.int64).reshape(-1, RUN.itemsize // 8)


@kernel
def _reach(values: Words, at: int, wanted: np.uint64) -> int:
    """The first place from `at` on whose value is at least `wanted`, by steps that double and then halve."""
    step = 1
    while at + step <= len(values) and values[at + step - 1] < wanted:
        at += step
        step *= 2
    while step > 1:
        step //= 2
        if at + step <= len(values) and values[at + step - 1] < wanted:
            at += step
    return at


@kernel
def _merge(
    high: Words,
    low: Words,
    run_of: Items,
    runs: Indices,
    other_high: Words,
    other_low: Words,
    other_run_of: Items,
    other_runs: Indices,
    skipped: Indices,
    falls: Indices,
) -> None:
    """Lower each entry's fall to what the other segment brings."""
    uneven = len(high) > 8 * len(other_high) or len(other_high) > 8 * len(high)
    own = first = 0
    while own < len(high) and first < len(other_high):
        ours, theirs = high[np.uint64(own)], other_high[np.uint64(first)]
        if ours != theirs and uneven:
            own, first = _reach(high, own, theirs), _reach(other_high, first, ours)
            continue
        if ours == theirs:
            ours, theirs = low[own], other_low[first]
        if ours != theirs:
            own += ours < theirs
            first += theirs < ours
            continue

        tag = high[own], low[own]
        stop, cancelled = first, _NEVER
        while stop < len(other_high) and (other_high[stop], other_low[stop]) == tag:
            if other_runs[other_run_of[stop], _FLAGS] >> 32 & CANCELS:
                cancelled = min(cancelled, other_runs[other_run_of[stop], _OFFSET])
            stop += 1
        while own < len(high) and (high[own], low[own]) == tag:
            while first < stop and not _fells(other_runs[other_run_of[first]], runs[run_of[own], _OFFSET], skipped):
                first += 1
            amended = other_runs[other_run_of[first], _OFFSET] if first < stop else _NEVER
            falls[own] = min(falls[own], cancelled, amended)
            own += 1
        first = stop


@kernel
def _fells(run: Indices, offset: int, skipped: Indices) -> bool:
    """Whether a version in this run supersedes one at that offset."""
    for batch in skipped:
        if batch == run[_BATCH]:
            return False
    return run[_OFFSET] > offset
