"""The options that are likely to read a table which was given without them. A guess is left to the user."""

import re
import shlex
from collections.abc import Iterable, Sequence

from bloomtally.baskets.cells.words import above_zero
from bloomtally.baskets.formats.header import Sample, extent, folded, listing
from bloomtally.baskets.guards.chance import has_repeats
from bloomtally.baskets.guards.columns import (
    WORD,
    are_all_flags,
    are_flags,
    columns_in,
    count_up,
    is_even,
    is_grid,
    kind_of,
    stray_columns,
)
from bloomtally.baskets.guards.headings import BASKET_NAME, ITEM_NAME, OTHER_NAME, QUANTITY_NAME
from bloomtally.baskets.guards.lists import list_mark, split_option
from bloomtally.errors import InputError


def spelt(header: Sequence[str], option: str, places: Iterable[int]) -> str:
    return "".join(f" {option} {shlex.quote(header[place] or str(place + 1))}" for place in list(places)[:6])


def table_error(header: Sequence[str], body: Sample) -> InputError:
    return InputError(f"this is a table with the columns {listing(header, 8)}: pass{advice(header, body)}")


def places_named(header: Sequence[str], pattern: re.Pattern[str]) -> list[int]:
    """The columns with such a name, which may be the end of a path such as lines.sku."""
    ends = (folded(name).rstrip(".").rpartition(".")[2] for name in header)
    return [place for place, end in enumerate(ends) if pattern.fullmatch(end)]


def advice(header: Sequence[str], body: Sample) -> str:
    columns = columns_in(body, len(header))
    others = [place for place in places_named(header, OTHER_NAME) if columns[place]]
    item = places_named(header, ITEM_NAME)[:1]
    key = places_named(header, BASKET_NAME)[:1]
    repeated = [place for place in key if has_repeats(columns[place])]
    beside = [[cell for place, cell in enumerate(row) if place not in others] for row in body]
    if not item and (are_all_flags(beside) or is_grid(beside)):
        return _grid_advice(header, columns, others, repeated)

    strays = sorted({*others, *(place for place in stray_columns(body) if place < len(header))})
    left = [place for place in range(len(header)) if place not in strays]
    key = key or (strays if len(strays) == 1 else [])
    basket = spelt(header, "--basket", (place for place in key if has_repeats(columns[place])))
    quantity = spelt(header, "--quantity", places_named(header, QUANTITY_NAME)[:1])
    for place, cells in enumerate(columns):
        if mark := list_mark(cells):
            return f"{basket}{spelt(header, '--item', [place])} {split_option(mark)}"
    if item and not columns[item[0]]:  # A sample leaves typed lists blank.
        return spelt(header, "--item", item) + quantity

    is_ragged = max(map(extent, body), default=0) > len(header) and (len(header) == 1 or not is_even(body))
    is_numbered = count_up([header[place] for place in left[-2:]])
    is_grouped = is_even(body) and any(has_repeats(columns[place]) for place in strays)
    if (is_ragged or (is_numbered and not is_grouped)) and not (repeated and item and len(header) > 2):
        return " --layout wide" + spelt(header, "--ignore-column", strays)
    basket = spelt(header, "--basket", key) or " --basket COLUMN"
    items = spelt(header, "--item", item or (left if len(left) == 1 else [])) or " --item COLUMN"
    return f"{basket}{items}{quantity} if a row is one item of a basket, or else --layout attributes, wide or onehot"


def _grid_advice(header: Sequence[str], columns: Sample, others: Sequence[int], key: Sequence[int]) -> str:
    """Beside the items there may be columns of words, and a first one of ids."""
    unflagged = {place: set(cells) for place, cells in enumerate(columns) if not are_flags(cells)}
    worded = (place for place, cells in unflagged.items() if 2 * sum(kind_of(c) == WORD for c in cells) > len(cells))
    labels = {*others, *worded, *([0] if len(unflagged.get(0, ())) == len(columns[0]) > 2 else [])}
    counts = any(any(map(above_zero, cells - {"1"})) for place, cells in unflagged.items() if place not in labels)
    named = spelt(header, "--basket", key) + spelt(header, "--ignore-column", sorted(labels - set(key)))
    return " --layout onehot" + " --counts" * counts + named
