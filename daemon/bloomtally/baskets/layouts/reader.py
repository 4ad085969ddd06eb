"""Tables to baskets: which rows count, and each row's key, time and group."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from bloomtally.baskets.cells.dates import NO_HOUR, Clock
from bloomtally.baskets.cells.ids import exact, order_ids
from bloomtally.baskets.cells.series import distinct, trimmed
from bloomtally.baskets.cells.words import above_zero
from bloomtally.baskets.formats.tables import ROW, Table
from bloomtally.baskets.ids import check_no_stand_in
from bloomtally.baskets.layouts.attributes import Attributes
from bloomtally.baskets.layouts.columns import Columns, columns_of
from bloomtally.baskets.layouts.named import named_items
from bloomtally.baskets.layouts.onehot import flagged_items
from bloomtally.baskets.layouts.orders import Orders
from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.rows import BLANK, Rows
from bloomtally.baskets.vocabulary import Vocabulary
from bloomtally.errors import InputError
from bloomtally.native.arrays import Items, Mask

_ANY_KEY = pl.any_horizontal(pl.exclude(ROW) != "")
_TOTAL = r"^(?i:(grand |sub)?totals?:?|sum)$"


class TableReader:
    """Reads tables one after another. Order lines give their baskets only in `finish`."""

    def __init__(self, options: ReadOptions, vocabulary: Vocabulary, skipped: Counter[str]) -> None:
        self._options, self._vocabulary, self._skipped = options, vocabulary, skipped
        self._orders = Orders(options)
        self._attributes = Attributes(options, vocabulary)
        self._waiting: list[Iterator[Rows]] = []  # Batches whose items are named once all are measured.
        self._tables = 0
        self._key_above: pl.DataFrame | None = None

    def read(self, table: Table) -> Iterator[Rows]:
        """Check now that the options fit the table, and read it as the result is iterated."""
        if not any(table.header):
            return iter(())
        columns = columns_of(table, self._options)
        if self._options.layout == "attributes":
            self._attributes.check(table.header, columns.items)
        return self._rows(table, columns)

    def _rows(self, table: Table, columns: Columns) -> Iterator[Rows]:
        clock = Clock(self._options.time or "", self._options.time_format)
        self._tables += 1
        self._key_above = None
        self._skipped["above the header"] += table.titles
        for batch in table.batches(sorted({*columns.others, *columns.items})):
            batch = self._data_rows(batch, table, columns)
            keys = self._keys(batch, columns)
            if columns.quantity is not None:
                kept = self._above_zero(batch[str(columns.quantity)], batch[ROW])
                batch, keys = self._kept(batch, kept, "without a quantity above zero"), keys.filter(kept)
            if not len(batch):
                continue
            baskets = self._baskets(batch, keys, table, columns, clock, self._tables)
            if self._attributes.measures:
                self._attributes.measure([batch[str(place)] for place in columns.items], table.header)
                self._waiting.append(baskets)
            else:
                yield from baskets

    def _baskets(
        self, batch: pl.DataFrame, keys: pl.DataFrame, table: Table, columns: Columns, clock: Clock, file: int
    ) -> Iterator[Rows]:
        rows, kept = self._contents(batch, table, columns)
        if columns.key:
            kept &= self._has_key(keys, batch[ROW], kept)
        if not kept.any():
            return
        if not kept.all():
            rows, batch, keys = rows.take(kept), batch.filter(kept), keys.filter(kept)
        if columns.time is not None:
            rows = replace(rows, hours=clock.hours(batch[str(columns.time)], batch[ROW]))
        if columns.group is not None:
            rows = replace(rows, groups=self._groups(batch[str(columns.group)]))
        if columns.order is not None:
            rows = replace(rows, orders=order_ids(batch[str(columns.order)], self._options.missing))
        if columns.key:
            self._orders.add(rows, keys.drop(ROW), file)
        elif rows.hours is not None and (timeless := rows.hours == NO_HOUR).any():
            row = batch[ROW][int(timeless.argmax())]
            raise InputError(f"row {row} has no time in column {self._options.time!r}: fill it in, or drop --time")
        else:
            yield self._finished(rows)

    def finish(self) -> Iterator[Rows]:
        for baskets in self._waiting:
            yield from baskets
        yield from map(self._finished, self._orders.baskets())

    def _finished(self, rows: Rows) -> Rows:
        if rows.orders is not None:
            check_no_stand_in(rows.orders.tolist(), "order id")
        if rows.groups is None or BLANK not in rows.groups:
            return rows
        return replace(rows, groups=np.where(rows.groups == BLANK, self._vocabulary.groups([""]), rows.groups))

    def _kept(self, batch: pl.DataFrame, kept: Mask | pl.Series, reason: str) -> pl.DataFrame:
        self._skipped[reason] += len(batch) - int(kept.sum())
        return batch if kept.all() else batch.filter(kept)

    def _data_rows(self, batch: pl.DataFrame, table: Table, columns: Columns) -> pl.DataFrame:
        """The batch without what spreadsheets and joined exports put among the data."""
        if table.dtypes:
            return batch
        names = batch.columns[1:]
        batch = self._without(batch, dict.fromkeys(names, ""), "without an item")
        if not (self._options.no_header or self._options.is_lines):
            header = {name: table.header[int(name)] for name in names if int(name) < len(table.header)}
            batch = self._without(batch, header, "repeating the header")
        if self._options.item is None and (labels := columns.labels):
            total = f"{_TOTAL}|^All$" if self._options.counts else _TOTAL  # All is pandas' word.
            batch = self._kept(
                batch,
                ~trimmed(batch[str(min(labels))]).str.contains(total),
                "of totals",
            )
        return batch

    def _without(self, batch: pl.DataFrame, cells: dict[str, str], reason: str) -> pl.DataFrame:
        """The batch without the rows that have all these cells. One column clears most rows."""
        suspects = pl.int_range(len(batch), eager=True, dtype=pl.UInt32)
        for name, cell in cells.items():
            suspects = suspects.filter(trimmed(batch[name].gather(suspects)) == cell)
            if not len(suspects):
                return batch
        return self._kept(batch, pl.repeat(True, len(batch), eager=True).scatter(suspects, False), reason)

    def _keys(self, batch: pl.DataFrame, columns: Columns) -> pl.DataFrame:
        parts = (
            trimmed(exact(batch[str(place)], "basket id")).alias(str(part)) for part, place in enumerate(columns.key)
        )
        keys = pl.DataFrame([batch[ROW], *parts])
        if self._options.blank_id == "above":
            above = [] if self._key_above is None else [self._key_above]
            filled = pl.when(_ANY_KEY).then(pl.exclude(ROW)).forward_fill().fill_null("")
            keys = pl.concat([*above, keys]).with_columns(filled)
            self._key_above = keys.tail(1) if len(keys) else None
            return keys.slice(len(above))
        return keys

    def _has_key(self, keys: pl.DataFrame, numbers: pl.Series, wanted: Mask) -> Mask:
        keyed: Mask = keys.select(_ANY_KEY).to_series().to_numpy()
        lost = wanted & ~keyed
        if lost.any() and self._options.blank_id != "skip":
            remedy = "" if self._options.blank_id else "--blank-id above if it belongs to the basket above, or "
            raise InputError(f"row {numbers[int(lost.argmax())]} has no basket id: pass {remedy}--blank-id skip")
        self._skipped["without a basket id"] += int(lost.sum())
        return keyed

    def _above_zero(self, column: pl.Series, numbers: pl.Series) -> Mask:
        if column.dtype.is_numeric():
            return (column.cast(pl.Float64).fill_nan(None) > 0).fill_null(False).to_numpy()
        spellings, places = distinct(column)
        signs = list(map(above_zero, spellings))
        if None in signs:
            first = int(np.argmax(places == signs.index(None)))
            raise InputError(
                f"row {numbers[first]} has {column[first]!r:.40} in column {self._options.quantity!r}, "
                "which is not a number: mend it, or drop --quantity"
            )
        return np.array(signs, bool)[places]

    def _contents(self, batch: pl.DataFrame, table: Table, columns: Columns) -> tuple[Rows, Mask]:
        """Each row's items, and whether it counts. A row of noes or an empty list is an empty basket."""
        options = self._options
        late = [name for name in batch.columns[1:] if int(name) >= len(table.header)]
        cells = batch.select(*map(str, columns.items), *late).get_columns()
        if columns.onehot:
            rows, valued = flagged_items(cells, table.header, batch[ROW], options.counts, self._vocabulary)
            kept = valued | (not columns.spells_no)
        else:
            if options.layout == "attributes":
                rows = self._attributes.items(cells, table.header)
            else:
                rows = named_items(cells, options.item_mark, self._vocabulary)
            kept = rows.lengths > 0
            for column in cells:
                if column.dtype == pl.List:
                    kept |= column.is_not_null().to_numpy()
        self._skipped["without an item"] += len(kept) - int(kept.sum())
        return rows, kept

    def _groups(self, column: pl.Series) -> Items:
        spellings, places = distinct(column)
        numbers = [self._vocabulary.groups([spelling])[0] if spelling.strip() else BLANK for spelling in spellings]
        return np.array(numbers, np.int32)[places]
