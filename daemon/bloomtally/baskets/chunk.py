"""Plaintext baskets as arrays: what every reader gives and the encoder takes."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from bloomtally.errors import InputError
from bloomtally.native.arrays import Indices, Items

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

    def __len__(self) -> int:
        return len(self.starts) - 1
