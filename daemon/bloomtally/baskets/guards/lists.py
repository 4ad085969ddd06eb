"""Whether cells list several items, and with what between them."""

import re
from collections import Counter
from collections.abc import Iterable

from bloomtally.baskets.cells.printed import opener_of

_MARK = re.compile(r"[,;|\t\n\N{FULLWIDTH COMMA}\N{FULLWIDTH SEMICOLON}\N{IDEOGRAPHIC COMMA}]| [+/] ")
_CODES = re.compile(r"(\D*)\d+(?: \1\d+)+")
_NAMED = {"\n": "newline", "\t": "tab"}


def split_option(mark: str) -> str:
    return "--item-separator " + _NAMED.get(mark, f"'{mark}'")


def list_mark(cells: Iterable[str], alone: bool = False, spaces: bool = False) -> str | None:
    """The mark between items, if these cells are lists. `alone` says that no basket has two of them."""
    distinct = set(cells) - {""}
    if opener_of(distinct):
        return ","
    if 2 * sum(bool(_CODES.fullmatch(cell)) for cell in distinct) >= max(len(distinct), 3):
        return " "
    marks = Counter(_MARK.findall("\0".join(sorted(distinct))))
    for mark in [*dict(marks.most_common(3)), *[" "] * spaces]:
        lists = [[part.strip() for part in cell.split(mark)] for cell in distinct]
        # 'Hat, red' is a name: its parts keep their places.
        moving = {parts[0] for parts in lists} & {part for parts in lists for part in parts[1:]}
        if mark == " ":  # The words of names move too, but are no names by themselves.
            moving &= distinct
        several = [parts for parts in lists if len(parts) > 1]
        is_varied = alone and mark != " " and len(set(map(len, lists))) > 2
        listing = several if is_varied else [parts for parts in several if not moving.isdisjoint(parts)]
        if 2 * len(listing) > max(len(several), len(lists) / 2, 2):
            return mark
    return None
