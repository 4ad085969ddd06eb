"""Order ids that come one at a time: from Python, or from a file that lists them."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from bloomtally.baskets.cells.words import PLACEHOLDER, ROUNDED, WHOLE
from bloomtally.baskets.chunk import canonical
from bloomtally.baskets.formats.delimited import Delimited, rows_of
from bloomtally.baskets.formats.header import folded
from bloomtally.baskets.formats.source import opened
from bloomtally.baskets.guards.headings import ID_NAME
from bloomtally.baskets.guards.ids import check_unrounded, rounded_error
from bloomtally.baskets.vocabulary import text_of
from bloomtally.errors import InputError

_PLACEHOLDER = re.compile(PLACEHOLDER)
_ONE_ID = re.compile(r"""(?:=?(["']))?(?P<id>[^,;\t]*)(?(1)\1)""")  # A spreadsheet's ="..." keeps it from rounding.
_ROUNDED = re.compile(ROUNDED)
_WHOLE = re.compile(WHOLE)


def order_id_of(value: object, missing: Collection[str] = ()) -> str:
    """The one spelling of an order's id, or "" for none. 7.0 is 7 in text too, as pandas saves ids beside a gap."""
    if type(value) is int and not missing:  # As a producer's ids mostly are.
        return str(value)
    is_spelled_by_str = type(value).__name__ in ("UUID", "Decimal", "NAType")
    text = canonical(str(value) if is_spelled_by_str else text_of(value))
    if _ROUNDED.match(text):
        raise rounded_error(text, "order id")
    whole = text.partition(".")[0] if _WHOLE.match(text) else text
    is_absent = text in missing or whole in missing or _PLACEHOLDER.match(text)
    return "" if is_absent else whole


def read_ids(path: Path | str) -> list[str]:
    """The different order ids in a file with one a line, perhaps under a heading. "-" is standard input."""
    with opened(Path(path), "utf-8") as source:
        text = source.content("\t", comments=True)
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
    if not (cell := _ONE_ID.fullmatch("\t".join(row).strip(",; \t"))):
        raise InputError(f"line {number} holds more than an id, {' '.join(row)!r:.60}: write one order id a line")
    return cell["id"]
