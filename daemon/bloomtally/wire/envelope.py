"""JSON messages as Kafka records: versioned, and split into numbered parts where large."""

import secrets
from collections.abc import Iterator
from typing import Annotated, Any, Generic, TypeVar

import msgspec
from msgspec import Meta

from bloomtally.limits import MESSAGE_BYTES

VERSION = 1
_PART_CHARS = 200_000  # Four bytes each at worst, so a part stays under Kafka's 1 MiB.

Id = Annotated[str, Meta(pattern=r"^[0-9a-f]{16}\Z")]
Natural = Annotated[int, Meta(ge=0, le=1 << 62)]


def new_id() -> str:
    return secrets.token_hex(8)


def _tag(class_name: str) -> str:
    return "".join(f"_{char.lower()}" if char.isupper() else char for char in class_name)[1:]


class Message(msgspec.Struct, kw_only=True, tag=_tag):
    v: int = VERSION

    @property
    def record_key(self) -> str:
        """What compaction goes by, and what lets a reader pass over a record without decoding it."""
        raise NotImplementedError


class Part(Message, kw_only=True):
    message: Id
    index: Natural
    of: Annotated[int, Meta(ge=1, le=MESSAGE_BYTES // _PART_CHARS + 1)]
    text: str


class _Version(msgspec.Struct):
    v: int = VERSION


class Unreadable(Exception):
    """The sender's fault. `reason` is one of a few words, fit for a metric's label."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason


def records(key: str, value: bytes) -> Iterator[tuple[str, bytes]]:
    if len(value) <= 4 * _PART_CHARS:
        yield key, value
        return
    text, message = value.decode(), new_id()
    firsts = range(0, len(text), _PART_CHARS)
    for index, first in enumerate(firsts):
        part = Part(message=message, index=index, of=len(firsts), text=text[first : first + _PART_CHARS])
        yield f"{key}#{message}.{index}", msgspec.json.encode(part)


Kind = TypeVar("Kind")


class Assembler(Generic[Kind]):
    """Decodes a topic's records. A message in parts counts only when whole, in whatever order they come."""

    def __init__(self, kinds: Any) -> None:
        self._decoder = msgspec.json.Decoder(kinds | Part)
        self._parts: dict[tuple[str, int], dict[int, str]] = {}
        self._held = 0

    def add(self, value: bytes) -> Kind | None:
        message = self._decode(value)
        if isinstance(message, Part):
            if (text := self._whole(message)) is None:
                return None
            message = self._decode(text)
        if isinstance(message, Part):
            raise Unreadable("format", "a part holds another part")
        return message

    def _decode(self, value: bytes | str) -> Kind | Part:
        try:
            try:
                message = self._decoder.decode(value)
                version = message.v
            except msgspec.ValidationError:
                if (version := msgspec.json.decode(value, type=_Version).v) == VERSION:
                    raise
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise Unreadable("format", f"it is not a message of this topic: {str(error)[:200]}") from error
        if version != VERSION:
            raise Unreadable("version", "its version is not one that this release of bloomtally reads")
        return message

    def _whole(self, part: Part) -> str | None:
        if part.index >= part.of:
            raise Unreadable("format", "a part's index is past its message's end")
        name = part.message, part.of
        texts = self._parts.setdefault(name, {})
        self._held += len(part.text) - len(texts.get(part.index, ""))
        texts[part.index] = part.text
        if len(texts) == part.of:
            self._drop(name)
            return "".join(texts[index] for index in range(part.of))
        while self._held > MESSAGE_BYTES or len(self._parts) > 10_000:
            self._drop(next(iter(self._parts)))  # The oldest: its sender must have died halfway.
        return None

    def _drop(self, name: tuple[str, int]) -> None:
        self._held -= sum(map(len, self._parts.pop(name).values()))
