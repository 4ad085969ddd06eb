"""What a sample's columns hold: items, a grid of flags or quantities, or something else such as ids."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise, zip_longest

from bloomtally.baskets.cells.words import flag, number_of
from bloomtally.baskets.formats.header import Sample, extent
from bloomtally.baskets.guards.chance import ENOUGH_ROWS, is_odd_column, unnumbered

WORD = "word"
_FIGURE = re.compile(r"(?!\d+[-+]\d*$)[-+$€£]?\d[\d.,:/\-+ TZ]*")  # A number, a date or a time, but no range.
_YEAR = re.compile(r"(19|20)\d\d")
_NUMBERED = re.compile(r"(\D*)(\d{1,18})")
FEWEST_IDS = 4
_MANY_IDS = 16
_NEARLY_ALL = 0.9


def columns_in(rows: Sample, width: int = 0) -> list[list[str]]:
    columns = [list(filter(None, cells)) for cells in zip_longest(*rows)]
    return (columns + [[]] * width)[:width] if width else columns


def kind_of(cell: str) -> str:
    """A word, or a figure of some form. A frame saves only its columns with gaps as floats."""
    return unnumbered(cell.lstrip("-").removesuffix(".0")) if _FIGURE.fullmatch(cell) else WORD


def are_flags(cells: Iterable[str]) -> bool:
    return all(flag(cell) is not None for cell in set(cells))


def is_grid(rows: Sample) -> bool:
    """Whether most cells are flags or numbers, and many rows have a no before a yes, and repeat one of the two."""

    def is_ticked(row: Sequence[str]) -> bool:
        flags = [flag(cell) for cell in row]
        noes = [said is False for said in flags]
        return noes != sorted(noes) and max(flags.count(True), flags.count(False)) > 1

    words = sum(flag(cell) is None and kind_of(cell) == WORD for row in rows for cell in row[1:])
    is_table = len(set(map(len, rows))) == 1
    return is_table and 4 * words <= sum(map(len, rows)) and 4 * sum(map(is_ticked, rows)) > len(rows)


def are_all_flags(rows: Sample) -> bool:
    return len(set(map(len, rows))) == 1 and len(rows[0]) > 1 and are_flags(set().union(*rows))


def count_up(cells: Sequence[str]) -> bool:
    """As T1, T2, T3 do."""
    numbered = [match for cell in cells if (match := _NUMBERED.fullmatch(cell))]
    steps = {(a[1] == b[1], int(b[2]) - int(a[2])) for a, b in pairwise(numbered)}
    return len(numbered) == len(cells) and steps == {(True, 1)}


def is_even(rows: Sample) -> bool:
    return len(set(map(extent, rows))) == 1


def unlike_columns(rows: Sample) -> list[int]:
    """The full columns that are all of a kind which the items are not, as ids and dates among words."""
    full = max(FEWEST_IDS, _NEARLY_ALL * len(rows))
    if not _are_several(rows):
        return []
    kinds = {cell: kind_of(cell) for cell in set().union(*rows)}
    columns = [Counter(map(kinds.__getitem__, cells)) for cells in columns_in(rows)]
    usual = _commonest(sum(columns, Counter([WORD])))
    items = sum((column for column in columns if _commonest(column) == usual), Counter[str]())
    return [
        place
        for place, column in enumerate(columns)
        if column[kind := _commonest(column)] >= full and items[kind] < (1 - _NEARLY_ALL) * items.total()
    ]


def _commonest(kinds: Counter[str]) -> str:
    return max(kinds, key=kinds.__getitem__, default=WORD)


def stray_columns(rows: Sample) -> list[int]:
    """The columns that hold something else than items."""
    return sorted({*_figure_columns(rows), *([0] if _start_with_ids(rows) else [])})


def stray_end(rows: Sample) -> str | None:
    """The same for the last cells of rows that differ in length, which no option can leave out."""
    turned = [row[: extent(row)][::-1] for row in rows]
    if is_even(rows) or 0 not in _figure_columns(turned) or all(_YEAR.fullmatch(row[0]) for row in turned):
        return None
    return f"each row ends with something like {turned[0][0]!r:.40}, which is unlike the items: remove it"


def _figure_columns(rows: Sample) -> set[int]:
    """Those that are unlike the items, or that number the rows."""
    columns = enumerate(columns_in(rows) if _are_several(rows) else [])
    numbers = ((place, cells) for place, cells in columns if len(cells) == len(rows) >= ENOUGH_ROWS)
    return {*unlike_columns(rows), *(place for place, cells in numbers if cells[0].isdecimal() and count_up(cells))}


def _are_several(rows: Sample) -> bool:
    """Whether nearly all rows have a second cell. An empty basket may have its id alone."""
    return sum(extent(row) > 1 for row in rows) > max(2, 0.75 * len(rows))


def _start_with_ids(rows: Sample) -> bool:
    """Whether the first cells count the rows or their items, group the rows, or are foreign to the other cells."""
    first = [row[0] for row in rows]
    rest = [[cell.removesuffix(".0") for cell in row[1:] if cell] for row in rows]
    ids = set(first)
    items = set().union(*rest)
    if len(ids) < FEWEST_IDS or not _are_several(rows):
        return False
    is_counting = count_up(first) and (len(rows) >= ENOUGH_ROWS or ids.isdisjoint(items))
    if is_counting or first == [str(len(row)) for row in rest] or _group_rows(rows, len(ids & items)):
        return True
    # A few first values that recur are a kind of item, such as a main dish.
    recur_less = len(ids) >= _MANY_IDS and 4 * len(items) <= sum(map(len, rest))
    return (len(ids) == len(rows) > ENOUGH_ROWS or recur_less) and is_odd_column(first, rest)


def _group_rows(rows: Sample, shared: int) -> bool:
    """Whether the first cells come in runs, as in order lines. `shared` says how many of them are items too."""
    runs = [cell for cell, _ in groupby(row[0] for row in rows)]
    if not (is_even(rows) and len(runs) == len(set(runs)) <= 0.8 * len(rows)):
        return False
    if not shared:
        return count_up(runs) or len(runs) >= _MANY_IDS
    are_sorted_baskets = 2 * shared > len(runs) and all(number_of(row[0]) < number_of(row[1]) for row in rows)
    return count_up(runs) and len(runs) >= ENOUGH_ROWS and not are_sorted_baskets
