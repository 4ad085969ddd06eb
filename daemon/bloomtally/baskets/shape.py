"""Guards against mining a header, ids or 0/1 cells as if they were items.

Everything here judges a sample, so it only ever refuses, and names the options that settle the doubt.
"""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

from bloomtally.baskets.cells import flag
from bloomtally.baskets.header import Sample, extent, folded, header_row, listing
from bloomtally.errors import InputError

_BASKET = r"(basket|order|transaction|trans|txn|invoice|receipt|ticket|session|cart|bill)"
_ID = r"(id|no\.?|nr|num|number|#)"
_BASKET_NAME = re.compile(rf"{_BASKET}{_ID}?|tid")
_ITEM_NAME = re.compile(rf"(item|product|article|sku|stock)(s|name|code|description|list|{_ID})?")
_OTHER_NAME = re.compile(
    rf"{_BASKET}?{_ID}|{_BASKET}|tid|index|unnamed:0|(customer|member|user|store){_ID}?|{_BASKET}?(date|time)"
    r"|timestamp|quantity|qty|price|(grand)?total|all|item\(s\)"
)
_NUMBERED = re.compile(r"(\D*?)(\d+)")
_FIGURE = re.compile(r"[-+$€£]?\d[\d.,:/\-+ TZ]*")  # A number, a date or a time.
_ENOUGH_ROWS = 8  # Fewer can form a pattern by chance.


def _columns(body: Sample, width: int) -> list[list[str]]:
    return [[row[place] for row in body if place < len(row) and row[place]] for place in range(width)]


def _figures(cells: Sequence[str]) -> bool:
    return bool(cells) and 10 * sum(bool(_FIGURE.fullmatch(cell)) for cell in cells) >= 9 * len(cells)


def _flags(cells: Iterable[str]) -> bool:
    return all(flag(cell) is not None for cell in set(cells))


def _serial(cells: Sequence[str], steps: Sequence[int] = (1,)) -> bool:
    """Whether cells count upwards, as T1, T2, T3 do."""
    matches = [match for cell in cells if (match := _NUMBERED.fullmatch(cell[:30]))]
    if len(matches) < len(cells) or len({match[1] for match in matches}) != 1:
        return False
    numbers = [int(match[2]) for match in matches]
    return numbers[-1] > numbers[0] and all(b - a in steps for a, b in pairwise(numbers))


def _holds_ids(first: Sequence[str], others: Sequence[str]) -> bool:
    """Whether the rows' first cells are of another kind than the rest."""
    if len(first) < _ENOUGH_ROWS or not others:
        return False
    apart = set(first).isdisjoint(others) and len(set(first)) > 2
    unlike = _figures(first) and not _figures(others)
    return _serial(first) or (apart and (unlike or _serial(first, (0, 1))))


def list_mark(cells: Iterable[str]) -> str | None:
    """The mark between items, if these cells are lists. 'Hat, red' is a name: its parts keep their places."""
    distinct = set(cells) - {""}
    if any(re.fullmatch(r"""\[ ?["'].*["'] ?\]|[\[{].*,.*[\]}]""", cell) for cell in distinct):
        return ","
    for mark in ",;|":
        lists = [[part.strip() for part in cell.split(mark)] for cell in distinct]
        several = [parts for parts in lists if len(parts) > 1]
        places = {
            (part, place == 0, place == len(parts) - 1) for parts in lists for place, part in enumerate(parts)
        }
        moving = {part for part, count in Counter(part for part, *_ in places).items() if count > 1}
        if 2 * sum(not moving.isdisjoint(parts) for parts in several) > max(len(several), len(lists) / 2, 2):
            return mark
    return None


def _repeats(row: Sequence[str]) -> bool:
    cells = [cell for cell in row if cell]
    return len(set(cells)) < len(cells)


def _is_header(row: Sequence[str], body: Sample) -> bool:
    names, columns = [cell for cell in row if cell], _columns(body, len(row))
    below = {cell for other in body for cell in other if cell}
    apart = below.isdisjoint(names)
    flagged = 2 * sum(bool(cells) and _flags(cells) for cells in columns) > len(names) > 1
    if flagged and not _repeats(row) and (any(map(_repeats, body)) or (apart and below <= {"0", "1"})):
        return apart or not _flags(names)
    if not (below and apart):
        return False
    if any(known.fullmatch(folded(name)) for name in names for known in (_BASKET_NAME, _ITEM_NAME)):
        return True
    if len(names) < 2 or len(body) < 3:
        return False
    if _serial(names[-3:]) and not any(map(_NUMBERED.fullmatch, body[0][-3:][1:] or body[0])):
        return True  # Item 1, Item 2, Item 3.

    def is_typed(name: str, cells: Sequence[str]) -> bool:
        """Figures under a word, or few values of which the first row's is not one."""
        few = len(cells) >= _ENOUGH_ROWS and 1 < len(set(cells)) <= len(cells) / 2
        return not _figures([name]) and len(cells) > 2 and (_figures(cells) or few)

    return all(len(other) == len(row) for other in body) and any(map(is_typed, row, columns))


def _strays(header: Sequence[str], columns: Sample) -> list[int]:
    """The columns of a wide table that hold something else than items."""
    figures = [_figures(cells) for cells in columns]
    worded = any(cells and not figure for cells, figure in zip(columns, figures, strict=True))
    stems = [match[1] if (match := _NUMBERED.fullmatch(name)) else None for name in header]
    stem, repeats = Counter(filter(None, stems)).most_common(1)[0] if any(stems) else ("", 0)
    rest = [cell for cells in columns[1:] for cell in cells]

    def is_stray(place: int) -> bool:
        if repeats > 1:  # Item 1, Item 2 and so on.
            return stems[place] != stem and bool(header[place] or place == 0)
        if _OTHER_NAME.fullmatch(folded(header[place])) or (place == 0 and _holds_ids(columns[0], rest)):
            return True
        return figures[place] and worded and len(columns[place]) > 2

    return [place for place, cells in enumerate(columns) if cells and is_stray(place)]


def _spelt(header: Sequence[str], option: str, places: Iterable[int]) -> str:
    return "".join(f" {option} {shlex.quote(header[place] or str(place + 1))}" for place in list(places)[:6])


def advice(header: Sequence[str], body: Sample) -> str:
    """The options that are likely to read this table."""
    columns = _columns(body, len(header))
    others = [place for place, cells in enumerate(columns) if not _flags(cells)]
    if 2 * len(others) < len(header) and any(cells and _flags(cells) for cells in columns[1:]):
        return "pass --layout onehot" + _spelt(header, "--ignore-column", others)
    for place, cells in enumerate(columns):
        if mark := list_mark(cells):
            return f"pass{_spelt(header, '--item', [place])} --item-separator '{mark}'"
    if len(header) > 1 and _serial(header[-2:]):
        return "pass --layout wide" + _spelt(header, "--ignore-column", _strays(header, columns))
    basket, item = (
        _spelt(
            header, option, [place for place, name in enumerate(header) if known.fullmatch(folded(name))][:1]
        )
        or f" {option} COLUMN"
        for option, known in (("--basket", _BASKET_NAME), ("--item", _ITEM_NAME))
    )
    quantities = [place for place, name in enumerate(header) if folded(name) in ("quantity", "qty")]
    item += _spelt(header, "--quantity", quantities[:1])
    return f"pass{basket}{item} if a row is one item of a basket, or else --layout wide or --layout onehot"


def table_error(header: Sequence[str], body: Sample) -> InputError:
    return InputError(f"this is a table with the columns {listing(header, 8)}: {advice(header, body)}")


def check_lines(sample: Sample) -> None:
    """Refuse what is probably not a basket a line."""
    sample = [row for row in sample if not (row and row[0].startswith("# "))]
    rows = [row for row in sample if any(row)]
    if not rows:
        return
    if doubt := _table_doubt(rows) or _title_doubt(sample) or _cell_doubt(rows):
        raise InputError(f"{doubt}; --layout lines reads every cell as an item")


def _table_doubt(rows: Sample) -> str | None:
    for number in sorted({0, header_row(rows)}):
        header, body = rows[number], [row for row in rows[number + 1 :] if row != rows[number]]
        repeated = rows[number + 1 : number + 2] == [header]
        if not repeated and (number == 0 or len(set(map(len, body))) == 1) and _is_header(header, body):
            return str(table_error(header, body))
    return None


def _title_doubt(sample: Sample) -> str | None:
    if any(cell.startswith("```") for cell in sample[0]):
        return "the first line is a ``` fence: remove the fences"
    # A few lines above the only gap.
    if title := re.fullmatch(r"( *x{1,6}) +x{4,} *", "".join("x" if any(row) else " " for row in sample)):
        above = [cell for row in sample[: title.end(1)] for cell in row if cell]
        if not _figures(above) and {cell for row in sample[title.end(1) :] for cell in row}.isdisjoint(above):
            return f"{above[0]!r:.60} looks like a title: remove it, or start its line with '# '"
    return None


def _cell_doubt(rows: Sample) -> str | None:
    cells = [cell for row in rows for cell in row if cell]
    if _flags(cells) and any(map(_repeats, rows)) and len(set(map(len, rows))) == 1:
        return "all cells are yes or no, and no header names the items: pass --layout onehot --no-header"
    if mark := list_mark(row[extent(row) - 1] for row in rows):
        ids = " --layout wide --no-header --ignore-column 1" if min(map(extent, rows)) > 1 else ""
        return f"cells seem to list several items: pass{ids} --item-separator '{mark}'"
    if _holds_ids([row[0] for row in rows], [cell for row in rows for cell in row[1:] if cell]):
        return (
            "the first cell of each line looks like an id: pass --no-header, with --basket 1 --item 2 "
            "if a line is one item of a basket, or else with --layout wide --ignore-column 1"
        )
    return None


def check_wide(header: Sequence[str], body: Sample, places: Sequence[int]) -> None:
    """Refuse a wide table whose columns at these places do not all hold items."""
    columns = _columns(body, len(header))
    cells = {cell for place in places for cell in columns[place]}
    numbered = _serial([header[place] for place in places])
    if recurring := [header[place] for place in places if header[place] in cells and not numbered]:
        raise InputError(
            f"the first row holds the item {recurring[0]!r}, so it is no header: pass --no-header"
        )
    if len(body) > 1 and len(places) > 1 and cells and _flags(cells):
        raise InputError("the cells are all yes or no: pass --layout onehot")
    strays = [places[stray] for stray in _strays([header[p] for p in places], [columns[p] for p in places])]
    if strays:
        raise InputError(
            f"column {header[strays[0]]!r} holds {listing(columns[strays[0]][:3])}, which look unlike items: "
            f"pass{_spelt(header, '--ignore-column', strays)}, "
            "or else call the items' columns item1, item2 and so on"
        )


def check_unlisted(body: Sample, places: Sequence[int]) -> None:
    """Refuse cells that were to hold one item each, and hold lists."""
    if mark := list_mark(row[place] for row in body for place in places if place < len(row)):
        raise InputError(
            f"cells seem to list several items: pass --item-separator '{mark}', or --item-separator none"
        )


def check_counts(header: Sequence[str], body: Sample, places: Sequence[int]) -> None:
    """Refuse a table of quantities with a column of ids or totals among those at these places."""
    columns = _columns(body, len(header))
    for place in places:
        cells = columns[place]
        unique = len(set(cells)) == len(body) >= _ENOUGH_ROWS and place == 0
        if not _flags(cells) and (unique or _OTHER_NAME.fullmatch(folded(header[place]))):
            remedy = _spelt(header, "--ignore-column", [place])
            raise InputError(f"column {header[place]!r} does not look like an item: pass{remedy}")
