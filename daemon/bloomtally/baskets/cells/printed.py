"""What a list looks like once a program has printed it. Python and polars read these patterns alike."""

import re
from collections.abc import Collection
from itertools import accumulate

_CALL = r"(?:c|list|set|frozenset|array|WrappedArray|dict_keys)\("
_DTYPE = r"(?:,\s*dtype=[^)]*)?"

TWO_OPENERS = rf"\s*{_CALL}[\[{{]"  # As in array([1, 2]).
OPENER = rf"\s*(?:{_CALL}[\[{{]?|(?:ARRAY)?\[|[({{])\s*"
CLOSER = rf"(?:[\]}}]{_DTYPE}\)|[\])}}])\s*$"
LITERAL = rf"""{OPENER}(?:np\.|u?['"])|{_CALL}\d+,"""  # Unlike a bare bracket, this starts no item's name.
RECORDS_REMEDY = "save the table as JSON Lines or Parquet, and name the items' field, as in --item lines.sku"

_OPENER = re.compile(OPENER)
_CLOSER = re.compile(CLOSER)
_LITERAL = re.compile(LITERAL)
_STEPS = dict.fromkeys("[({", 1) | dict.fromkeys("])}", -1)


def depths(text: str) -> list[int]:
    """How many brackets are open at the start, and after each bracket."""
    return list(accumulate((_STEPS[letter] for letter in text if letter in _STEPS), initial=0))


def is_literal(text: str) -> bool:
    """Whether the text is a list beyond doubt."""
    return bool(_LITERAL.match(text) and _CLOSER.search(text))


def is_list(text: str) -> bool:
    """Whether one pair of brackets encloses the text, unlike those of `[NEW] rum [1l]`."""
    opener = _OPENER.match(text)
    closer = opener and _CLOSER.search(text)
    if not (opener and closer):
        return False
    return is_literal(text) or min(depths(text[opener.end() : closer.start()])) == 0


def are_lists(texts: Collection[str]) -> bool:
    return 2 * sum(map(is_list, texts)) > len(texts)
