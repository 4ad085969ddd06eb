"""Between the names that a person reads and the items as the baskets spell them, by the owner's catalogue."""

import difflib
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from bloomtally.baskets.catalog import catalog_columns, categories, categories_of_mined, display_names, told_apart
from bloomtally.baskets.chunk import canonical
from bloomtally.baskets.formats.header import folded
from bloomtally.baskets.options import ReadOptions
from bloomtally.client.sources import spelling
from bloomtally.errors import InputError
from bloomtally.mining.query import CatalogQuery, Query
from bloomtally.mining.result import Result

_MOST_COMPARED = 50_000  # Names that a misspelling is compared with: each takes some microseconds.


class Naming:
    def __init__(self, read: ReadOptions, across: str | None = None, ids: bool = False) -> None:
        self._read = read
        self._across = None if across is None else categories_of_mined(read, across, "--across")
        self.across = () if across is None else (across,)
        self.ids = ids
        self.display = self._display_names()
        self.spell = spelling(self.display)

    def _display_names(self) -> dict[str, str]:
        if not self.across or self._read.catalog_name:
            return display_names(self._read)
        with suppress(InputError):  # A catalogue that is there for its categories need not have names.
            return display_names(self._read) if len(catalog_columns(self._read)) > 1 else {}
        return {}

    def learn(self, saved: Result) -> None:
        """Take on the names and ids of a saved result, where the catalogue has none."""
        if saved.ids is not None:
            self.display = dict(zip(saved.ids, saved.names, strict=True)) | self.display
            self.spell = spelling(self.display)
            self.ids = True

    @property
    def facts(self) -> tuple[str, ...]:
        return (f"Each item stands for its {self._read.level}.",) if self._read.level else ()

    def spelled(self, query: Query) -> Query:
        """With items as the baskets spell them, and each category with its items."""
        query = query.renamed(self.spell)
        found = {name: category for name in query.items if (category := self._category(name))}
        if not found and self._across is None:
            return query
        query = query.renamed(lambda name: found[name][0] if name in found else name)
        return CatalogQuery(**vars(query), members=dict(found.values()), across=self._across)

    def _category(self, name: str) -> tuple[str, tuple[str, ...]] | None:
        """`drinks` or `aisle=drinks`, as the second, with its items. An item of that name goes first."""
        if self._read.catalog is None or name in self._items:
            return None
        prefix, _, rest = name.partition("=")
        found: dict[str, tuple[str, ...]] = {}
        for column, of_items in self._columns.items():
            value = canonical(rest) if folded(prefix) == folded(column) and rest else name
            if members := tuple(item for item, category in of_items.items() if category == value):
                found[f"{column}={value}"] = members
        if len(set(found.values())) > 1:
            raise InputError(f"{name!r} is in several columns of the catalogue: write {' or '.join(map(repr, found))}")
        # The baskets may have an item of this name that the catalogue lacks.
        return next(((term, (*members, name)) for term, members in found.items()), None)

    @cached_property
    def _items(self) -> Collection[str]:
        return set((categories(self._read) or {}).values()) or self.display.keys()

    @cached_property
    def _columns(self) -> dict[str, dict[str, str]]:
        """Each item's category, in every column that gives it only one."""
        columns = {}
        for column in catalog_columns(self._read):
            with suppress(InputError):
                columns[column] = categories_of_mined(self._read, column, "a category")
        return columns

    def shower(self, items: Iterable[str]) -> Callable[[str], str]:
        """How to show an item, such that no two of these look alike."""
        display = told_apart(self.display, items)
        return lambda name: display.get(name, name)

    def with_ids(self, result: Result, show: Callable[[str], str], items: Iterable[str]) -> Result:
        if not self.ids:
            return result
        ids = {show(item): item for item in items}
        return replace(result, ids=[ids[name] for name in result.names])

    def unknown(self, wanted: Iterable[str], known: Collection[str], noun: str = "item") -> list[str]:
        """A sentence for each wanted item that is not known, with the nearest names."""
        missing = [name for name in dict.fromkeys(wanted) if name not in known]
        names = [self.display.get(name, name) for name in known] if missing else []
        sentences = [unknown_item(self.display.get(name, name), names, noun) for name in missing[:5]]
        return sentences + [f"{len(missing) - 5:,} more items are unknown."] * (len(missing) > 5)


def named_items(query: Query) -> list[str]:
    """The query's names that stand for single items."""
    return [name for name in query.items if query.expanded([name]) == [name]]


def unknown_item(name: str, known: Sequence[str], noun: str = "item") -> str:
    wanted = name.casefold()
    by_fold = {other.casefold(): other for other in known}
    holding = sorted((other for other in by_fold if wanted in other), key=len)
    close = difflib.get_close_matches(wanted, list(by_fold)[:_MOST_COMPARED], cutoff=0.7)
    nearest = [repr(by_fold[other]) for other in dict.fromkeys([*close, *holding[:3]])][:3]
    return f"No {noun} is called {name!r}." + (f" Did you mean {' or '.join(nearest)}?" if nearest else "")
