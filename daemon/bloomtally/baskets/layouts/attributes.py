"""Batches in which each column is an attribute of its row. A cell is the item `column=value`."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from shlex import quote

import numpy as np
import polars as pl

from bloomtally.baskets.cells.lists import Splitter, name_in
from bloomtally.baskets.cells.series import distinct, trimmed
from bloomtally.baskets.cells.words import is_missing
from bloomtally.baskets.chunk import canonical
from bloomtally.baskets.formats.header import column_of
from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.rows import Rows
from bloomtally.baskets.vocabulary import Vocabulary, text_of
from bloomtally.errors import InputError
from bloomtally.native.arrays import Indices, Items


class Attributes:
    """Names the cells of tables. Where `measures` is set, every batch must be measured before any is named."""

    def __init__(self, options: ReadOptions, vocabulary: Vocabulary) -> None:
        self._options = options
        self._vocabulary = vocabulary
        self._bins = options.binning
        self._numbers: dict[str, list[np.ndarray]] = {name: [] for name in self._bins}
        self._edges = {name: [-np.inf, *cuts, np.inf] for name, cuts in self._bins.items() if isinstance(cuts, list)}
        self.measures = len(self._edges) < len(self._bins)

    def check(self, header: Sequence[str], places: Sequence[int]) -> None:
        names = [header[place] for place in places]
        for place, name in self._binned(header).items():
            if place not in places:
                raise InputError(f"--bins names column {name!r}, which another option has taken: drop one of the two")
        for name in names:
            if name and names.count(name) > 1:
                raise InputError(f"several columns are called {name!r}: rename them, since items are named by column")

    def measure(self, columns: Sequence[pl.Series], header: Sequence[str]) -> None:
        binned = self._binned(header)
        for column in columns:
            if name := binned.get(int(column.name)):
                self._numbers[name].append(self._values(column, name))

    def items(self, columns: Sequence[pl.Series], header: Sequence[str], splitters: Mapping[str, Splitter]) -> Rows:
        binned = self._binned(header)
        cells = [found for column in columns for found in self._cells(column, header, binned, splitters[column.name])]
        rows, items = zip(*cells, strict=True)
        return Rows.scattered(len(columns[0]), np.concatenate(rows), np.concatenate(items))

    def _binned(self, header: Sequence[str]) -> dict[int, str]:
        return {column_of(header, name, "--bins"): name for name in self._bins}

    def _cells(
        self, column: pl.Series, header: Sequence[str], binned: dict[int, str], splitter: Splitter
    ) -> Iterator[tuple[Indices, Items]]:
        place = int(column.name)
        if place in binned:
            rows, values, places = self._ranges(column, binned[place])
            yield rows, self._named(values, header, place)[places]
            return
        for part in splitter.parts(column):
            values, places = distinct(part.values)
            values = list(map(name_in, values)) if part.printed else values
            yield part.rows, self._named(values, header, place)[places]

    def _named(self, values: list[str], header: Sequence[str], place: int) -> Items:
        values = ["" if value in self._options.missing else value for value in map(canonical, values)]
        if any(values) and not header[place]:
            raise InputError(f"column {place + 1} has no name: name it, or pass --ignore-column {place + 1}")
        return self._vocabulary.items(value and f"{header[place]}={value}" for value in values)

    def _ranges(self, column: pl.Series, name: str) -> tuple[Indices, list[str], Indices | Items]:
        numbers = self._values(column, name)
        rows = np.flatnonzero(~np.isnan(numbers))
        if not len(rows):
            return rows, [], rows
        edges = self._edges_of(name)
        labels = [f"[{text_of(low)},{text_of(high)})" for low, high in pairwise(edges)]
        if edges[-1] < np.inf:
            labels[-1] = labels[-1][:-1] + "]"
        used, places = np.unique(np.searchsorted(edges[1:-1], numbers[rows], "right"), return_inverse=True)
        return rows, [labels[at] for at in used], places

    def _edges_of(self, name: str) -> list[float]:
        """Ranges that hold about equally many rows. Equal numbers stay together, so there may be fewer."""
        if name not in self._edges:
            numbers = np.concatenate(self._numbers.pop(name))
            numbers = np.sort(numbers[~np.isnan(numbers)])
            count = self._bins[name]
            assert isinstance(count, int)
            cuts = numbers[np.arange(count) * len(numbers) // count]
            above_least = numbers[numbers > numbers[0]][:1]  # Or else a column of mostly zeros has one range.
            cuts[1:] = np.maximum(cuts[1:], above_least[0]) if len(above_least) else cuts[1:]
            self._edges[name] = [*np.unique(cuts).tolist(), float(numbers[-1])]
        return self._edges[name]

    def _values(self, column: pl.Series, name: str) -> np.ndarray:
        """NaN stands for an empty cell."""
        text = trimmed(column)
        # A comma before three digits may part thousands, and is not read.
        numbers = text.str.replace(r",(\d\d?|\d{4,})$", ".${1}").cast(pl.Float64, strict=False)
        absent = text.is_in(list(self._options.missing))
        for cell in text.filter(~absent & ~numbers.is_finite().fill_null(False)).unique(maintain_order=True):
            if not is_missing(cell):
                raise InputError(
                    f"column {name!r} has {cell!r:.40}, which is not a plain number for --bins: "
                    f"write it as 1234.5, or pass --missing={quote(cell)} if it stands for none"
                )
        return numbers.set(absent, None).to_numpy()
