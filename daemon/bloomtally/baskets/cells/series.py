"""Columns of any type as text, and each distinct cell worked on once."""

from functools import reduce
from operator import or_

import numpy as np
import polars as pl

from bloomtally.errors import InputError
from bloomtally.native.arrays import Indices, Items

_EXACT_FLOATS = 2**53


def is_textual(dtype: pl.DataType) -> bool:
    return not (dtype.is_nested() or dtype in (pl.Object, pl.Duration))


def as_text(column: pl.Series) -> pl.Series:
    """7.0 is 7, since one missing value turns a column of numbers into floats."""
    if isinstance(column.dtype, pl.String):
        return column
    if not is_textual(column.dtype):
        raise InputError(f"a column holds {column.dtype} values where text or numbers are needed")
    if not column.dtype.is_float():
        try:
            return column.cast(pl.String)
        except pl.exceptions.PolarsError as error:
            raise InputError("a column holds bytes that are not UTF-8 text: export it as text") from error
    number = pl.lit(column).fill_nan(None)
    whole = pl.when((number == number.floor()) & (number.abs() < _EXACT_FLOATS)).then(number).cast(pl.Int64)
    return pl.select(pl.coalesce(whole.cast(pl.String), number.cast(pl.String)).alias(column.name)).to_series()


def trimmed(column: pl.Series) -> pl.Series:
    return as_text(column).str.strip_chars().fill_null("")


def distinct(column: pl.Series) -> tuple[list[str], Items]:
    """The text of the different cells as they first occur, and each cell's place among them. Null is ""."""
    if column.dtype.is_numeric():
        values = column.unique(maintain_order=True)
        places = column.replace_strict(values, pl.int_range(len(values), eager=True), return_dtype=pl.Int32)
    else:
        column = as_text(column).fill_null("")
        values = column.unique(maintain_order=True)
        places = column.cast(pl.Enum(values)).to_physical()
    return as_text(values).fill_null("").to_list(), places.cast(pl.Int32).to_numpy()


def run_starts(cells: pl.DataFrame) -> Indices:
    """The rows that differ from the one above. The lines of an order repeat its id and its time."""
    if not all(map(is_textual, cells.dtypes)):
        cells = pl.DataFrame(list(map(as_text, cells)))
    differs = reduce(or_, (column[1:].ne_missing(column[:-1]) for column in cells))
    return np.flatnonzero(np.r_[True, differs.to_numpy()][: len(cells)])


def runs(cells: pl.DataFrame) -> tuple[Indices, Indices]:
    """Each run's first row, and each row's run."""
    firsts = run_starts(cells)
    return firsts, np.repeat(np.arange(len(firsts)), np.diff(firsts, append=len(cells)))
