"""Supports over many segments, on all cores. Supports add up, over segments as over workers."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bloomtally.counting import kernels
from bloomtally.counting.matching import Matches
from bloomtally.errors import LimitError
from bloomtally.mining.pairs import Pairs
from bloomtally.native.arrays import Counts, Indices, Items, Mask
from bloomtally.native.threads import THREADS, each

_BAND_CELLS = 1 << 21
_FEW_ROWS = 20_000


@dataclass(frozen=True)
class Rows:
    """Chosen rows of one segment, to add to the counts or, with a sign of -1, to take off."""

    matches: Matches
    chosen: Mask
    sign: int = 1

    def arguments(self) -> tuple[Items, Items, Items, Items, Mask, int]:
        found = self.matches
        return found.row_starts, found.row_items, found.item_starts, found.item_rows, self.chosen, self.sign


def _item_range(parts: Sequence[Rows], items: Items) -> int:
    return max([int(items.max(initial=0)) + 1, *(len(part.matches.item_starts) for part in parts)])


def held_items(parts: Sequence[Rows]) -> Items:
    """The items of these segments, whether or not in chosen rows."""
    held = np.zeros(_item_range(parts, np.empty(0, np.int32)), np.bool_)
    for part in parts:
        starts = part.matches.item_starts
        held[: len(starts) - 1] |= starts[1:] != starts[:-1]
    return np.flatnonzero(held).astype(np.int32)


def count_items(parts: Sequence[Rows], items: Items) -> Counts:
    counts = np.zeros(len(items), np.int64)
    for part in parts:
        found = part.matches
        kernels.count_items(
            found.item_starts, found.item_rows, part.chosen, bool(part.chosen.all()), part.sign, items, counts
        )
    return counts


def count_pairs(parts: Sequence[Rows], items: Items, fresh: Mask, limit: int, least: int = 1) -> Pairs:
    """The pairs of these items that have a fresh item, and a count at least so far from zero."""
    order = np.argsort(items)
    items, fresh = items[order].astype(np.int32), fresh[order]
    slots = kernels.spare_slots(_item_range(parts, items))
    slots[items] = kernels.SPARE + np.arange(len(items))
    width = (kernels.SPARE + len(items)) // 64 * 64 + 64
    places = np.flatnonzero(fresh)
    all_fresh = len(places) == len(items)
    rows = sum(len(part.chosen) for part in parts)
    # A few bands for each thread keep them evenly busy. More would only read the rows more often.
    height = max(1, min(_BAND_CELLS // width, len(places) // (2 * THREADS if rows > _FEW_ROWS else 1)))
    own = threading.local()

    def count_band(band: Indices) -> Pairs:
        if not vars(own):
            own.counts = np.zeros((height, width), np.int32 if rows < 1 << 31 else np.int64)
            own.taken = np.empty((2, height * width), np.int64)
        for part in parts:
            kernels.count_pairs(*part.arguments(), items[band], slots, not all_fresh, own.counts)
        found = kernels.take_pairs(own.counts, band, items, fresh, all_fresh, min(least, rows + 1), *own.taken)
        return Pairs(*own.taken[:, :found].copy())

    found, total = [], 0
    for pairs in each(count_band, (places[at : at + height] for at in range(0, len(places), height))):
        found.append(pairs)
        if (total := total + len(pairs)) > limit:
            raise LimitError(f"the frequent items form over {limit:,} pairs: raise --min-support")
    return Pairs.join(found)


def count_sets(parts: Sequence[Rows], sets: Items) -> Counts:
    """Fastest where a set's first item is its rarest and sets with the same first items stand together."""
    if not len(sets) or not parts:
        return np.zeros(len(sets), np.int64)
    sets = np.ascontiguousarray(sets, np.int32)
    if sets.shape[1] == 1:
        return count_items(parts, sets[:, 0])
    item_range = _item_range(parts, sets)
    local = np.empty((len(sets), sets.shape[1] - 1), np.int32)
    members, groups = np.empty(local.size, np.int32), np.empty((len(sets) + 1, 2), np.int64)
    groups = groups[: kernels.assign_slots(sets, np.zeros(item_range, np.int32), local, members, groups) + 1]
    pivots = sets[groups[:-1, 0], 0]

    def count(share: Sequence[Rows]) -> Counts:
        counts = np.zeros(len(sets), np.int64)
        scratch = kernels.scratch(item_range, int(np.diff(groups[:, 1]).max()), sets.shape[1])
        for part in share:
            kernels.count_sets(*part.arguments(), pivots, groups, members, local, *scratch, counts)
        return counts

    shares = (parts[first::THREADS] for first in range(min(THREADS, len(parts))))
    return sum(each(count, shares), np.zeros(len(sets), np.int64))
