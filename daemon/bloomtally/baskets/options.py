"""How to read baskets. The command line makes a flag of each field, and imports this as it starts."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeVar

# An interrupted send resumes by position: raise this whenever chunk boundaries or basket order change.
READING_VERSION = 1

Value = TypeVar("Value")


def _option(default: Value, sentence: str) -> Value:
    return field(default=default, metadata={"help": sentence})


@dataclass(frozen=True)
class ReadOptions:
    layout: Literal["lines", "wide", "onehot"] | None = _option(
        None, "A basket a line, a table with an item in each cell, or a table with a column for each item."
    )
    basket: tuple[str, ...] = _option((), "A column that says which basket a row belongs to; repeatable.")
    item: str | None = _option(None, "The column that holds a row's item, or its list of items.")
    quantity: str | None = _option(None, "Keep only the rows where this column is above zero.")
    time: str | None = _option(None, "The column that holds each basket's date or time.")
    time_format: str | None = _option(None, "How times are written, in strftime's codes: %d/%m/%Y %H:%M.")
    group: str | None = _option(None, "The column that holds each basket's group, such as its store.")
    ignore_column: tuple[str, ...] = _option((), "A column that holds no items; repeatable.")
    separator: str | None = _option(None, "The character between cells, or 'tab' or 'space'.")
    item_separator: str | None = _option(None, "The text between items, where one cell lists several.")
    no_header: bool = _option(False, "The table has no header: call its columns 1, 2, 3 and so on.")
    counts: bool = _option(False, "One-hot cells are quantities: any number above zero is a yes.")
    blank_id: Literal["above", "skip"] | None = _option(
        None, "Whether a row with no basket id belongs to the basket above, or is skipped."
    )
    shared_ids: Literal["join", "separate"] | None = _option(
        None, "Whether a basket id that occurs in several files is one basket, or one in each file."
    )
    encoding: str = _option("utf-8", "The encoding of text files, such as cp1252 or utf-16.")
    sheet: str | None = _option(None, "The sheet to read, where a workbook has several.")
    catalog: Path | None = _option(None, "A table of items with their display names and categories.")
    level: str | None = _option(None, "Replace each item by its category in this column of the catalogue.")
