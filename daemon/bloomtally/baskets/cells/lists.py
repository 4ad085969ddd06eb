"""Cells of text that list several items: plainly, or as Python, numpy, R, JSON and SQL print a list."""

import ast
import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import polars as pl

from bloomtally.baskets.cells.printed import CLOSER, LITERAL, OPENER, RECORDS_REMEDY, TWO_OPENERS
from bloomtally.baskets.cells.series import as_text
from bloomtally.baskets.guards.patterns import ENOUGH_ROWS
from bloomtally.baskets.vocabulary import text_of
from bloomtally.errors import InputError
from bloomtally.native.arrays import Indices

_QUOTED = r"""u?"(?:[^"\\]|\\.)*"|u?'(?:[^'\\]|\\.)*'"""
_TEXT = re.compile(_QUOTED)
_RECORD = re.compile(r"""[:\]}]|[\[({]+\s*['"]|\{.*[:=]|\[[^]]*$|\(\d+$|\d+: |Row\(""")
_SCALAR = re.compile(r"(?:np|numpy)\.\w+\((.*)\)", re.DOTALL)
_WHOLE = re.compile(r"\d{1,15}\.0?")
_NUMBERS = r"^[\s\d.+\-]*$"
_EMPTY = ["[]", "()", "{}", "set()", "frozenset()", "c()", "list()", "character(0)"]
_NOTHING = ("None", "null", "NULL", "nan", "NaN", "<NA>")


class Part(NamedTuple):
    """Some of a column's values, each with its row."""

    rows: Indices
    values: pl.Series
    printed: bool = False  # They are still as a program printed them, for `name_in`.


def parts_of(column: pl.Series, mark: str) -> list[Part]:
    """With a mark, text is a list."""
    if column.dtype == pl.List:
        return [_exploded(column)]
    if not mark:
        return [Part(column.is_not_null().arg_true().to_numpy().astype(np.int64), column.drop_nulls())]
    text = as_text(column)
    text = text.set(are_empty_lists(text), None)
    printed = _are_printed(text)
    if not printed.any():
        return [_exploded(text.str.split(mark))]
    plain = _exploded(text.set(printed, None).str.split(mark))
    elements = _exploded(_elements(text.set(~printed, None), mark))
    return [plain, elements._replace(printed=True)]


def are_empty_lists(text: pl.Series) -> pl.Series:
    """An empty list is an empty basket, where a blank cell is none."""
    return text.is_in(_EMPTY).fill_null(False)


def _exploded(lists: pl.Series) -> Part:
    rows = np.repeat(np.arange(len(lists)), lists.list.len().fill_null(0).to_numpy())
    return Part(rows, lists.drop_nulls().explode(empty_as_null=False))


def _are_printed(text: pl.Series) -> pl.Series:
    """Brackets with no quote inside may be part of a name, unless most cells have them. Round ones count apart."""
    printed = text.str.contains(f"^{OPENER}").fill_null(False)
    if not printed.any():
        return printed
    printed &= text.str.contains(CLOSER).fill_null(False)
    for kind in printed, printed & text.str.starts_with("(").fill_null(False):
        if 0 < 2 * kind.sum() <= (text != "").sum():
            certain = text.str.contains(f"^(?:{LITERAL}|{OPENER}{CLOSER})").fill_null(False)
            printed = printed & (certain | ~kind)
    return printed


def _inside(text: pl.Series) -> pl.Series:
    """As many brackets close a list as opened it, since its last name may end with one."""
    rest = text.str.replace(f"^{OPENER}", "")
    inside = rest.str.strip_chars_end().str.head(-1)
    doubled = text.str.contains(f"^{TWO_OPENERS}").fill_null(False)
    return rest.str.replace(CLOSER, "").zip_with(doubled, inside) if doubled.any() else inside


def _elements(text: pl.Series, mark: str) -> pl.Series:
    """Inside brackets, elements are parted by commas, unless the mark is there, and numpy's by spaces."""
    inside = _inside(text)
    if (numbers := inside.str.contains(_NUMBERS).fill_null(False)).any():
        inside = inside.str.replace_all(r"\s+", ",").zip_with(numbers, inside)
    if mark.isspace() or not inside.str.contains(mark, literal=True).any():
        mark = ","
        _check_parted(inside)
    return inside.str.extract_all(rf"[\s,]*(?:np\.\w+\()?(?:{_QUOTED})\)?|[^{pl.escape_regex(mark)}]+")


def _check_parted(inside: pl.Series) -> None:
    """Where no list has a comma or a quote, `[tea rum]` may hold one name or two."""
    if inside.str.contains("""[,'"]""").any():
        return
    if len(spaced := inside.filter(inside.str.contains(r"\S \S"))) >= ENOUGH_ROWS:
        raise InputError(
            f"lists such as {spaced[0]!r:.60} have only spaces between words: "
            "put commas between the items, or quotes around each name"
        )


def name_in(element: str) -> str:
    text = element.lstrip(", \n").strip()
    if scalar := _SCALAR.fullmatch(text):
        text = scalar[1]
    if _TEXT.fullmatch(text):
        return _unquoted(text)
    if text in ("...", "\N{HORIZONTAL ELLIPSIS}"):
        raise InputError("a list was printed with ... in place of some items: save it again as JSON Lines or Parquet")
    if _RECORD.match(text):
        raise InputError(f"cells hold records or lists of lists, with parts such as {text!r:.40}: {RECORDS_REMEDY}")
    if _WHOLE.fullmatch(text):
        return text_of(float(text))
    return "" if text in _NOTHING else text


def _unquoted(literal: str) -> str:
    with suppress(SyntaxError):
        name = ast.literal_eval(literal.replace("\\/", "/"))
        return str(name.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))  # JSON's pairs.
    return literal[1:-1]
