"""Other miners' formats, whose first lines start with @, written again as plain CSV."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, zip_longest

from bloomtally.baskets.formats.delimited import Delimited, delimited
from bloomtally.errors import InputError

_VALUE = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s,{}]+)"""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+(?P<name>{_VALUE})\s*(?:\{{\s*(?P<first>{_VALUE}))?")


def other_miners(first: bytes, rest: Iterator[bytes]) -> Delimited | None:
    """Weka's ARFF as a table, or SPMF's baskets with the names that it lists. None for other text."""
    start = first[: 1 << 16]
    if re.search(rb"(?im)^@attribute\s+\S", start) and b"@relation" in start.lower():
        return replace(_as_csv(_arff_rows(_lines(first, rest))), is_table=True)
    if re.match(rb"\s*+(?:[#%].*+\s++)*+@(CONVERTED_FROM_|ITEM=)", start):
        return _as_csv(_spmf_rows(_lines(first, rest)))
    return None


def _lines(first: bytes, rest: Iterator[bytes]) -> Iterator[str]:
    lines = (line.strip() for block in chain([first], rest) for line in block.decode().split("\n"))
    return (line for line in lines if line and not line.startswith("%"))


def _as_csv(rows: Iterator[list[str]]) -> Delimited:
    def block() -> bytes:
        text = io.StringIO()
        write: Callable[[Iterable[str]], object] = csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n").writerow
        while text.tell() < 1 << 19 and (row := next(rows, None)) is not None:
            write(row)
        return text.getvalue().encode()

    return delimited(block() or b"\n", iter(block, b""), ".csv", ",", comments=False)


def _arff_rows(lines: Iterator[str]) -> Iterator[list[str]]:
    attributes = []
    for line in lines:
        if line.lower().startswith("@data"):
            break
        if attribute := _ATTRIBUTE.match(line):
            attributes.append(attribute)
    yield [_unquoted(attribute["name"]) for attribute in attributes]
    # A sparse row lists places and values. What it leaves out is 0, or the first of an attribute's values.
    left_out = [_unquoted(attribute["first"] or "0") for attribute in attributes]
    for line in lines:
        values = list(map(_unquoted, re.findall(_VALUE, line)))
        if line.startswith("{"):
            given = dict(zip_longest(values[::2], values[1::2]))
            values = [given.pop(str(place), value) for place, value in enumerate(left_out)] + list(given)
        if len(values) != len(attributes) or None in values:
            raise InputError(
                f"the ARFF row {line!r:.60} does not have one value for each of {len(attributes)} attributes: "
                "if it has a weight, remove that, and repeat the row instead"
            )
        yield values


def _unquoted(value: str) -> str:
    if value[0] in "'\"":
        return re.sub(r"\\(.)", r"\1", value[1:-1])
    return "" if value == "?" else value


def _spmf_rows(lines: Iterator[str]) -> Iterator[list[str]]:
    names: dict[str, str] = {}
    started = False
    for line in lines:
        if item := re.fullmatch(r"@ITEM=(\d+)=(.*)", line):
            if started:
                raise InputError(f"the line {line!r:.60} comes after the first basket: move the @ITEM lines to the top")
            names[item[1]] = item[2]
        elif not line.startswith(("@", "#")):
            started = True
            yield [names.get(word, word) for word in line.split()]
