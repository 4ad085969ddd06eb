"""Cells of text that list several items: plainly, or as Python, numpy, R, JSON and SQL print a list."""

import ast
import re
from contextlib import suppress

import polars as pl

from bloomtally.baskets.cells.words import PRINTED_LIST, QUOTED, RECORD, RECORDS_REMEDY
from bloomtally.baskets.vocabulary import text_of
from bloomtally.errors import InputError

PRINTED = "\0"  # No text that is read holds this, so it can mark the elements of printed lists.

_SCALAR = r"(?:np|numpy)\.\w+\((.*)\)"
_NUMBERS = r"^[\s\d.+\-]*$"
_NOTHING = ("None", "null", "NULL", "nan", "NaN", "<NA>", ",")


def split(text: pl.Series, mark: str) -> pl.Series:
    """Each cell as a list. Brackets with no quote inside may be a name's, unless most cells have them."""
    plain = text.str.split(mark)
    inside = text.str.extract(PRINTED_LIST)
    if inside.null_count() == len(inside):
        return plain
    if 2 * inside.count() <= (text != "").sum():
        inside = inside.set(~inside.str.contains(r"""^\s*(?:$|(?:np\.\w+\()?['"])""").fill_null(True), None)
    cell = pl.lit(inside)
    cell = pl.when(cell.str.contains(_NUMBERS)).then(cell.str.replace_all(r"\s+", ",")).otherwise(cell)
    bare = pl.when(
        cell.str.contains(mark, literal=True) & (mark.strip() != "") & ~cell.str.contains(_NUMBERS.replace("\\s", ","))
    )
    elements = [
        cell.str.extract_all(rf"[\s,]*(?:np\.\w+\()?(?:{QUOTED})\)?|[^{pl.escape_regex(m)}]+") for m in (mark, ",")
    ]
    marked = bare.then(elements[0]).otherwise(elements[1]).list.eval(PRINTED + pl.element())
    return pl.select(pl.coalesce(marked, pl.lit(plain))).to_series()


def element(spelling: str) -> str:
    """The name that a part of a split cell stands for."""
    if not spelling.startswith(PRINTED):
        return spelling
    text = re.sub(rf"(?s)^{_SCALAR}$", r"\1", spelling[1:].lstrip(", \n").strip())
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
