"""Guards against mining a header, ids or 0/1 cells as if they were items. They judge a source's first rows."""

import math
from collections.abc import Sequence
from itertools import chain

from bloomtally import limits
from bloomtally.baskets.cells.words import FILLERS, flag, number_of
from bloomtally.baskets.formats.header import Sample, extent, header_row, listing
from bloomtally.baskets.guards.advice import advice, places_named, spelt, table_error
from bloomtally.baskets.guards.chance import ENOUGH_ROWS, has_repeats, unnumbered
from bloomtally.baskets.guards.columns import (
    are_all_flags,
    are_flags,
    columns_in,
    count_up,
    is_even,
    is_grid,
    kind_of,
    stray_columns,
    unlike_columns,
)
from bloomtally.baskets.guards.headings import OTHER_NAME, heading_rows, is_frame_header, is_known_header
from bloomtally.baskets.options import ReadOptions
from bloomtally.errors import InputError

_SUMMED_ROWS = 30
_RENAME = "or else call the items' columns item1, item2 and so on"


def blanked(sample: Sample, missing: Sequence[str]) -> Sample:
    return [["" if cell in missing else cell for cell in row] for row in sample] if missing else sample


def check_lines(sample: Sample, options: ReadOptions, spaced: bool = False) -> None:
    """Refuse what is to be read as a basket a line, and probably is not."""
    if not options.is_lines or options.layout or options.item_separator == "none":
        return
    sample = blanked([row[: limits.BASKET_ITEMS] for row in sample], (*options.missing, *FILLERS))
    rows = [row for row in sample if any(row)]
    if rows and (doubt := _top_doubt(sample, rows, spaced) or _column_doubt(rows)):
        raise InputError(f"{doubt}; --layout lines reads it as it is, if every cell is an item")


def check_lists(rows: Sample, options: ReadOptions) -> None:
    """Refuse lists that are plainly the rows of a table, as csv.reader and tolist() give them."""
    rows = [row for row in rows if any(row)]
    if options.layout or len(rows) < 3:
        return
    if is_known_header(rows[0], rows[1:]) and len(set(map(len, rows))) == 1:
        doubt = f"the first list, {listing(rows[0], 8)}, looks like a header"
    elif strays := unlike_columns(rows):
        doubt = f"value {strays[0] + 1} of each list looks like an id"
    elif are_all_flags(rows) and any(map(has_repeats, rows)):
        doubt = "the values look like one-hot cells"
    else:
        return
    raise InputError(
        f"{doubt}: read the rows as a frame or a table with named columns; "
        "--layout lines reads them as they are, if every value is an item"
    )


def _top_doubt(sample: Sample, rows: Sample, spaced: bool) -> object:
    widest = header_row(rows)
    for number in 0, widest:
        header = rows[number]
        body = [row for row in rows[number + 1 :] if row != header]
        # Numbers between spaces are how miners share baskets.
        is_framed = not spaced and is_frame_header(header, rows[number + 1 :])
        is_known = is_known_header(header, body) and (number == 0 or len(set(map(len, body))) <= 2)
        if is_framed or is_known or _heads(header, body):
            return table_error(header, body)
    if not (end := heading_rows(sample)):
        return None
    if (header := sample[end - 1]) == rows[widest] and len(header) > 1:
        return table_error(header, [row for row in rows[widest + 1 :] if row != header])
    return f"{next(filter(None, rows[0]))!r:.60} looks like a title or a header: remove it, or start its line with '# '"


def _heads(header: Sequence[str], body: Sample) -> bool:
    """Whether the rows are a table's, and this one is not like them."""
    if not body or any(len(row) != len(header) for row in body):
        return False
    if are_all_flags(body) or is_grid(body):
        return all(header[1:]) and not has_repeats(header) and sum(flag(name) is None for name in header) > 1
    return any(kind_of(header[place]) != kind_of(body[0][place]) for place in stray_columns(body))


def _column_doubt(rows: Sample) -> str | None:
    if are_all_flags(rows) and any(map(has_repeats, rows)):
        return "all cells are yes or no, and no header names the items: pass --layout onehot --no-header"
    ids, _, items = zip(*(row[0].partition(" ") for row in rows), strict=True)
    if _are_ids(ids) and all(items) and {item.lstrip("{[(") for item in items} & {*chain(*(row[1:] for row in rows))}:
        return f"in {rows[0][0]!r:.40} an id seems to share a cell with an item: put the separator between them"
    if strays := stray_columns(rows):
        numbers = [str(number) for number in range(1, max(map(len, rows)) + 1)]
        remedy = f"--no-header{advice(numbers, rows)}"
        return f"cell {strays[0] + 1} of each line looks like an id, a date or a count: pass {remedy}"
    turned = [row[: extent(row)][::-1] for row in rows]
    if 0 in (unlike_columns if has_repeats([row[0] for row in turned]) else stray_columns)(turned):
        return f"each line ends with something like {turned[0][0]!r:.40}, which is unlike the items: remove it"
    return None


def _are_ids(cells: Sequence[str]) -> bool:
    return len(set(cells)) == len(cells) > 3 and len(set(map(unnumbered, cells))) == 1


def check_header(header: Sequence[str], body: Sample, places: Sequence[int]) -> None:
    """Refuse a first row that is data, by its cells at these places."""
    cells = {row[place] for row in body for place in places if place < len(row)}
    if recurring := cells.intersection(header[place] for place in places) - {""}:
        raise InputError(f"the first row holds {min(recurring)!r}, as others do, so it is no header: pass --no-header")


def check_wide(header: Sequence[str], body: Sample, places: Sequence[int], named: bool) -> None:
    """Refuse a wide table whose columns at these places do not all hold items. `named` says that it has a header."""
    names = [header[place] for place in places]
    rows = [[row[place] for place in places if place < len(row)] for row in body]
    rows = [row for row in rows if any(row)]
    columns = columns_in(rows, len(places))
    series = [place for place, name in enumerate(names) if unnumbered(name) == unnumbered(names[-1])]
    if not count_up([names[place] for place in series]):
        series = []
    if named and not series:
        check_header(header, body, places)
    if len(rows) > 1 and are_all_flags(rows):
        raise InputError("the cells are all yes or no: pass --layout onehot")
    if not series and is_even(rows) and any(map(has_repeats, rows)):
        raise InputError(
            "the same value stands in several columns of a row, where it may mean different things: "
            f"pass --layout attributes, {_RENAME}"
        )
    if series and named:
        strays = [
            place for place, name in enumerate(names) if place not in series and columns[place] and (name or not place)
        ]
    else:
        strays = [place for place in places_named(names, OTHER_NAME) if names[place] or not place] or stray_columns(
            rows
        )
    if strays:
        raise InputError(
            f"column {names[strays[0]]!r} holds {listing(columns[strays[0]][:3])}, which look unlike items: "
            f"pass{spelt(header, '--ignore-column', (places[stray] for stray in strays))}, {_RENAME}"
        )


def check_counts(header: Sequence[str], body: Sample, places: Sequence[int]) -> None:
    """Refuse a table of quantities with a column of ids or totals among those at these places."""
    columns = columns_in(body, len(header))
    named = places_named(header, OTHER_NAME)
    for place in places:
        cells = columns[place]
        unique = len(set(cells)) == len(body) >= ENOUGH_ROWS and place == 0
        if not are_flags(cells) and (unique or place in named or (place == places[-1] and _sums_up(body, places))):
            remedy = spelt(header, "--ignore-column", [place])
            raise InputError(f"column {header[place]!r} does not look like an item: pass{remedy}")


def _sums_up(body: Sample, places: Sequence[int]) -> bool:
    """Whether in every row the last of these columns is the sum of the others."""
    rows = [[number_of(row[place]) for place in places] for row in body[:_SUMMED_ROWS] if len(row) > places[-1]]
    return len(places) > 2 and len(rows) > 3 and all(math.isclose(sum(row[:-1]), row[-1]) for row in rows)
