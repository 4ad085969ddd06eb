"""Which basket each row of order lines belongs to. The work is done once for each run of rows with one key."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from bloomtally.baskets.cells.ids import id_text, is_placeholder
from bloomtally.baskets.cells.series import run_starts
from bloomtally.baskets.formats.tables import ROW, Table
from bloomtally.baskets.layouts.columns import Columns
from bloomtally.baskets.options import ReadOptions
from bloomtally.errors import InputError
from bloomtally.native.arrays import Indices, Mask


@dataclass(frozen=True)
class Keys:
    text: pl.DataFrame  # A row for each run, and a column for each part of the key.
    firsts: Indices  # Each run's first row in its batch.
    rows: int  # Of the batch.

    def runs_of(self, rows: Indices) -> Indices:
        return np.searchsorted(self.firsts, rows, "right") - 1

    def given(self, rows: Indices) -> Mask:
        """Whether each of these rows has a key."""
        parts = self.text.to_series()
        return parts.is_not_null().to_numpy()[self.runs_of(rows)] if parts.has_nulls() else np.ones(len(rows), bool)


class KeyReader:
    """Reads the keys of one table's batches, in order."""

    def __init__(self, table: Table, columns: Columns, options: ReadOptions, skipped: Counter[str]) -> None:
        self._places = columns.key
        self._options = options
        self._skipped = skipped
        self._above: pl.DataFrame | None = None
        # Of a shop and a receipt, the receipt tells baskets apart, and a row without it has no id.
        variety = [len({row[place] for row in table.sample if place < len(row)}) for place in columns.key]
        self._telling = [
            str(part) for part, count in enumerate(variety) if 2 * count > max(variety) or not any(variety)
        ]

    def keys(self, batch: pl.DataFrame) -> Keys:
        """A key that is blank or a placeholder becomes null."""
        cells = pl.DataFrame([batch[str(place)].alias(str(part)) for part, place in enumerate(self._places)])
        firsts = run_starts(cells)
        text = pl.DataFrame([id_text(column, "basket id") for column in cells[firsts]])
        if self._options.blank_id == "above":
            text = self._filled(text)
        absent = (is_placeholder(text[part].fill_null(""), self._options.missing) for part in self._telling)
        keyed = ~pl.DataFrame(list(absent)).select(pl.all_horizontal(pl.all())).to_series()
        return Keys(text if keyed.all() else text.select(pl.when(keyed).then(pl.all())), firsts, len(batch))

    def _filled(self, text: pl.DataFrame) -> pl.DataFrame:
        """Only blank cells mean "as above". A placeholder says that the id is not known."""
        above = [] if self._above is None else [self._above]
        given = pl.any_horizontal(pl.all() != "")
        text = pl.concat([*above, text]).select(pl.when(given).then(pl.all()).forward_fill())
        self._above = text.tail(1)
        return text.slice(len(above))

    def skip(self, batch: pl.DataFrame, lines: int) -> None:
        """So many lines have no key. The batch starts with the first of them."""
        if self._options.blank_id != "skip":
            cell = batch[str(self._places[int(self._telling[0])])][0]
            blank = not (isinstance(cell, str) and cell.strip())
            ditto = "--blank-id above if it belongs to the basket above, or " * (blank and not self._options.blank_id)
            found = "no basket id" if blank else f"{cell!r:.40} for a basket id, which stands for none"
            raise InputError(f"row {batch[ROW][0]} has {found}: pass {ditto}--blank-id skip")
        self._skipped["without a basket id"] += lines
