"""Finding a table's header among its first rows, and its columns by the names that a user gave."""

import re
import unicodedata
from collections.abc import Sequence

from bloomtally.errors import InputError

type Sample = Sequence[Sequence[str]]  # Some first rows, as trimmed cells.

MOST_TITLE_ROWS = 30


def folded(name: str) -> str:
    """A column's name without its letter case, spaces and underscores."""
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", name).casefold())


def is_unnamed(name: str) -> bool:
    """pandas makes up a name for a column that has none."""
    return not name or name.startswith("Unnamed: ")


def extent(row: Sequence[str]) -> int:
    """A row's length, less the empty cells at its end."""
    end = len(row)
    while end and not row[end - 1]:
        end -= 1
    return end


def blanked(sample: Sample, words: Sequence[str]) -> Sample:
    return [["" if cell in words else cell for cell in row] for row in sample] if words else sample


def searched_names(wanted: Sequence[str]) -> set[str]:
    """A number may be a column's place, and is found in any row."""
    return {folded(name) for name in wanted if name and not name.isdecimal()}


def header_row(sample: Sample, wanted: Sequence[str] = ()) -> int:
    """The first row with all the wanted names, or else as wide as the table. Above it are titles."""
    top = sample[:MOST_TITLE_ROWS]
    names = searched_names(wanted)
    for number, row in enumerate(top):
        if names and names <= set(map(folded, row)):
            return number
    extents = sorted(filter(None, map(extent, sample))) or [0]
    width = extents[(len(extents) - 1) * 3 // 4]
    return next((number for number, row in enumerate(top) if extent(row) >= width), 0)


def column_of(header: Sequence[str], name: str, option: str, noun: str = "column") -> int:
    """The place of the column or sheet with this name, or with nearly this name, or with this number."""
    for spelling in (str.strip, folded):
        places = [place for place, cell in enumerate(header) if spelling(cell) == spelling(name)]
        if len(places) > 1:
            numbers = " or ".join(str(place + 1) for place in places)
            raise InputError(f"several {noun}s are called {name!r}: give {option} a number, {numbers}")
        if places:
            return places[0]
    if name.isdecimal() and 1 <= int(name) <= len(header):
        return int(name) - 1
    raise InputError(f"there is no {noun} {name!r} for {option}: the {noun}s are {listing(header)}")


def listing(names: Sequence[str], most: int = 12) -> str:
    shown = ", ".join(f"{name!r:.40}" for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")
