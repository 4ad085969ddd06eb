"""Guards against reading a table as a basket a line. They judge a source's first rows."""

import re
from collections.abc import Sequence
from itertools import chain, groupby

from bloomtally import limits
from bloomtally.baskets.cells.words import FILLERS, RULING, flag
from bloomtally.baskets.formats.header import Sample, blanked, header_row, listing
from bloomtally.baskets.guards.advice import advice, table_error
from bloomtally.baskets.guards.chance import ENOUGH_ROWS, has_repeats, unnumbered
from bloomtally.baskets.guards.columns import (
    FEWEST_IDS,
    WORD,
    are_all_flags,
    columns_in,
    count_up,
    is_grid,
    kind_of,
    stray_columns,
    stray_end,
    unlike_columns,
)
from bloomtally.baskets.guards.headings import heading_rows, is_frame_header, is_known_header
from bloomtally.baskets.guards.lists import list_mark
from bloomtally.baskets.options import ReadOptions
from bloomtally.errors import InputError

JUDGED_VALUES = 50  # Of each list.
_NO_ROW = re.compile(f"$|{RULING}")  # A comment is one blank cell, and no gap.


def check_lines(sample: Sample, options: ReadOptions, spaced: bool = False) -> None:
    """Refuse what is to be read as a basket a line, and probably is not."""
    if not options.is_lines or options.layout or options.item_separator == "none":
        return
    sample = [row[: limits.BASKET_ITEMS] for row in sample if not (len(row) == 1 and _NO_ROW.match(row[0]))]
    sample = blanked(sample, (*options.missing, *FILLERS))
    rows = [row for row in sample if any(row)]
    if rows and (doubt := _header_doubt(rows, spaced) or _title_doubt(sample, rows) or _column_doubt(rows)):
        raise InputError(f"{doubt}; --layout lines reads it as it is, if every cell is an item")


def check_lists(rows: Sample, options: ReadOptions, keeping: str = " --layout lines") -> None:
    """Refuse lists that are plainly the rows of a table, as csv.reader and tolist() give them."""
    rows = [row for row in rows if any(row)]
    if options.layout or len(rows) < 3:
        return
    first = [row[0] for row in rows]
    widths = set(map(len, rows))
    if is_known_header(rows[0], rows[1:]) and (len(widths) == 1 or len(rows[0]) == max(widths) > 2):
        doubt = f"the first list, {listing(rows[0], 8)}, looks like a header"
    elif len(set(first)) >= FEWEST_IDS and (unlike_columns(rows) if first[0].isdecimal() else _are_numbered(rows)):
        doubt = "the first value of each list looks like an id"
    elif set(chain(*rows)) <= {"0", "1"} and min(map(len, rows)) > 2:
        doubt = "0 and 1 look like one-hot cells"
    else:
        return
    raise InputError(
        f"{doubt}: read the rows as a frame or a table with named columns;"
        f"{keeping} reads them as they are, if every value is an item"
    )


def _are_numbered(rows: Sample) -> bool:
    """As by T1, T2, T3, beside items that look otherwise."""
    others = {cell for row in rows for cell in row[1:]}
    is_apart = unnumbered(rows[0][0]) not in map(unnumbered, others)
    return count_up([row[0] for row in rows]) and len(others) >= FEWEST_IDS and is_apart


def _header_doubt(rows: Sample, spaced: bool) -> InputError | None:
    """The header is the first row, or below titles the first that is as wide as all the rest."""
    for number in sorted({0, header_row(rows)}):
        header = rows[number]
        body = [row for row in rows[number + 1 :] if row != header]
        is_full = bool(body) and all(len(row) == len(header) for row in body)
        # Numbers between spaces are how miners share baskets.
        is_framed = not spaced and is_frame_header(header, rows[number + 1 :])
        if (
            is_framed
            or (is_full and _heads(header, body))
            or ((is_full or not number) and is_known_header(header, body))
        ):
            return table_error(header, body)
    return None


def _heads(header: Sequence[str], body: Sample) -> bool:
    """Whether the rows are a table's, and this one is not like them."""
    if are_all_flags(body) or is_grid(body):
        is_named = all(header[1:]) or are_all_flags(body)  # An item that is called NA has been blanked.
        return is_named and not has_repeats(header) and sum(flag(name) is None for name in header) > 1
    columns = columns_in(body)
    if any(kind_of(header[place]) not in map(kind_of, columns[place]) for place in stray_columns(body)):
        return True
    is_apart = sum(map(bool, header)) > 1 and len(body) > 2 and set(header).isdisjoint(chain(*columns))
    return is_apart and set(map(kind_of, header)) == {WORD} and any(map(_are_values, columns))


def _are_values(cells: Sequence[str]) -> bool:
    """Figures, or a few words that recur."""
    are_few = len(cells) >= ENOUGH_ROWS and 1 < len(set(cells)) <= len(cells) / 2
    return are_few or (len(cells) > 2 and WORD not in map(kind_of, cells))


def _title_doubt(sample: Sample, rows: Sample) -> InputError | str | None:
    blocks = [len(list(block)) for is_filled, block in groupby(sample, any) if is_filled]
    if len(blocks) >= FEWEST_IDS and max(blocks) > 1 and max(map(len, rows)) == 1 and not list_mark(chain(*rows)):
        return "blank lines seem to part the baskets: write each basket on one line"
    if not (end := heading_rows(sample)):
        return None
    header = sample[end - 1]
    if len(header) > 1 and header == rows[header_row(rows)]:
        return table_error(header, [row for row in sample[end:] if any(row)])
    return f"{next(filter(None, rows[0]))!r:.60} looks like a title or a header: remove it, or start its line with '# '"


def _column_doubt(rows: Sample) -> str | None:
    if are_all_flags(rows) and any(map(has_repeats, rows)):  # Items that are called 0 and 1 do not repeat.
        return "all cells are yes or no, and no header names the items: pass --layout onehot --no-header"
    if _share_first_cells(rows):
        return f"in {rows[0][0]!r:.40} an id seems to share a cell with an item: put the separator between them"
    if doubt := stray_end(rows):
        return doubt
    if strays := stray_columns(rows):
        numbers = [str(number) for number in range(1, max(map(len, rows)) + 1)]
        remedy = f"pass --no-header{advice(numbers, rows)}"
        return f"cell {strays[0] + 1} of each line looks like an id, a date or a count: {remedy}"
    return None


def _share_first_cells(rows: Sample) -> bool:
    """As in `T1: tea, rum`, where ignoring the first cell would lose an item."""
    ids, _, items = zip(*(row[0].partition(" ") for row in rows), strict=True)
    are_ids = len(set(ids)) == len(ids) >= FEWEST_IDS and len(set(map(unnumbered, ids))) == 1
    others = {cell for row in rows for cell in row[1:]}
    return are_ids and all(items) and any(item.lstrip("{[(") in others for item in items)
