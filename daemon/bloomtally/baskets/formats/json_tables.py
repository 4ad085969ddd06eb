"""JSON records as a table."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import msgspec
import polars as pl

from bloomtally.baskets.formats.header import folded
from bloomtally.baskets.formats.tables import Table, flat, numbered, sample_of
from bloomtally.baskets.guards.headings import BASKET_NAME, BASKETS_NAME, ID_NAME
from bloomtally.errors import InputError


def json_table(blocks: Iterator[bytes], every_key: bool) -> Table:
    frames = _frames(blocks)
    first = next(frames, None)
    if first is None:
        return Table([], [], lambda _: iter(()))
    wrapper = _wrapper(first)

    def records(frame: pl.DataFrame) -> pl.DataFrame:
        return flat((frame.explode(wrapper, empty_as_null=False) if wrapper in frame else frame).lazy()).collect()

    head = records(first)

    def selected(frame: pl.DataFrame, places: Sequence[int]) -> pl.DataFrame:
        if every_key and (late := [name for name in frame.columns if name not in head.columns]):
            raise InputError(f"the key {late[0]!r} first occurs late in the file: list items under one key, for --item")
        nothing = pl.Series([None] * len(frame))
        return pl.DataFrame({str(place): frame.get_column(head.columns[place], default=nothing) for place in places})

    def batches(places: Sequence[int]) -> Iterator[pl.DataFrame]:
        return numbered(selected(frame, places) for frame in chain([head], map(records, frames)))

    return Table(head.columns, sample_of(head), batches, head.dtypes)


def _frames(blocks: Iterator[bytes]) -> Iterator[pl.DataFrame]:
    lines = 0
    for block in blocks:
        if not lines and b"\n" not in block.strip():
            _check_lone_object(block)
        try:
            if not block.isspace():
                yield _unnested(pl.read_ndjson(block, infer_schema_length=None))
        except pl.exceptions.PolarsError:
            for number, line in enumerate(block.split(b"\n"), lines + 1):
                _record(line, number)
            raise
        lines += block.count(b"\n")


def _record(line: bytes, number: int) -> dict[str, object]:
    try:
        return msgspec.json.decode(line.strip() or b"{}", type=dict[str, object])
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"line {number} is not a JSON record ({error}): mend or remove it") from error


def _unnested(frame: pl.DataFrame) -> pl.DataFrame:
    return flat(frame.lazy(), through_lists=False).collect()


def _check_lone_object(line: bytes) -> None:
    """Refuse one object that holds a whole table by its columns or by its rows' ids, as pandas writes it."""
    record = _record(line, 1)
    if any(isinstance(value, list) and value and isinstance(value[0], dict) for value in record.values()):
        return
    inner = [value for value in record.values() if isinstance(value, dict)]
    if any(
        len(keys) > 1 and (all(map(str.isdecimal, keys)) or _nest_alike(keys.values())) for keys in (record, *inner)
    ):
        raise InputError(
            "one JSON object holds the whole table: write an array with a record for each order or row, "
            "as pandas' to_json(orient='records') does"
        )


def _nest_alike(values: Iterable[object]) -> bool:
    return set(map(type, values)) in ({list}, {dict})


def _wrapper(frame: pl.DataFrame) -> str:
    """The key whose list holds the records themselves, as in {"orders": [...]}, or else ""."""
    lists = [name for name, dtype in frame.schema.items() if isinstance(dtype, pl.List) and dtype.inner.is_nested()]
    has_id = any(ID_NAME.fullmatch(folded(name)) for name in frame.columns)
    named = [
        name for name in lists if BASKETS_NAME.fullmatch(folded(name).rpartition(".")[2]) or _mixes_baskets(frame[name])
    ]
    found = named or (lists if len(frame) == 1 and not has_id else [])
    return found[0] if len(found) == 1 else ""


def _mixes_baskets(lists: pl.Series) -> bool:
    """Whether one list holds records with different order ids, as a page of an export does."""
    inner = getattr(lists.dtype, "inner", None)
    ids = [field.name for field in getattr(inner, "fields", ()) if BASKET_NAME.fullmatch(folded(field.name))]
    return any((lists.list.eval(pl.element().struct[name].drop_nulls()).list.n_unique() > 1).any() for name in ids)
