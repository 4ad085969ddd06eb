"""The owner's catalogue: a table that gives items their display names and categories."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from bloomtally.baskets.chunk import canonical
from bloomtally.baskets.header import column_of, folded, listing
from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.source import opened
from bloomtally.errors import InputError


def categories(options: ReadOptions) -> dict[str, str] | None:
    """Each item's category at the level asked for, or None if none was."""
    if options.level is None:
        return None
    found: dict[str, str] = {}
    for item, category in _pairs(options):
        if found.setdefault(item, category) != category:
            raise InputError(
                f"{options.catalog}: item {item!r} is in both {found[item]!r} and {category!r}: give it one category"
            )
    return found


def display_names(options: ReadOptions) -> dict[str, str]:
    """What to call items in results. Categories need no other name."""
    if options.catalog is None or options.level is not None:
        return {}
    names: dict[str, str] = {}
    for item, name in _pairs(options):
        names.setdefault(item, name)
    return told_apart(names)


def told_apart(display: Mapping[str, str], items: Iterable[str] = ()) -> dict[str, str]:
    """Display names, with the item's id added to any that another has too, or that one of `items` keeps."""
    names, unnamed = dict(display), set(items) - display.keys()
    while True:
        uses = Counter([*names.values(), *unnamed])
        if not (clashing := [item for item, name in names.items() if uses[name] > 1]):
            return names
        names |= {item: f"{names[item]} ({item})" for item in clashing}


def _pairs(options: ReadOptions) -> Iterator[tuple[str, str]]:
    """Each item with its category, or else its display name."""
    from bloomtally.baskets.series import trimmed
    from bloomtally.baskets.tables import table_of

    assert options.catalog
    named = [name for name in (options.catalog_item, options.level or options.catalog_name) if name]
    reading = ReadOptions(layout="onehot", ignore_column=tuple(named), sheet="1")  # Any layout with a header.
    with opened(Path(options.catalog), options.encoding) as source:
        table = table_of(source, source.content(None), reading)
        item, value = _places(table.header, options)
        for batch in table.batches(sorted({item, value})):
            for pair in zip(trimmed(batch[str(item)]), trimmed(batch[str(value)]), strict=True):
                if all(pair):
                    yield canonical(pair[0]), canonical(pair[1])


def _places(header: Sequence[str], options: ReadOptions) -> tuple[int, int]:
    names = list(map(folded, header))
    if options.catalog_item:
        item = column_of(header, options.catalog_item, "--catalog-item")
    else:
        item = names.index(folded(options.item)) if options.item and folded(options.item) in names else 0
    if options.level:
        return item, column_of(header, options.level, "--level")
    if options.catalog_name:
        return item, column_of(header, options.catalog_name, "--catalog-name")
    others = [place for place, name in enumerate(names) if name and place != item]
    for pattern in (r"(item|product|display)?name", r"(item|product)?(description|label|title)"):
        if len(likely := [place for place in others if re.fullmatch(pattern, names[place])]) == 1:
            return item, likely[0]
    if len(others) != 1:
        raise InputError(
            f"which of {listing(header)} holds display names? Call that column name, or pass --catalog-name"
        )
    return item, others[0]
