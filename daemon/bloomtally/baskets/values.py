"""Baskets from Python values. A library is imported only where the value comes from it."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from bloomtally.baskets.catalog import categories
from bloomtally.baskets.chunk import Baskets
from bloomtally.baskets.ids import check_no_stand_in, check_unrounded, order_id_of
from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.rows import CHUNK_BASKETS, Rows
from bloomtally.baskets.vocabulary import Vocabulary, text_of
from bloomtally.errors import InputError
from bloomtally.native.arrays import Items

__all__ = ["Vocabulary", "baskets_of"]

_NO_OPTIONS = ReadOptions()


def baskets_of(data: Any, options: ReadOptions = _NO_OPTIONS, names: Sequence[str] | None = None) -> Iterator[Baskets]:
    """Chunks from lists of names, a pandas or polars frame, or a one-hot matrix whose columns are `names`."""
    vocabulary = Vocabulary(categories(options), options.missing)
    if options.order_id is None or options.order_column is not None:
        return vocabulary.chunks(_pieces(data, options, names, vocabulary))
    if not isinstance(options.order_id, Iterable) or isinstance(options.order_id, bytes | Mapping | Set):
        raise InputError(f"order_id= takes a column's name, or one id for each basket, not {options.order_id!r:.60}")
    ids = [order_id_of(value, options.missing) for value in _values(options.order_id)]
    check_unrounded(ids[:1000], "order id")
    check_no_stand_in(ids, "order id")
    return vocabulary.chunks(_with_ids(_pieces(data, options, names, vocabulary), ids))


def _values(sequence: Any) -> Any:
    """A series gives its floats as Python's, which hides how few digits they had."""
    series = _is(sequence, "pandas", "Series") or _is(sequence, "polars", "Series")
    return sequence.to_numpy() if series and str(sequence.dtype).lower() == "float32" else sequence


def _with_ids(pieces: Iterable[Rows], ids: list[str]) -> Iterator[Rows]:
    done = 0
    for rows in pieces:
        if done + len(rows) > len(ids):
            raise InputError(f"there are more baskets than the {len(ids):,} order ids: give one for each")
        yield replace(rows, orders=np.array(ids[done : done + len(rows)], object))
        done += len(rows)
    if done < len(ids):
        raise InputError(f"there are {done:,} baskets but {len(ids):,} order ids: give one for each")


def polars_frame(data: Any, wanted: Sequence[str] = (), every_index: bool = False) -> Any:
    """The data as a polars frame, or None if it is no frame."""
    if _is(data, "pandas", "DataFrame"):
        return _from_pandas(data, [name for name in data.index.names if name] if every_index else wanted)
    return data.lazy().collect() if _is(data, "polars", "DataFrame", "LazyFrame") else None


def _is(data: object, module: str, *classes: str) -> bool:
    return module in sys.modules and isinstance(data, tuple(getattr(sys.modules[module], name) for name in classes))


def _pieces(data: Any, options: ReadOptions, names: Sequence[str] | None, vocabulary: Vocabulary) -> Iterable[Rows]:
    numeric = isinstance(data, np.ndarray) and data.ndim == 2 and data.dtype.kind in "biuf"
    if numeric or _is(data, "scipy.sparse", "spmatrix", "sparray"):
        return _matrix(data, options, names, vocabulary)
    if names is not None:
        raise InputError("names= is for the columns of a one-hot matrix, and this data is not one")
    flags = not options.columns and options.layout in (None, "onehot")
    if flags and _is(data, "pandas", "DataFrame") and _is_sparse(data):
        return [_sparse_frame(data, vocabulary)]
    if (frame := polars_frame(data, options.columns)) is not None:
        return _frame(frame, options, vocabulary)
    if _is(data, "polars", "Series"):
        return _frame(data.to_frame("items"), options, vocabulary)
    if isinstance(data, str | bytes | os.PathLike | Mapping) or not isinstance(data, Iterable):
        raise InputError(f"baskets must be lists of names, a frame or a matrix, not {data!r:.60}")
    if options.columns or options.layout in ("onehot", "attributes") or options.item_separator:
        raise InputError("lists of names have no columns or cells for the reading options: pass a frame")
    return _lists(iter(data), vocabulary)


def _lists(baskets: Iterator[Any], vocabulary: Vocabulary) -> Iterator[Rows]:
    while some := list(islice(baskets, CHUNK_BASKETS)):
        rows = vocabulary.rows(some)
        numbers = isinstance(some[0], list | tuple) and not any(isinstance(cell, str) for cell in some[0])
        if numbers and rows.lengths.min() > 2 and set(vocabulary.names) <= {"0", "1"}:
            raise InputError("0 and 1 are not names here: pass one-hot data as a frame or an array")
        yield rows


def _matrix(matrix: Any, options: ReadOptions, names: Sequence[str] | None, vocabulary: Vocabulary) -> Iterator[Rows]:
    if options.columns or options.layout == "attributes":
        raise InputError("a matrix has no columns for the reading options to name: pass a frame")
    if names is None or len(names) != matrix.shape[1]:
        raise InputError(f"pass names=, with an item's name for each of the matrix's {matrix.shape[1]} columns")
    items = _columns(names, vocabulary)
    dense = isinstance(matrix, np.ndarray)
    matrix = np.asarray(matrix) if dense else matrix.tocsr()
    for first in range(0, matrix.shape[0], CHUNK_BASKETS):
        part = matrix[first : first + CHUNK_BASKETS]
        # A dense matrix of other numbers may be one of item ids.
        if dense and not options.counts and part.dtype != bool and ((part != 1) & (abs(part) > 0)).any():
            raise InputError("the matrix holds more than 0 and 1: pass counts=True if its cells are quantities")
        rows, columns = (part > 0).nonzero()
        yield Rows.scattered(part.shape[0], rows, items[columns])


def _columns(names: Iterable[object], vocabulary: Vocabulary) -> Items:
    items = vocabulary.items(names)
    if (items < 0).any():
        raise InputError(f"column {items.argmin() + 1} has no name: every item needs one")
    return items


def _is_sparse(frame: Any) -> bool:
    """Whether only the stored cells can say yes, as in mlxtend's sparse frames."""
    return bool(frame.shape[1]) and all(
        _is(dtype, "pandas", "SparseDtype") and dtype.subtype.kind in "biuf" and not dtype.fill_value > 0
        for dtype in frame.dtypes
    )


def _sparse_frame(frame: Any, vocabulary: Vocabulary) -> Rows:
    arrays = [column.array for _, column in frame.items()]
    rows = [array.sp_index.indices[array.sp_values > 0] for array in arrays]
    items = np.repeat(_columns(frame.columns, vocabulary), list(map(len, rows)))
    return Rows.scattered(len(frame), np.concatenate(rows), items)


def _frame(frame: Any, options: ReadOptions, vocabulary: Vocabulary) -> Iterator[Rows]:
    from bloomtally.baskets.formats.tables import frame_table
    from bloomtally.baskets.layouts.reader import TableReader

    reader = TableReader(options, vocabulary, Counter())
    yield from reader.read(frame_table(frame.lazy()))
    yield from reader.finish()


def _from_pandas(frame: Any, wanted: Sequence[str]) -> Any:
    """The frame in polars, with any level of its index that is wanted. polars' own way needs pyarrow."""
    import polars as pl

    if levels := [name for name in frame.index.names if name in wanted and name not in frame.columns]:
        frame = frame.reset_index(levels)
    # unstack() leaves the name of the values above each item's.
    names = [str(name[-1] if isinstance(name, tuple) else name) for name in frame.columns]
    if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
        raise InputError(f"several columns are called {repeated[0]!r}: rename or join them")
    return pl.DataFrame({name: _from_series(column) for name, (_, column) in zip(names, frame.items(), strict=True)})


def _from_series(column: Any) -> Any:
    import polars as pl

    if getattr(column.dtype, "tz", None):
        column = column.dt.tz_convert(None)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufM":
        values = column.to_numpy()
        return pl.Series(values.astype("datetime64[us]") if values.dtype.kind == "M" else values)
    values = column.astype(object).where(column.notna(), None).tolist()
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {str} or kinds in ({bool}, {int}, {float}):
        return pl.Series(values)
    if kinds <= {list, tuple, set, frozenset, np.ndarray}:
        return pl.Series(
            [None if cell is None else list(map(text_of, cell)) for cell in values], dtype=pl.List(pl.String)
        )
    if kinds & {list, tuple, set, frozenset, np.ndarray}:
        raise InputError(f"column {column.name!r} holds both lists and single values: make them all lists")
    return pl.Series([text_of(cell) if isinstance(cell, float | None) else str(cell) for cell in values])
