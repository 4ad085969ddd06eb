"""Tables of every format, as one thing: a header, a sample, and batches of the columns that are wanted."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import polars as pl

from bloomtally.baskets.cells.series import is_textual, trimmed
from bloomtally.baskets.formats.delimited import SAMPLE_ROWS
from bloomtally.baskets.formats.header import Sample
from bloomtally.baskets.formats.source import BLOCK_BYTES, Source
from bloomtally.errors import InputError

ROW = "row"
_BATCH_CELLS = 1 << 24
_BATCH_ROWS = 1 << 19
_BATCH_BLOCKS = 32


@dataclass(frozen=True)
class Table:
    """In a batch, a column is named by its place in the header, and ROW is the row's number in the file."""

    header: Sequence[str]
    sample: Sample
    batches: Callable[[Sequence[int]], Iterator[pl.DataFrame]]
    dtypes: Sequence[pl.DataType] = ()  # Empty where every cell is text.
    titles: int = 0  # Rows above the header that were not empty.


@contextmanager
def parsing() -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:
        cause = str(error).split("\n")[0]
        raise InputError(f"this could not be read as a table ({cause:.160}): is it damaged or cut short?") from error


def gathered(blocks: Iterator[bytes]) -> Iterator[list[bytes]]:
    """The blocks of each batch, since each batch costs polars some time for each column. A long line ends one."""
    held: list[bytes] = []
    for block in blocks:
        held.append(block)
        if len(held) == _BATCH_BLOCKS or len(block) > 2 * BLOCK_BYTES:
            yield held
            held = []
    if held:
        yield held


def numbered(frames: Iterable[pl.DataFrame], skipped: int = 0) -> Iterator[pl.DataFrame]:
    """The frames with their row numbers, less so many first rows."""
    done = 0
    with parsing():
        for frame in frames:
            yield frame.with_row_index(ROW, done + 1).slice(max(0, skipped - done))
            done += len(frame)


def frame_table(frame: pl.LazyFrame, source: Source | None = None) -> Table:
    frame = flat(frame)
    schema = frame.collect_schema()
    header = schema.names()
    total = frame.select(pl.len()).collect().item()

    def slices(places: Sequence[int]) -> Iterator[pl.DataFrame]:
        wanted = frame.select(pl.nth(place).alias(str(place)) for place in places)
        step = min(_BATCH_ROWS, _BATCH_CELLS // len(places))
        for first in range(0, total, step):
            if source:
                source.done = first / total
            yield wanted.slice(first, step).collect().rechunk()

    sample = sample_of(frame.head(SAMPLE_ROWS).collect())
    return Table(header, sample, lambda places: numbered(slices(places)), schema.dtypes())


def flat(frame: pl.LazyFrame, through_lists: bool = True) -> pl.LazyFrame:
    """Nested fields as columns of their own, named by their path: shop.city, or lines.sku in a list."""
    schema = frame.collect_schema()
    columns = []
    for place, (name, dtype) in enumerate(schema.items()):
        column = pl.nth(place).arr.to_list() if isinstance(dtype, pl.Array) else pl.nth(place)
        inner = dtype.inner if through_lists and isinstance(dtype, pl.List | pl.Array) else dtype
        if not isinstance(inner, pl.Struct):
            columns.append(column)
            continue
        for field in inner.fields:
            value = column.struct[field.name] if inner is dtype else column.list.eval(pl.element().struct[field.name])
            columns.append(value.alias(f"{name}.{field.name}"))
    flatter = frame.select(columns)
    return frame if flatter.collect_schema() == schema else flat(flatter, through_lists)


def sample_of(frame: pl.DataFrame) -> list[list[str]]:
    """Lists and other values that are not text or numbers are left blank."""
    head = frame.head(SAMPLE_ROWS)
    columns = [
        trimmed(column.alias("cells")).to_list()  # polars takes some names, like *, for patterns.
        if is_textual(column.dtype) and column.dtype != pl.Binary
        else [""] * len(head)
        for column in head
    ]
    return [list(row) for row in zip(*columns, strict=True)]
