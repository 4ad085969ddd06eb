"""pandas' frames as polars', which polars' own way would need pyarrow for."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from bloomtally.baskets.cells.words import TOTAL
from bloomtally.baskets.vocabulary import text_of
from bloomtally.errors import InputError


def from_pandas(frame: Any, wanted: Sequence[str]) -> Any:
    """The frame in polars, with any level of its index that is wanted."""
    frame = _without_margins(frame)
    if levels := [name for name in frame.index.names if name in wanted and name not in frame.columns]:
        frame = frame.reset_index(levels)
    # unstack() leaves the name of the values above each item's.
    names = [str(name[-1] if isinstance(name, tuple) else name) for name in frame.columns]
    if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
        raise InputError(f"several columns are called {repeated[0]!r}: rename or join them")
    return pl.DataFrame({name: _from_series(column) for name, (_, column) in zip(names, frame.items(), strict=True)})


def _without_margins(frame: Any) -> Any:
    """crosstab and pivot_table put totals in a last row and a last column of one name, which only the index shows."""
    label = frame.index[-1] if frame.size else None
    if not isinstance(label, str) or not re.match(f"^All$|{TOTAL}", label):
        return frame
    if frame.columns.get_level_values(-1)[-1] == label:
        return frame.iloc[:-1, :-1]
    return frame if label == "All" else frame.iloc[:-1]


def _from_series(column: Any) -> Any:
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
