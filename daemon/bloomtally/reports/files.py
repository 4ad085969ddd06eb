"""Results as files. Each appears whole or not at all, with the same bytes on every run.

polars is imported only where it is used: a run that writes itemsets as JSON Lines is over in
a few times what that import takes.
"""

import json
import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from bloomtally.errors import InputError
from bloomtally.mining.result import Result
from bloomtally.reports.sets import by_name

if TYPE_CHECKING:
    import polars as pl

FORMATS = (".jsonl", ".csv", ".parquet")
_SETS_AT_ONCE = 1 << 13


def check_target(path: Path, formats: Sequence[str] = FORMATS) -> None:
    """Refuse a path that could not be written, before long work starts."""
    if path.suffix.lower() not in formats:
        raise InputError(f"{path}: the extension picks the format, so end the name with {' or '.join(formats)}")
    if path.is_dir():
        raise InputError(f"{path}: this is a folder; name a file")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}; create it first")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"{path}: the folder {path.parent} is not writable; choose another")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that replaces `path` once it is complete. No pattern like *.parquet matches it before."""
    target = path.resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"{path}: could not be written ({error.strerror or error})") from error
    finally:
        draft.unlink(missing_ok=True)


def write_itemsets(result: Result, path: Path) -> None:
    check_target(path)
    if path.suffix.lower() == ".jsonl":
        with replacing(path) as file:
            file.writelines(_itemset_lines(result))
    else:
        from bloomtally.reports.frames import itemsets_frame

        write_frame(itemsets_frame(result), path)


def _itemset_lines(result: Result) -> Iterator[bytes]:
    """Every line is some of a few pieces of text: an opening item, further items, and a count's ending."""
    names = [json.dumps(name, ensure_ascii=False) for name in result.names]
    counts, endings = np.unique(result.counts, return_inverse=True)
    pieces = np.array(
        [f",{name}" for name in names]
        + [f'{{"itemsets":[{name}' for name in names]
        + [f'],"count":{count},"support":{count / result.baskets}}}\n' for count in counts.tolist()],
        object,
    )
    sets = by_name(result.itemsets, result.names)
    for first in range(0, len(sets), _SETS_AT_ONCE):
        rows = slice(first, first + _SETS_AT_ONCE)
        lines = np.column_stack([sets[rows], endings[rows] + 2 * len(names)])
        lines[:, 0] += len(names)
        yield "".join(pieces[lines[lines >= 0]].tolist()).encode()


def write_rules(result: Result, path: Path) -> None:
    from bloomtally.reports.frames import rules_frame

    write_frame(rules_frame(result), path)


def write_frame(frame: "pl.DataFrame", path: Path) -> None:
    """JSON has no infinity, so there it is null."""
    check_target(path)
    with replacing(path) as file:
        match path.suffix.lower():
            case ".jsonl":
                frame.write_ndjson(file)
            case ".csv":
                _for_spreadsheets(frame).write_csv(file)
            case _:
                frame.rechunk().write_parquet(file)


def _for_spreadsheets(frame: "pl.DataFrame") -> "pl.DataFrame":
    """Sets as JSON arrays, and an apostrophe before any other text that would be run as a formula."""
    import polars as pl

    arrays = [
        pl.struct(pl.col(name).alias("_")).struct.json_encode().str.slice(len('{"_":')).str.head(-1).alias(name)
        for name, dtype in frame.schema.items()
        if dtype == pl.List
    ]
    return frame.with_columns(*arrays, pl.col(pl.String).str.replace(r"^[=+\-@\t\r]", "'$0"))
