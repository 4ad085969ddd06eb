"""Delimited text and sheets as tables. Every cell is text, and titles may stand above the header."""

from collections.abc import Iterator, Sequence
from functools import partial

import polars as pl

from bloomtally import limits
from bloomtally.baskets.cells.words import TOTAL
from bloomtally.baskets.formats.delimited import SPACES, Delimited, most_cells, tabbed
from bloomtally.baskets.formats.header import Sample, header_row
from bloomtally.baskets.formats.tables import ROW, Table, gathered, numbered, sample_of
from bloomtally.baskets.guards.headings import is_frame_header, is_known_header
from bloomtally.baskets.guards.lines import check_lines
from bloomtally.baskets.options import ReadOptions
from bloomtally.errors import InputError, LimitError
from bloomtally.native.threads import each

_SPARE_CELLS = 2  # Read past the header's end, to notice a row that is too long.


def text_table(text: Delimited, options: ReadOptions) -> Table:
    header, above = _head(text.sample, options)
    separator = "\t" if text.separator == SPACES else text.separator
    ragged = options.is_lines or options.layout == "wide"  # Then cells past the header's end are items too.

    def parsed(places: Sequence[int], blocks: list[bytes]) -> pl.DataFrame:
        blocks = list(map(tabbed, blocks)) if text.separator == SPACES else blocks
        width = (
            _checked(max(most_cells(block, separator) for block in blocks)) if ragged else len(header) + _SPARE_CELLS
        )
        numbers = separator.join(map(str, range(max(width, len(header)))))
        return pl.read_csv(
            b"".join([f"{numbers}\n".encode(), *blocks]),
            separator=separator,
            columns=[*places, *range(len(header), width)],
            infer_schema=False,
            truncate_ragged_lines=True,
        ).rechunk()

    def batches(places: Sequence[int]) -> Iterator[pl.DataFrame]:
        for frame in numbered(each(partial(parsed, places), gathered(text.blocks)), above):
            yield frame if ragged else _without_spare(frame, len(header), text.separator)

    return Table(header, text.sample[above:], batches, titles=_titles(text.sample, above))


def _without_spare(frame: pl.DataFrame, width: int, separator: str) -> pl.DataFrame:
    """Only a row of totals may be too long, by its label. Its cells become blank."""
    spare = frame.columns[-_SPARE_CELLS:]
    if all(frame[name].null_count() == len(frame) for name in spare):
        return frame.drop(spare)
    cells = pl.col(spare).str.strip_chars().fill_null("")
    totals = pl.any_horizontal(cells.str.contains(TOTAL))
    if len(long := frame.filter(pl.any_horizontal(cells != "") & ~totals)):
        raise InputError(
            f"row {long[ROW][0]} has more than the table's {width} cells: "
            f"put quotes around any cell that holds {separator!r}, or check --separator; "
            "if each row starts with its name, as R writes them, start the header with a name for those"
        )
    return frame.with_columns(pl.when(~totals).then(pl.exclude(ROW))).drop(spare)


def sheet_table(grid: pl.DataFrame, options: ReadOptions) -> Table:
    sample = sample_of(grid)
    check_lines(sample, options)
    header, above = _head(sample, options)

    def batches(places: Sequence[int]) -> Iterator[pl.DataFrame]:
        return numbered([grid.select(pl.nth(place).alias(str(place)) for place in places)], above)

    return Table(header, sample[above:], batches, titles=_titles(sample, above))


def _head(sample: Sample, options: ReadOptions) -> tuple[list[str], int]:
    """The names of a grid's columns, and how many rows lie above its data."""
    width = _checked(max(map(len, sample), default=0))
    if options.no_header or options.is_lines or not sample:
        return [str(number) for number in range(1, width + 1)], 0
    number = header_row(sample, options.columns)
    if options.layout == "wide":
        number = _wide_header(sample, number)
    return list(sample[number]), number + 1


def _wide_header(sample: Sample, widest: int) -> int:
    """Where the first full row is a basket, the header is a shorter row above it."""
    above = [number for number in range(widest) if any(sample[number])]
    known = [number for number in above if is_known_header(sample[number], sample[number + 1 :])]
    below = set().union(*(row for row in sample[widest + 1 :] if row != sample[widest])) - {""}
    if below.isdisjoint(sample[widest]) or is_frame_header(sample[widest], sample[widest + 1 :]):
        return next((number for number in known if len(sample[number]) > 1), widest)
    return [*known, *above, widest][0]


def _checked(width: int) -> int:
    if width > limits.TABLE_COLUMNS:
        raise LimitError(f"a row has {width:,} cells and the limit is {limits.TABLE_COLUMNS:,}: check --separator")
    return width


def _titles(sample: Sample, above: int) -> int:
    return sum(map(any, sample[:above][:-1]))
