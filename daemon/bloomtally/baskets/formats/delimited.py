"""Text with separators: which separator it has, and its quoting made regular for the fast parsers."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from bloomtally.baskets.cells.printed import are_lists
from bloomtally.baskets.formats.text import check_line
from bloomtally.errors import InputError

SPACES = " "  # As a separator, any run of spaces and tabs.
SAMPLE_ROWS = 500

_NAMED = {"tab": "\t", "\\t": "\t", "space": SPACES, "comma": ",", "semicolon": ";"}
_QUOTED = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*"(?![^\s,;|])')
_LONGEST_CELL = 1 << 17


@dataclass(frozen=True)
class Delimited:
    separator: str
    sample: list[list[str]]  # The trimmed cells of the first rows.
    blocks: Iterator[bytes]  # All the rows, the sample's too, with regular quotes.
    is_table: bool = False  # The format itself says that the first row is a header.


def delimited(first: bytes, rest: Iterator[bytes], suffix: str, given: str | None) -> Delimited:
    """Text of which the first block has been read."""
    if hint := re.match(rb'"?sep=(.)"?[,;\t]*(?=\n)', first, re.IGNORECASE):  # A line that only Excel reads.
        first, given = first[hint.end() :], given or hint[1].decode()
    separator = _separator(first, suffix, given)
    blocks = _regular(chain([first], rest), separator)
    first = next(blocks)
    return Delimited(separator, _first_rows(first, separator), chain([first], blocks))


def _separator(block: bytes, suffix: str, given: str | None) -> str:
    """The separator given, or else the one that most of the first lines have outside quotes."""
    if given is not None:
        separator = _NAMED.get(given.lower(), given)
        if len(separator.encode()) != 1 or separator in '"\n':
            raise InputError(f"--separator takes one ASCII character, 'tab' or 'space', not {given!r}")
        return separator
    text = _QUOTED.sub("''", block[: 1 << 16].decode(errors="ignore"))
    lines = [line for line in text.split("\n")[:SAMPLE_ROWS] if not line.startswith("# ")]
    if are_lists([line for line in lines if line]):
        return "\t"  # Each line is one list in brackets.
    # Names and numbers often hold commas, so a comma loses a tie.
    votes = {mark: sum(mark in line for line in lines) for mark in "\t;|,"}
    best = max(votes, key=votes.__getitem__)
    cells = [cell.strip() for line in lines for cell in line.split("\t")]
    spaced = [cell for cell in cells if " " in cell and best not in cell]
    aligned = 2 * sum("  " in cell or _is_numbers(cell) for cell in spaced) > len(spaced)
    labelled = suffix in (".csv", ".tsv")
    if not votes[best]:
        if aligned or (spaced and not labelled):
            return SPACES
        unclear = 2 * len(spaced) > sum(map(bool, cells))
        # Where the first lines hold one item each, they say nothing.
        best = next((mark for mark in ",\t;|" if mark.encode() in block), "," if spaced else SPACES)
    elif best == "\t":
        return SPACES if aligned and not labelled and votes[best] < sum(map(bool, lines)) else best
    else:
        unclear = len(spaced) > votes[best] and not labelled
    if unclear:
        raise InputError(
            f"lines such as {spaced[0]!r:.60} have only spaces between words: "
            f"pass --separator space if each word is an item, or else --separator {best!r}"
        )
    return best


def _is_numbers(cell: str) -> bool:
    return cell.replace(" -", "").replace(" ", "").isdigit()


def _regular(blocks: Iterable[bytes], separator: str) -> Iterator[bytes]:
    """Blocks of whole rows, in which quotes only enclose cells or are doubled inside them.

    People write 9" tin and `a, "b"`, which parsers that count quotes would join to the next rows.
    """
    marks = (" \t" if separator == SPACES else separator).encode()
    rest = b""
    for block in blocks:
        block, rest = rest + block, b""
        if b'"' in block and not _is_regular(block, marks):
            block, rest = _requoted(block, marks)
            check_line(len(rest))
        if b"\\" in block and any(b"\\" + marks in bare for bare in block.split(b'"')[::2]):
            raise _escaped(block, marks)
        if block:
            yield block
    if rest:
        raise _unclosed(rest)


def _is_regular(block: bytes, marks: bytes) -> bool:
    text = np.frombuffer(block, np.uint8)
    quotes = np.flatnonzero(text == ord('"'))
    is_edge = np.zeros(256, bool)
    is_edge[list(marks + b'"\n')] = True
    before, after = text[quotes[::2] - 1], text[quotes[1::2] + 1]
    return len(before) == len(after) and bool(is_edge[before].all() and is_edge[after].all())


def _cell_with_quotes(marks: bytes) -> re.Pattern[bytes]:
    edge = re.escape(marks) + rb"\n"
    padding = b"" if b" " in marks else b" *+"
    start = rb"(?<![^%b])%b" % (edge, padding)
    end = rb"%b(?=[%b])" % (padding, edge)
    kinds = (
        rb'(?P<escaped>"(?:[^"\\\n]++|\\[^"])*+\\"(?:[^"\\\n]++|\\.)*+")' + end,
        rb'(?P<closed>"(?:[^"]++|"")*+")' + end,
        rb'(?P<open>"(?:[^"]++|"")*+\Z)',
        rb'(?P<bare>[^"%b]*+"[^%b]*+)' % (edge, edge),
    )
    return re.compile(rb"%b(?:%b)" % (start, b"|".join(kinds)))


def _requoted(block: bytes, marks: bytes) -> tuple[bytes, bytes]:
    """The block's whole rows with regular quotes, and a last row whose quoted cell is still open."""
    still_open = b""

    def mended(match: re.Match[bytes]) -> bytes:
        nonlocal still_open
        if match["open"]:
            still_open = match["open"]
            return b""
        if match["escaped"]:  # As Spark and MySQL write a quote inside a cell.
            return re.sub(rb'\\(["\\])', lambda pair: b'""' if pair[1] == b'"' else pair[1], match["escaped"])
        if not (bare := match["bare"]):
            return match["closed"]
        if b'\\"' in bare:
            raise _escaped(bare, b'"')
        if bare.startswith(b"# ") and block[match.start() - 1] == ord("\n"):  # A comment stays one.
            return bare.replace(b'"', b"'")
        if bare.startswith(b'"') and bare.count(b'"') % 2:
            raise _unclosed(bare)
        return b'"%b"' % bare.replace(b'"', b'""')

    block = _cell_with_quotes(marks).sub(mended, block)
    if len(still_open) > _LONGEST_CELL:
        raise _unclosed(still_open)
    cut = block.rfind(b"\n") + 1
    while block.count(b'"', cut) % 2:  # That line feed is inside an earlier cell of the open row.
        cut = block.rfind(b"\n", 0, cut - 1) + 1
    return block[:cut], block[cut:] + still_open


def _escaped(text: bytes, mark: bytes) -> InputError:
    at = text.find(b"\\" + mark)
    near = text[max(0, at - 20) : at + 20].decode(errors="ignore")
    return InputError(f"a backslash seems to escape {mark.decode()!r} in {near!r}: put such cells in quotes instead")


def _unclosed(text: bytes) -> InputError:
    start = text[:60].decode(errors="ignore").split("\n")[0]
    return InputError(f"the quote in {start!r} is not closed: close it, and double any quote inside the cell")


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
