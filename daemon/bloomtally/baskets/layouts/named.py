"""Batches whose cells name their items: order lines, wide tables and lists."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from bloomtally.baskets.cells.lists import Part, Splitter, name_in
from bloomtally.baskets.cells.spellings import Spellings
from bloomtally.baskets.cells.words import WHOLE
from bloomtally.baskets.rows import BLANK, Rows
from bloomtally.baskets.vocabulary import Vocabulary
from bloomtally.errors import InputError
from bloomtally.native.arrays import Items, starts_of


class NamedItems:
    """Each cell is blank, a name or a list of names. With a mark, text is a list too."""

    def __init__(self, mark: str, vocabulary: Vocabulary) -> None:
        self._mark = mark
        self._spellings = Spellings(vocabulary.items)
        self._printed = Spellings(lambda elements: vocabulary.items(map(name_in, elements)))

    def items(self, columns: Sequence[pl.Series], splitters: Mapping[str, Splitter]) -> Rows:
        if any(pl.Boolean in (column.dtype, getattr(column.dtype, "inner", None)) for column in columns):
            raise InputError("True and False are not names: pass --layout onehot, or --ignore-column")
        if len(columns) == 1 and columns[0].dtype != pl.List and not self._mark:  # Order lines.
            items = self._spellings.numbers(columns[0])
            filled = items != BLANK
            return Rows(np.arange(len(items) + 1), items) if filled.all() else Rows(starts_of(filled), items[filled])
        columns = list(map(_whole, columns)) if len(columns) > 1 else columns
        parts = [part for column in columns for part in splitters[column.name].parts(column)]
        rows = np.concatenate([part.rows for part in parts])
        return Rows.scattered(len(columns[0]), rows, np.concatenate(list(map(self._numbers, parts))))

    def _numbers(self, part: Part) -> Items:
        return (self._printed if part.printed else self._spellings).numbers(part.values)


def _whole(column: pl.Series) -> pl.Series:
    """A wide table's columns of numbers are saved as floats where they have gaps, and as integers elsewhere."""
    if column.dtype != pl.String or not column.drop_nulls().head(1).str.contains(WHOLE).any():
        return column
    return column.str.replace(WHOLE, "${1}") if column.str.contains(f"{WHOLE}|^$").all() else column
