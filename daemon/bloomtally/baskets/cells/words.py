"""What the text of one cell means: yes or no, a quantity, or no value."""

import re
import unicodedata
from functools import lru_cache

_YES = {"true", "t", "yes", "y", "x", "✓", "✔", "wahr", "vrai", "verdadero", "ja", "oui", "si", "sí"}
_NO = {"false", "f", "no", "n", "falsch", "faux", "falso", "nein", "non"}
MISSING = {"", "-", "?", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n"}
# What programs write where there is no item, or between items. Each lot is likelier than the last to be a name too.
NO_NAMES = ("<NA>", "\\N", "#N/A", "(not set)")
MACHINE_WORDS = ("nan", "NaN", "NULL", "-1", "-2")
FILLERS = (*NO_NAMES, *MACHINE_WORDS, "NA", "N/A", "n/a", "None", "null", "-", "?")
_MINUS = "\\-\N{MINUS SIGN}\N{EN DASH}"
_QUANTITY = re.compile(
    rf"(?P<sign>[{_MINUS}(])?\+? ?(?P<digits>[.,]?\d[\d.,'\N{{RIGHT SINGLE QUOTATION MARK}} ]*)(?:e[+-]?\d+)?"
    rf"(?P<after>[{_MINUS})])? ?[^\W\d]{{0,6}}\.?"
)

# Python and polars read these patterns alike.
TOTAL = r"^(?i:(grand |sub|[^\s\d]*\d\S* )?totals?( général| general)?:?|sum|(gesamt)?summe|gesamt(ergebnis)?)$"
RULING = r"^(:?[-=+]{3,}:?|\(\d+ rows?( affected)?\))$"  # What SQL consoles and Markdown put around rows.
PLACEHOLDER = (
    rf"^(?i:[(<\[]?({'|'.join(map(re.escape, sorted(MISSING)))}|nil|not set|unknown|undefined|blank|empty|missing)"
    r"[)>\]]?|#[a-z/0]+[!?])$"
)
ROUNDED = r"^-?\d([.,]\d+[eE]\+?|[eE]\+)\d\d$|^-?\d{16,}\.0+$"
WHOLE = r"^(-?\d+)\.0+$"


def _plain(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).strip().removeprefix("'").casefold()


def is_missing(cell: str) -> bool:
    """For cells that hold numbers or times. An item that is called NA is an item."""
    return _plain(cell) in MISSING


@lru_cache(1024)
def flag(cell: str) -> bool | None:
    """Whether a one-hot cell says yes, or None if it says neither yes nor no."""
    text = _plain(cell)
    if re.fullmatch(r"[01]([.,]0{1,2}|\.0+)?(e\+?0+)?", text):
        return text[0] == "1"
    return True if text in _YES else False if text in _NO or text in MISSING else None


def above_zero(cell: str) -> bool | None:
    """None for text that is no quantity. Only the sign matters, so 1.234 and 1,234 need no telling apart."""
    if number := _QUANTITY.fullmatch(_plain(cell)):
        return not (number["sign"] or number["after"]) and bool(re.search(r"[^\D0]", number["digits"]))
    return False if is_missing(cell) else None


def number_of(cell: str) -> float:
    """Zero for what is no plain number."""
    try:
        return float(cell)
    except ValueError:
        return 0.0
