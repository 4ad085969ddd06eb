"""Order lines to baskets. Rows with one key are one basket, placed where its first row is.

The rows may come in any order, so all are held, but only as numbers, with one key for each run of rows.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from bloomtally.baskets.cells.dates import NO_HOUR
from bloomtally.baskets.cells.ids import order_ids
from bloomtally.baskets.cells.series import run_starts
from bloomtally.baskets.guards.ids import check_no_stand_in
from bloomtally.baskets.layouts.keys import Keys
from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.rows import BLANK, Rows, Texts
from bloomtally.errors import InputError
from bloomtally.native.arrays import Indices, Mask

_FILE = "file"


class Orders:
    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self.order_part: int | None = None  # The part of the key that is also the order's id.
        self._runs: list[Rows] = []
        self._keys: list[pl.DataFrame] = []

    def add(self, rows: Rows, keys: Keys, places: Indices, file: int) -> None:
        """`places` are the rows of the keys' batch that these came from."""
        run = keys.runs_of(places)
        heads = np.diff(run, prepend=-1) != 0
        if rows.void is not None:
            heads[1:] |= rows.void[1:] != rows.void[:-1]
        text = keys.text if np.array_equal(run[heads], np.arange(len(keys.text))) else keys.text[run[heads]]
        self._runs.append(self._collapsed(rows, heads, text))
        self._keys.append(text.with_columns(pl.lit(file, pl.UInt32).alias(_FILE)))

    def baskets(self) -> Sequence[Rows]:
        if not self._runs:
            return []
        rows, keys = Rows.joined(self._runs), pl.concat(self._keys)
        self._runs, self._keys = [], []
        if rows.void is not None and rows.void.any():
            kept = self._without_refunds(rows.void, keys)
            rows = rows.take(kept)
            keys = keys.filter(kept)
        heads = np.zeros(len(keys), bool)
        heads[run_starts(keys)] = True  # A batch's end may cut a run in two.
        keys = keys.filter(heads)
        rows = self._collapsed(rows, heads, keys.drop(_FILE))
        key = keys.columns if self._options.shared_ids == "separate" else keys.columns[:-1]
        firsts = _firsts(keys.select(key))
        keys, files = keys.drop(_FILE), keys[_FILE].to_numpy()
        if self._options.shared_ids is None and (shared := files != files[firsts]).any():
            raise InputError(
                f"basket {_name(keys, int(shared.argmax()))} is in more than one file: "
                "pass --shared-ids join if that is one basket, or --shared-ids separate if it is several"
            )
        is_first = firsts == np.arange(len(firsts))
        if not is_first.all():
            places = np.argsort(firsts, kind="stable")
            keys = keys.filter(is_first)
            rows = self._collapsed(rows.take(places), is_first[places], keys)
        if rows.hours is not None and (timeless := rows.hours == NO_HOUR).any():
            name = _name(keys, int(timeless.argmax()))
            raise InputError(f"basket {name} has no time in column {self._options.time!r}: fill it in, or drop --time")
        _check_stand_ins(rows.lengths, keys, self._options.missing)
        if self.order_part is not None:
            rows = replace(rows, orders=order_ids(keys.to_series(self.order_part), self._options.missing))
        return [rows]

    def _without_refunds(self, void: Mask, keys: pl.DataFrame) -> Mask:
        """All but the void rows of baskets in which something was bought. Such rows say nothing about their basket."""
        firsts = _firsts(keys.drop(_FILE) if self._options.shared_ids == "join" else keys)
        return ~(void & np.isin(firsts, firsts[~void]))

    def _collapsed(self, rows: Rows, heads: Mask, keys: pl.DataFrame) -> Rows:
        """Each run from a head to the next as one row, with its earliest time and its one group."""
        if heads.all():
            return rows
        firsts = np.flatnonzero(heads)
        hours = None if rows.hours is None else np.minimum.reduceat(rows.hours, firsts)
        groups = None
        if rows.groups is not None:
            groups, run = np.maximum.reduceat(rows.groups, firsts), np.cumsum(heads) - 1
            if (differs := (rows.groups != groups[run]) & (rows.groups != BLANK)).any():
                raise InputError(
                    f"basket {_name(keys, int(run[differs.argmax()]))} is in more than one group: "
                    f"if groups reuse basket ids, add --basket {self._options.group!r}"
                )
        orders = None if rows.orders is None else _one_order_each(rows.orders, heads, keys)
        void = None if rows.void is None else np.logical_and.reduceat(rows.void, firsts)
        return Rows(np.append(rows.starts[firsts], rows.starts[-1]), rows.items, hours, groups, orders, void)


def _check_stand_ins(lengths: Indices, keys: pl.DataFrame, missing: Sequence[str]) -> None:
    """Rows that lack an id gather under -1, or under another stand-in that makes by far the largest basket."""
    largest = int(lengths.argmax())
    is_huge = lengths[largest] > 2 * np.delete(lengths, largest).max(initial=0)
    is_negative = keys.select(pl.all_horizontal(pl.all() == "-1")).to_series().to_numpy()
    rows = [*[largest] * bool(is_huge), *np.flatnonzero(is_negative & (lengths > 1))[:1].tolist()]
    for part in keys if rows else ():
        ids = [*part.head(1000).unique(), *part.gather(2 * rows)]
        check_no_stand_in([text for text in ids if text not in missing], "basket id")


def _one_order_each(orders: Texts, heads: Mask, keys: pl.DataFrame) -> Texts:
    """Each run's order id, which some of its rows may leave blank."""
    given, run = orders != "", np.cumsum(heads) - 1
    chosen = np.full(len(keys), "", object)
    chosen[run[given]] = orders[given]
    if (differs := given & (orders != chosen[run])).any():
        row = int(differs.argmax())
        raise InputError(
            f"basket {_name(keys, int(run[row]))} has the order ids {orders[row]!r:.60} and {chosen[run[row]]!r:.60}: "
            "if those are two baskets, give --order-id's column to --basket too"
        )
    return chosen


def _firsts(keys: pl.DataFrame) -> Indices:
    """For each row, the first row with the same key."""
    if np.diff(np.sort(keys.hash_rows().to_numpy())).all():  # As in any file that is sorted by basket.
        return np.arange(len(keys))
    return keys.with_row_index().select(pl.col("index").first().over(keys.columns)).to_series().to_numpy()


def _name(keys: pl.DataFrame, row: int) -> str:
    return repr("/".join(keys.row(row)))
