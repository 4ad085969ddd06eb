"""A column of ids as text, under the rules of ids.py."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from bloomtally.baskets.cells.series import trimmed
from bloomtally.baskets.ids import PLACEHOLDER, ROUNDED, WHOLE, check_unrounded, rounded_error
from bloomtally.baskets.rows import Texts


def exact(column: pl.Series, noun: str) -> pl.Series:
    """The column, unless it has floats so large that neighbouring ids share one."""
    if column.dtype.is_float():
        limit = 2**24 if column.dtype == pl.Float32 else 2**53
        if len(large := column.filter(column.fill_nan(None).abs() >= limit)):
            raise rounded_error(large[0], noun)
    return column


def id_text(column: pl.Series, noun: str) -> pl.Series:
    """Canonical text, where no id was rounded."""
    text = trimmed(exact(column, noun)).str.normalize("NFC").str.replace_all("\N{NO-BREAK SPACE}", " ", literal=True)
    if len(rounded := text.filter(text.str.contains(ROUNDED))):
        raise rounded_error(rounded[0], noun)
    check_unrounded(text.head(1000), noun)
    return text


def is_placeholder(text: pl.Series, missing: Sequence[str]) -> pl.Series:
    return text.str.contains(PLACEHOLDER) | text.is_in(list(missing))


def order_ids(column: pl.Series, missing: Sequence[str]) -> Texts:
    """Each row's order id, as `order_id_of` spells it."""
    changes = column.ne_missing(column.shift()).scatter(0, True)  # The lines of one order repeat its id.
    text = id_text(column.filter(changes), "order id")
    whole = text.str.replace(WHOLE, "${1}")
    ids = whole.set(is_placeholder(text, missing) | whole.is_in(list(missing)), "")
    return ids.to_numpy()[np.cumsum(changes.to_numpy()) - 1]
