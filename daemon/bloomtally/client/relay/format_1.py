"""Finishing a range that a relay of format 1 had committed. Each frame must hold the baskets that it held then."""

import codecs
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from bloomtally.baskets.chunk import Baskets
from bloomtally.baskets.times import hour_of
from bloomtally.client.producer.orders import checked_basket, checked_name
from bloomtally.client.producer.session import Session
from bloomtally.client.producer.stream import Frame
from bloomtally.client.relay.orders import HOUR_MS, Order, OrderFormat
from bloomtally.client.relay.paths import FieldPath
from bloomtally.client.relay.rejects import UnreadableOrder
from bloomtally.encoding.encoder import Encoder
from bloomtally.encoding.keys import Key, keyed_hash
from bloomtally.errors import LimitError
from bloomtally.wire import frames

_ROOM = (900_000 - 32) // 8  # In words, after a frame's header.
_RUN_WORDS = 2

_decode = msgspec.json.Decoder(float_hook=str).decode  # A number kept its spelling.


def digest(key: Key, format: OrderFormat) -> str:
    steps = tuple(path.steps if path else None for path in (format.items, format.time, format.group))
    return keyed_hash(key["batch"], ascii(steps).encode(), 8).hex()


def read(format: OrderFormat, value: bytes | None, timestamp_ms: int) -> Order:
    try:
        order = _decode((value or b"").removeprefix(codecs.BOM_UTF8))
        if (found := _follow(order, format.items)) is None:
            raise KeyError
        basket = checked_basket(found if type(found) is list else [found])
        hour = hour_of(_follow(order, format.time)) if format.time else timestamp_ms // HOUR_MS
        return Order(basket, hour, checked_name(_follow(order, format.group)) if format.group else "")
    except KeyError, TypeError, ValueError, LimitError, RecursionError, msgspec.DecodeError:
        raise UnreadableOrder("json", "the relay could not read it before the upgrade") from None


def _follow(value: Any, path: FieldPath) -> Any:
    """Every entry of a list had to have the field."""
    for step in path.steps:
        if type(value) is not list:
            value = value[step]
            continue
        value = [entry[step] for entry in value]
        if value and type(value[0]) is list:
            value = [inner for entry in value for inner in entry]
    return value


def pack(session: Session, chunk: Baskets, batch: str, sequence: int) -> Iterator[Frame]:
    """Frames listed no items, and were filled to the brim."""
    encoded = Encoder(session.key).encode(chunk)
    baskets = encoded.arranged(encoded.standing())
    number = int(batch, 16)
    while len(baskets):
        words = np.cumsum(encoded.lengths(baskets) + _RUN_WORDS * encoded.opens_run(baskets))
        fitting = int(np.searchsorted(words, _ROOM, "right"))
        plaintext = frames.pack(encoded.filters(baskets[:fitting]), None, number, sequence)
        yield Frame((number + sequence) % session.claim.partitions, plaintext)
        baskets = baskets[fitting:]
        sequence += 1
