"""Quoting made regular for the fast parsers: quotes only enclose cells, or are doubled inside them.

People write 9" tin and `a, "b"`, which parsers that count quotes would join to the next rows.
"""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from bloomtally.baskets.formats.text import check_line
from bloomtally.errors import InputError

_LONGEST_CELL = 1 << 17


def regular(blocks: Iterable[bytes], marks: bytes, comments: bool) -> Iterator[bytes]:
    """Blocks of whole rows, whose cells are parted by any of these marks. A comment becomes a blank cell."""
    rest = b""
    for block in blocks:
        block, rest = rest + block, b""
        has_comment = comments and b"#" in block and re.search(rb"\n#[ \n]", b"\n" + block)
        if has_comment or (b'"' in block and not _is_regular(block, marks)):
            block, rest = _requoted(block, marks, comments)
            check_line(len(rest))
        if b"\\" in block:
            _check_unescaped(b"".join(block.split(b'"')[::2]), marks)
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


def _irregular(marks: bytes, comments: bool) -> re.Pattern[bytes]:
    edge = re.escape(marks) + rb"\n"
    padding = b"" if b" " in marks else b" *+"
    start = rb"(?<![^%b])%b" % (edge, padding)
    end = rb"%b(?=[%b])" % (padding, edge)
    cells = (
        rb'(?P<escaped>"(?:[^"\\\n]++|\\[^"])*+\\"(?:[^"\\\n]++|\\.)*+")' + end,
        rb'(?P<closed>"(?:[^"]++|"")*+")' + end,
        rb'(?P<open>"(?:[^"]++|"")*+\Z)',
        rb'(?P<bare>[^"%b]*+"[^%b]*+)' % (edge, edge),
    )
    return re.compile(rb"(?m)%b%b(?:%b)" % (rb"^#(?: .*)?$|" * comments, start, b"|".join(cells)))


def _requoted(block: bytes, marks: bytes, comments: bool) -> tuple[bytes, bytes]:
    """The block's whole rows with regular quotes, and a last row whose quoted cell is still open."""
    still_open = b""

    def mended(match: re.Match[bytes]) -> bytes:
        nonlocal still_open
        if match["escaped"]:  # As Spark and MySQL write a quote inside a cell.
            return re.sub(rb'\\(["\\])', lambda pair: b'""' if pair[1] == b'"' else pair[1], match["escaped"])
        if bare := match["bare"]:
            _check_unescaped(bare, b'"')
            if bare.startswith(b'"') and bare.count(b'"') % 2:
                raise _unclosed(bare)
            return b'"%b"' % bare.replace(b'"', b'""')
        still_open = match["open"] or b""
        return b"" if still_open else match["closed"] or b'""'

    block = _irregular(marks, comments).sub(mended, block)
    if len(still_open) > _LONGEST_CELL:
        raise _unclosed(still_open)
    cut = block.rfind(b"\n") + 1
    while block.count(b'"', cut) % 2:  # That line feed is inside an earlier cell of the open row.
        cut = block.rfind(b"\n", 0, cut - 1) + 1
    return block[:cut], block[cut:] + still_open


def _check_unescaped(bare: bytes, mark: bytes) -> None:
    if (at := bare.find(b"\\" + mark)) >= 0:
        near = bare[max(0, at - 20) : at + 20].decode(errors="ignore")
        raise InputError(f"a backslash seems to escape {mark.decode()!r} in {near!r}: put such cells in quotes instead")


def _unclosed(text: bytes) -> InputError:
    start = text[:60].decode(errors="ignore").split("\n")[0]
    return InputError(f"the quote in {start!r} is not closed: close it, and double any quote inside the cell")
