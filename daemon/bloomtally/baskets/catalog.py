"""The owner's catalogue: a table that gives items their display names and categories."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bloomtally.baskets.chunk import canonical
from bloomtally.baskets.formats.header import column_of, folded, listing
from bloomtally.baskets.formats.source import opened
from bloomtally.baskets.options import FrameFile, ReadOptions
from bloomtally.errors import InputError

if TYPE_CHECKING:
    from bloomtally.baskets.formats.tables import Table


def categories(options: ReadOptions) -> dict[str, str] | None:
    """Each item's category at the level asked for, or None if none was."""
    return None if options.level is None else categories_in(options, options.level, "--level")


def categories_in(options: ReadOptions, column: str, option: str) -> dict[str, str]:
    """Each item's category in this column of the catalogue, which `option` named. Items without one are left out."""
    if options.catalog is None:
        raise InputError(f"{option} needs --catalog too")
    found: dict[str, str] = {}
    for item, category in _pairs(options, column, option):
        if found.setdefault(item, category) != category:
            raise InputError(
                f"{options.catalog}: item {item!r} is in both {found[item]!r} and {category!r}: give it one category"
            )
    return found


def categories_of_mined(options: ReadOptions, column: str, option: str) -> dict[str, str]:
    """The same for the items as they are mined, which under --level are categories themselves."""
    found = categories_in(options, column, option)
    if (levels := categories(options)) is None:
        return found
    above: dict[str, str] = {}
    for item, category in found.items():
        name = levels.get(item, item)
        if above.setdefault(name, category) != category:
            raise InputError(f"{name!r} is in both {above[name]!r} and {category!r}: give {option} a wider column")
    return above


def display_names(options: ReadOptions) -> dict[str, str]:
    """What to call items in results. Categories need no other name."""
    if options.catalog is None or options.level is not None:
        return {}
    names: dict[str, str] = {}
    for item, name in _pairs(options, options.catalog_name, "--catalog-name"):
        names.setdefault(item, name)
    return told_apart(names)


def catalog_columns(options: ReadOptions) -> list[str]:
    """The names of the columns beside that of the items."""
    with _table(options, [options.catalog_item] if options.catalog_item else []) as table:
        item, _ = _places(table.header, options, "1", "--catalog")
        return [name for place, name in enumerate(table.header) if name and place != item]


def told_apart(display: Mapping[str, str], items: Iterable[str] = ()) -> dict[str, str]:
    """Display names, with the item's id added to any that another has too, or that one of `items` keeps."""
    names, unnamed = dict(display), set(items) - display.keys()
    while True:
        uses = Counter([*names.values(), *unnamed])
        if not (clashing := [item for item, name in names.items() if uses[name] > 1]):
            return names
        names |= {item: f"{names[item]} ({item})" for item in clashing}


def _pairs(options: ReadOptions, column: str | None, option: str) -> Iterator[tuple[str, str]]:
    """Each item with its cell in the column, which by default is that of the display names."""
    from bloomtally.baskets.cells.series import trimmed

    with _table(options, [name for name in (options.catalog_item, column) if name]) as table:
        item, value = _places(table.header, options, column, option)
        for batch in table.batches(sorted({item, value})):
            for pair in zip(trimmed(batch[str(item)]), trimmed(batch[str(value)]), strict=True):
                if all(pair):
                    yield canonical(pair[0]), canonical(pair[1])


@contextmanager
def _table(options: ReadOptions, named: Sequence[str]) -> Iterator[Table]:
    from bloomtally.baskets.formats.opening import table_of
    from bloomtally.baskets.formats.tables import frame_table

    catalog: Any = options.catalog
    if isinstance(catalog, FrameFile):
        yield frame_table(catalog.frame.lazy())
        return
    reading = ReadOptions(layout="onehot", ignore_column=tuple(named), sheet="1")  # Any layout with a header.
    with opened(Path(catalog), options.encoding) as source:
        yield table_of(source, source.content(None), reading)


def _places(header: Sequence[str], options: ReadOptions, column: str | None, option: str) -> tuple[int, int]:
    names = list(map(folded, header))
    if options.catalog_item:
        item = column_of(header, options.catalog_item, "--catalog-item")
    else:
        item = names.index(folded(options.item)) if options.item and folded(options.item) in names else 0
    if column:
        return item, column_of(header, column, option)
    others = [place for place, name in enumerate(names) if name and place != item]
    for pattern in (r"(item|product|display)?name", r"(item|product)?(description|label|title)"):
        if len(likely := [place for place in others if re.fullmatch(pattern, names[place])]) == 1:
            return item, likely[0]
    if len(others) != 1:
        raise InputError(
            f"which of {listing(header)} holds display names? Call that column name, or pass --catalog-name"
        )
    return item, others[0]
