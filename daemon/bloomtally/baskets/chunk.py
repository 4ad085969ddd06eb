"""Plaintext baskets as arrays: what every reader gives and the encoder takes."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bloomtally.errors import InputError
from bloomtally.native.arrays import Indices, Items, Mask

_SURROGATE = re.compile("[\ud800-\udfff]")


def canonical(name: str) -> str:
    """The one spelling of an item's or a group's name. Pasted text has no-break spaces, which look like any."""
    if not name.isascii() and _SURROGATE.search(name):
        raise InputError(f"the name {name!a:.60} is not valid text: check how it was decoded")
    return unicodedata.normalize("NFC", name.strip()).replace("\N{NO-BREAK SPACE}", " ")


@dataclass(frozen=True)
class Baskets:
    """A chunk of baskets. Basket i holds names[j] for j in items[starts[i]:starts[i + 1]], maybe repeated.

    Names are canonical, distinct and not empty. Within one source they only grow from chunk to chunk,
    so an index means the same in every chunk. The same holds for group names, but "" means no group.
    """

    names: Sequence[str]
    starts: Indices
    items: Items
    hours: Items | None = None  # Each basket's event time, in whole hours since 1970 UTC.
    groups: Items | None = None  # Each basket's index into group_names.
    group_names: Sequence[str] = ()
    orders: Sequence[str] | None = None  # Each basket's canonical order id, or "" for none. Ids may repeat.
    void: Mask | None = None  # Versions of which nothing was bought. Each has an id and no item, and is no basket.

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def baskets(self) -> int:
        """How many are not void."""
        return len(self) - (0 if self.void is None else int(self.void.sum()))

    def contents(self) -> Baskets:
        """Only the items, of those that are not void."""
        starts = self.starts if self.void is None else self.starts[np.append(~self.void, True)]
        return Baskets(self.names, starts, self.items)
