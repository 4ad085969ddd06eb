"""A record's bytes to Python values: plain JSON, or what Schema Registry's serializers write."""

import codecs
from collections.abc import Callable
from typing import Any

import msgspec

from bloomtally.client.relay.rejects import UnreadableOrder

Decode = Callable[[bytes], Any]

_FRAMED = b"\0"  # No JSON begins with it. The schema's id follows, in four bytes.
_HEADER_BYTES = 5


def decode(value: bytes, decoder_of: Callable[[int], Decode] | None) -> Any:
    """`decoder_of` takes a schema's id. JSON needs no schema, so without a registry it is still read."""
    if not value.startswith(_FRAMED) or len(value) < _HEADER_BYTES:
        return decode_json(value)
    payload = value[_HEADER_BYTES:]
    if decoder_of:
        return decoder_of(int.from_bytes(value[1:_HEADER_BYTES], "big"))(payload)
    try:
        return decode_json(payload)
    except UnreadableOrder:
        raise UnreadableOrder(
            "schema",
            "it has Schema Registry's framing and is not JSON: Avro needs --schema-registry, and Protobuf is not read",
        ) from None


def decode_json(text: bytes) -> Any:
    try:
        return msgspec.json.decode(text.removeprefix(codecs.BOM_UTF8))
    except msgspec.DecodeError, UnicodeError, RecursionError:
        raise UnreadableOrder("json", "it is not JSON") from None
