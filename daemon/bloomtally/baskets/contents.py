"""The items that each row of a batch holds, by layout."""

import ast
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import polars as pl

from bloomtally.arrays import Indices, Items
from bloomtally.baskets.cells import above_zero, flag
from bloomtally.baskets.rows import Rows
from bloomtally.baskets.series import as_text, distinct
from bloomtally.baskets.vocabulary import Vocabulary
from bloomtally.errors import InputError

_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""


def named_items(columns: Sequence[pl.Series], mark: str | None, vocabulary: Vocabulary) -> Rows:
    """Each cell is blank, a name or a list of names. With a mark, text is a list too."""
    rows, items = zip(*(_cells(column, mark, vocabulary) for column in columns), strict=True)
    return Rows.scattered(len(columns[0]), np.concatenate(rows), np.concatenate(items))


def _cells(column: pl.Series, mark: str | None, vocabulary: Vocabulary) -> tuple[Indices, Items]:
    rows = column.is_not_null().arg_true().to_numpy().astype(np.int64)
    cells, literals = column.drop_nulls(), False
    if mark and cells.dtype != pl.List:
        cells, literals = _split(as_text(cells), mark)
    if cells.dtype == pl.List:
        rows, cells = np.repeat(rows, cells.list.len().to_numpy()), cells.explode(empty_as_null=False)
    if cells.dtype == pl.Boolean:
        raise InputError("True and False are not names: pass --layout onehot, or --ignore-column")
    spellings, places = distinct(as_text(cells))
    return rows, vocabulary.items(map(_unquoted, spellings) if literals else spellings)[places]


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


def flagged_items(
    columns: Sequence[pl.Series],
    names: Sequence[str],
    numbers: pl.Series,
    counts: bool,
    vocabulary: Vocabulary,
) -> Rows:
    """Each column is the item of that name, and each cell says whether its row holds it."""
    height = len(numbers)
    if all(column.dtype.is_numeric() or column.dtype == pl.Boolean for column in columns):
        filled = [np.flatnonzero(column.cast(pl.Boolean).fill_null(False).to_numpy()) for column in columns]
        cells = pl.concat(
            [column.gather(rows).cast(pl.Float64) for column, rows in zip(columns, filled, strict=True)]
        )
        found = np.concatenate([rows + place * height for place, rows in enumerate(filled)])
        unusual = (cells != 1).arg_true()
    else:
        cells = pl.concat([as_text(column) for column in columns])
        # Most cells spell no in one way, and need no second look.
        usual = next(
            (
                cell
                for cell in cells.head(1000).drop_nulls().unique(maintain_order=True)
                if flag(cell) is False
            ),
            "",
        )
        kept = (cells != usual).arg_true()
        cells, found = cells.gather(kept), kept.to_numpy().astype(np.int64)
        unusual = (cells != "1").arg_true()

    spellings, places = distinct(as_text(cells.gather(unusual)))
    meanings = [above_zero(cell) if counts and flag(cell) is None else flag(cell) for cell in spellings]
    if None in meanings:
        spelling = meanings.index(None)
        column, row = divmod(int(found[unusual[int(np.argmax(places == spelling))]]), height)
        quantities = (
            ", or --counts if the cells are quantities" if above_zero(spellings[spelling]) is not None else ""
        )
        raise InputError(
            f"row {numbers[row]} has {spellings[spelling]!r:.40} in column {names[column]!r}, which is neither yes "
            f"nor no: pass --ignore-column {names[column] or int(columns[column].name) + 1!r} if that is no item{quantities}"
        )
    yes = np.ones(len(found), bool)
    yes[unusual.to_numpy()] = np.array(meanings, bool)[places]
    held, rows = np.divmod(found[yes], height)
    items = vocabulary.items(names)[held]
    if (items < 0).any():
        number = int(columns[held[items.argmin()]].name) + 1
        raise InputError(f"column {number} has no name: name its item, or pass --ignore-column {number}")
    return Rows.scattered(height, rows, items)
