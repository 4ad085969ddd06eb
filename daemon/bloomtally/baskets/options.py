"""How to read baskets. The command line makes a flag of each field, and imports this as it starts."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bloomtally.config.options import option
from bloomtally.errors import InputError

# An interrupted send resumes by position: raise this whenever chunk boundaries or basket order change.
READING_VERSION = 1

_NEEDS = {
    "quantity": "item",
    "time_format": "time",
    "blank_id": "basket",
    "shared_ids": "basket",
    "level": "catalog",
    "catalog_item": "catalog",
    "catalog_name": "catalog",
}


@dataclass(frozen=True)
class ReadOptions:
    layout: Literal["lines", "wide", "onehot"] | None = option(
        None, "A basket a line, a table with an item in each cell, or a table with a column for each item."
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

    def __post_init__(self) -> None:
        for name in ("basket", "ignore_column", "missing"):  # From Python, one is often a bare name.
            given = getattr(self, name)
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given or ()))
        if self.layout not in (None, "lines", "wide", "onehot"):
            raise InputError(f"--layout is lines, wide or onehot, not {self.layout!r}")
        for name, needed in _NEEDS.items():
            if getattr(self, name) and not getattr(self, needed):
                raise InputError(f"--{name} needs --{needed} too".replace("_", "-"))
        if self.layout and self.item:
            raise InputError(f"--layout {self.layout} takes items from every column: drop it, or drop --item")
        if self.layout == "lines" and self.columns:
            raise InputError("--layout lines has no columns to name: use --layout wide, perhaps with --no-header")

    @property
    def columns(self) -> list[str]:
        """Every column of the baskets' table that an option names."""
        single = (self.item, self.quantity, self.time, self.group)
        return [*self.basket, *(name for name in single if name is not None), *self.ignore_column]

    @property
    def is_lines(self) -> bool:
        """Whether text is to be read as a basket a line."""
        return self.layout in (None, "lines") and not self.columns
