"""Live baskets, one at a time. Each is checked before it joins others, so that a bad one cannot spoil them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from bloomtally import limits
from bloomtally.baskets.chunk import Baskets, canonical
from bloomtally.baskets.rows import Rows
from bloomtally.baskets.vocabulary import Vocabulary, text_of
from bloomtally.errors import InputError, LimitError


def checked_basket(basket: object) -> list[str]:
    if type(basket) is not list and (isinstance(basket, str | bytes | Mapping) or not isinstance(basket, Iterable)):
        raise InputError("a basket must be a list of names, such as ['tea', 'rum']")
    names = list(basket)
    try:
        if len(joined := "".join(names)) <= limits.NAME_BYTES and joined.isascii():
            return names
    except TypeError:
        pass
    names = list({name for name in map(checked_name, names) if name})
    if len(names) > limits.BASKET_ITEMS:
        raise LimitError(f"a basket has {len(names):,} items and the limit is {limits.BASKET_ITEMS:,}")
    return names


def checked_name(value: object) -> str:
    """Errors never quote the value, since they end up in logs."""
    try:
        name = canonical(text_of(value))
    except InputError:
        raise InputError(f"a name must be valid text or a number, not this {type(value).__name__}") from None
    if (size := len(name.encode())) > limits.NAME_BYTES:
        raise LimitError(f"a name has {size:,} bytes and the limit is {limits.NAME_BYTES:,}")
    return name


class Pile:
    """Checked baskets that wait to be sent. Flat lists, since a list each would keep the garbage collector busy."""

    def __init__(self) -> None:
        self._names: list[str] = []
        self._lengths: list[int] = []
        self._hours: list[int] = []
        self._groups: list[str] = []
        self._orders: list[str] = []
        self._void: list[int] = []  # Places in the lists above.
        self.cancelled: list[str] = []
        self.baskets = self.size = 0  # The size counts baskets, items, void versions and cancellations.

    def add(self, basket: list[str], hour: int, group: str, order: str = "") -> None:
        self._names += basket
        self._lengths.append(len(basket))
        self._hours.append(hour)
        self._groups.append(group)
        self._orders.append(order)
        self.baskets += 1
        self.size += len(basket) + 1

    def void(self, order: str) -> None:
        """A version of which nothing was bought."""
        self._void.append(len(self._orders))
        self.add([], 0, "", order)
        self.baskets -= 1

    def cancel(self, order: str) -> None:
        self.cancelled.append(order)
        self.size += 1

    def chunk(self, vocabulary: Vocabulary) -> Baskets:
        rows = Rows.of(np.array(self._lengths, np.int64), vocabulary.items(self._names))
        chunk = vocabulary.chunk(rows, self._hours, self._groups)
        if self._void:
            chunk = replace(chunk, void=np.isin(np.arange(len(chunk)), self._void))
        return replace(chunk, orders=self._orders) if any(self._orders) else chunk
