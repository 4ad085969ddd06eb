"""What the cells of a sample look like: a header, ids, flags, lists."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise

from bloomtally.baskets.cells.printed import are_lists, is_literal
from bloomtally.baskets.cells.words import flag
from bloomtally.baskets.formats.header import Sample, extent, folded

_BASKET = r"(basket|order|transaction|trans|txn|invoice|receipt|ticket|session|cart|bill)"
_ID = r"(id|no\.?|nr|num|number|#)"
BASKET_NAME = re.compile(rf"{_BASKET}{_ID}?|tid")
BASKETS_NAME = re.compile(rf"{_BASKET}s")
ID_NAME = re.compile(rf"{_BASKET}s?({_ID}s?)?|tid|ids?")
ITEM_NAME = re.compile(rf"(item|product|article|sku|stock)(s|name|code|description|list|{_ID})?(purchased|bought)?")
OTHER_NAME = re.compile(
    rf"{_BASKET}?{_ID}|{_BASKET}|tid|index|unnamed:0|(customer|member|user|store){_ID}?|{_BASKET}?(date|time)"
    r"|timestamp|quantity|qty|price|(grand)?total|all|item\(s\)"
)
_NUMBERED = re.compile(r"(\D*?)(\d+)")
_FIGURE = re.compile(r"[-+$€£]?\d[\d.,:/\-+ TZ]*")  # A number, a date or a time.
ENOUGH_ROWS = 8  # Fewer can form a pattern by chance.


def blanked(sample: Sample, missing: Sequence[str]) -> Sample:
    return [["" if cell in missing else cell for cell in row] for row in sample] if missing else sample


def columns_in(body: Sample, width: int) -> list[list[str]]:
    return [[row[place] for row in body if place < len(row) and row[place]] for place in range(width)]


def are_figures(cells: Sequence[str]) -> bool:
    return bool(cells) and 10 * sum(bool(_FIGURE.fullmatch(cell)) for cell in cells) >= 9 * len(cells)


def are_flags(cells: Iterable[str]) -> bool:
    return all(flag(cell) is not None for cell in set(cells))


def is_serial(cells: Sequence[str], steps: Sequence[int] = (1,)) -> bool:
    """Whether cells count upwards, as T1, T2, T3 do."""
    matches = [match for cell in cells if (match := _NUMBERED.fullmatch(cell[:30]))]
    if len(matches) < len(cells) or len({match[1] for match in matches}) != 1:
        return False
    numbers = [int(match[2]) for match in matches]
    return numbers[-1] > numbers[0] and all(b - a in steps for a, b in pairwise(numbers))


def holds_ids(first: Sequence[str], others: Sequence[str]) -> bool:
    """Whether the rows' first cells are of another kind than the rest."""
    if len(first) < 4 or not others:
        return False
    ids = set(first)
    items = {cell.removesuffix(".0") for cell in others}  # A frame saves only its columns with gaps as floats.
    apart = ids.isdisjoint(items) and len(ids) > 2
    if len(first) < ENOUGH_ROWS:
        return apart and is_serial(first) and not any(map(_NUMBERED.fullmatch, items))
    if is_serial(first) or (apart and (is_serial(first, (0, 1)) or (are_figures(first) and not are_figures(others)))):
        return True
    in_runs = len(list(groupby(first))) == len(ids) <= len(first) * 0.8 and 2 * len(ids & items) < len(ids)
    order_lines = in_runs and len(others) % len(first) == 0
    if order_lines and len(ids) >= ENOUGH_ROWS and is_serial(first, (0, 1)):
        return True
    return len(ids) >= 2 * ENOUGH_ROWS and (order_lines or (apart and 4 * len(items) <= len(others)))


def start_with_lengths(rows: Sample) -> bool:
    """Whether each row's first cell says how many follow."""
    varied = len(rows) >= ENOUGH_ROWS and len(set(map(extent, rows))) > 1
    return varied and all(row[:1] == [str(extent(row) - 1)] for row in rows)


def list_mark(cells: Iterable[str]) -> str | None:
    """The mark between items, if these cells are lists. 'Hat, red' is a name: its parts keep their places."""
    distinct = set(cells) - {""}
    if 2 * sum(bool(re.fullmatch(r"\d+( \d+)+", cell)) for cell in distinct) > len(distinct):
        return " "
    for mark in filter("".join(distinct).count, ",;|\n"):
        lists = [[part.strip() for part in cell.split(mark)] for cell in distinct]
        several = [parts for parts in lists if len(parts) > 1]
        places = {(part, place == 0, place == len(parts) - 1) for parts in lists for place, part in enumerate(parts)}
        moving = {part for part, count in Counter(part for part, *_ in places).items() if count > 1}
        if 2 * sum(not moving.isdisjoint(parts) for parts in several) > max(len(several), len(lists) / 2, 2):
            return mark
    return None


def any_list_mark(cells: Sequence[str]) -> str | None:
    """The same, where the lists may also be printed ones."""
    return "," if any(map(is_literal, cells)) or are_lists(set(cells) - {""}) else list_mark(cells)


def has_repeats(row: Sequence[str]) -> bool:
    cells = [cell for cell in row if cell]
    return len(set(cells)) < len(cells)


def is_known_header(row: Sequence[str], body: Sample) -> bool:
    """A row with a name such as order_id, above rows that are as long or that share no name with it."""
    below = {cell for other in body for cell in other if cell}
    known = any(
        pattern.fullmatch(folded(name)) for name in {*row} - below for pattern in (BASKET_NAME, BASKETS_NAME, ITEM_NAME)
    )
    return known and (below.isdisjoint(row) or all(len(other) == len(row) for other in body))


def is_frame_header(row: Sequence[str], body: Sample) -> bool:
    """What pandas and polars write above columns that have no names, or above an index."""
    if not body or any(len(other) != len(row) or set(other) == set(row) for other in body):
        return False
    names = [name.removeprefix("column_") for name in row[not row[0] :]]
    counted = names == [str(number) for number in range(len(names))]
    return counted or (not row[0] and all(names) and all(other[0] for other in body))


def is_header(row: Sequence[str], body: Sample) -> bool:
    if is_known_header(row, body):
        return True
    names = [cell for cell in row if cell]
    columns = columns_in(body, len(row))
    below = {cell for other in body for cell in other if cell}
    apart = below.isdisjoint(names)
    flagged = 2 * sum(bool(cells) and are_flags(cells) for cells in columns) > len(names) > 1
    if flagged and not has_repeats(row) and (any(map(has_repeats, body)) or (apart and below <= {"0", "1"})):
        return apart or not are_flags(names)
    as_long = all(len(other) == len(row) for other in body)
    if as_long and len(row) > 2 and all(row[1:]) and not has_repeats(row) and are_quantities(body):
        return 2 * sum(has_repeats(other) or "" in other[: extent(other)] for other in body) > len(body)
    if not apart or len(names) < 2 or len(body) < 3:
        return False
    if is_serial(names[-3:]) and not any(map(_NUMBERED.fullmatch, body[0][-3:][1:] or body[0])):
        return True  # Item 1, Item 2, Item 3.

    def is_typed(name: str, cells: Sequence[str]) -> bool:
        """Figures under a word, or few values of which the first row's is not one."""
        few = len(cells) >= ENOUGH_ROWS and 1 < len(set(cells)) <= len(cells) / 2
        return not are_figures([name]) and len(cells) > 2 and (are_figures(cells) or few)

    return as_long and any(map(is_typed, row, columns))


def stray_columns(header: Sequence[str], columns: Sample) -> list[int]:
    """The columns of a wide table that hold something else than items."""
    figures = [are_figures(cells) for cells in columns]
    worded = any(cells and not figure for cells, figure in zip(columns, figures, strict=True))
    stems = [match[1] if (match := _NUMBERED.fullmatch(name)) else None for name in header]
    stem, repeats = Counter(filter(None, stems)).most_common(1)[0] if any(stems) else ("", 0)
    rest = [cell for cells in columns[1:] for cell in cells]

    def is_stray(place: int) -> bool:
        counts_up = len(columns[place]) >= ENOUGH_ROWS and is_serial(columns[place])
        if place == 0 and (counts_up or (not header[0] and any(header))):  # A frame's index.
            return True
        if "0" in header[:2] and header[place].isdecimal():  # pandas numbers the items' columns from 0.
            return False
        if repeats > 1:  # Item 1, Item 2 and so on.
            return stems[place] != stem and bool(header[place] or place == 0)
        if OTHER_NAME.fullmatch(folded(header[place])) or (place == 0 and holds_ids(columns[0], rest)):
            return True
        return figures[place] and worded and len(columns[place]) > 2

    return [place for place, cells in enumerate(columns) if cells and is_stray(place)]


def are_attributes(header: Sequence[str], body: Sample) -> bool:
    """Whether the columns have names of their own, are filled alike, and the rows are not grouped by an id."""
    columns = columns_in(body, len(header))
    if len(header) < 2 or not body or is_serial(header[-2:]) or 2 * len(columns[-1]) < len(body):
        return False
    runs = len(list(groupby(columns[0])))
    return not (len(header) == 2 and runs == len(set(columns[0])) < len(columns[0]))


def are_quantities(body: Sample) -> bool:
    """Whether all but the first column hold numbers, of which many are zero or blank, as in a pivot table."""
    cells = [cell for row in body for cell in row[1:]]
    return (
        len(cells) >= 2 * len(body)
        and are_figures([cell or "0" for cell in cells])
        and 5 * sum(flag(cell) is False for cell in cells) > len(cells)
    )
