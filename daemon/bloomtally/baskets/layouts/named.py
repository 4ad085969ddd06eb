"""Batches whose cells name their items: order lines, wide tables and lists."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from bloomtally.baskets.cells.lists import element, split
from bloomtally.baskets.cells.series import as_text, distinct
from bloomtally.baskets.cells.words import WHOLE
from bloomtally.baskets.rows import Rows
from bloomtally.baskets.vocabulary import Vocabulary
from bloomtally.errors import InputError
from bloomtally.native.arrays import Indices, Items


def named_items(columns: Sequence[pl.Series], mark: str, vocabulary: Vocabulary) -> Rows:
    """Each cell is blank, a name or a list of names. With a mark, text is a list too."""
    rows, items = zip(*(_cells(column, mark, vocabulary, len(columns) > 1) for column in columns), strict=True)
    return Rows.scattered(len(columns[0]), np.concatenate(rows), np.concatenate(items))


def _cells(column: pl.Series, mark: str, vocabulary: Vocabulary, wide: bool) -> tuple[Indices, Items]:
    if pl.Boolean in (column.dtype, getattr(column.dtype, "inner", None)):
        raise InputError("True and False are not names: pass --layout onehot, or --ignore-column")
    rows, spellings, places = cells_of(column, mark)
    if wide and all(re.match(WHOLE, cell) for cell in spellings if cell):  # Floats, since the column has gaps.
        spellings = [cell.partition(".")[0] for cell in spellings]
    return rows, vocabulary.items(spellings)[places]


def cells_of(column: pl.Series, mark: str) -> tuple[Indices, list[str], Indices | Items]:
    """For each value in the column its row, then the different spellings, then each value's place among them."""
    rows = column.is_not_null().arg_true().to_numpy().astype(np.int64)
    cells = column.drop_nulls()
    if mark and cells.dtype != pl.List:
        cells = split(as_text(cells), mark)
    if cells.dtype == pl.List:
        rows, cells = np.repeat(rows, cells.list.len().to_numpy()), cells.explode(empty_as_null=False)
    spellings, places = distinct(cells)
    return rows, list(map(element, spellings)) if mark else spellings, places
