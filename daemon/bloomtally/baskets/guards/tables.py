"""Guards against a table whose rows or columns are not what the options say. They judge its first rows."""

import math
from collections import Counter
from collections.abc import Sequence

from bloomtally.baskets.cells.words import flag, number_of
from bloomtally.baskets.formats.header import Sample, is_unnamed, listing
from bloomtally.baskets.guards.advice import places_named, spelt
from bloomtally.baskets.guards.chance import ENOUGH_ROWS, has_repeats, unnumbered
from bloomtally.baskets.guards.columns import (
    FEWEST_IDS,
    are_all_flags,
    are_flags,
    columns_in,
    count_up,
    is_even,
    stray_columns,
    stray_end,
)
from bloomtally.baskets.guards.headings import NEVER_ITEM, OTHER_NAME, heading_rows
from bloomtally.errors import InputError

_SUMMED_ROWS = 30
_RENAME = "or else call the items' columns item1, item2 and so on"


def check_header(header: Sequence[str], body: Sample, places: Sequence[int], typed: bool = False) -> None:
    """Refuse a first row that is data, by its cells at these places."""
    cells = {row[place] for row in body for place in places if place < len(row)} - {""}
    if recurring := cells.intersection(header[place] for place in places):
        remedy = "load the table again without one, as pandas' header=None does" if typed else "pass --no-header"
        raise InputError(f"the first row holds {min(recurring)!r}, as others do, so it is no header: {remedy}")


def check_wide(header: Sequence[str], body: Sample, places: Sequence[int], has_header: bool, typed: bool) -> None:
    """Refuse a wide table whose columns at these places do not all hold items."""
    names = [header[place] for place in places]
    rows = [cells for row in body if any(cells := [row[place] for place in places if place < len(row)])]
    columns = columns_in(rows, len(places))
    if len(rows) > 1 and are_all_flags(rows):
        raise InputError("the cells are all yes or no: pass --layout onehot")
    if has_header and (series := _series(names)):  # The header itself says where the items are.
        strays = [place for place, name in enumerate(names) if place not in series and (name or not place)]
    else:
        if has_header and all(row[0] for row in rows):  # Or else each item may have a column, as with flags.
            check_header(header, body, places, typed)
            _check_not_attributes(rows)
        elif not has_header and heading_rows(rows):
            raise InputError(f"the first row, {listing(rows[0], 4)}, looks like a title or a header: remove it")
        if doubt := stray_end(rows):
            raise InputError(doubt)
        strays = [place for place in places_named(names, OTHER_NAME) if names[place] or not place]
        strays = strays or stray_columns(rows)
    if strays := [place for place in strays if columns[place]]:
        raise InputError(
            f"column {names[strays[0]]!r} holds {listing(columns[strays[0]][:3])}, which look unlike items: "
            f"pass{spelt(header, '--ignore-column', (places[stray] for stray in strays))}, {_RENAME}"
        )


def _series(names: Sequence[str]) -> list[int]:
    """The places of item1, item2 and so on."""
    stems = Counter(stem for stem in map(unnumbered, names) if "0" in stem and not is_unnamed(stem))
    places = [place for stem, _ in stems.most_common(1) for place, name in enumerate(names) if unnumbered(name) == stem]
    return places if count_up([names[place] for place in places]) else []


def _check_not_attributes(rows: Sample) -> None:
    if is_even(rows) and any(map(has_repeats, rows)):
        raise InputError(
            "the same value stands in several columns of a row, where it may mean different things: "
            f"pass --layout attributes, {_RENAME}"
        )


def check_onehot(header: Sequence[str], body: Sample, places: Sequence[int], counts: bool) -> None:
    """Refuse a table of flags or quantities with a column of ids or totals among those at these places."""
    named = set(places_named(header, OTHER_NAME))
    never = places_named(header, NEVER_ITEM)
    for place in sorted({0, places[-1], *named}.intersection(places)):
        cells = [row[place] if place < len(row) else "" for row in body]
        if are_flags(cells):  # As `frame > 0` leaves ids.
            is_stray = place in never and len(cells) >= FEWEST_IDS and all(map(flag, cells))
        else:
            unique = len(set(cells)) == len(body) >= ENOUGH_ROWS and place == 0
            is_stray = counts and (unique or place in named or (place == places[-1] and _sums_up(body, places)))
        if is_stray:
            remedy = spelt(header, "--ignore-column", [place])
            raise InputError(f"column {header[place]!r} does not look like an item: pass{remedy}, or else rename it")


def _sums_up(body: Sample, places: Sequence[int]) -> bool:
    """Whether in every row the last of these columns is the sum of the others."""
    rows = [[number_of(row[place]) for place in places] for row in body[:_SUMMED_ROWS] if len(row) > places[-1]]
    return len(places) > 2 and len(rows) > 3 and all(math.isclose(sum(row[:-1]), row[-1]) for row in rows)
