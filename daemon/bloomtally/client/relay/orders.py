"""Reading one order. Names, ids, quantities and categories mean what they mean to `send`."""

from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID

from bloomtally.baskets.catalog import categories
from bloomtally.baskets.cells.words import above_zero
from bloomtally.baskets.ids import order_id_of
from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.times import hour_of
from bloomtally.client.producer.orders import checked_basket, checked_name
from bloomtally.client.relay.decoding import decode
from bloomtally.client.relay.paths import FieldPath
from bloomtally.client.relay.registry import Registry
from bloomtally.client.relay.rejects import UnreadableOrder
from bloomtally.errors import InputError, LimitError

HOUR_MS = 3_600_000

_NOT_TEXT = frozenset({float, Decimal, UUID})  # The last two come from Avro.
_DETAILS = {  # In place of messages that would quote the value.
    "time": "its time is neither ISO 8601 nor an epoch time",
    "order-id": "its id is neither text nor a number, or a float has rounded it",
}


class Order(NamedTuple):
    basket: list[str] | None  # None where it was cancelled, or nothing of it was bought.
    hour: int = 0
    group: str = ""
    id: str = ""
    cancelled: bool = False


class OrderFormat:
    """Where an order keeps each of its parts. The arguments are the relay's options of the same names."""

    def __init__(
        self,
        items: str,
        time: str | None = None,
        group: str | None = None,
        *,
        order_id: str | None = None,
        cancelled: Sequence[str] = (),
        quantity: str | None = None,
        missing: Sequence[str] = (),
        catalog: Path | None = None,
        level: str | None = None,
        catalog_item: str | None = None,
        schema_registry: str | None = None,
    ) -> None:
        if cancelled and not order_id:
            raise InputError("--cancelled needs --order-id too")
        self.items = FieldPath(items)
        self.time = FieldPath(time) if time else None
        self.group = FieldPath(group) if group else None
        self.order_id = FieldPath(order_id) if order_id else None
        self.missing = tuple(missing)
        self.categories = categories(ReadOptions(item=items, catalog=catalog, level=level, catalog_item=catalog_item))
        self._quantity = FieldPath(quantity) if quantity else None
        self._cancelled = list(map(_condition, cancelled))
        self._decoder_of = Registry(schema_registry).decoder_of if schema_registry else None

    def terms(self) -> list[str]:
        """All that shapes frames. Only options that are set, so that a new option leaves the digest as it was."""
        paths = {
            "items": self.items,
            "time": self.time,
            "group": self.group,
            "order-id": self.order_id,
            "quantity": self._quantity,
        }
        terms = [f"{name}={path}" for name, path in paths.items() if path]
        terms += [f"cancelled={path}={value}" for path, value in self._cancelled]
        terms += [f"missing={word}" for word in self.missing]
        terms += [f"category={len(item)}:{item}{name}" for item, name in (self.categories or {}).items()]
        terms += ["schema-registry"] if self._decoder_of else []
        return sorted(terms)

    def read(self, value: bytes | None, timestamp_ms: int) -> Order:
        """Without a path for it, the time is the record's."""
        order = decode(value or b"", self._decoder_of)
        option = "order-id"
        try:
            order_id = order_id_of(_spelled(self.order_id.follow(order)), self.missing) if self.order_id else ""
            option = "cancelled"
            if self._cancelled and any(_meets(order, *condition) for condition in self._cancelled):
                if not order_id:
                    raise UnreadableOrder("order-id", "it is a cancellation with no id")
                return Order(None, id=order_id, cancelled=True)
            option = "items"
            items = _listed(self.items.follow(order))
            if self._quantity and items:
                option = "quantity"
                if not (items := _bought(items, self._quantity.follow(order))):
                    return Order(None, id=order_id)
            option = "items"
            basket = checked_basket(items if _NOT_TEXT.isdisjoint(map(type, items)) else list(map(_spelled, items)))
            option = "time"
            hour = hour_of(self.time.follow(order)) if self.time else timestamp_ms // HOUR_MS
            option = "group"
            group = checked_name(_spelled(self.group.follow(order))) if self.group else ""
        except KeyError, TypeError:
            raise UnreadableOrder(option, f"it has nothing at the path of --{option}") from None
        except (ValueError, LimitError) as error:
            raise UnreadableOrder(option, _DETAILS.get(option, str(error))) from None
        return Order(basket, hour, group, order_id)


def _condition(text: str) -> tuple[FieldPath, str]:
    path, _, value = text.partition("=")
    if not path.strip() or not value.strip() or value.startswith("="):
        raise InputError(f"--cancelled takes PATH=VALUE, such as status=cancelled, not {text!r}")
    return FieldPath(path), value.strip().casefold()


def _meets(order: Any, path: FieldPath, value: str) -> bool:
    """Often only cancellations have the field."""
    try:
        found = path.follow(order)
    except KeyError, TypeError:
        return False
    if isinstance(found, list | dict):  # One cancelled line must not end its whole order for good.
        raise InputError("it has several values at the path of --cancelled, which must lead to one")
    return str(_spelled(found)).strip().casefold() == value and found is not None


def _listed(found: Any) -> list[Any]:
    if found is None:
        raise KeyError
    return found if type(found) is list else [found]


def _bought(items: list[Any], quantities: Any) -> list[Any]:
    if type(quantities) is not list:
        return items if _is_above_zero(quantities) else []
    if len(quantities) != len(items):
        raise InputError("it does not have one quantity for each item")
    return [item for item, quantity in zip(items, quantities, strict=True) if _is_above_zero(quantity)]


def _is_above_zero(quantity: Any) -> bool:
    if type(quantity) in (int, float, Decimal):
        return quantity > 0
    if (sign := above_zero("" if quantity is None else str(quantity))) is None:
        raise InputError("it has a quantity that is not a number")
    return sign


def _spelled(value: Any) -> Any:
    if type(value) is float:
        return _float_text(value)
    return str(value) if type(value) in _NOT_TEXT else value


@lru_cache(1 << 16)
def _float_text(number: float) -> str:
    """As a table's cell is read: 1.10 is 1.1 and 7.0 is 7. Python spells very large and small numbers otherwise."""
    import polars as pl

    from bloomtally.baskets.cells.series import trimmed

    return trimmed(pl.Series([number])).item()
