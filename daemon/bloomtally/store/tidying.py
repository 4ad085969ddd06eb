"""Rewriting segments: to delete the baskets that must go, and to merge small ones. Each function does one rewrite."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from msgspec.structs import replace

from bloomtally.counting.filters import BLANK, CANCELS, TAGGED, VOID, Filters
from bloomtally.counting.slices import Slices
from bloomtally.counting.versions import cancelled_rows
from bloomtally.native.arrays import Mask, Records, Words
from bloomtally.store.partition import PartitionStore
from bloomtally.store.segment import Damaged, Segment

SEGMENT_ROWS = 1 << 17
SEGMENT_BYTES = 64 << 20
_MERGE_AT = 8  # Neighbours of about one size are merged when there are this many.
_PURGE_HOURS = 24  # Expired baskets stay at most this long, so that a segment is not rewritten every hour.


def is_retracted(runs: Records, retracted: frozenset[int]) -> Mask:
    """A cancellation belongs to no batch, so no retraction takes it."""
    return np.isin(runs["batch"], np.array(list(retracted), np.uint64)) & (runs["flags"] & CANCELS == 0)


def union(lists: Sequence[Words | None]) -> Words | None:
    """Of lists of items, where None stands for any item."""
    known = [listed for listed in lists if listed is not None]
    if len(known) < len(lists):
        return None
    ids = np.sort(np.concatenate([np.empty(0, np.uint64), *known]))
    return ids[np.r_[True, ids[1:] != ids[:-1]][: len(ids)]]


def tidy(store: PartitionStore, retracted: frozenset[int], since: int | None) -> bool:
    """Delete what is retracted or older than `since`, or else merge. Says whether there was anything to do."""
    for segment in store.segments:
        if not retracted.isdisjoint(segment.table.batches):
            _rewrite(
                store, [segment], lambda filters: filters.take(~is_retracted(filters.runs, retracted)), gone=retracted
            )
            return True
        if since is not None and _worth_purging(segment, since):
            _rewrite(store, [segment], lambda filters: _unexpired(filters, since), since=since)
            return True
    if small := _mergeable(store.segments):
        _rewrite(store, small, lambda filters: filters)
    return bool(small)


def forget(store: PartitionStore, segment: Segment) -> None:
    """Delete this segment's versions of cancelled orders."""
    if len(rows := cancelled_rows(segment.table, [other.table for other in store.segments])):
        kept = np.ones(segment.table.rows, np.bool_)
        kept[rows] = False
        _rewrite(store, [segment], lambda filters: filters.take_rows(kept))


def _unexpired(filters: Filters, since: int) -> Filters:
    flags = filters.runs["flags"]
    expired = (filters.runs["hour"] < since) & (flags & BLANK == 0)
    tagged = filters.take(expired & (flags & TAGGED != 0))
    return Filters.join([filters.take(~expired), Filters.blank(tagged.runs, tagged.tags, VOID)])


def _rewrite(
    store: PartitionStore,
    old: Sequence[Segment],
    change: Callable[[Filters], Filters],
    since: int | None = None,
    gone: frozenset[int] = frozenset(),
) -> None:
    """Put one segment in the place of some neighbours. Batches that are `gone` no longer count as held."""
    for segment in old:
        try:
            segment.verify()
        except Damaged as damage:
            store.discard(segment, damage)
            return
    filters = change(Filters.join([segment.slices.filters() for segment in old]))
    headers = [segment.header for segment in old]
    floors = [floor for floor in (since, *(header.kept_since for header in headers)) if floor is not None]
    frames = sum((Counter(header.frames) for header in headers), Counter[int]())
    header = replace(
        headers[-1],
        first=headers[0].first,
        kept_since=max(floors, default=None),
        frames={batch: count for batch, count in frames.items() if batch not in gone},
        waived=frozenset().union(*(header.waived for header in headers)),
    )
    listed = union([segment.listed for segment in old if segment.table.baskets and len(filters)])
    store.replace(old, [(header, Slices.of(filters), listed)])


def _worth_purging(segment: Segment, since: int) -> bool:
    hours = segment.table.hours
    return bool(hours) and (hours.stop <= since or hours.start <= since - _PURGE_HOURS)


def _mergeable(segments: Sequence[Segment]) -> Sequence[Segment]:
    """Neighbours of which the largest holds under half, so that a basket is rewritten only a few times."""
    for first in range(len(segments) - _MERGE_AT + 1):
        rows = size = largest = 0
        stop = first
        for segment in segments[first : first + 4 * _MERGE_AT]:
            if rows + segment.table.rows > SEGMENT_ROWS or size + len(segment.data) > SEGMENT_BYTES:
                break
            rows += segment.table.rows
            size += len(segment.data)
            largest = max(largest, segment.table.rows)
            stop += 1
        if stop - first >= _MERGE_AT and 2 * largest <= rows:
            return segments[first:stop]
    return ()
