"""Ids of baskets and orders. Rows with one id are merged, so no id may be a placeholder or be rounded."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from pathlib import Path
from shlex import quote

import numpy as np

from bloomtally.baskets.cells.words import MISSING
from bloomtally.baskets.chunk import canonical
from bloomtally.baskets.formats.delimited import Delimited, rows_of
from bloomtally.baskets.formats.header import folded
from bloomtally.baskets.formats.source import opened
from bloomtally.baskets.guards.patterns import ENOUGH_ROWS, ID_NAME
from bloomtally.baskets.vocabulary import text_of
from bloomtally.errors import InputError

# Python and polars read these patterns alike.
PLACEHOLDER = (
    rf"^(?i:[(<\[]?({'|'.join(map(re.escape, sorted(MISSING)))}|nat|nil|not set|unknown|undefined|blank|empty|missing)"
    r"[)>\]]?|#[a-z/0]+[!?])$"
)
ROUNDED = r"^-?\d([.,]\d+[eE]\+?|[eE]\+)\d\d$|^-?\d{16,}\.0+$"
WHOLE = r"^(-?\d+)\.0+$"

_SPREADSHEET_DIGITS = 15


def rounded_error(text: object, noun: str) -> InputError:
    return InputError(f"a spreadsheet or a float has rounded the {noun} {str(text)!r}: export the ids again, as text")


def order_id_of(value: object, missing: Collection[str] = ()) -> str:
    """The one spelling of an order's id, or "" for none. 7.0 is 7 in text too, as pandas saves ids beside a gap."""
    if isinstance(value, float | np.floating) and abs(value) >= 2 ** (np.finfo(type(value)).nmant + 1):
        raise rounded_error(value, "order id")
    text = canonical(str(value) if type(value).__name__ in ("UUID", "Decimal", "NAType") else text_of(value))
    if re.match(ROUNDED, text):
        raise rounded_error(text, "order id")
    whole = re.sub(WHOLE, r"\1", text)
    return "" if text in missing or whole in missing or re.match(PLACEHOLDER, text) else whole


def check_unrounded(ids: Iterable[str], noun: str) -> None:
    """Refuse long ids that were rounded and then written in full. One such id is chance, but not all of many."""
    long = sorted({int(text) for text in ids if text.isdecimal() and _SPREADSHEET_DIGITS < len(text) < 40})
    if len(long) < ENOUGH_ROWS or long[0] < 10**_SPREADSHEET_DIGITS:
        return
    digits = max(len(str(number).rstrip("0")) for number in long)
    floats = all(number > 2**54 and number in (float(number), Decimal(repr(float(number)))) for number in long)
    times = all(number % 1000 == 0 for number in long)  # Epoch times end in zeros of their own.
    if digits == _SPREADSHEET_DIGITS or (floats and not times):
        raise rounded_error(long[0], noun)


def check_no_stand_in(ids: Sequence[str], noun: str) -> None:
    """Refuse an id such as 'guest' or '0' that recurs among ids which are nothing like it."""
    uses = Counter(filter(None, ids))
    odd = [text for text in uses if text == "-1" or not re.search("[1-9]", text)]
    usual = uses.keys() - odd
    if len(usual) < max(3, 3 * len(odd)):
        return
    lengths = set(map(len, usual))
    for text in odd:
        alike = min(lengths) < 3 or "1" in {other[-3:].lstrip("0") for other in usual} if "0" in text else False
        if uses[text] > 1 and not (alike or (len(text) in lengths and re.fullmatch("(?i)[0a-f]*[a-f][0a-f]*", text))):
            raise InputError(
                f"the {noun} {text!r:.60} recurs and is unlike the others, so it seems to stand for none: "
                f"pass --missing={quote(text)}, or give those rows ids of their own"
            )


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
