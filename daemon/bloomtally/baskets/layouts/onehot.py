"""One-hot batches: each column is an item, and each cell says whether its row holds that item.

A batch may have thousands of columns, so its cells are stacked and judged as one column.
"""

import shlex
from collections.abc import Sequence

import numpy as np
import polars as pl

from bloomtally.baskets.cells.series import as_text, distinct
from bloomtally.baskets.cells.words import above_zero, flag, is_missing
from bloomtally.baskets.rows import BLANK, Rows
from bloomtally.baskets.vocabulary import Vocabulary
from bloomtally.errors import InputError
from bloomtally.native.arrays import Indices, Mask


def flagged_items(
    columns: Sequence[pl.Series],
    header: Sequence[str],
    numbers: pl.Series,
    counts: bool,
    vocabulary: Vocabulary,
) -> tuple[Rows, Mask]:
    """Each row's items, and whether any of its cells holds a value. `numbers` are the rows' own."""
    typed = all(column.dtype.is_numeric() or column.dtype == pl.Boolean for column in columns)
    found, cells = _not_zero(columns) if typed else _not_usual(columns)
    held, rows = np.divmod(found, len(numbers))
    spellings, places = distinct(cells)
    meanings = [above_zero(cell) if counts and flag(cell) is None else flag(cell) for cell in spellings]
    if None in meanings:
        first = int(np.argmax(places == meanings.index(None)))
        place, cell = int(columns[held[first]].name), spellings[places[first]]
        unclear = np.array([meaning is None for meaning in meanings])[places] & (held == held[first])
        remedy = _remedy(cell, header[place] or str(place + 1), 2 * unclear.sum() > len(numbers))
        raise InputError(
            f"row {numbers[int(rows[first])]} has {cell!r:.40} in column {header[place]!r}, "
            f"which is neither yes nor no: {remedy}"
        )
    yes = np.array(meanings, bool)[places]
    items = vocabulary.items(header[int(column.name)] for column in columns)[held[yes]]
    if BLANK in items:
        number = int(columns[held[yes][items.argmin()]].name) + 1
        raise InputError(f"column {number} has no name: name its item, or pass --ignore-column {number}")
    missing = np.array(list(map(is_missing, spellings)), bool)[places]
    valued = np.bincount(rows[missing], minlength=len(numbers)) < len(columns)
    return Rows.scattered(len(numbers), rows[yes], items), valued


def _remedy(cell: str, column: str, is_usual: bool) -> str:
    """To leave out a column for one odd cell would lose an item."""
    remedies = ["pass --counts if the cells are quantities" if above_zero(cell) else "write 1 for yes and 0 for no"]
    if is_usual:
        remedies.insert(0, f"pass --ignore-column {shlex.quote(column)} if that is no item")
    return ", or else ".join(remedies)


def _not_zero(columns: Sequence[pl.Series]) -> tuple[Indices, pl.Series]:
    """The cells that are not 0, false or null, after their places in the stack."""
    filled = [np.flatnonzero(column.cast(pl.Boolean).fill_null(False).to_numpy()) for column in columns]
    cells = pl.concat(column.gather(rows).cast(pl.Float64) for column, rows in zip(columns, filled, strict=True))
    return np.concatenate([rows + place * len(columns[0]) for place, rows in enumerate(filled)]), cells


def _not_usual(columns: Sequence[pl.Series]) -> tuple[Indices, pl.Series]:
    """The same for text, where most cells spell no in one way."""
    cells = pl.concat(map(as_text, columns))
    noes = [cell for cell in distinct(cells.head(1000))[0] if flag(cell) is False]
    usual = min(noes, key=is_missing, default=None)
    kept = cells.ne_missing(usual or None).arg_true()
    return kept.to_numpy().astype(np.int64), cells.gather(kept)
