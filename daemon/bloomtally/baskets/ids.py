"""Order ids that come one at a time: from Python, or from a file that lists them."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from bloomtally.baskets.cells.words import PLACEHOLDER, ROUNDED, WHOLE
from bloomtally.baskets.chunk import canonical
from bloomtally.baskets.formats.delimited import Delimited, rows_of
from bloomtally.baskets.formats.header import folded
from bloomtally.baskets.formats.source import opened
from bloomtally.baskets.guards.ids import check_unrounded, rounded_error
from bloomtally.baskets.guards.patterns import ID_NAME
from bloomtally.baskets.vocabulary import text_of
from bloomtally.errors import InputError

_PLACEHOLDER = re.compile(PLACEHOLDER)
_ROUNDED = re.compile(ROUNDED)
_WHOLE = re.compile(WHOLE)


def order_id_of(value: object, missing: Collection[str] = ()) -> str:
    """The one spelling of an order's id, or "" for none. 7.0 is 7 in text too, as pandas saves ids beside a gap."""
    if type(value) is int and not missing:  # As a producer's ids mostly are.
        return str(value)
    if isinstance(value, float | np.floating) and _may_be_rounded(value):
        raise rounded_error(value, "order id")
    is_spelled_by_str = type(value).__name__ in ("UUID", "Decimal", "NAType")
    text = canonical(str(value) if is_spelled_by_str else text_of(value))
    if _ROUNDED.match(text):
        raise rounded_error(text, "order id")
    whole = text.partition(".")[0] if _WHOLE.match(text) else text
    is_absent = text in missing or whole in missing or _PLACEHOLDER.match(text)
    return "" if is_absent else whole


def _may_be_rounded(number: float | np.floating) -> bool:
    """Whether floats of this type and size skip some whole numbers."""
    exact_bits = np.finfo(type(number)).nmant + 1
    return abs(float(number)) >= 1 << exact_bits


def read_ids(path: Path | str) -> list[str]:
    """The different order ids in a file with one a line, perhaps under a heading. "-" is standard input."""
    with opened(Path(path), "utf-8") as source:
        text = source.content("\t")
        if not isinstance(text, Delimited):
            raise InputError("this is not plain text: save it as text, with one order id a line")
        cells = (_only_cell(number, row) for number, row in enumerate(rows_of(text), 1))
        ids = [order_id_of(cell) for cell in cells if not ID_NAME.fullmatch(folded(cell))]
        check_unrounded(ids, "order id")
        if not any(ids):
            raise InputError("there are no order ids in it: write one a line")
        return list(dict.fromkeys(filter(None, ids)))


def _only_cell(number: int, row: Sequence[str]) -> str:
    """A spreadsheet pads its one column with separators, and a list pasted from code has quotes and commas."""
    cells = list(filter(None, row))
    if not cells or cells[0].startswith("# "):
        return ""
    text = cells[0].strip(",; ")
    if len(cells) > 1 or "," in text or ";" in text:
        raise InputError(f"line {number} holds more than an id, {' '.join(cells)!r:.60}: write one order id a line")
    return _unquoted(text)


def _unquoted(text: str) -> str:
    for opening in ('"', "'", '="'):  # The last keeps a spreadsheet from rounding.
        inside = text.removeprefix(opening)
        if inside != text and inside.endswith(opening[-1]):
            return inside[:-1]
    return text
