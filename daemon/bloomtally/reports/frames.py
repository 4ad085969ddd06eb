"""Results as data frames, with mlxtend's column names."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from bloomtally.errors import InputError, import_extra
from bloomtally.mining.measures import measures
from bloomtally.mining.result import Result
from bloomtally.native.arrays import Items
from bloomtally.reports.sets import by_name


def _lists(sets: Items, names: Sequence[str]) -> pl.Series:
    if not sets.size:
        return pl.Series([], dtype=pl.List(pl.String))
    sets = by_name(sets, names)
    sizes = pl.lit(pl.Series((sets >= 0).sum(axis=1)))
    cells = pl.Series(list(names), dtype=pl.String).gather(np.maximum(sets, 0).ravel())
    return cells.reshape(sets.shape).arr.to_list().list.head(sizes)


def itemsets_frame(result: Result) -> pl.DataFrame:
    counts = result.counts.astype(np.int64)
    return pl.DataFrame(
        {
            "itemsets": _lists(result.itemsets, result.names),
            "count": counts,
            "support": counts / result.baskets,
        }
    )


def rules_frame(result: Result) -> pl.DataFrame:
    """A measure that is undefined is null."""
    if (rules := result.rules) is None:
        raise InputError("this result was made without rules: leave out rules=False or --no-rules")
    columns = {
        "antecedents": _lists(rules.antecedents, result.names),
        "consequents": _lists(rules.consequents, result.names),
        "count": rules.counts.astype(np.int64),
        **measures(rules, result.baskets, result.base),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def to_pandas(frame: pl.DataFrame) -> Any:
    """A pandas frame whose sets are frozensets, as mlxtend's are. It needs no pyarrow."""
    pandas = import_extra("pandas", "pandas")

    def converted(column: pl.Series) -> Any:
        if column.dtype == pl.List:
            return pandas.Series(list(map(frozenset, column.to_list())), dtype=object)
        return column.to_numpy(writable=True)

    return pandas.DataFrame({column.name: converted(column) for column in frame})
