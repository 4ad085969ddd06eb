"""Which rows of a table are data: not blank, no repeated header, no totals, and with a quantity above zero."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import polars as pl

from bloomtally.baskets.cells.series import as_text, distinct, run_starts, trimmed
from bloomtally.baskets.cells.words import RULING, TOTAL, above_zero
from bloomtally.baskets.formats.tables import ROW, Table
from bloomtally.baskets.layouts.columns import Columns
from bloomtally.baskets.options import ReadOptions
from bloomtally.errors import InputError
from bloomtally.native.arrays import Indices, Mask

_SUMMED_COLUMNS = 24  # Enough to tell a sum from chance.
_NOT_BOUGHT = "without a quantity above zero"


class RowFilter:
    """Drops rows from the batches of one table, and counts them in `skipped`."""

    def __init__(self, table: Table, columns: Columns, options: ReadOptions, skipped: Counter[str]) -> None:
        self._table = table
        self._columns = columns
        self._options = options
        self._skipped = skipped
        self._sums = np.zeros(len(columns.items[:_SUMMED_COLUMNS]))  # Over the rows so far.
        self._summed = 0

    def data_rows(self, batch: pl.DataFrame) -> pl.DataFrame:
        """The batch without what spreadsheets and joined exports put among the data."""
        label = str(min(self._columns.labels)) if self._columns.labels else batch.columns[1]
        if batch[label].dtype == pl.String:
            batch = self._without_strays(batch, label)
        return self._without_sums(batch) if self._options.counts and len(batch) else batch

    def _without_strays(self, batch: pl.DataFrame, label: str) -> pl.DataFrame:
        """One column clears nearly all rows, and in order lines its runs are few."""
        strays = list(self._strays(label, batch))
        labels = trimmed(batch[label].gather(run_starts(batch[[label]])))
        if not strays or not labels.str.contains("|".join(patterns[label] for _, patterns in strays)).any():
            return batch
        dropped = np.zeros(len(batch), bool)
        for reason, patterns in strays:
            rows = _matching(batch, np.flatnonzero(~dropped), {label: patterns[label]} | patterns)
            self._skipped[reason] += len(rows)
            dropped[rows] = True
        return batch.filter(~dropped)

    def _strays(self, label: str, batch: pl.DataFrame) -> Iterator[tuple[str, dict[str, str]]]:
        """Each kind of row that is no data, with the patterns that its cells match."""
        names = batch.columns[1:]
        header = self._table.header
        if not self._table.dtypes:
            yield "without an item", dict.fromkeys(names, f"^$|{RULING}")
            if not (self._options.no_header or self._options.is_lines):
                named = (name for name in names if int(name) < len(header))
                yield "repeating the header", {name: f"^{pl.escape_regex(header[int(name)])}$" for name in named}
        if self._columns.labels:
            first = str(self._columns.items[0])
            yield "of totals", self._beside_total(first) | {label: TOTAL}
            if self._columns.onehot:  # All is pandas' word.
                yield "of totals", {label: "^All$"}
            elif batch[first].dtype == pl.String and first != label:
                yield "of totals", {label: "^(All)?$", first: "^All$|^(?i:grand total)$"}

    def _beside_total(self, first: str) -> dict[str, str]:
        """A shop may be called Total. So a row of totals has no id or, in a table without ids, no item."""
        if ids := {*self._columns.key, self._columns.order} - {None}:
            return dict.fromkeys(map(str, ids), f"^-?$|{TOTAL}")
        return {} if self._table.dtypes else {first: r"^([-\d]|$)"}

    def _without_sums(self, batch: pl.DataFrame) -> pl.DataFrame:
        """A first or last row that is mostly filled, and the sum of the others, holds totals whatever its label."""
        names = list(map(str, self._columns.items))
        cells = pl.concat(as_text(batch[name]) for name in names[:_SUMMED_COLUMNS])
        numbers = cells.cast(pl.Float64, strict=False).fill_nan(0).fill_null(0).to_numpy().reshape(-1, len(batch))
        self._sums += numbers.sum(axis=1)
        self._summed += len(batch)
        kept = np.ones(len(batch), bool)
        for row in (0, -1) if self._summed > 3 else ():
            sums = numbers[:, row]
            filled = sums.max() > 1 and 2 * np.count_nonzero(sums) > max(len(sums), 2)
            kept[row] &= not (filled and np.allclose(2 * sums, self._sums))
        return self._kept(batch, kept, "of totals")

    def _kept(self, batch: pl.DataFrame, kept: Mask | pl.Series, reason: str) -> pl.DataFrame:
        self._skipped[reason] += len(batch) - int(kept.sum())
        return batch if kept.all() else batch.filter(kept)

    def bought(self, batch: pl.DataFrame) -> pl.DataFrame:
        """The batch without the rows, or the lines nested in rows, whose quantity is not above zero."""
        if self._columns.quantity is None:
            return batch
        quantities = batch[str(self._columns.quantity)]
        if quantities.dtype != pl.List:
            return self._kept(batch, self._above_zero(quantities, batch[ROW]), _NOT_BOUGHT)
        item = str(self._columns.items[0])
        lengths = quantities.list.len().fill_null(0)
        if batch[item].dtype != pl.List or (batch[item].list.len().fill_null(0) != lengths).any():
            raise InputError(f"--quantity {self._options.quantity} does not have one number for each item of --item")
        lines = batch.filter(lengths > 0).select(ROW, item, quantity=quantities.name).explode(item, "quantity")
        lines = self._kept(lines, self._above_zero(lines["quantity"], lines[ROW]), _NOT_BOUGHT)
        left = lines.group_by(ROW).agg(left=item)
        batch = batch.filter((lengths == 0) | batch[ROW].is_in(left[ROW].implode()))
        batch = batch.join(left, on=ROW, how="left", maintain_order="left")
        return batch.with_columns(pl.coalesce("left", item).alias(item)).drop("left")

    def _above_zero(self, column: pl.Series, numbers: pl.Series) -> Mask:
        if column.dtype.is_numeric():
            return (column.cast(pl.Float64).fill_nan(None) > 0).fill_null(False).to_numpy()
        spellings, places = distinct(column)
        signs = list(map(above_zero, spellings))
        if None in signs:
            first = int(np.argmax(places == signs.index(None)))
            raise InputError(
                f"row {numbers[first]} has {column[first]!r:.40} in column {self._options.quantity!r}, "
                "which is not a number: mend it, or drop --quantity"
            )
        return np.array(signs, bool)[places]


def _matching(batch: pl.DataFrame, rows: Indices, patterns: dict[str, str]) -> Indices:
    for name, pattern in patterns.items():
        if len(rows):
            rows = rows[trimmed(batch[name].gather(rows)).str.contains(pattern).to_numpy()]
    return rows
