"""The one sequence of blocks that all jobs of a prefix share. A release covers whole blocks.

A closing turns the baskets between two cuts into blocks, split by hour wherever both parts stay large.
Blocks never change their bounds, so any releases, of any jobs and windows, differ by whole blocks.
"""

import secrets
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from bloomtally.counting.selection import Cut, Stretch
from bloomtally.counting.shard import census_key, census_parts
from bloomtally.mining.pairs import Pairs
from bloomtally.native.arrays import Counts, Indices
from bloomtally.release.hooks import MIN_BLOCK

_SECRET_FEW = 20
_EARLIEST = -(1 << 31)
_CLOSING, _SINCE, _HOUR, _SIZE, _CHANGED = range(5)


def draw_block_size() -> int:
    """A reader who knew the size would learn an exact total from the moment that a block closes."""
    return MIN_BLOCK + secrets.randbelow(_SECRET_FEW + 1)


@dataclass(frozen=True)
class Block:
    since: int | None  # It holds the hours from here up to the next block of its closing.
    hour: int  # Its middle basket's. A window takes the block if it takes this hour.
    size: int


@dataclass(frozen=True)
class Closing:
    number: int
    cut: Cut
    blocks: tuple[Block, ...]
    resized: dict[int, int] = field(default_factory=dict)  # Earlier blocks that have lost baskets.
    restart: bool = False  # The topic was made anew, so earlier cuts mean nothing.


@dataclass(frozen=True)
class Coverage:
    numbers: Indices
    sizes: Counts
    stretches: tuple[Stretch, ...]

    @property
    def ranges(self) -> list[tuple[int, int]]:
        return _ranges(self.numbers)


def _ranges(numbers: Indices) -> list[tuple[int, int]]:
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) != 1) + 1)
    return [(int(run[0]), int(run[-1]) + 1) for run in runs if len(run)]


def split(hours: Indices, counts: Counts, edges: Collection[int]) -> tuple[Block, ...]:
    """Blocks of baskets counted by ascending hour: cut at the windows' present edges first, then evenly."""
    before = np.r_[0, np.cumsum(counts)]
    bounds = [0, len(hours)]

    def cut(at: int) -> None:
        place, size = int(np.searchsorted(bounds, at)), draw_block_size()
        if 0 < place < len(bounds):
            left, right = before[at] - before[bounds[place - 1]], before[bounds[place]] - before[at]
            if min(left, right) >= size:
                bounds.insert(place, at)

    for at in (*np.searchsorted(hours, sorted(edges)).tolist(), *range(1, len(hours))):
        cut(at)
    return tuple(
        Block(
            int(hours[first]) if first else None,
            int(hours[np.searchsorted(before, (before[first] + before[stop]) // 2, side="right") - 1]),
            int(before[stop] - before[first]),
        )
        for first, stop in pairwise(bounds)
    )


class Blocks:
    def __init__(self) -> None:
        self.closings = 0
        self.cuts: list[Cut] = []
        self._first_number = self._count = 0
        self._table = np.empty((16, 5), np.int64)

    @property
    def sizes(self) -> Counts:
        """As the last closing recorded them."""
        return self._table[: self._count, _SIZE]

    def apply(self, closing: Closing) -> None:
        """The first closing with the next number wins."""
        if closing.number != self.closings:
            return
        if closing.restart:
            self.cuts, self._first_number, self._count = [], self._first_number + self._count, 0
        place = len(self.cuts)
        for block, size in closing.resized.items():
            self._table[block, [_SIZE, _CHANGED]] = size, place
        for new in closing.blocks:
            if self._count == len(self._table):
                self._table = np.concatenate([self._table, np.empty_like(self._table)])
            self._table[self._count] = (
                place,
                _EARLIEST if new.since is None else new.since,
                new.hour,
                new.size,
                place,
            )
            self._count += 1
        self.cuts.append(closing.cut)
        self.closings += 1

    def count(self, census: Pairs) -> Counts:
        """Each block's baskets today, from a census by this sequence's cuts."""
        table = self._table[: self._count]
        blocks = np.searchsorted(census_key(table[:, _CLOSING], table[:, _SINCE]), census.keys, side="right") - 1
        return np.bincount(blocks, census.counts, self._count).astype(np.int64)

    def close(self, cut: Cut, fresh: Pairs, live: Counts, edges: Collection[int], restart: bool = False) -> Closing:
        hours, inverse = np.unique(census_parts(fresh.keys)[1], return_inverse=True)
        blocks = split(hours, np.bincount(inverse, fresh.counts).astype(np.int64), edges)
        resized = {} if restart else {int(block): int(live[block]) for block in np.flatnonzero(live != self.sizes)}
        return Closing(self.closings, cut, blocks, resized, restart)

    def coverage(self, since: int | None, until: int | None, floor: int | None, live: Counts) -> Coverage | None:
        """What a release of these hours covers, or None while it must wait for a new block.

        A block that has lost baskets would show them by its difference, so it goes out again only together
        with a block that is newer than the loss, and not at all once it is too small.
        """
        table = self._table[: self._count]
        inside = np.ones(len(table), np.bool_)
        if since is not None:
            inside &= table[:, _HOUR] >= since
        if until is not None:
            inside &= table[:, _HOUR] < until
        covered = np.flatnonzero(inside & (live >= MIN_BLOCK))
        if not len(covered) or (live != table[:, _SIZE])[inside].any():
            return None
        if table[covered[-1], _CLOSING] < table[inside, _CHANGED].max():
            return None
        stretches = [stretch for first, stop in _ranges(covered) for stretch in self._stretches(first, stop, floor)]
        return Coverage(covered + self._first_number, live[covered], tuple(stretches))

    def _stretches(self, first: int, stop: int, floor: int | None) -> list[Stretch]:
        """Consecutive blocks: the end of one closing, whole closings, and the start of another."""
        opening, last = int(self._table[first, _CLOSING]), int(self._table[stop - 1, _CLOSING])
        since = max(int(self._table[first, _SINCE]), _EARLIEST if floor is None else floor)
        ends_early = stop < self._count and self._table[stop, _CLOSING] == last
        until = int(self._table[stop, _SINCE]) if ends_early else None

        def stretch(low: int, high: int, since: int | None, until: int | None) -> Stretch:
            return Stretch(self.cuts[high], self.cuts[low - 1] if low else None, since, until)

        if opening == last:
            return [stretch(opening, last, since, until)]
        middle = [stretch(opening + 1, last - 1, floor, None)] if last > opening + 1 else []
        return [stretch(opening, opening, since, None), *middle, stretch(last, last, floor, until)]
