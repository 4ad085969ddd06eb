"""Columns of any type as text, and each distinct cell worked on once."""

from collections.abc import Callable, Iterable
from functools import reduce
from operator import or_

import numpy as np
import polars as pl

from bloomtally.errors import InputError
from bloomtally.native.arrays import Indices, Items

_EXACT_FLOATS = 2**53
_UNSEEN = -2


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


def runs(cells: pl.DataFrame) -> tuple[pl.Series, Indices]:
    """Which rows differ from the one above, and each row's run. The lines of an order repeat its id and its time."""
    if not all(map(is_textual, cells.dtypes)):
        cells = pl.DataFrame(list(map(as_text, cells)))
    first, *others = (column.ne_missing(column.shift()) for column in cells)
    heads = reduce(or_, others, first)
    heads = heads.scatter(0, True) if len(heads) else heads
    firsts = heads.arg_true().to_numpy()
    return heads, np.repeat(np.arange(len(firsts)), np.diff(firsts, append=len(heads)).astype(np.int64))


class Spellings:
    """Numbers the cells of many batches. Only a spelling that is new becomes a Python string."""

    def __init__(self, number: Callable[[Iterable[str]], Items]) -> None:
        self._number = number
        self._dtype = pl.Categorical(pl.Categories.random())
        self._alive = pl.Series(dtype=self._dtype)  # polars forgets its codes once no series has their type.
        self._numbers = np.empty(0, np.int32)

    def numbers(self, column: pl.Series) -> Items:
        if column.dtype.is_numeric():
            spellings, places = distinct(column)
            return self._number(spellings)[places]
        text = as_text(column).fill_null("")
        codes = text.cast(self._dtype).to_physical().to_numpy()
        room = max(0, int(codes.max(initial=0)) + 1 - len(self._numbers))
        self._numbers = np.pad(self._numbers, (0, room), constant_values=_UNSEEN)
        numbers = self._numbers[codes]
        if len(unseen := np.flatnonzero(numbers == _UNSEEN)):
            # polars' codes depend on its threads, so numbers are given in the order of the cells.
            firsts = unseen[pl.Series(codes[unseen]).arg_unique().sort().to_numpy()]
            self._numbers[codes[firsts]] = self._number(text.gather(firsts).to_list())
            numbers[unseen] = self._numbers[codes[unseen]]
        return numbers
