"""JSON text as a record a line, however it was laid out: JSON Lines, one array, or indented objects."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from bloomtally.baskets.formats.text import whole_lines
from bloomtally.errors import InputError

_SUFFIXES = (".json", ".jsonl", ".ndjson")
_START = re.compile(rb'(?m)\A\[\s*["\[{]|^\{\s*"[^"\n]*"\s*:')  # An array, or an object with a key.
_LINE_FEED, _SPACE, _COMMA, _QUOTE = b'\n ,"'
_STEPS = np.zeros(256, np.int8)  # What each byte does to the depth of nesting.
_STEPS[list(b"[{")] = 1
_STEPS[list(b"]}")] = -1


@dataclass(frozen=True)
class JsonLines:
    blocks: Iterator[bytes]  # An object a line.


def json_lines(first: bytes, rest: Iterator[bytes], suffix: str) -> JsonLines | None:
    """The records, or None if the text does not start as JSON does."""
    start = first[:4096].lstrip()
    pieces: Iterator[bytes] = chain([first], rest)
    if not (_START.search(start) or (suffix in _SUFFIXES and start[:1] in b"[{")):
        return None
    if re.match(rb"\[\s*[\[{]", start):
        pieces = _unfolded(pieces, level=1)
    elif re.match(rb".*[\[{,] *\n", start):  # The first record goes on past its line.
        pieces = _unfolded(pieces, level=0)
    return JsonLines(map(_named_arrays, whole_lines(pieces)))


def _named_arrays(block: bytes) -> bytes:
    """A record that is an array is a list of items."""
    has_arrays = block.lstrip().startswith(b"[") or b"\n[" in block
    return re.sub(rb"(?m)^ *\[.*", rb'{"items":\g<0>}', block) if has_arrays else block


def _unfolded(pieces: Iterator[bytes], level: int) -> Iterator[bytes]:
    """The text with a line feed after each value that lies this deep in brackets, and nowhere else."""
    depth = 0
    quoted = False
    opened = 0
    held = b""
    for piece in pieces:
        piece = held + piece
        escaping = (len(piece) - len(piece.rstrip(b"\\"))) % 2  # A last backslash escapes the next piece's start.
        held = b"\\" * escaping
        if not (piece := piece[: len(piece) - escaping]):
            continue
        plain = np.frombuffer(piece.replace(b"\\\\", b"__").replace(b'\\"', b"__"), np.uint8)
        in_text = np.logical_xor.accumulate(plain == _QUOTE) ^ quoted
        steps = np.where(in_text, 0, _STEPS[plain])
        depths = depth + np.cumsum(steps, dtype=np.int32)
        text = np.frombuffer(piece, np.uint8).copy()
        text[(text == _LINE_FEED) & ~in_text] = _SPACE
        if level:
            opening = (depths == 1) & (steps == 1)
            opened += int(opening.sum())
            text[opening | ((depths == 0) & (steps == -1))] = _SPACE
            text[(depths == 1) & (plain == _COMMA) & ~in_text] = _SPACE
        if opened > 1:
            raise InputError('this holds several JSON arrays: join them, or put each under a key, as {"lines": [...]}')
        yield np.insert(text, np.flatnonzero((depths == level) & (steps == -1)) + 1, _LINE_FEED).tobytes()
        depth = int(depths[-1])
        quoted = bool(in_text[-1])
    if depth or quoted:
        raise InputError("the JSON ends with a bracket or a quote still open: is it cut short?")
