"""Columns of any type as text, and each distinct cell worked on once."""

import polars as pl

from bloomtally.arrays import Indices
from bloomtally.errors import InputError

_EXACT_FLOATS = 2**53


def as_text(column: pl.Series) -> pl.Series:
    """7.0 is 7, since one missing value turns a column of numbers into floats."""
    if column.dtype.is_nested() or column.dtype == pl.Object:
        raise InputError(f"a column holds {column.dtype} values where text or numbers are needed")
    if not column.dtype.is_float():
        return column.cast(pl.String)
    number = pl.lit(column).fill_nan(None)
    whole = pl.when((number == number.floor()) & (number.abs() < _EXACT_FLOATS)).then(number).cast(pl.Int64)
    return (
        pl.select(pl.coalesce(whole.cast(pl.String), number.cast(pl.String))).to_series().alias(column.name)
    )


def trimmed(column: pl.Series) -> pl.Series:
    return as_text(column).str.strip_chars().fill_null("")


def distinct(text: pl.Series) -> tuple[list[str], Indices]:
    """The different cells as they first occur, and each cell's place among them. Null is ""."""
    text = text.fill_null("")
    cells = text.unique(maintain_order=True)
    return cells.to_list(), text.cast(pl.Enum(cells)).to_physical().cast(pl.Int64).to_numpy()
