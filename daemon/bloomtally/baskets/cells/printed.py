"""How a program has printed the lists in a column: all alike, in brackets that may follow a word."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import accumulate

QUOTED = r"""u?"(?:[^"\\]|\\.)*"|u?'(?:[^'\\]|\\.)*'"""
CLOSERS = {"[": "]", "(": ")", "{": "}"}

_OPENER = re.compile(r"\w+\([\[{]|\w*[\[({]")  # As in [1], c(1) and array([1]).
_QUOTED = re.compile(QUOTED)
_STEPS = dict.fromkeys(CLOSERS, 1) | dict.fromkeys(CLOSERS.values(), -1)


def unquoted(text: str) -> str:
    """The text with a lone quote in place of all that is quoted."""
    return _QUOTED.sub("'", text)


def depths(text: str) -> list[int]:
    """How many brackets are open at the start, and after each bracket."""
    return list(accumulate((_STEPS[letter] for letter in text if letter in _STEPS), initial=0))


def opener_of(cells: Collection[str]) -> str:
    """What opens the lists, if most of these different cells are lists that open alike."""
    openers = Counter(map(_opener, cells))
    return next((opener for opener, uses in openers.items() if 2 * uses > len(cells)), "")


def _opener(cell: str) -> str:
    """A list's brackets enclose all of it, unlike those of `[NEW] rum [1l]`."""
    opener = _OPENER.match(cell)
    return opener[0] if opener and cell[-1] in CLOSERS.values() and 0 not in depths(unquoted(cell))[1:-1] else ""
