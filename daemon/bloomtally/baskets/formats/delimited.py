"""Text with separators: which separator it has, and its rows."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from bloomtally.baskets.cells.printed import opener_of
from bloomtally.baskets.formats.quoting import regular
from bloomtally.errors import InputError

SPACES = " "  # As a separator, any run of spaces and tabs.
SAMPLE_ROWS = 500

_NAMED = {"tab": "\t", "\\t": "\t", "space": SPACES, "comma": ",", "semicolon": ";"}
_QUOTED = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*"(?![^\s,;|])')
_NO_NAME = re.compile(r"  |^-?\d+( -?\d+)+$")  # Aligned words, or numbers.


@dataclass(frozen=True)
class Delimited:
    separator: str
    sample: list[list[str]]  # The trimmed cells of the first rows.
    blocks: Iterator[bytes]  # All the rows, the sample's too, with regular quotes.
    is_table: bool = False  # The format itself says that the first row is a header.


def delimited(first: bytes, rest: Iterator[bytes], suffix: str, given: str | None, comments: bool) -> Delimited:
    """Text of which the first block has been read. With `comments`, lines that start with "# " hold one blank cell."""
    if hint := re.match(rb'"?sep=(.)"?[,;\t]*(?=\n)', first, re.IGNORECASE):  # A line that only Excel reads.
        first, given = first[hint.end() :], given or hint[1].decode()
    separator = _guessed(first, suffix) if given is None else _named(given)
    blocks = regular(chain([first], rest), b" \t" if separator == SPACES else separator.encode(), comments)
    first = next(blocks)
    return Delimited(separator, _first_rows(first, separator), chain([first], blocks))


def _named(given: str) -> str:
    separator = _NAMED.get(given.lower(), given)
    if len(separator.encode()) != 1 or separator in '"\n':
        raise InputError(f"--separator takes one ASCII character, 'tab' or 'space': for {given!r} use --item-separator")
    return separator


def _guessed(block: bytes, suffix: str) -> str:
    """The mark that most of the first lines have outside quotes, or else spaces."""
    text = _QUOTED.sub("''", block[: 1 << 16].decode(errors="ignore"))
    lines = [line for line in text.split("\n")[:SAMPLE_ROWS] if line and not line.startswith("# ")]
    if opener_of(lines):
        return "\t"  # Each line is one list in brackets.
    votes = {mark: sum(mark in line for line in lines) for mark in "\t;|,"}  # Names hold commas, so those lose a tie.
    best = max(votes, key=votes.__getitem__)
    cells = [cell.strip() for line in lines for cell in line.split("\t")]
    spaced = [cell for cell in cells if " " in cell and best not in cell]
    aligned = 2 * sum(map(bool, map(_NO_NAME.search, spaced))) > len(spaced)
    labelled = suffix in (".csv", ".tsv")
    if not votes[best]:
        if aligned or (spaced and not labelled):
            return SPACES
        unclear = 2 * len(spaced) > sum(map(bool, cells))
        # Where the first lines hold one item each, they say nothing.
        best = next((mark for mark in ",\t;|" if mark.encode() in block), "," if spaced else SPACES)
    elif best == "\t":
        return SPACES if aligned and not labelled and votes[best] < len(lines) else best
    else:
        unclear = len(spaced) > votes[best] and not labelled
    if unclear:
        raise InputError(
            f"lines such as {spaced[0]!r:.60} have only spaces between words: "
            f"pass --separator space if each word is an item, or else --separator {best!r}"
        )
    return best


def tabbed(block: bytes) -> bytes:
    """A regular block whose cells are aligned by spaces, with one tab between cells instead."""
    pieces = block.split(b'"')
    pieces[::2] = [re.sub(rb" ?\n ?", b"\n", re.sub(rb"[ \t]+", b" ", piece)) for piece in pieces[::2]]
    pieces[0] = pieces[0].lstrip(b" ")
    pieces[::2] = [piece.replace(b" ", b"\t") for piece in pieces[::2]]
    return b'"'.join(pieces)


def _first_rows(block: bytes, separator: str) -> list[list[str]]:
    cut = block.find(b"\n", 1 << 16) + 1 or len(block)
    if separator == SPACES:  # At such a length it is no header, which would be needed whole.
        cut = min(cut, 1 << 20)
    return list(islice(_cells(block[:cut], separator), SAMPLE_ROWS))


def _cells(block: bytes, separator: str) -> Iterator[list[str]]:
    text = (tabbed(block) if separator == SPACES else block).decode(errors="ignore")
    try:
        for row in csv.reader(io.StringIO(text), delimiter="\t" if separator == SPACES else separator):
            yield [cell.strip() for cell in row]
    except csv.Error as error:
        raise InputError(f"a cell is too long to be a name ({error}): check --separator") from error


def rows_of(text: Delimited) -> Iterator[list[str]]:
    """The trimmed cells of every row, for files that are small."""
    for block in text.blocks:
        yield from _cells(block, text.separator)


def most_cells(block: bytes, separator: str) -> int:
    """The length of a regular block's longest row."""
    text = np.frombuffer(b"".join(block.split(b'"')[::2]), np.uint8)
    marks_before = np.searchsorted(np.flatnonzero(text == ord(separator)), np.flatnonzero(text == ord("\n")))
    return int(np.diff(marks_before, prepend=0).max(initial=0)) + 1
