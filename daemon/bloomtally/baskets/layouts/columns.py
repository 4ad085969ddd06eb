"""Which column of a table does what."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from bloomtally.baskets.cells.words import flag, is_missing
from bloomtally.baskets.formats.header import Sample, blanked, column_of, is_unnamed, listing
from bloomtally.baskets.formats.tables import Table
from bloomtally.baskets.guards.advice import table_error
from bloomtally.baskets.guards.lists import list_mark, split_option
from bloomtally.baskets.guards.tables import check_header, check_onehot, check_wide
from bloomtally.baskets.options import ReadOptions
from bloomtally.errors import InputError


@dataclass(frozen=True)
class Columns:
    """Places in a table's header."""

    key: list[int]
    quantity: int | None
    time: int | None
    group: int | None
    order: int | None
    ignored: list[int]
    items: list[int]
    onehot: bool
    spells_no: bool = False  # One-hot cells say no with 0 or a word, and not by being empty.

    @property
    def labels(self) -> list[int]:
        """The columns that may say which row this is."""
        return [*self.key, *self.ignored, *([] if self.order is None else [self.order])]

    @property
    def others(self) -> list[int]:
        single = (self.quantity, self.time, self.group, self.order)
        return sorted({*self.key, *(place for place in single if place is not None), *self.ignored})


def columns_of(table: Table, options: ReadOptions) -> Columns:
    header = table.header
    sample: Sample = [row for row in table.sample if any(row) and row != header]

    def place(name: str | None, option: str) -> int | None:
        return None if name is None else column_of(header, name, option)

    columns = Columns(
        key=list(dict.fromkeys(column_of(header, name, "--basket") for name in options.basket)),
        quantity=place(options.quantity, "--quantity"),
        time=place(options.time, "--time"),
        group=place(options.group, "--group"),
        order=place(options.order_column, "--order-id"),
        ignored=[_ignored(header, name) for name in options.ignore_column],
        items=[],
        onehot=options.layout == "onehot",
    )
    if (item := place(options.item, "--item")) is not None:
        if item in columns.key:
            raise InputError(f"--basket and --item both name column {header[item]!r}")
        if item == columns.order:
            raise InputError(f"--order-id and --item both name column {header[item]!r}")
        if not (columns.key or options.item_separator or (table.dtypes and table.dtypes[item] == pl.List)):
            if mark := list_mark([row[item] for row in sample if item < len(row)]):
                raise InputError(f"cells seem to list several items: pass {split_option(mark)}")
            raise InputError(
                "--item needs --basket for the basket ids, or --item-separator for lists: "
                f"the columns are {listing(header)}"
            )
        if not (table.dtypes or options.no_header) and options.item == str(item + 1):
            for used in item, *columns.key:
                check_header(header, sample, [used])
        spare = [0] if item and not (columns.labels or table.dtypes) else []  # Where a row of totals has its label.
        return replace(columns, items=[item], ignored=columns.ignored + spare)

    columns = replace(columns, items=sorted(set(range(len(header))) - set(columns.others)))
    if not columns.items:
        raise InputError("no column is left to hold the items: check --ignore-column and --separator")
    if options.layout is None and (table.dtypes or not options.is_lines):
        columns = _by_types(table, sample, columns)
    if options.layout == "wide":
        typed = bool(table.dtypes)
        check_wide(header, blanked(sample, options.missing), columns.items, typed or not options.no_header, typed)
    elif columns.onehot:
        check_onehot(header, sample, columns.items, options.counts)
        noes = (cell for cell in _cells(sample, columns) if flag(cell) is False and not is_missing(cell))
        return replace(columns, spells_no=not table.dtypes and any(noes))
    return columns


def _ignored(header: Sequence[str], name: str) -> int:
    """A column with no name can only be meant by its number, even where another is called by that number."""
    unnamed = [str(number) for number, cell in enumerate(header, 1) if is_unnamed(cell)]
    return int(name) - 1 if name in unnamed else column_of(header, name, "--ignore-column")


def _cells(sample: Sample, columns: Columns) -> set[str]:
    return {row[place] for row in sample for place in columns.items if place < len(row)}


def _by_types(table: Table, sample: Sample, columns: Columns) -> Columns:
    """One column of lists, or only flags, can mean one thing. From text it would be a guess."""
    if table.dtypes:
        if len(lists := [place for place in columns.items if table.dtypes[place] == pl.List]) == 1:
            return replace(columns, items=lists)
        dtypes = [table.dtypes[place] for place in columns.items]
        typed = all(dtype.is_numeric() or dtype in (pl.Boolean, pl.Null) for dtype in dtypes)
        if typed and None not in map(flag, _cells(sample, columns)):
            return replace(columns, onehot=True)
    raise table_error(table.header, sample)
