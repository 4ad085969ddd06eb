"""Tables of every format, as one thing: a header, a sample, and batches of the columns that are wanted."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice

import msgspec
import polars as pl

from bloomtally.baskets.cells.series import is_textual, trimmed
from bloomtally.baskets.formats.delimited import SAMPLE_ROWS, SPACES, Delimited, most_cells, tabbed
from bloomtally.baskets.formats.header import Sample, header_row
from bloomtally.baskets.formats.source import JsonLines, Source
from bloomtally.baskets.formats.workbooks import read_sheet
from bloomtally.baskets.guards.shape import check_lines
from bloomtally.baskets.options import ReadOptions
from bloomtally.errors import InputError

ROW = "row"
_BATCH_CELLS, _BATCH_ROWS, _BATCH_BLOCKS = 1 << 24, 1 << 19, 16
_SPARE_CELLS = 2  # Read past the header's end, to notice a row that is too long.


@dataclass(frozen=True)
class Table:
    """In a batch, a column is named by its place in the header, and ROW is the row's number in the file."""

    header: Sequence[str]
    sample: Sample
    batches: Callable[[Sequence[int]], Iterator[pl.DataFrame]]
    dtypes: Sequence[pl.DataType] = ()  # Empty where every cell is text.
    titles: int = 0  # Rows above the header that were not empty.


@contextmanager
def _parsing() -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:
        cause = str(error).split("\n")[0]
        raise InputError(f"this could not be read as a table ({cause:.160}): is it damaged or cut short?") from error


@_parsing()
def table_of(source: Source, content: Delimited | JsonLines | None, options: ReadOptions) -> Table:
    if isinstance(content, Delimited):
        return _text_table(content, options)
    if isinstance(content, JsonLines):
        return _json_table(_gathered(content.blocks), every_key=options.item is None)
    if source.kind == "workbook":
        return _sheet_table(read_sheet(source.seekable(), options), options)
    return frame_table(pl.scan_parquet(source.seekable()), source)


def _gathered(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Larger blocks, since each batch costs polars some time for each column."""
    return iter(lambda: b"".join(islice(blocks, _BATCH_BLOCKS)), b"")


def _numbered(frames: Iterable[pl.DataFrame], skipped: int = 0) -> Iterator[pl.DataFrame]:
    """The frames with their row numbers, less so many first rows."""
    done = 0
    with _parsing():
        for frame in frames:
            yield frame.with_row_index(ROW, done + 1).slice(max(0, skipped - done))
            done += len(frame)


def _head(sample: Sample, options: ReadOptions) -> tuple[list[str], int]:
    """The names of a grid's columns, and how many rows lie above its data."""
    if options.no_header or options.is_lines or not sample:
        return [str(number) for number in range(1, max(map(len, sample), default=0) + 1)], 0
    number = header_row(sample, options.columns)
    return list(sample[number]), number + 1


def _titles(sample: Sample, above: int) -> int:
    return sum(map(any, sample[:above][:-1]))


def _text_table(text: Delimited, options: ReadOptions) -> Table:
    header, above = _head(text.sample, options)
    separator = "\t" if text.separator == SPACES else text.separator
    ragged = options.is_lines or options.layout == "wide"  # Then cells past the header's end are items too.

    def parsed(block: bytes, places: Sequence[int]) -> pl.DataFrame:
        block = tabbed(block) if text.separator == SPACES else block
        width = most_cells(block, separator) if ragged else len(header) + _SPARE_CELLS
        numbers = separator.join(map(str, range(max(width, len(header)))))
        return pl.read_csv(
            f"{numbers}\n".encode() + block,
            separator=separator,
            columns=[*places, *range(len(header), width)],
            infer_schema=False,
            truncate_ragged_lines=True,
        )

    def batches(places: Sequence[int]) -> Iterator[pl.DataFrame]:
        for frame in _numbered((parsed(block, places) for block in _gathered(text.blocks)), above):
            if not ragged:
                spare = frame.columns[-_SPARE_CELLS:]
                if len(long := frame.filter(pl.any_horizontal(pl.col(spare).str.strip_chars() != ""))):
                    raise InputError(
                        f"row {long[ROW][0]} has more than the table's {len(header)} cells: "
                        f"put quotes around any cell that holds {separator!r}, or check --separator"
                    )
                frame = frame.drop(spare)
            yield frame

    return Table(header, text.sample[above:], batches, titles=_titles(text.sample, above))


def _sheet_table(grid: pl.DataFrame, options: ReadOptions) -> Table:
    sample = _sample(grid)
    if options.is_lines and not (options.layout or options.item_separator):
        check_lines(sample, options.missing)
    header, above = _head(sample, options)

    def batches(places: Sequence[int]) -> Iterator[pl.DataFrame]:
        return _numbered([grid.select(pl.nth(place).alias(str(place)) for place in places)], above)

    return Table(header, sample[above:], batches, titles=_titles(sample, above))


def _json_frames(blocks: Iterator[bytes]) -> Iterator[pl.DataFrame]:
    lines = 0
    for block in blocks:
        try:
            if not block.isspace():
                yield _flat(pl.read_ndjson(block, infer_schema_length=None).lazy()).collect()
        except pl.exceptions.PolarsError:
            for number, line in enumerate(block.split(b"\n"), lines + 1):
                try:
                    msgspec.json.decode(line.strip() or b"{}", type=dict)
                except msgspec.DecodeError as error:
                    raise InputError(f"line {number} is not a JSON record ({error}): mend or remove it") from error
            raise
        lines += block.count(b"\n")


def _json_table(blocks: Iterator[bytes], every_key: bool) -> Table:
    frames = _json_frames(blocks)
    first = next(frames)

    def selected(frame: pl.DataFrame, places: Sequence[int]) -> pl.DataFrame:
        if every_key and (late := [name for name in frame.columns if name not in first.columns]):
            raise InputError(f"the key {late[0]!r} first occurs late in the file: list items under one key, for --item")
        columns = {str(place): frame.get_column(first.columns[place], default=None) for place in places}
        return pl.DataFrame(
            {name: pl.Series([None] * len(frame)) if cells is None else cells for name, cells in columns.items()}
        )

    def batches(places: Sequence[int]) -> Iterator[pl.DataFrame]:
        return _numbered(selected(frame, places) for frame in chain([first], frames))

    return Table(first.columns, _sample(first), batches, first.dtypes)


def frame_table(frame: pl.LazyFrame, source: Source | None = None) -> Table:
    frame = _flat(frame)
    schema = frame.collect_schema()
    header = schema.names()
    total = frame.select(pl.len()).collect().item()

    def slices(places: Sequence[int]) -> Iterator[pl.DataFrame]:
        wanted = frame.select(pl.nth(place).alias(str(place)) for place in places)
        step = min(_BATCH_ROWS, _BATCH_CELLS // len(places))
        for first in range(0, total, step):
            if source:
                source.done = first / total
            yield wanted.slice(first, step).collect()

    sample = _sample(frame.head(SAMPLE_ROWS).collect())
    return Table(header, sample, lambda places: _numbered(slices(places)), schema.dtypes())


def _flat(frame: pl.LazyFrame) -> pl.LazyFrame:
    """Nested fields as columns of their own, named by their path: shop.city, or lines.sku in a list."""
    schema = frame.collect_schema()
    columns = []
    for place, (name, dtype) in enumerate(schema.items()):
        column = pl.nth(place).arr.to_list() if isinstance(dtype, pl.Array) else pl.nth(place)
        inner = dtype.inner if isinstance(dtype, pl.List | pl.Array) else dtype
        if not isinstance(inner, pl.Struct):
            columns.append(column)
            continue
        for field in inner.fields:
            value = column.struct[field.name] if inner is dtype else column.list.eval(pl.element().struct[field.name])
            columns.append(value.alias(f"{name}.{field.name}"))
    flat = frame.select(columns)
    return frame if flat.collect_schema() == schema else _flat(flat)


def _sample(frame: pl.DataFrame) -> list[list[str]]:
    """Lists and other values that are not text or numbers are left blank."""
    head = frame.head(SAMPLE_ROWS)
    columns = [
        trimmed(column.alias("cells")).to_list()  # polars takes some names, like *, for patterns.
        if is_textual(column.dtype) and column.dtype != pl.Binary
        else [""] * len(head)
        for column in head
    ]
    return [list(row) for row in zip(*columns, strict=True)]
