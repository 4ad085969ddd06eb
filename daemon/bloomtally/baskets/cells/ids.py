"""A column of ids as text."""

from collections.abc import Sequence

import polars as pl

from bloomtally.baskets.cells.series import as_text, runs, trimmed
from bloomtally.baskets.cells.words import PLACEHOLDER, ROUNDED, WHOLE
from bloomtally.baskets.guards.ids import check_unrounded, rounded_error
from bloomtally.baskets.rows import Texts


def id_text(column: pl.Series, noun: str) -> pl.Series:
    """Canonical text, where no id was rounded."""
    if column.dtype.is_float():
        exact = 2**24 if column.dtype == pl.Float32 else 2**53
        if len(large := column.filter(column.fill_nan(None).abs() >= exact)):
            raise rounded_error(large[0], noun)
    text = as_text(column).fill_null("") if column.dtype.is_integer() else trimmed(column)
    if not column.dtype.is_integer() and text.str.contains(r"[^0-9A-Za-z\-]").any():
        if text.str.len_bytes().sum() > text.str.len_chars().sum():
            text = text.str.normalize("NFC").str.replace_all("\N{NO-BREAK SPACE}", " ", literal=True)
        if len(rounded := text.filter(text.str.contains(ROUNDED))):
            raise rounded_error(rounded[0], noun)
    check_unrounded(text.head(1000), noun)
    return text


def is_placeholder(text: pl.Series, missing: Sequence[str]) -> pl.Series:
    return text.str.contains(PLACEHOLDER) | text.is_in(list(missing))


def order_ids(column: pl.Series, missing: Sequence[str]) -> Texts:
    """Each row's order id, as `order_id_of` spells it."""
    firsts, run = runs(column.to_frame())
    text = id_text(column.gather(firsts), "order id")
    whole = text.str.replace(WHOLE, "${1}")
    return whole.set(is_placeholder(text, missing) | whole.is_in(list(missing)), "").to_numpy()[run]
