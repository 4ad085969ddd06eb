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
    if isinstance(value, float | np.floating) and abs(value) >= 2 ** (np.finfo(type(value)).nmant + 1):
        raise rounded_error(value, "order id")
    text = canonical(str(value) if type(value).__name__ in ("UUID", "Decimal", "NAType") else text_of(value))
    if _ROUNDED.match(text):
        raise rounded_error(text, "order id")
    whole = found[1] if (found := _WHOLE.match(text)) else text
    return "" if text in missing or whole in missing or _PLACEHOLDER.match(text) else whole


def read_ids(path: Path | str) -> list[str]:
    """The different order ids in a file with one a line, perhaps under a heading. "-" is standard input."""
    with opened(Path(path), "utf-8") as source:
        text = source.content("\t")
        if not isinstance(text, Delimited):
            raise InputError("this is not plain text: save it as text, with one order id a line")
        lines = [[cell for cell in row if cell] for row in rows_of(text)]
        cells = [(number, line) for number, line in enumerate(lines, 1) if line and not line[0].startswith("# ")]
        ids = [_only_id(number, line) for number, line in cells]
        ids = [order_id_of(text) for text in ids if not ID_NAME.fullmatch(folded(text))]
        check_unrounded(ids, "order id")
        if not any(ids):
            raise InputError("there are no order ids in it: write one a line")
        return list(dict.fromkeys(filter(None, ids)))


def _only_id(number: int, cells: Sequence[str]) -> str:
    """A spreadsheet pads its one column with separators, and a list pasted from code has quotes and commas."""
    text = cells[0].strip(",; ")
    if len(cells) > 1 or re.search("[,;]", text):
        raise InputError(f"line {number} holds more than an id, {' '.join(cells)!r:.60}: write one order id a line")
    return re.sub(r"""^(?:=?"(.*)"|'(.*)')$""", r"\1\2", text)
