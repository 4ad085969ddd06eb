"""How to read baskets. The command line makes a flag of each field, and imports this as it starts."""

import io
import math
import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Literal, get_args

from bloomtally.config.options import option
from bloomtally.errors import InputError

# An interrupted send resumes by position: raise this whenever chunk boundaries or basket order change.
READING_VERSION = 3

_NEEDS = {
    "quantity": "item",
    "time_format": "time",
    "blank_id": "basket",
    "shared_ids": "basket",
    "level": "catalog",
    "catalog_item": "catalog",
    "catalog_name": "catalog",
}
_MARKS = {"none": "", "space": " ", "tab": "\t", "newline": "\n"}
_ZONE = re.compile(r"(?<=%[MSfp])\W*(?!GMT)([A-Z]{2,4}T|MSK|MES?Z|[A-Z][a-z]+/\w+)\b")  # Named after a clock.
_MOST_BINS = 1000

Layout = Literal["lines", "wide", "onehot", "attributes"]


class FrameFile:
    """A pandas or polars frame where a file could stand. It opens as JSON Lines, so that it has a digest."""

    def __init__(self, frame: Any) -> None:
        from bloomtally.baskets.values import polars_frame

        self.frame = polars_frame(frame, every_index=True)
        if self.frame is None:
            raise InputError(f"a catalogue must be a path, or a pandas or polars frame, not {frame!r:.60}")

    def open(self, mode: Literal["rb"]) -> BinaryIO:
        return io.BytesIO(self.frame.write_ndjson().encode())

    def __str__(self) -> str:
        return "the catalogue"


@dataclass(frozen=True)
class ReadOptions:
    layout: Layout | None = option(
        None,
        "A basket a line, a table with an item in each cell, a table with a column for each item, "
        "or a table whose cells are read as column=value.",
    )
    basket: tuple[str, ...] = option((), "A column that says which basket a row belongs to; repeatable.")
    item: str | None = option(None, "The column that holds a row's item, or its list of items.")
    quantity: str | None = option(None, "Keep only the rows where this column is above zero.")
    time: str | None = option(None, "The column that holds each basket's date or time.")
    time_format: str | None = option(None, "How times are written, in strftime's codes: %d/%m/%Y %H:%M.")
    group: str | None = option(None, "The column that holds each basket's group, such as its store.")
    ignore_column: tuple[str, ...] = option((), "A column that holds no items; repeatable.")
    separator: str | None = option(None, "The character between cells, or 'tab' or 'space'.")
    item_separator: str | None = option(None, "The text between items where one cell lists several, or 'none'.")
    missing: tuple[str, ...] = option((), "A word that stands for no item, such as NA; repeatable.")
    no_header: bool = option(False, "The table has no header: call its columns 1, 2, 3 and so on.")
    counts: bool = option(False, "One-hot cells are quantities: any number above zero is a yes.")
    blank_id: Literal["above", "skip"] | None = option(
        None, "Whether a row with no basket id belongs to the basket above, or is skipped."
    )
    shared_ids: Literal["join", "separate"] | None = option(
        None, "Whether a basket id that occurs in several files is one basket, or one in each file."
    )
    encoding: str = option("utf-8", "The encoding of text files, such as cp1252 or utf-16.")
    sheet: str | None = option(None, "The sheet to read, where a workbook has several.")
    catalog: Path | None = option(None, "A table of items with their display names and categories.")
    level: str | None = option(None, "Replace each item by its category in this column of the catalogue.")
    catalog_item: str | None = option(None, "The catalogue's column of items, if it is not the first.")
    catalog_name: str | None = option(None, "The catalogue's column of display names.")
    order_id: Annotated[str | None, "From Python, also the ids themselves."] = option(
        None, "The column that holds each basket's order id. Of an order's versions, the last counts."
    )
    bins: tuple[str, ...] = option(
        (), "Cut an attribute's numbers into ranges: age=4 for four, or age=18,65 at those numbers; repeatable."
    )

    def __post_init__(self) -> None:
        for name in ("basket", "ignore_column", "missing", "bins"):  # From Python, one is often a bare name.
            given = getattr(self, name)
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given or ()))
        if not isinstance(self.catalog, str | PathLike | FrameFile | None):
            object.__setattr__(self, "catalog", FrameFile(self.catalog))
        if isinstance(self.order_id, int):
            object.__setattr__(self, "order_id", str(self.order_id))
        if self.layout not in (None, *get_args(Layout)):
            raise InputError(f"--layout is lines, wide, onehot or attributes, not {self.layout!r}")
        if self.binning and self.layout != "attributes":
            raise InputError("--bins needs --layout attributes too")
        for name, needed in _NEEDS.items():
            if getattr(self, name) and not getattr(self, needed):
                raise InputError(f"--{name} needs --{needed} too".replace("_", "-"))
        if zone := _ZONE.search(self.time_format or ""):
            raise InputError(f"--time-format would skip the zone {zone[1]}: write it as an offset in the file, for %z")
        if self.layout and self.item:
            raise InputError(f"--layout {self.layout} takes items from every column: drop it, or drop --item")
        if self.layout == "lines" and self.columns:
            raise InputError("--layout lines has no columns to name: use --layout wide, perhaps with --no-header")

    @property
    def columns(self) -> list[str]:
        """Every column of the baskets' table that an option names."""
        single = (self.item, self.quantity, self.time, self.group, self.order_column)
        return [*self.basket, *(name for name in single if name is not None), *self.ignore_column]

    @property
    def order_column(self) -> str | None:
        return self.order_id if isinstance(self.order_id, str) else None

    @property
    def item_mark(self) -> str:
        """The text between the items of one cell, or "" where a cell is one item."""
        return _MARKS.get(self.item_separator or "", self.item_separator or "")

    @property
    def binning(self) -> dict[str, int | list[float]]:
        """For each column that --bins names, how many ranges it gets, or the numbers at which they meet."""
        binning = dict(map(_bins, self.bins))
        if len(binning) < len(self.bins):
            raise InputError("--bins names one column twice: keep one of them")
        return binning

    @property
    def is_lines(self) -> bool:
        """Whether text is to be read as a basket a line."""
        return self.layout in (None, "lines") and not self.columns


def _bins(given: str) -> tuple[str, int | list[float]]:
    name, _, how = given.rpartition("=")
    if name and how.strip().isdecimal() and 2 <= int(how) <= _MOST_BINS:
        return name, int(how)
    try:
        cuts = sorted({float(cut) for cut in how.split(",") if cut.strip()})
    except ValueError:
        cuts = []
    if not (name and "," in how and cuts and all(map(math.isfinite, cuts))):
        raise InputError(
            f"--bins takes a column with 2 to {_MOST_BINS:,} ranges, as in age=4, "
            f"or with the numbers at which to cut, as in age=18,65, not {given!r}"
        )
    return name, cuts
