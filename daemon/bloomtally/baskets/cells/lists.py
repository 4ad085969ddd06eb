"""Cells of text that list several items: plainly, or as Python, numpy, R, JSON and SQL print a list."""

import ast
import re
from contextlib import suppress

import numpy as np
import polars as pl

from bloomtally.baskets.cells.series import as_text, distinct
from bloomtally.baskets.cells.words import OPENER, QUOTED, RECORD, RECORDS_REMEDY
from bloomtally.baskets.vocabulary import text_of
from bloomtally.errors import InputError
from bloomtally.native.arrays import Indices

_CLOSER = r"(?:[\]}](?:,\s*dtype=[^)]*)?\)|[\])}])\s*$"
_SCALAR = r"(?:np|numpy)\.\w+\((.*)\)"
_NUMBERS = r"^[\s\d.+\-]*$"
_EMPTY = ["[]", "()", "{}", "set()", "frozenset()", "c()", "list()", "character(0)"]
_NOTHING = ("None", "null", "NULL", "nan", "NaN", "<NA>")


def values_of(column: pl.Series, mark: str) -> tuple[Indices, pl.Series]:
    """For each value in a column its row, and then the values. With a mark, text is a list."""
    if column.dtype == pl.List:
        return _exploded(column)
    if not mark:
        return column.is_not_null().arg_true().to_numpy().astype(np.int64), column.drop_nulls()
    text = as_text(column)
    text = text.set(are_empty_lists(text), None)
    printed = _are_printed(text)
    if not printed.any():
        return _exploded(text.str.split(mark))
    plain_rows, plain = _exploded(text.filter(~printed).str.split(mark))
    printed_rows, elements = _exploded(_elements(text.filter(printed), mark))
    spellings, places = distinct(elements)
    names = pl.Series(list(map(_name, spellings)), dtype=pl.String).gather(places)
    rows = [np.flatnonzero(~printed.to_numpy())[plain_rows], np.flatnonzero(printed.to_numpy())[printed_rows]]
    return np.concatenate(rows), pl.concat([plain, names.alias(plain.name)])


def are_empty_lists(text: pl.Series) -> pl.Series:
    """An empty list is an empty basket, where a blank cell is none."""
    return text.is_in(_EMPTY).fill_null(False)


def _exploded(lists: pl.Series) -> tuple[Indices, pl.Series]:
    rows = np.repeat(np.arange(len(lists)), lists.list.len().fill_null(0).to_numpy())
    return rows, lists.drop_nulls().explode(empty_as_null=False)


def _are_printed(text: pl.Series) -> pl.Series:
    """Brackets with no quote inside may be part of a name, unless most cells have them."""
    printed = text.str.contains(rf"^\s*{OPENER}").fill_null(False)
    if printed.any():
        printed &= text.str.contains(_CLOSER).fill_null(False)
    if 0 < 2 * printed.sum() <= (text != "").sum():
        printed &= text.str.contains(rf"""^\s*{OPENER}(?:np\.|['"\])}}])""").fill_null(False)
    return printed


def _elements(text: pl.Series, mark: str) -> pl.Series:
    """Inside brackets, elements are parted by commas, unless the mark is there, and numpy's by spaces."""
    inside = text.str.replace(rf"^\s*{OPENER}", "").str.replace(_CLOSER, "")
    if (numbers := inside.str.contains(_NUMBERS)).any():
        inside = inside.str.replace_all(r"\s+", ",").zip_with(numbers, inside)
    if mark.isspace() or not inside.str.contains(mark, literal=True).any():
        mark = ","
    return inside.str.extract_all(rf"[\s,]*(?:np\.\w+\()?(?:{QUOTED})\)?|[^{pl.escape_regex(mark)}]+")


def _name(element: str) -> str:
    text = re.sub(rf"(?s)^{_SCALAR}$", r"\1", element.lstrip(", \n").strip())
    if re.fullmatch(QUOTED, text):
        with suppress(SyntaxError):
            name = ast.literal_eval(text.replace("\\/", "/"))
            return str(name.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))  # JSON's pairs.
        return text[1:-1]
    if text in ("...", "\N{HORIZONTAL ELLIPSIS}"):
        raise InputError("a list was printed with ... in place of some items: save it again as JSON Lines or Parquet")
    if re.match(RECORD, text):
        raise InputError(f"cells hold records or lists of lists, with parts such as {text!r:.40}: {RECORDS_REMEDY}")
    return "" if text in _NOTHING else text_of(float(text)) if re.fullmatch(r"\d{1,15}\.0?", text) else text
