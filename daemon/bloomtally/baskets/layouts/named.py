"""Batches whose cells name their items: order lines, wide tables and lists."""

import ast
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import polars as pl

from bloomtally.baskets.cells.series import as_text, distinct
from bloomtally.baskets.rows import Rows
from bloomtally.baskets.vocabulary import Vocabulary
from bloomtally.errors import InputError
from bloomtally.native.arrays import Indices, Items

_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""


def named_items(columns: Sequence[pl.Series], mark: str, vocabulary: Vocabulary) -> Rows:
    """Each cell is blank, a name or a list of names. With a mark, text is a list too."""
    rows, items = zip(*(_cells(column, mark, vocabulary) for column in columns), strict=True)
    return Rows.scattered(len(columns[0]), np.concatenate(rows), np.concatenate(items))


def _cells(column: pl.Series, mark: str, vocabulary: Vocabulary) -> tuple[Indices, Items]:
    if pl.Boolean in (column.dtype, getattr(column.dtype, "inner", None)):
        raise InputError("True and False are not names: pass --layout onehot, or --ignore-column")
    rows, spellings, places = cells_of(column, mark)
    return rows, vocabulary.items(spellings)[places]


def cells_of(column: pl.Series, mark: str) -> tuple[Indices, list[str], Indices | Items]:
    """For each value in the column its row, then the different spellings, then each value's place among them."""
    rows = column.is_not_null().arg_true().to_numpy().astype(np.int64)
    cells, literals = column.drop_nulls(), False
    if mark and cells.dtype != pl.List:
        cells, literals = _split(as_text(cells), mark)
    if cells.dtype == pl.List:
        rows, cells = np.repeat(rows, cells.list.len().to_numpy()), cells.explode(empty_as_null=False)
    spellings, places = distinct(cells)
    return rows, list(map(_unquoted, spellings)) if literals else spellings, places


def _split(text: pl.Series, mark: str) -> tuple[pl.Series, bool]:
    """The cells as lists, and whether they were in brackets, as ['tea', 'rum'] and {tea,rum} are."""
    if not text.str.contains(r"^\s*(\[.*\]|\{.*\})\s*$").filter(text != "").all():
        return text.str.split(mark), False
    inside = text.str.strip_chars().str.slice(1).str.head(-1)
    return inside.str.extract_all(rf"\s*(?:{_QUOTED})|[^{pl.escape_regex(mark)}]+"), True


def _unquoted(literal: str) -> str:
    if re.fullmatch(_QUOTED, literal := literal.strip()):
        with suppress(SyntaxError):
            text = ast.literal_eval(literal.replace("\\/", "/"))
            return str(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))  # JSON's pairs.
    return literal
