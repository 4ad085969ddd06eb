"""Compressed files, known by their first bytes."""

import io
import re
from collections.abc import Iterator
from compression import zlib
from contextlib import contextmanager
from importlib import import_module

from bloomtally.errors import InputError

SUFFIX = re.compile(r"\.(gz|zst|xz|bz2)$")

# Each codec with its own error. It is imported late, since a Python may have been built without it.
_CODECS = {
    rb"\x1f\x8b": ("gzip", "BadGzipFile"),
    rb"\x28\xb5\x2f\xfd": ("zstd", "ZstdError"),
    rb"\xfd7zXZ": ("lzma", "LZMAError"),
    rb"BZh[1-9]1AY&SY": ("bz2", "OSError"),
}


@contextmanager
def unpacked(stream: io.BufferedReader) -> Iterator[io.BufferedReader]:
    """The stream itself, unless it is compressed."""
    found = next((codec for start, codec in _CODECS.items() if re.match(start, stream.peek())), None)
    if not found:
        yield stream
        return
    name, fault = found
    codec = import_module(f"compression.{name}")
    try:
        yield codec.open(stream)
    except (EOFError, zlib.error, getattr(codec, fault, OSError)) as error:
        raise InputError(f"the {name} data is damaged or cut short ({error})") from error
