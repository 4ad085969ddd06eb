"""Tables to baskets: each row's items, time, group and order."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import polars as pl

from bloomtally.baskets.cells.dates import NO_HOUR, Clock
from bloomtally.baskets.cells.ids import order_ids
from bloomtally.baskets.cells.lists import Splitter
from bloomtally.baskets.cells.series import distinct, run_starts, runs, trimmed
from bloomtally.baskets.formats.delimited import SAMPLE_ROWS
from bloomtally.baskets.formats.tables import ROW, Table
from bloomtally.baskets.guards.advice import spelt
from bloomtally.baskets.guards.ids import check_no_stand_in
from bloomtally.baskets.guards.lines import JUDGED_VALUES, check_lists
from bloomtally.baskets.layouts.attributes import Attributes
from bloomtally.baskets.layouts.columns import Columns, columns_of
from bloomtally.baskets.layouts.filters import RowFilter
from bloomtally.baskets.layouts.keys import KeyReader, Keys
from bloomtally.baskets.layouts.named import NamedItems
from bloomtally.baskets.layouts.onehot import flagged_items
from bloomtally.baskets.layouts.orders import Orders
from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.rows import BLANK, Rows
from bloomtally.baskets.vocabulary import Vocabulary
from bloomtally.errors import InputError
from bloomtally.native.arrays import Indices, Items, Mask

type _Placed = tuple[Rows, Indices]  # Rows, with the place of each in its batch.


@dataclass(frozen=True)
class _Open:
    """One table, with what is remembered from each of its batches to the next."""

    number: int
    table: Table
    columns: Columns
    clock: Clock
    keys: KeyReader
    splitters: Mapping[str, Splitter]  # By a column's name in a batch.


class TableReader:
    """Reads tables one after another. Order lines, and rows whose bins must be found, come only in `finish`."""

    def __init__(self, options: ReadOptions, vocabulary: Vocabulary, skipped: Counter[str]) -> None:
        self._options = options
        self._vocabulary = vocabulary
        self._skipped = skipped
        self._orders = Orders(options)
        self._attributes = Attributes(options, vocabulary)
        self._named = NamedItems(options.item_mark, vocabulary)
        self._waiting: list[Iterator[Rows]] = []
        self._tables = 0

    def read(self, table: Table) -> Iterator[Rows]:
        """Check now that the options fit the table, and read it as the result is iterated."""
        if not any(table.header):
            return iter(())
        columns = columns_of(table, self._options)
        if self._options.layout == "attributes":
            self._attributes.check(table.header, columns.items)
        return self._rows(table, columns)

    def finish(self) -> Iterator[Rows]:
        for baskets in self._waiting:
            yield from baskets
        yield from map(self._finished, self._orders.baskets())

    def _rows(self, table: Table, columns: Columns) -> Iterator[Rows]:
        options = self._options
        self._tables += 1
        self._skipped["above the header"] += table.titles
        row_filter = RowFilter(table, columns, options, self._skipped)
        clock = Clock(options.time or "", options.time_format)
        key_reader = KeyReader(table, columns, options, self._skipped)
        splitters = defaultdict[str, Splitter](lambda: Splitter(options.item_mark))
        current = _Open(self._tables, table, columns, clock, key_reader, splitters)
        batches = map(row_filter.data_rows, table.batches(sorted({*columns.others, *columns.items})))
        for number, whole in enumerate(filter(len, batches)):
            if not number and not options.item and (lists := whole[str(columns.items[0])]).dtype == pl.List:
                sample = [trimmed(cells[:JUDGED_VALUES]).to_list() for cells in lists.head(SAMPLE_ROWS).drop_nulls()]
                check_lists(sample, options, spelt(table.header, "--item", columns.items[:1]))
            # A row that is dropped may give its id to the next.
            keys = current.keys.keys(whole) if columns.key else None
            batch = row_filter.bought(whole)
            baskets = self._baskets(whole, batch, keys, current)
            if self._attributes.measures:
                self._attributes.measure([batch[str(place)] for place in columns.items], table.header)
                self._waiting.append(baskets)
            else:
                yield from baskets

    def _baskets(self, whole: pl.DataFrame, bought: pl.DataFrame, keys: Keys | None, current: _Open) -> Iterator[Rows]:
        """`keys` are those of the whole batch, and `places` are always rows of it."""
        columns = current.columns
        places = np.arange(len(whole))
        if len(bought) < len(whole):
            places = np.searchsorted(whole[ROW].to_numpy(), bought[ROW].to_numpy())
        parts = list(self._bought(bought, places, keys, current))
        if columns.quantity is not None and columns.order is not None:
            parts = [(replace(rows, void=np.zeros(len(rows), bool)), at) for rows, at in parts]
            parts += self._void(whole, np.delete(np.arange(len(whole)), places), keys, columns)
        if not parts:
            return
        rows = Rows.joined([rows for rows, _ in parts])
        places = np.concatenate([at for _, at in parts])
        if len(parts) > 1:
            rows = rows.take(np.argsort(places))
            places.sort()
        if columns.order in columns.key:  # Then it is worked out once for each basket, and not for each row.
            self._orders.order_part = columns.key.index(columns.order)
        if keys:
            self._orders.add(rows, keys, places, current.number)
        elif rows.hours is not None and (timeless := rows.hours == NO_HOUR).any():
            row = whole[ROW][int(places[timeless.argmax()])]
            raise InputError(f"row {row} has no time in column {self._options.time!r}: fill it in, or drop --time")
        else:
            yield self._finished(rows)

    def _bought(self, batch: pl.DataFrame, places: Indices, keys: Keys | None, current: _Open) -> Iterator[_Placed]:
        """The rows that count, if any do."""
        if not len(batch):
            return
        columns = current.columns
        rows, kept = self._contents(batch, current)
        if not kept.all():
            rows, batch, places = rows.take(kept), batch.filter(kept), places[kept]
        if keys and len(rows):
            rows, batch, places = self._by_run(rows, batch, places, keys, current)
        if not len(rows):
            return
        if columns.time is not None:
            rows = replace(rows, hours=current.clock.hours(batch[str(columns.time)], batch[ROW]))
        if columns.group is not None:
            rows = replace(rows, groups=self._groups(batch[str(columns.group)]))
        if columns.order is not None and columns.order not in columns.key:
            rows = replace(rows, orders=order_ids(batch[str(columns.order)], self._options.missing))
        yield rows, places

    def _by_run(
        self, rows: Rows, batch: pl.DataFrame, places: Indices, keys: Keys, current: _Open
    ) -> tuple[Rows, pl.DataFrame, Indices]:
        """Neighbours that differ only in their items become one row, so that the rest is read once for them all."""
        columns = current.columns
        opens = np.zeros(len(rows) + 1, bool)
        opens[keys.firsts if len(places) == keys.rows else np.searchsorted(places, keys.firsts)] = True
        if others := {columns.time, columns.group, columns.order} - {None, *columns.key}:
            opens[run_starts(batch[list(map(str, others))])] = True
        opens[-1] = True
        bounds = np.flatnonzero(opens)
        firsts = bounds[:-1]
        rows = Rows(rows.starts[bounds], rows.items)
        if not (keyed := keys.given(places[firsts])).all():
            current.keys.skip(batch.slice(int(firsts[keyed.argmin()])), int(np.diff(bounds)[~keyed].sum()))
            rows, firsts = rows.take(keyed), firsts[keyed]
        return (
            rows,
            batch[[ROW, *(str(place) for place in {columns.time, columns.group, *others} - {None})]][firsts],
            places[firsts],
        )

    def _void(self, whole: pl.DataFrame, dropped: Indices, keys: Keys | None, columns: Columns) -> Iterator[_Placed]:
        """The dropped rows that name an order, if any do. Their times and groups do not matter, and are not read."""
        if keys:
            dropped = dropped[keys.given(dropped)]
        if not len(dropped):
            return
        if keys and columns.order in columns.key:
            ids = keys.text.to_series(columns.key.index(columns.order)).gather(keys.runs_of(dropped))
        else:
            ids = whole[str(columns.order)].gather(dropped)
        orders = order_ids(ids, self._options.missing)
        named = orders != ""
        if count := int(named.sum()):
            rows = Rows(
                starts=np.zeros(count + 1, np.int64),
                items=np.empty(0, np.int32),
                hours=None if columns.time is None else np.zeros(count, np.int32),
                groups=None if columns.group is None else np.full(count, BLANK, np.int32),
                orders=None if columns.order in columns.key else orders[named],
                void=np.ones(count, bool),
            )
            yield rows, dropped[named]

    def _finished(self, rows: Rows) -> Rows:
        if rows.orders is not None:
            check_no_stand_in(rows.orders.tolist(), "order id")
        if rows.groups is None or BLANK not in rows.groups:
            return rows
        return replace(rows, groups=np.where(rows.groups == BLANK, self._vocabulary.groups([""]), rows.groups))

    def _contents(self, batch: pl.DataFrame, current: _Open) -> tuple[Rows, Mask]:
        """Each row's items, and whether it counts. A row of noes or an empty list is an empty basket."""
        options = self._options
        table = current.table
        columns = current.columns
        late = [name for name in batch.columns[1:] if int(name) >= len(table.header)]
        cells = batch.select(*map(str, columns.items), *late).get_columns()
        if columns.onehot:
            rows, valued = flagged_items(cells, table.header, batch[ROW], options.counts, self._vocabulary)
            kept = valued | (not columns.spells_no)
        else:
            if options.layout == "attributes":
                rows = self._attributes.items(cells, table.header, current.splitters)
            else:
                rows = self._named.items(cells, current.splitters)
            kept = rows.lengths > 0
            for column in () if kept.all() else cells:
                kept |= current.splitters[column.name].are_lists(column)
        self._skipped["without an item"] += len(kept) - int(np.count_nonzero(kept))
        return rows, kept

    def _groups(self, column: pl.Series) -> Items:
        firsts, run = runs(column.to_frame())
        spellings, places = distinct(column.gather(firsts))
        given = np.array([bool(spelling.strip()) for spelling in spellings])
        numbers = np.full(len(spellings), BLANK, np.int32)
        numbers[given] = self._vocabulary.groups(compress(spellings, given))
        return numbers[places][run]
