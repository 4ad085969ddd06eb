"""Cells of text that list several items: plainly, or as Python, numpy, R, JSON and SQL print a list."""

import ast
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import polars as pl

from bloomtally.baskets.cells.printed import (
    EMPTY,
    LITERAL,
    OPENER,
    QUOTED,
    RECORDS_REMEDY,
    TWO_OPENERS,
    opener_of,
    unquoted,
)
from bloomtally.baskets.cells.series import as_text
from bloomtally.errors import InputError
from bloomtally.native.arrays import Indices, Mask

_JUDGED = 500
_TEXT = re.compile(QUOTED)
_SCALAR = re.compile(r"(?:np|numpy)\.\w+\((.*)\)", re.DOTALL)
_FLOAT = re.compile(r"(\d{1,15})\.0?")
_NUMBERS = r"^[\s\d.+\-]*$"
_RECORD = re.compile(r""":|[\[({]+\s*['"]""")
_NOTHING = ("None", "null", "NULL", "nan", "NaN", "<NA>")


class Part(NamedTuple):
    """Some of a column's values, each with its row."""

    rows: Indices
    values: pl.Series
    printed: bool = False  # They are still as a program printed them, for `name_in`.


class Splitter:
    """Parts the cells of one column. With a mark, text is a list.

    Brackets may be part of a name, as in (sale). They enclose a list where a quote or a mark follows the opener,
    and then so do all that open alike. The first cells that say anything decide it for the whole column.
    """

    def __init__(self, mark: str) -> None:
        self._mark = mark
        self._inner_mark = mark
        self._sure = rf"^\s*(?:{LITERAL}|{OPENER}[^\])}}]*(?:,|{pl.escape_regex(mark)}))"
        self._printed = rf"{self._sure}|^\s*{EMPTY}"
        self._has_learnt = False

    def _learn(self, text: pl.Series) -> None:
        filled = text.filter((text != "") & ~text.str.contains(f"^{EMPTY}"))
        cells = filled.gather_every(len(filled) // _JUDGED + 1).str.strip_chars().unique(maintain_order=True)
        self._has_learnt = len(cells) > 0
        openers = {opener_of(cells), opener_of(cells.filter(cells.str.contains(self._sure)))} - {""}
        self._printed += "".join(rf"|^\s*{pl.escape_regex(opener)}" for opener in openers)
        lists = list(map(unquoted, _inside(cells.filter(self._are_printed(cells)))))
        has_marks = any(self._mark in inside for inside in lists)
        if any("," in inside for inside in lists):
            self._inner_mark = self._mark if has_marks and self._mark.strip() else ","
        elif not has_marks:
            _check_unspaced(lists)

    def parts(self, column: pl.Series) -> list[Part]:
        if column.dtype == pl.List:
            return [_exploded(column)]
        if not self._mark:
            return [Part(column.is_not_null().arg_true().to_numpy().astype(np.int64), column.drop_nulls())]
        text = as_text(column)
        if not self._has_learnt:
            self._learn(text)
        printed = self._are_printed(text)
        if not printed.any():
            return [_exploded(text.str.split(self._mark))]
        plain = _exploded(text.set(printed, None).str.split(self._mark))
        return [plain, _exploded(self._elements(_inside(text.set(~printed, None))))._replace(printed=True)]

    def are_lists(self, column: pl.Series) -> Mask:
        """A list is a basket even if it is empty, where a blank cell is none."""
        if column.dtype == pl.List:
            return column.is_not_null().to_numpy()
        return self._are_printed(as_text(column)).to_numpy() if self._mark else np.zeros(len(column), bool)

    def _are_printed(self, text: pl.Series) -> pl.Series:
        opens = text.str.contains(self._printed).fill_null(False)
        return opens & text.str.contains(r"[\])}]\s*$").fill_null(False) if opens.any() else opens

    def _elements(self, inside: pl.Series) -> pl.Series:
        """numpy parts its elements by spaces."""
        if (numbers := inside.str.contains(_NUMBERS).fill_null(False)).any():
            inside = inside.str.replace_all(r"\s+", self._inner_mark).zip_with(numbers, inside)
        return inside.str.extract_all(rf"[\s,]*(?:np\.\w+\()?(?:{QUOTED})\)?|[^{pl.escape_regex(self._inner_mark)}]+")


def _inside(text: pl.Series) -> pl.Series:
    """As many brackets close a list as opened it, since its last name may end with one."""
    text = text.str.strip_chars()
    inside = text.str.replace(f"^(?:{EMPTY}|{OPENER})", "").str.head(-1)
    doubled = text.str.contains(f"^{TWO_OPENERS}").fill_null(False)
    return inside.str.replace(r"[\]}][^\]}]*$", "").zip_with(doubled, inside) if doubled.any() else inside


def _check_unspaced(lists: Sequence[str]) -> None:
    """Where no list has a comma, `[tea rum]` may hold one name or two."""
    spaced = [inside for inside in lists if " " in inside and any(map(str.isalpha, inside))]
    if 2 * len(spaced) > len(lists) > 3:
        raise InputError(
            f"lists such as {spaced[0]!r:.60} have only spaces between words: "
            "put commas between the items, or quotes around each name"
        )


def _exploded(lists: pl.Series) -> Part:
    rows = np.repeat(np.arange(len(lists)), lists.list.len().fill_null(0).to_numpy())
    return Part(rows, lists.drop_nulls().explode(empty_as_null=False))


def name_in(element: str) -> str:
    text = element.lstrip(", \n").strip()
    if scalar := _SCALAR.fullmatch(text):
        text = scalar[1]
    if _TEXT.fullmatch(text):
        for parse in json.loads, ast.literal_eval:
            with suppress(ValueError, SyntaxError):
                return str(parse(text))
        return text[1:-1]
    if text in ("...", "\N{HORIZONTAL ELLIPSIS}"):
        raise InputError("a list was printed with ... in place of some items: save it again as JSON Lines or Parquet")
    if _RECORD.match(text):
        raise InputError(f"cells hold records or lists of lists, with parts such as {text!r:.40}: {RECORDS_REMEDY}")
    if whole := _FLOAT.fullmatch(text):
        return whole[1]
    return "" if text in _NOTHING else text
