"""One file or standard input: what kind it is, and its text in blocks of whole lines."""

import io
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO, Literal, cast

from bloomtally.baskets.formats.compressed import SUFFIX, unpacked
from bloomtally.baskets.formats.delimited import Delimited, delimited
from bloomtally.baskets.formats.miners import other_miners
from bloomtally.baskets.formats.records import JsonLines, json_lines
from bloomtally.baskets.formats.text import next_piece, whole_lines
from bloomtally.errors import InputError, LimitError

BLOCK_BYTES = 1 << 19  # A block is copied several times, which is cheap while it fits in the cache.
STANDARD_INPUT = Path("-")

_UNREAD = {
    b"\xd0\xcf\x11\xe0": "an .xls or locked workbook: save it as .xlsx or .csv",
    b"<?xm": "XML: save it as CSV or JSON",
    **dict.fromkeys((b"<htm", b"<!DO", b"<tab"), "a web page, whatever its suffix: save it as .xlsx or .csv"),
}


class Source:
    def __init__(self, path: Path, raw: io.BufferedReader, stream: io.BufferedReader, encoding: str) -> None:
        self.suffix = Path(SUFFIX.sub("", path.name.lower())).suffix
        self.done = 0.0  # The share that has been read.
        self._size = size_of(path)
        self._encoding = encoding
        self._raw = raw
        self._stream = stream
        self._head = self._stream.peek(4)[:4]
        if self._head in _UNREAD:
            raise InputError(f"this is {_UNREAD[self._head]}")

    @property
    def kind(self) -> Literal["parquet", "workbook", "text"]:
        return "parquet" if self._head == b"PAR1" else "workbook" if self._head == b"PK\x03\x04" else "text"

    def seekable(self) -> BinaryIO:
        """All the bytes, for formats that are read from their end."""
        if self._size and self._stream is self._raw:
            return self._raw
        return io.BytesIO(self._stream.read())

    def content(self, separator: str | None, comments: bool = False) -> Delimited | JsonLines | None:
        """The text, by its kind. None where the source is not text."""
        if self.kind != "text":
            return None
        pieces = self._pieces()
        first = next(pieces, b"\n")
        if records := json_lines(first, pieces, self.suffix):
            return records
        blocks = whole_lines(chain([first], pieces))
        first = next(blocks, b"\n")
        return other_miners(first, blocks) or delimited(first, blocks, self.suffix, separator, comments)

    def _pieces(self) -> Iterator[bytes]:
        text = io.TextIOWrapper(self._stream, self._encoding)
        try:
            while (piece := next_piece(text, BLOCK_BYTES)) is not None:
                if self._size:
                    self.done = self._raw.tell() / self._size
                yield piece
        finally:
            if not text.closed:
                text.detach()  # Or it would close standard input.


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def size_of(path: Path) -> int:
    """Zero for a pipe, which can be read only once."""
    return path.stat().st_size if path != STANDARD_INPUT and path.is_file() else 0


def check_readable(path: Path) -> None:
    if path == STANDARD_INPUT:
        return
    if not path.exists():
        raise InputError(f"{path}: there is no such file")
    if path.is_dir():
        raise InputError(f"{path}: this is a folder; name its files, as in {path / '*.csv'}")


@contextmanager
def opened(path: Path, encoding: str) -> Iterator[Source]:
    """Open a source, and put its name on any fault that is met while it is read."""
    check_readable(path)
    name = name_of(path)
    try:
        "".encode(encoding)
    except (LookupError, UnicodeError) as error:
        raise InputError(f"--encoding {encoding} is not known: try utf-8, cp1252 or utf-16") from error
    try:
        with ExitStack() as stack:
            stream = sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(path.open("rb"))
            if not isinstance(stream, io.BufferedReader):
                stream = io.BufferedReader(cast(io.RawIOBase, stream))
                stack.callback(stream.detach)
            yield Source(path, stream, stack.enter_context(unpacked(stream)), encoding)
    except (InputError, LimitError) as error:
        raise type(error)(f"{name}: {error}") from error
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from error
