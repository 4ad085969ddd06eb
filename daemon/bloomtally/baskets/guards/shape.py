"""Guards against mining a header, ids or 0/1 cells as if they were items.

Everything here judges a sample, so it only ever refuses, and names the options that settle the doubt.
"""

import re
import shlex
from collections.abc import Iterable, Sequence

from bloomtally.baskets.cells.words import is_missing
from bloomtally.baskets.formats.header import Sample, extent, folded, header_row, listing
from bloomtally.baskets.guards.patterns import (
    BASKET_NAME,
    ENOUGH_ROWS,
    ITEM_NAME,
    OTHER_NAME,
    are_attributes,
    are_figures,
    are_flags,
    blanked,
    columns_in,
    has_repeats,
    holds_ids,
    is_header,
    is_serial,
    list_mark,
    stray_columns,
)
from bloomtally.errors import InputError


def _spelt(header: Sequence[str], option: str, places: Iterable[int]) -> str:
    return "".join(f" {option} {shlex.quote(header[place] or str(place + 1))}" for place in list(places)[:6])


def advice(header: Sequence[str], body: Sample) -> str:
    """The options that are likely to read this table."""
    columns = columns_in(body, len(header))
    others = [place for place, cells in enumerate(columns) if not are_flags(cells)]
    if 2 * len(others) < len(header) and any(cells and are_flags(cells) for cells in columns[1:]):
        return "pass --layout onehot" + _spelt(header, "--ignore-column", others)
    for place, cells in enumerate(columns):
        if mark := list_mark(cells):
            return f"pass{_spelt(header, '--item', [place])} --item-separator '{mark}'"
    if len(header) > 1 and is_serial(header[-2:]):
        return "pass --layout wide" + _spelt(header, "--ignore-column", stray_columns(header, columns))
    basket, item = (
        _spelt(header, option, [place for place, name in enumerate(header) if known.fullmatch(folded(name))][:1])
        or f" {option} COLUMN"
        for option, known in (("--basket", BASKET_NAME), ("--item", ITEM_NAME))
    )
    quantities = [place for place, name in enumerate(header) if folded(name) in ("quantity", "qty")]
    item += _spelt(header, "--quantity", quantities[:1])
    if "COLUMN" in item and are_attributes(header, body):
        return f"pass --layout attributes to read each cell as column=value, or else{basket}{item} for order lines"
    return f"pass{basket}{item} if a row is one item of a basket, or else --layout attributes, wide or onehot"


def table_error(header: Sequence[str], body: Sample) -> InputError:
    return InputError(f"this is a table with the columns {listing(header, 8)}: {advice(header, body)}")


def check_lines(sample: Sample, missing: Sequence[str]) -> None:
    """Refuse what is probably not a basket a line."""
    sample = [row for row in blanked(sample, missing) if not (row and row[0].startswith("# "))]
    rows = [row for row in sample if any(row)]
    if not rows:
        return
    if doubt := _table_doubt(rows) or _title_doubt(sample) or _cell_doubt(rows):
        raise InputError(f"{doubt}; --layout lines reads every cell as an item")
    check_padding(rows)


def _table_doubt(rows: Sample) -> str | None:
    for number in sorted({0, header_row(rows)}):
        header, body = rows[number], [row for row in rows[number + 1 :] if row != rows[number]]
        repeated = rows[number + 1 : number + 2] == [header]
        if not repeated and (number == 0 or len(set(map(len, body))) == 1) and is_header(header, body):
            return str(table_error(header, body))
    return None


def _title_doubt(sample: Sample) -> str | None:
    if any(cell.startswith("```") for cell in sample[0]):
        return "the first line is a ``` fence: remove the fences"
    # A few lines above the only gap.
    if title := re.fullmatch(r"( *x{1,6}) +x{4,} *", "".join("x" if any(row) else " " for row in sample)):
        above = [cell for row in sample[: title.end(1)] for cell in row if cell]
        if not are_figures(above) and {cell for row in sample[title.end(1) :] for cell in row}.isdisjoint(above):
            return f"{above[0]!r:.60} looks like a title: remove it, or start its line with '# '"
    return None


def _cell_doubt(rows: Sample) -> str | None:
    cells = [cell for row in rows for cell in row if cell]
    if are_flags(cells) and any(map(has_repeats, rows)) and len(set(map(len, rows))) == 1:
        return "all cells are yes or no, and no header names the items: pass --layout onehot --no-header"
    if rows[0][0].startswith("@") and "_" in rows[0][0] and rows[0][0].isupper():
        return "lines that start with @ are SPMF's notes: remove them"
    if all(row[extent(row) - 1] == "-2" for row in rows):
        return "lines that end with -2 are sequences: pass --missing=-1 --missing=-2 to read each as a basket"
    if mark := list_mark(row[extent(row) - 1] for row in rows):
        ids = " --layout wide --no-header --ignore-column 1" if min(map(extent, rows)) > 1 else ""
        return f"cells seem to list several items: pass{ids} --item-separator '{mark}'"
    if holds_ids([row[0] for row in rows], [cell for row in rows for cell in row[1:] if cell]):
        return (
            "the first cell of each line looks like an id: pass --no-header, with --basket 1 --item 2 "
            "if a line is one item of a basket, or else with --layout wide --ignore-column 1"
        )
    return None


def check_wide(header: Sequence[str], body: Sample, places: Sequence[int]) -> None:
    """Refuse a wide table whose columns at these places do not all hold items."""
    columns = columns_in(body, len(header))
    cells = {cell for place in places for cell in columns[place]}
    numbered = is_serial([header[place] for place in places])
    if recurring := [header[place] for place in places if header[place] in cells and not numbered]:
        raise InputError(f"the first row holds the item {recurring[0]!r}, so it is no header: pass --no-header")
    if len(body) > 1 and len(places) > 1 and cells and are_flags(cells):
        raise InputError("the cells are all yes or no: pass --layout onehot")
    named = [[row[place] for place in places if place < len(row)] for row in body]
    if are_attributes([header[place] for place in places], named) and any(map(has_repeats, named)):
        raise InputError(
            "the same value stands in several columns of a row, where it may mean different things: "
            "pass --layout attributes, or else call the items' columns item1, item2 and so on"
        )
    strays = [places[stray] for stray in stray_columns([header[p] for p in places], [columns[p] for p in places])]
    if strays:
        raise InputError(
            f"column {header[strays[0]]!r} holds {listing(columns[strays[0]][:3])}, which look unlike items: "
            f"pass{_spelt(header, '--ignore-column', strays)}, "
            "or else call the items' columns item1, item2 and so on"
        )


def check_padding(rows: Sample) -> None:
    """An item may be called NA, but a row that ends with it twice is padded with it."""
    for row in rows:
        if len(row) > 2 and row[-1] == row[-2] != "" and is_missing(row[-1]):
            raise InputError(f"rows are padded with {row[-1]!r}: pass --missing {shlex.quote(row[-1])}")


def check_unlisted(body: Sample, places: Sequence[int]) -> None:
    """Refuse cells that were to hold one item each, and hold lists."""
    if mark := list_mark(row[place] for row in body for place in places if place < len(row)):
        raise InputError(f"cells seem to list several items: pass --item-separator '{mark}', or --item-separator none")


def check_counts(header: Sequence[str], body: Sample, places: Sequence[int]) -> None:
    """Refuse a table of quantities with a column of ids or totals among those at these places."""
    columns = columns_in(body, len(header))
    for place in places:
        cells = columns[place]
        unique = len(set(cells)) == len(body) >= ENOUGH_ROWS and place == 0
        if not are_flags(cells) and (unique or OTHER_NAME.fullmatch(folded(header[place]))):
            remedy = _spelt(header, "--ignore-column", [place])
            raise InputError(f"column {header[place]!r} does not look like an item: pass{remedy}")
