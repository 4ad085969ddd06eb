"""Whether some names are too unlike the others to be chance.

Baskets draw their names from one stock, wherever they stand in a file. A header, a title or a column of ids does not.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain

from bloomtally.baskets.formats.header import Sample

ENOUGH_ROWS = 8  # Fewer can form a pattern by chance.
_UNLIKELY_ROW = (0.002, 0.015, 0.03)  # For new names, new words and new forms. The first are the commonest.
_UNLIKELY_COLUMN = 1e-5  # Sorting alone sets the first items apart.
_DIGITS = re.compile(r"\d+")
_WORDS = re.compile(r"[^!-@\[-`{-~]+")  # All but ASCII's digits and marks.


def unnumbered(name: str) -> str:
    """The same for item7 and item12."""
    return _DIGITS.sub("0", name)


def form_of(name: str) -> str:
    """The same for `tea 500g` and `dark rum 1l`."""
    return _WORDS.sub("a", unnumbered(name))


def is_odd_row(row: Sequence[str], rows: Sample) -> bool:
    """Rare names come in clusters, so a row of them is odd only where no other row is much like that."""
    names = set(row) - {""}
    # Numbers are no title unless their form is new, and a few rows show too little of the stock.
    by_form = all(map(str.isdecimal, names)) or len(rows) < ENOUGH_ROWS
    tests = list(zip(_stocks(rows), _UNLIKELY_ROW, strict=True))[-1 if by_form else 0 :]
    return any(stock.chance_of(names) < least and 2 * stock.largest_lone_row() < len(names) for stock, least in tests)


def is_odd_column(cells: Sequence[str], rows: Sample) -> bool:
    return any(stock.chance_of(cells) < _UNLIKELY_COLUMN for stock in _stocks(rows))


class _Stock:
    """The names of some rows, where those that are alike count as one."""

    def __init__(self, rows: Sample, likeness: Callable[[str], str]) -> None:
        self._likeness = cache(likeness)
        self._rows = [[self._likeness(name) for name in row if name] for row in rows if any(row)]
        self._uses = Counter(chain.from_iterable(self._rows))

    def chance_of(self, names: Iterable[str]) -> float:
        """That all these are new. By Good and Turing, one is new as often as the others occur only once."""
        distinct = set(names) - {""}
        if any(self._likeness(name) in self._uses for name in distinct):
            return 1.0
        return ((list(self._uses.values()).count(1) + 1) / (self._uses.total() + 1)) ** len(distinct)

    def largest_lone_row(self) -> int:
        """The most names in a row that shares none."""
        holders = Counter(chain.from_iterable(map(set, self._rows)))
        return max((len(row) for row in self._rows if all(holders[name] == 1 for name in row)), default=0)


def _stocks(rows: Sample) -> Iterator[_Stock]:
    return (_Stock(rows, likeness) for likeness in (str, unnumbered, form_of))


def has_repeats(cells: Sequence[str]) -> bool:
    filled = list(filter(None, cells))
    return len(set(filled)) < len(filled)
