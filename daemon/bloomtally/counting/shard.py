"""The segments that one process holds, as a source of counts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from bloomtally.counting import supports
from bloomtally.counting.matching import Matches, match
from bloomtally.counting.selection import Cut, RunTable, Selection
from bloomtally.counting.slices import Slices
from bloomtally.counting.tally import Scope
from bloomtally.limits import Limits
from bloomtally.mining.pairs import Pairs
from bloomtally.native.arrays import Counts, Indices, Items, Mask, Positions, spans
from bloomtally.native.threads import each


@dataclass(frozen=True)
class Piece:
    """A segment, whose contents are read only if some of its rows are chosen."""

    table: RunTable
    matches: Callable[[], Matches]


class Shard:
    """A counting.tally.Source."""

    def __init__(self, pieces: Sequence[Piece], limits: Limits) -> None:
        self._pieces, self._limits = pieces, limits

    def scope(self, selection: Selection) -> Scope:
        return Scope(selection, sum(piece.table.baskets(piece.table.chosen(selection)) for piece in self._pieces))

    def count(self, sets: Items, scope: Scope, before: Scope | None) -> Counts:
        return supports.count_sets(self._rows(scope, before), sets)

    def pairs(self, items: Items, fresh: Mask, scope: Scope, before: Scope | None) -> Pairs:
        return supports.count_pairs(self._rows(scope, before), items, fresh, self._limits.pairs).named(items)

    def sample(self, scope: Scope, one_in: int) -> tuple[Indices, Items]:
        """Evenly spaced baskets as pseudonyms: their lengths, and their items one after another."""
        lengths, items, passed = [np.empty(0, np.int64)], [np.empty(0, np.int32)], 0
        for part in self._rows(scope, None):
            chosen = np.flatnonzero(part.chosen)
            rows, starts = chosen[-passed % one_in :: one_in], part.matches.row_starts
            passed += len(chosen)
            lengths.append((starts[rows + 1] - starts[rows]).astype(np.int64))
            items.append(part.matches.row_items[spans(starts[rows], lengths[-1])])
        return np.concatenate(lengths), np.concatenate(items)

    def census(self, selection: Selection, cuts: Sequence[Cut] | Indices) -> Pairs:
        """Baskets by how many of the cuts lie before them and by hour, keyed as census_key says."""
        bounds, total = np.array(cuts, np.int64), Pairs.join()
        for table in (piece.table for piece in self._pieces):
            if (chosen := table.chosen(selection)) is not False:
                runs = table.runs if chosen is True else table.runs[chosen]
                places = np.searchsorted(bounds[:, table.partition], runs["offset"], side="right")
                keys, inverse = np.unique(census_key(places, runs["hour"]), return_inverse=True)
                total += Pairs(keys, np.bincount(inverse, runs["rows"]).astype(np.int64))
        return total

    def _rows(self, scope: Scope, before: Scope | None) -> list[supports.Rows]:
        def rows_of(piece: Piece, changes: list[tuple[Mask | bool, int]]) -> list[supports.Rows]:
            return [supports.Rows(piece.matches(), piece.table.row_mask(runs), sign) for runs, sign in changes]

        changed = []
        for piece in self._pieces:
            now, then = (
                piece.table.chosen(scope.selection),
                piece.table.chosen(before.selection if before else None),
            )
            differences = () if now is then else ((now > then, 1), (then > now, -1))
            if changes := [(runs, sign) for runs, sign in differences if np.any(runs)]:
                changed.append((piece, changes))
        return [part for parts in each(lambda change: rows_of(*change), changed) for part in parts]


def census_key(place: Indices, hour: Items | Indices) -> Indices:
    return (place.astype(np.int64) << 32) + hour + (1 << 31)


def census_parts(keys: Indices) -> tuple[Indices, Indices]:
    return keys >> 32, (keys & 0xFFFFFFFF) - (1 << 31)


def count_literal(table: RunTable, slices: Slices, selection: Selection, filters: Positions) -> Counts:
    """The supports of filters that are not unions of announced items."""
    rows, found = match(slices, filters)
    return np.bincount(found[table.row_mask(table.chosen(selection))[rows]], minlength=len(filters))
