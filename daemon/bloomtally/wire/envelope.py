"""Messages are JSON, in one or more parts. Each part is sealed alone, so nothing unproved is ever buffered."""

import secrets
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import msgspec
from msgspec import Meta

from bloomtally.limits import MESSAGE_BYTES
from bloomtally.wire.reasons import Unreadable
from bloomtally.wire.seals import Seal, padded

PART_BYTES = 800_000
_PART = struct.Struct("<8sIIIH")
_OPEN_MESSAGES = 256  # A sender writes its parts one after another, so few messages are ever unfinished at once.

Id = Annotated[str, Meta(pattern=r"^[0-9a-f]{16}\Z")]
Natural = Annotated[int, Meta(ge=0, le=1 << 62)]


def new_id() -> str:
    return secrets.token_hex(8)


def _tag(class_name: str) -> str:
    return "".join(f"_{char.lower()}" if char.isupper() else char for char in class_name)[1:]


class Message(msgspec.Struct, kw_only=True, tag=_tag):
    seal: ClassVar[Seal] = Seal.PRIVATE  # It counts under this seal and no other.

    @property
    def record_name(self) -> str:
        """What compaction goes by, and what lets a reader pass over a message without decoding it.

        All messages of one name must mean the same, or replaying an earlier one would undo a later one.
        """
        raise NotImplementedError


@dataclass(frozen=True)
class Part:
    seal: Seal
    name: str
    message: bytes  # Random, and the same in all parts of one writing of a message.
    index: int
    count: int
    text: bytes

    @classmethod
    def split(cls, seal: Seal, name: str, text: bytes) -> Iterator[Part]:
        message = secrets.token_bytes(8)
        firsts = range(0, len(text), PART_BYTES)
        for index, first in enumerate(firsts):
            yield cls(seal, name, message, index, len(firsts), text[first : first + PART_BYTES])

    @classmethod
    def parse(cls, seal: Seal, plaintext: bytes) -> Part:
        try:
            message, index, count, size, name_size = _PART.unpack_from(plaintext)
            start = _PART.size + name_size
            name = plaintext[_PART.size : start].decode()
        except struct.error, UnicodeError:
            raise Unreadable("format") from None
        # A producer's messages are short, so no producer can make anyone hold parts.
        most = -(-MESSAGE_BYTES // PART_BYTES) if seal in (Seal.PRIVATE, Seal.RELEASE) else 1
        if not index < count <= most or start + size > len(plaintext):
            raise Unreadable("format")
        return cls(seal, name, message, index, count, plaintext[start : start + size])

    @property
    def record_name(self) -> str:
        return self.name if self.count == 1 else f"{self.name}#{self.message.hex()}.{self.index}"

    def plaintext(self) -> bytes:
        name = self.name.encode()
        return padded(_PART.pack(self.message, self.index, self.count, len(self.text), len(name)) + name + self.text)


@dataclass(frozen=True)
class Received[Kind: Message]:
    message: Kind
    record_keys: tuple[str, ...]  # For deleting it.


class Assembler[Kind: Message]:
    """Decodes a topic's messages. One in parts counts only when whole, in whatever order they come."""

    def __init__(self, kinds: Any) -> None:
        self._decoder = msgspec.json.Decoder(kinds)
        self._open: dict[tuple[bytes, int], dict[int, tuple[bytes, str]]] = {}
        self._held = 0

    def add(self, part: Part, record_key: str) -> Received[Kind] | None:
        pieces = [(part.text, record_key)] if part.count == 1 else self._whole(part, record_key)
        if pieces is None:
            return None
        try:
            message = self._decoder.decode(b"".join(text for text, _ in pieces))
        except msgspec.DecodeError, UnicodeError, RecursionError:
            raise Unreadable("format") from None
        if message.seal != part.seal:
            raise Unreadable("seal")
        return Received(message, tuple(key for _, key in pieces))

    def _whole(self, part: Part, record_key: str) -> list[tuple[bytes, str]] | None:
        name = part.message, part.count
        pieces = self._open.setdefault(name, {})
        if part.index not in pieces:
            pieces[part.index] = part.text, record_key
            self._held += len(part.text)
        if len(pieces) == part.count:
            self._drop(name)
            return [pieces[index] for index in range(part.count)]
        while self._held > MESSAGE_BYTES or len(self._open) > _OPEN_MESSAGES:
            self._drop(next(iter(self._open)))  # The oldest: its sender must have died halfway.
        return None

    def _drop(self, name: tuple[bytes, int]) -> None:
        self._held -= sum(len(text) for text, _ in self._open.pop(name).values())
