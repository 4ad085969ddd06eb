"""The options that are likely to read a table which was given without them."""

import re
import shlex
from collections.abc import Iterable, Sequence

from bloomtally.baskets.formats.header import Sample, folded, listing
from bloomtally.baskets.guards.names import split_option
from bloomtally.baskets.guards.patterns import (
    BASKET_NAME,
    ITEM_NAME,
    any_list_mark,
    are_attributes,
    are_flags,
    are_quantities,
    columns_in,
    has_repeats,
    is_serial,
    stray_columns,
)
from bloomtally.errors import InputError

_QUANTITY_NAME = re.compile("quantity|qty")


def spelt(header: Sequence[str], option: str, places: Iterable[int]) -> str:
    return "".join(f" {option} {shlex.quote(header[place] or str(place + 1))}" for place in list(places)[:6])


def table_error(header: Sequence[str], body: Sample) -> InputError:
    return InputError(f"this is a table with the columns {listing(header, 8)}: {_advice(header, body)}")


def _advice(header: Sequence[str], body: Sample) -> str:
    def named(option: str, pattern: re.Pattern[str]) -> str:
        return spelt(header, option, _places(header, pattern)[:1])

    columns = columns_in(body, len(header))
    basket = named("--basket", BASKET_NAME)
    item = named("--item", ITEM_NAME)
    others = [place for place, cells in enumerate(columns) if not are_flags(cells) or (cells and not header[place])]
    numbered = is_serial(header[-2:]) or header[-1:] == ["0"]
    if 2 * len(others) < len(header) and any(cells and are_flags(cells) for cells in columns[1:]):
        return "pass --layout onehot" + spelt(header, "--ignore-column", others)
    for place, cells in enumerate(columns):
        if mark := any_list_mark(cells):
            several_rows = any(has_repeats(columns[key]) for key in _places(header, BASKET_NAME)[:1])
            return f"pass{basket * several_rows}{spelt(header, '--item', [place])} {split_option(mark)}"
    if numbered or len(header) == 1:
        return "pass --layout wide" + spelt(header, "--ignore-column", stray_columns(header, columns))
    if not item and are_quantities(body):
        return "pass --layout onehot --counts if each column is an item, or else --layout attributes"
    lines = f"{basket or ' --basket COLUMN'}{item or ' --item COLUMN'}{named('--quantity', _QUANTITY_NAME)}"
    if item and not any(columns[place] for place in _places(header, ITEM_NAME)[:1]):  # A sample leaves lists blank.
        return f"pass{item}{named('--quantity', _QUANTITY_NAME)}"
    if not item and are_attributes(header, body):
        return f"pass --layout attributes to read each cell as column=value, or else{lines} for order lines"
    return f"pass{lines} if a row is one item of a basket, or else --layout attributes, wide or onehot"


def _places(header: Sequence[str], pattern: re.Pattern[str]) -> list[int]:
    """The columns with such a name, which may be the end of a path such as lines.sku."""
    return [place for place, name in enumerate(header) if pattern.fullmatch(re.sub(r".*\.(?=.)", "", folded(name)))]
