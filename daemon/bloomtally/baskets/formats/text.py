"""Bytes to UTF-8 text in blocks of whole lines, none longer than the limit."""

import codecs
import re
from collections.abc import Iterable, Iterator

from bloomtally import limits
from bloomtally.errors import InputError, LimitError


def decoded(pieces: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    """The text as UTF-8 with no byte-order mark. Every line ends with one line feed."""
    decoder = codecs.getincrementaldecoder(encoding)()
    data = next(pieces, b"")
    held = ""
    while data:
        following = next(pieces, b"")
        try:
            text = held + decoder.decode(data, final=not following)
        except UnicodeError as error:
            raise InputError(_undecodable(error, encoding)) from error
        if "\0" in text:
            raise InputError("this holds zero bytes: if it is text, pass --encoding, such as utf-16-le")
        held = "\r" if following and text.endswith("\r") else ""
        if "\r" in text:
            text = text.removesuffix(held).replace("\r\n", "\n").replace("\r", "\n")
        if not following:  # DOS marks the end with a control character.
            text = text.removesuffix("\n").removesuffix("\x1a").removesuffix("\n" * text.endswith("\x1a")) + "\n"
        yield text.replace("\ufeff", "").replace("\N{NO-BREAK SPACE}", " ").encode()
        data = following


def whole_lines(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The same text, cut only at line feeds. Each piece is shorter than the limit on a line."""
    held: list[bytes] = []
    size = 0
    for piece in pieces:
        cut = piece.rfind(b"\n") + 1
        check_line(size + (piece.find(b"\n") if cut else len(piece)))
        if cut:
            yield b"".join([*held, piece[:cut]])
            held.clear()
            size = 0
        held.append(piece[cut:])
        size += len(piece) - cut
    if rest := b"".join(held).strip():
        yield rest + b"\n"


def check_line(size: int) -> None:
    if size > limits.LINE_BYTES:
        raise LimitError(
            f"a line or a JSON record is longer than the limit of {limits.LINE_BYTES:,} bytes: "
            "write one basket, row or order a line"
        )


def _undecodable(error: UnicodeError, encoding: str) -> str:
    place = ""
    if isinstance(error, UnicodeDecodeError):
        around = error.object[max(0, error.start - 20) : error.start + 20]
        place = f" near {re.sub(r'[^ -~]', '?', around.replace(bytes(1), b'').decode('latin-1'))!r}"
    return f"the text{place} is not {encoding}: pass its encoding, such as --encoding cp1252 or utf-16"
