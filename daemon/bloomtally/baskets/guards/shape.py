"""Guards against mining a header, ids or 0/1 cells as if they were items. They judge a source's first rows."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from bloomtally import limits
from bloomtally.baskets.cells.words import number_of
from bloomtally.baskets.formats.header import Sample, extent, folded, header_row, listing
from bloomtally.baskets.guards.advice import spelt, table_error
from bloomtally.baskets.guards.patterns import (
    ENOUGH_ROWS,
    OTHER_NAME,
    are_attributes,
    are_figures,
    are_flags,
    blanked,
    columns_in,
    has_repeats,
    holds_ids,
    is_frame_header,
    is_header,
    is_known_header,
    is_serial,
    start_with_lengths,
    stray_columns,
)
from bloomtally.baskets.options import ReadOptions
from bloomtally.errors import InputError

_MOST_TITLE_LINES = 6
_MANY_ROWS = 30  # Among so many rows whose names recur, a row whose names do not is no basket.


def check_lines(sample: Sample, options: ReadOptions, spaced: bool = False) -> None:
    """Refuse what is to be read as a basket a line, and probably is not."""
    if not options.is_lines or options.layout or options.item_separator == "none":
        return
    sample = [row[: limits.BASKET_ITEMS] for row in sample if not (row and row[0].startswith("# "))]
    sample = blanked(sample, options.missing)
    rows = [row for row in sample if any(row)]
    mark = options.item_mark
    if rows and (doubt := _table_doubt(rows, spaced) or _title_doubt(sample, mark) or _cell_doubt(rows, mark)):
        raise InputError(f"{doubt}; --layout lines reads it as it is, if every cell is an item")


def check_lists(rows: Sample, options: ReadOptions) -> None:
    """Refuse lists that are probably the rows of a table, as csv.reader and tolist() give them."""
    rows = [row for row in rows if any(row)]
    if options.layout or len(rows) < 3:
        return
    first = [row[0] for row in rows]
    rest = [cell for row in rows for cell in row[1:] if cell]
    if is_known_header(rows[0], rows[1:]) and len(set(map(len, rows))) == 1:
        doubt = f"the first list, {listing(rows[0], 8)}, looks like a header"
    elif holds_ids(first, rest) and are_figures(first) and not are_figures(rest):
        doubt = "the first value of each list looks like an id"
    elif {*first, *rest} <= {"0", "1"} and min(map(len, rows)) > 2:
        doubt = "0 and 1 look like one-hot cells"
    else:
        return
    raise InputError(
        f"{doubt}: read the rows as a frame or a table with named columns; "
        "--layout lines reads them as they are, if every value is an item"
    )


def _table_doubt(rows: Sample, spaced: bool) -> str | None:
    if not spaced and is_frame_header(rows[0], rows[1:]):  # Numbers between spaces are how miners share baskets.
        return str(table_error(rows[0], rows[1:]))
    for number in sorted({0, header_row(rows)}):
        header = rows[number]
        body = [row for row in rows[number + 1 :] if row != header]
        repeated = rows[number + 1 : number + 2] == [header]
        if not repeated and (number == 0 or len(set(map(len, body))) == 1) and is_header(header, body):
            return str(table_error(header, body))
    return None


def _title_doubt(sample: Sample, mark: str) -> str | None:
    """A few first lines unlike all the rest, where a gap or the many lines below show that this is no chance."""
    sample = [[name for cell in row for name in (cell.split(mark) if mark else [cell]) if name] for row in sample]
    shapes = list(map(_shapes, sample))
    gap = re.fullmatch(rf"( *x{{1,{_MOST_TITLE_LINES}}}) +x{{4,}} *", "".join("x" if row else " " for row in sample))
    for end in [gap.end(1)] if gap else range(1, _MOST_TITLE_LINES):
        above = [name for row in sample[:end] for name in row]
        below = [row for row in shapes[end:] if row]
        apart = set().union(*shapes[:end]).isdisjoint(set().union(*below))
        fenced = any(name.startswith("```") for name in above)
        if (above and apart and (gap or (len(below) >= _MANY_ROWS and _recur(below)))) or fenced:
            return f"{above[0]!r:.60} looks like a title or a header: remove it, or start its line with '# '"
    return None


def _shapes(row: Sequence[str]) -> set[str]:
    """The names with their numbers masked, so that item7 is like item8."""
    return set(re.sub(r"\d+", "0", "\0".join(map(str.strip, row))).split("\0")) - {""}


def _recur(rows: Sequence[set[str]]) -> bool:
    """Whether every row shares a name with another."""
    uses = Counter(name for row in rows for name in row)
    return all(any(uses[name] > 1 for name in row) for row in rows)


def _cell_doubt(rows: Sample, mark: str) -> str | None:
    cells = [cell for row in rows for cell in row if cell]
    if are_flags(cells) and any(map(has_repeats, rows)) and len(set(map(len, rows))) == 1:
        return "all cells are yes or no, and no header names the items: pass --layout onehot --no-header"
    first = [row[0] for row in rows]
    before_lists = mark and min(map(extent, rows)) > 1 and not any(mark in cell for cell in first)
    rest = [cell for row in rows for cell in row[1:] if cell]
    if start_with_lengths(rows):
        return "the first cell of each line counts the others: pass --no-header --layout wide --ignore-column 1"
    if not (before_lists or holds_ids(first, rest)):
        return None
    if all(" " in cell for cell in first) and {cell.split()[-1].lstrip("{[(") for cell in first} & {*rest}:
        return f"in {first[0]!r:.40} an id seems to share a cell with an item: put the separator between them"
    if len(set(first)) < len(first):
        remedy = "--basket 1 --item 2 if a line is one item of a basket, or else --layout wide --ignore-column 1"
    else:
        remedy = "--layout wide --ignore-column 1"
    return f"the first cell of each line looks like an id: pass --no-header {remedy}"


def check_wide(header: Sequence[str], body: Sample, places: Sequence[int]) -> None:
    """Refuse a wide table whose columns at these places do not all hold items."""
    names = [header[place] for place in places]
    rows = [[row[place] for place in places if place < len(row)] for row in body]
    columns = columns_in(rows, len(places))
    cells = {cell for column in columns for cell in column}
    numbered = is_serial(list(filter(None, names))) or names[-1:] == ["0"]
    if recurring := [name for name in names if name in cells and not numbered]:
        raise InputError(f"the first row holds the item {recurring[0]!r}, so it is no header: pass --no-header")
    if len(body) > 1 and len(places) > 1 and cells and are_flags(cells):
        raise InputError("the cells are all yes or no: pass --layout onehot")
    if are_attributes(names, rows) and any(map(has_repeats, rows)):
        raise InputError(
            "the same value stands in several columns of a row, where it may mean different things: "
            "pass --layout attributes, or else call the items' columns item1, item2 and so on"
        )
    if strays := [0] if start_with_lengths(rows) else stray_columns(names, columns):
        raise InputError(
            f"column {names[strays[0]]!r} holds {listing(columns[strays[0]][:3])}, which look unlike items: "
            f"pass{spelt(header, '--ignore-column', (places[stray] for stray in strays))}, "
            "or else call the items' columns item1, item2 and so on"
        )


def check_counts(header: Sequence[str], body: Sample, places: Sequence[int]) -> None:
    """Refuse a table of quantities with a column of ids or totals among those at these places."""
    columns = columns_in(body, len(header))
    for place in places:
        cells = columns[place]
        unique = len(set(cells)) == len(body) >= ENOUGH_ROWS and place == 0
        named = OTHER_NAME.fullmatch(folded(header[place]))
        if not are_flags(cells) and (unique or named or (place == places[-1] and _sums_up(body, places))):
            remedy = spelt(header, "--ignore-column", [place])
            raise InputError(f"column {header[place]!r} does not look like an item: pass{remedy}")


def _sums_up(body: Sample, places: Sequence[int]) -> bool:
    """Whether in every row the last of these columns is the sum of the others."""
    rows = [[number_of(row[place]) for place in places] for row in body[:_MANY_ROWS] if len(row) > places[-1]]
    return len(places) > 2 and len(rows) > 3 and all(math.isclose(sum(row[:-1]), row[-1]) for row in rows)
