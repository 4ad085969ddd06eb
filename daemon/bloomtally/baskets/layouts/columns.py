"""Which column of a table does what."""

from dataclasses import dataclass, replace

import polars as pl

from bloomtally.baskets.cells.words import flag, is_missing
from bloomtally.baskets.formats.header import Sample, column_of
from bloomtally.baskets.formats.tables import Table
from bloomtally.baskets.guards import shape
from bloomtally.baskets.guards.patterns import blanked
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
        ignored=[column_of(header, name, "--ignore-column") for name in options.ignore_column],
        items=[],
        onehot=options.layout == "onehot",
    )
    if (item := place(options.item, "--item")) is not None:
        if item in columns.key:
            raise InputError(f"--basket and --item both name column {header[item]!r}")
        if item == columns.order:
            raise InputError(f"--order-id and --item both name column {header[item]!r}")
        if not (options.item_separator or (table.dtypes and table.dtypes[item] == pl.List)):
            shape.check_unlisted(sample, [item])
            if not columns.key:
                raise InputError("--item needs --basket for the basket ids, or --item-separator for lists")
        return replace(columns, items=[item])

    columns = replace(columns, items=sorted(set(range(len(header))) - set(columns.others)))
    if not columns.items:
        raise InputError("no column is left to hold the items: check --ignore-column and --separator")
    if options.layout == "wide":
        sample = blanked(sample, options.missing)
        shape.check_wide(header, sample, columns.items)
        shape.check_padding(sample)
        shape.check_unlisted(sample, [] if options.item_separator else columns.items)
    elif columns.onehot:
        shape.check_counts(header, sample, columns.items if options.counts else [])
        noes = (cell for cell in _cells(sample, columns) if flag(cell) is False and not is_missing(cell))
        return replace(columns, spells_no=not table.dtypes and any(noes))
    elif options.layout is None and (table.dtypes or not options.is_lines):
        return _by_types(table, sample, columns)
    return columns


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
    raise shape.table_error(table.header, sample)
