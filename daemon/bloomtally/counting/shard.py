"""The segments that one process holds, as a source of counts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Literal

import numpy as np

from bloomtally.counting import supports
from bloomtally.counting.matching import Matches, match
from bloomtally.counting.runs import Choice, RunTable
from bloomtally.counting.selection import DIGEST_MODULUS, Scope, Selection
from bloomtally.counting.slices import Slices
from bloomtally.counting.versions import NO_FALLS, Versions
from bloomtally.limits import Limits
from bloomtally.mining.pairs import Pairs
from bloomtally.native.arrays import Counts, Indices, Items, Mask, Positions, starts_of
from bloomtally.native.threads import each

_SPARSE = 16  # Where under one row in this many is chosen, copying those rows out beats passing over the others.
_POOLED_ROWS = 1 << 17  # The most that are copied out for one count.


@dataclass(frozen=True)
class Piece:
    """A segment, whose contents are read only if some of its rows are chosen."""

    table: RunTable
    matches: Callable[[], Matches]


class Shard:
    """A counting.tally.Source over all segments of some partitions. For one thread."""

    announced = 2**31 - 1  # Every item that there will be.

    def __init__(self, pieces: Sequence[Piece], limits: Limits, versions: Versions | None = None) -> None:
        self._pieces = pieces
        self._limits = limits
        self._choose = lru_cache(4)(partial(_choose, [piece.table for piece in pieces], versions or Versions()))
        self._recent: dict[tuple[Selection, Selection | None], list[supports.Rows]] = {}

    def scope(self, selection: Selection) -> Scope:
        return self._choose(selection)[0]

    def items(self, scope: Scope, before: Scope | None) -> Items:
        return supports.held_items(self._rows(scope, before))

    def count(self, sets: Items, scope: Scope, before: Scope | None) -> Counts:
        return supports.count_sets(self._rows(scope, before), sets)

    def pairs(self, items: Items, fresh: Mask, scope: Scope, before: Scope | None, least: int = 1) -> Pairs:
        return supports.count_pairs(self._rows(scope, before), items, fresh, self._limits.pairs, least)

    def sample(self, scope: Scope, one_in: int) -> tuple[Indices, Items]:
        """Evenly spaced baskets as pseudonyms: their lengths, and their items one after another."""
        baskets = [(np.empty(0, np.int64), np.empty(0, np.int32))]
        passed = 0
        for part in self._rows(scope, None):
            chosen = np.flatnonzero(part.chosen)
            baskets.append(part.matches.baskets(chosen[-passed % one_in :: one_in]))
            passed += len(chosen)
        lengths, items = zip(*baskets, strict=True)
        return np.concatenate(lengths), np.concatenate(items)

    def census(self, scope: Scope, by: Literal["hour", "group", "batch"], holding: Items | None = None) -> Pairs:
        """The baskets of each hour, or of each group or batch as a signed number: all, or those with some items."""
        total = Pairs.join()
        for piece, choice in zip(self._pieces, self._choices(scope), strict=True):
            if choice.runs is not False:
                rows = choice.rows_by_run()
                if holding is not None and len(holding):
                    before = starts_of(piece.matches().holding(holding) & choice.mask())
                    rows = np.diff(before[starts_of(choice.table.runs["rows"])])
                keys, inverse = np.unique(choice.table.runs[by][rows > 0].astype(np.int64), return_inverse=True)
                total += Pairs(keys, np.bincount(inverse, rows[rows > 0]).astype(np.int64))
        return total

    def literal(self, filters: Positions, scope: Scope, slices_of: Callable[[int], Slices]) -> Counts:
        """The supports of filters that are not unions of announced items. `slices_of` takes a piece's place."""
        counts = np.zeros(len(filters), np.int64)
        for place, choice in enumerate(self._choices(scope)):
            if choice.runs is not False:
                rows, found = match(slices_of(place), filters)
                counts += np.bincount(found[choice.mask()[rows]], minlength=len(filters))
        return counts

    def _choices(self, scope: Scope) -> list[Choice]:
        return self._choose(scope.selection)[1]

    def _rows(self, scope: Scope, before: Scope | None) -> list[supports.Rows]:
        """A search asks for the same rows at every level, so the last two answers are kept."""
        asked = scope.selection, before.selection if before else None
        if asked not in self._recent:
            self._recent = dict(list(self._recent.items())[-1:]) | {asked: self._changed_rows(scope, before)}
        return self._recent[asked]

    def _changed_rows(self, scope: Scope, before: Scope | None) -> list[supports.Rows]:
        changes: list[tuple[Piece, Mask, int]] = []
        earlier = self._choices(before) if before else [None] * len(self._pieces)
        for piece, now, then in zip(self._pieces, self._choices(scope), earlier, strict=True):
            if then is None or then.runs is False:
                changes += [] if now.runs is False else [(piece, now.mask(), 1)]
            elif not now.is_like(then):
                chosen, was_chosen = now.mask(), then.mask()
                changes += [(piece, chosen > was_chosen, 1), (piece, was_chosen > chosen, -1)]
        changes = [(piece, rows, sign) for piece, rows, sign in changes if rows.any()]
        return _pooled(list(each(lambda change: supports.Rows(change[0].matches(), *change[1:]), changes)))


@dataclass(frozen=True)
class Once:
    """A mining.search.Counter for one search at a known threshold. It keeps nothing, not even rare pairs."""

    shard: Shard
    scope: Scope
    threshold: int

    @property
    def baskets(self) -> int:
        return self.scope.baskets

    def items(self) -> Items:
        return self.shard.items(self.scope, None)

    def count(self, sets: Items) -> Counts:
        return self.shard.count(sets, self.scope, None)

    def pairs(self, items: Items) -> Pairs:
        return self.shard.pairs(items, np.ones(len(items), np.bool_), self.scope, None, self.threshold)


def _choose(tables: list[RunTable], versions: Versions, selection: Selection) -> tuple[Scope, list[Choice]]:
    excluded = selection.cut.excluded
    falls = versions.falls(tables, excluded)
    choices = []
    for table in tables:
        runs = table.chosen(selection, excluded)
        own = NO_FALLS if runs is False else falls.get(table, NO_FALLS)
        choices.append(Choice.of(table, runs, own.before(selection.cut.offsets[table.partition])))
    sizes = [choice.size() for choice in choices]
    baskets = sum(baskets for baskets, _ in sizes)
    return Scope(selection, baskets, sum(digest for _, digest in sizes) % DIGEST_MODULUS), choices


def _pooled(parts: list[supports.Rows]) -> list[supports.Rows]:
    """With the few chosen rows of large segments copied out, so that a scattered change costs only its own size."""
    whole: list[supports.Rows] = []
    copied: dict[int, list[tuple[Indices, Items]]] = {}
    room = _POOLED_ROWS
    for part in parts:
        chosen = int(np.count_nonzero(part.chosen))
        if _SPARSE * chosen > len(part.chosen) or chosen > room:
            whole.append(part)
        else:
            copied.setdefault(part.sign, []).append(part.matches.baskets(np.flatnonzero(part.chosen)))
            room -= chosen
    for sign, baskets in copied.items():
        lengths, items = map(np.concatenate, zip(*baskets, strict=True))
        rows = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        whole.append(supports.Rows(Matches.of(rows, items, len(lengths)), np.ones(len(lengths), np.bool_), sign))
    return whole
