"""Bytes to UTF-8 text in blocks of whole lines, none longer than the limit."""

import io
import re
from collections.abc import Iterable, Iterator

from bloomtally import limits
from bloomtally.errors import InputError, LimitError

# What no editor shows: a byte-order mark, which joined files have inside too, and DOS's mark of the end.
_UNSEEN = {"\ufeff": "", "\x1a": "", "\N{NO-BREAK SPACE}": " "}


def next_piece(text: io.TextIOWrapper, size: int) -> bytes | None:
    """So many more characters as UTF-8, or None at the end."""
    try:
        piece = text.read(size)
        shown = piece + "\n" if 0 < len(piece) < size and not piece.endswith("\n") else piece  # The end ends a line.
        for mark, plain in _UNSEEN.items():
            shown = shown.replace(mark, plain) if mark in shown else shown  # Looking is faster than counting.
        data = shown.encode()
    except UnicodeError as error:
        raise InputError(_undecodable(error, text.encoding)) from error
    if b"\0" in data:
        raise InputError("this holds zero bytes: if it is text, pass --encoding, such as utf-16-le")
    return data if piece else None


def whole_lines(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The same text, cut only at line feeds. Each piece is shorter than the limit on a line."""
    held: list[bytes] = []
    size = 0
    for piece in pieces:
        cut = piece.rfind(b"\n") + 1
        check_line(size + (piece.find(b"\n") if cut else len(piece)))
        if cut:
            yield b"".join([*held, memoryview(piece)[:cut]])
            held.clear()
            size = 0
        held.append(piece[cut:])
        size += len(piece) - cut
    if (rest := b"".join(held)).strip():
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
