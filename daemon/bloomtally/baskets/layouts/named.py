"""Batches whose cells name their items: order lines, wide tables and lists."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from bloomtally.baskets.cells.lists import values_of
from bloomtally.baskets.cells.series import Spellings
from bloomtally.baskets.cells.words import WHOLE
from bloomtally.baskets.rows import BLANK, Rows
from bloomtally.baskets.vocabulary import Vocabulary
from bloomtally.errors import InputError
from bloomtally.native.arrays import starts_of


class NamedItems:
    """Each cell is blank, a name or a list of names. With a mark, text is a list too."""

    def __init__(self, mark: str, vocabulary: Vocabulary) -> None:
        self._mark = mark
        self._spellings = Spellings(vocabulary.items)

    def items(self, columns: Sequence[pl.Series]) -> Rows:
        if any(pl.Boolean in (column.dtype, getattr(column.dtype, "inner", None)) for column in columns):
            raise InputError("True and False are not names: pass --layout onehot, or --ignore-column")
        if len(columns) == 1 and columns[0].dtype != pl.List and not self._mark:  # Order lines.
            items = self._spellings.numbers(columns[0])
            filled = items != BLANK
            return Rows(np.arange(len(items) + 1), items) if filled.all() else Rows(starts_of(filled), items[filled])
        columns = list(map(_whole, columns)) if len(columns) > 1 else columns
        rows, values = zip(*(values_of(column, self._mark) for column in columns), strict=True)
        items = np.concatenate(list(map(self._spellings.numbers, values)))
        return Rows.scattered(len(columns[0]), np.concatenate(rows), items)


def _whole(column: pl.Series) -> pl.Series:
    """A wide table's columns of numbers are saved as floats where they have gaps, and as integers elsewhere."""
    if column.dtype != pl.String or not column.drop_nulls().head(1).str.contains(WHOLE).any():
        return column
    return column.str.replace(WHOLE, "${1}") if column.str.contains(f"{WHOLE}|^$").all() else column
