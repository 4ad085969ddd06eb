"""What a list looks like once a program has printed it. Python and polars read these patterns alike."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate

QUOTED = r"""u?"(?:[^"\\]|\\.)*"|u?'(?:[^'\\]|\\.)*'"""
_CALL = r"(?:c|list|set|frozenset|array|WrappedArray|dict_keys)\("
TWO_OPENERS = rf"{_CALL}[\[{{]"  # As in array([1, 2]).
OPENER = rf"(?:{TWO_OPENERS}|{_CALL}|(?:ARRAY)?\[|[({{])"
LITERAL = rf"""{OPENER}\s*(?:np\.|u?['"])"""
EMPTY = rf"(?:{OPENER}[\])}}]+|character\(0\))$"
RECORDS_REMEDY = "save the table as JSON Lines or Parquet, and name the items' field, as in --item lines.sku"

_OPENER = re.compile(OPENER)
_EMPTY = re.compile(EMPTY)
_QUOTED = re.compile(rf"""{QUOTED}|\\['"]""")  # Or each escaped quote of an open text would start a new search.
_STEPS = dict.fromkeys("[({", 1) | dict.fromkeys("])}", -1)


def unquoted(text: str) -> str:
    """The text with a lone quote in place of all that is quoted."""
    return _QUOTED.sub("'", text)


def depths(text: str) -> list[int]:
    """How many brackets are open at the start, and after each bracket."""
    return list(accumulate((_STEPS[letter] for letter in text if letter in _STEPS), initial=0))


def opener_of(cells: Iterable[str]) -> str:
    """What opens the lists, if most of the different cells are lists that open alike."""
    openers = Counter(_opener(cell) for cell in set(cells) if cell and not _EMPTY.match(cell))
    return next((opener for opener, uses in openers.items() if 2 * uses > openers.total()), "")


def _opener(cell: str) -> str:
    """A list's brackets enclose all of it, unlike those of `[NEW] rum [1l]`."""
    opener = _OPENER.match(cell)
    return opener[0] if opener and cell[-1] in "])}" and 0 not in depths(unquoted(cell))[1:-1] else ""
