"""Live baskets, one at a time. Each is checked before it joins others, so that a bad one cannot spoil them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from bloomtally import limits
from bloomtally.baskets.chunk import Baskets, canonical
from bloomtally.baskets.rows import Rows
from bloomtally.baskets.times import hour_of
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
        self.cancelled: list[str] = []
        self.baskets = self.size = 0  # The size counts baskets, items and cancellations together.

    def add(self, basket: list[str], hour: int, group: str, order: str = "") -> None:
        self._names += basket
        self._lengths.append(len(basket))
        self._hours.append(hour)
        self._groups.append(group)
        self._orders.append(order)
        self.baskets += 1
        self.size += len(basket) + 1

    def cancel(self, order: str) -> None:
        self.cancelled.append(order)
        self.size += 1

    def chunk(self, vocabulary: Vocabulary) -> Baskets:
        rows = Rows.of(np.array(self._lengths, np.int64), vocabulary.items(self._names))
        chunk = vocabulary.chunk(rows, self._hours, self._groups)
        return replace(chunk, orders=self._orders) if any(self._orders) else chunk


class UnreadableOrder(Exception):
    REASONS = ("json", "items", "time", "group")

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason


class OrderFormat:
    """Where a JSON order keeps its items, time and group: paths such as lines.sku, which pass through lists."""

    def __init__(self, items: str, time: str | None = None, group: str | None = None) -> None:
        self.items, self.time, self.group = _steps(items), time and _steps(time), group and _steps(group)
        # A number keeps its spelling, so that the id 1.10 is not the id 1.1.
        self._decode = msgspec.json.Decoder(float_hook=str).decode

    def read(self, value: bytes | None, timestamp_ms: int) -> tuple[list[str], int, str]:
        """A basket, its hour and its group. Without a path for it, the time is the record's."""
        part = "json"
        try:
            order = self._decode((value or b"").removeprefix(b"\xef\xbb\xbf"))
            part = "items"
            found = _follow(order, self.items)
            if found is None:
                raise KeyError
            basket = checked_basket(found if type(found) is list else [found])
            part = "time"
            hour = hour_of(_follow(order, self.time)) if self.time else timestamp_ms // 3_600_000
            part = "group"
            return basket, hour, checked_name(_follow(order, self.group)) if self.group else ""
        except (KeyError, TypeError):
            raise UnreadableOrder(part, f"it has nothing at the path of --{part}") from None
        except (ValueError, LimitError, RecursionError, msgspec.DecodeError) as error:
            details = {"json": "it is not JSON", "time": "its time is neither ISO 8601 nor an epoch time"}
            raise UnreadableOrder(part, details.get(part, str(error))) from None


def _steps(path: str) -> tuple[str, ...]:
    steps = tuple(re.sub(r"^\$?\.|\[\*?\]", "", path.strip()).split("."))
    if path.strip() in (".", "$"):
        return ()
    if not all(steps):
        raise InputError(f"{path!r} is not a field path: write names joined by dots, such as lines.sku")
    return steps


def _follow(value: Any, steps: tuple[str, ...]) -> Any:
    for step in steps:
        if type(value) is not list:
            value = value[step]
            continue
        value = [entry[step] for entry in value]
        if value and type(value[0]) is list:
            value = [inner for entry in value for inner in entry]
    return value
