"""Numbers for the names of items and groups. Each distinct spelling is worked out once."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from numbers import Integral, Real
from typing import Any

import numpy as np

from bloomtally.baskets.chunk import Baskets, canonical
from bloomtally.baskets.rows import BLANK, Rows, recut
from bloomtally.errors import InputError
from bloomtally.native.arrays import Items


class _Numbers(dict[Any, int]):
    """From a spelling to its name's place in `names`, which grows as new spellings are looked up."""

    def __init__(self, name_of: Callable[[str], str | None]) -> None:
        self.names: list[str] = []
        self._places: dict[str, int] = {}
        self._name_of = name_of

    def __missing__(self, spelling: object) -> int:
        name = self._name_of(canonical(text_of(spelling)))
        number = BLANK if name is None else self._places.setdefault(name, len(self.names))
        if name is not None and number == len(self.names):
            self.names.append(name)
        if spelling == spelling and spelling not in (0, 1):  # No NaN is found again, and True would find 1.
            self[spelling] = number
        return number

    def of(self, spellings: Iterable[object]) -> Items:
        try:
            return np.fromiter(map(self.__getitem__, spellings), np.int32)
        except TypeError as error:  # Not even hashable.
            raise InputError(f"a name must be text or a number ({error})") from error


def text_of(value: object) -> str:
    """A value as a name. 7.0 is 7, since one missing value turns a column of numbers into floats."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bool | np.bool_):
        raise InputError("True and False are not names: pass one-hot data as a frame or an array")
    if isinstance(value, Real):
        whole = isinstance(value, Integral) or float(value).is_integer()
        if whole and isinstance(value, float | np.floating) and np.spacing(abs(value)) > 1:
            raise InputError(f"a float has rounded the number {value!r}: give such long numbers as text or integers")
        return str(int(value)) if whole else "" if value != value else str(value)  # type: ignore[call-overload]
    if value is None:
        return ""
    raise InputError(f"a name must be text or a number, not {value!r:.60}")


class Vocabulary:
    """The names that one source has used so far. With `categories`, an item is named by its category."""

    def __init__(self, categories: Mapping[str, str] | None = None, missing: Iterable[str] = ()) -> None:
        self._categories = categories
        self._missing = {"", *map(canonical, missing)}
        self._items = _Numbers(self._item_name)
        self._groups = _Numbers(str)
        self.names = self._items.names
        self.group_names = self._groups.names
        self._categorised = False
        self.uncategorised: set[str] = set()

    def _item_name(self, name: str) -> str | None:
        if name in self._missing:
            return None
        if self._categories is not None:
            if name in self._categories:
                self._categorised = True
                return self._categories[name]
            self.uncategorised.add(name)
        return name

    def items(self, spellings: Iterable[object]) -> Items:
        """Each spelling's index into `names`, or BLANK."""
        return self._items.of(spellings)

    def groups(self, spellings: Iterable[object]) -> Items:
        return self._groups.of(spellings)

    def rows(self, baskets: Sequence[Iterable[str]]) -> Rows:
        if not set(map(type, baskets)) <= {list, tuple, set, frozenset}:
            baskets = [_listed(basket) for basket in baskets]
        lengths = np.fromiter(map(len, baskets), np.int64, len(baskets))  # type: ignore[arg-type]
        return Rows.of(lengths, self.items(chain.from_iterable(baskets)))

    def chunks(self, pieces: Iterable[Rows]) -> Iterator[Baskets]:
        """Full chunks of rows that were numbered here, each with a copy of the names for other threads."""
        for rows in recut(pieces):
            if self.uncategorised and not self._categorised:
                raise InputError(
                    f"the catalogue has none of the items, such as {self.names[0]!r}: "
                    "pass --catalog-item with its column of items"
                )
            orders = None if rows.orders is None else rows.orders.tolist()
            names, group_names = tuple(self.names), tuple(self.group_names)
            yield Baskets(names, rows.starts, rows.items, rows.hours, rows.groups, group_names, orders, rows.void)

    def chunk(
        self,
        baskets: Sequence[Iterable[str]] | Rows,
        hours: Sequence[int] | None = None,
        groups: Sequence[str] | None = None,
        orders: Sequence[str] | None = None,
    ) -> Baskets:
        """These baskets as one chunk. Its names are this vocabulary's own lists, which later calls extend."""
        rows = baskets if isinstance(baskets, Rows) else self.rows(baskets)
        for label, column in (("times", hours), ("groups", groups), ("order ids", orders)):
            if column is not None and len(column) != len(rows):
                raise InputError(f"there are {len(rows)} baskets but {len(column)} {label}")
        return Baskets(
            self.names,
            rows.starts,
            rows.items,
            None if hours is None else np.asarray(hours, np.int32),
            None if groups is None else self.groups(groups),
            self.group_names,
            orders,
        )


def _listed(basket: object) -> list[str]:
    if isinstance(basket, str | bytes | Mapping) or not isinstance(basket, Iterable):
        raise InputError(f"a basket must be a list of names, such as ['tea', 'rum'], not {basket!r:.60}")
    return list(basket)
