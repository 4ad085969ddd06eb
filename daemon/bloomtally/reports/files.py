"""Results as files. Each appears whole or not at all, with the same bytes on every run.

polars writes them all, except itemsets as JSON Lines.
"""

import os
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from bloomtally.errors import InputError
from bloomtally.mining.result import Result
from bloomtally.reports.json_lines import itemset_lines

if TYPE_CHECKING:
    import polars as pl

FORMATS = (".jsonl", ".csv", ".parquet")
SET_COLUMNS = {"itemsets": "itemset_ids", "antecedents": "antecedent_ids", "consequents": "consequent_ids"}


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


def is_saved_result(path: Path) -> bool:
    """By the columns that it starts with. A pipe is not looked at, since that would use it up."""
    if path.suffix.lower() not in FORMATS or not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        start = file.read(1 << 16)
        if start.startswith(b"PAR1"):
            import polars as pl

            try:
                start = ",".join(pl.read_parquet_schema(path.resolve())).encode()
            except pl.exceptions.PolarsError:
                return False
    words = re.findall(rb"\w+", start.partition(b"\n")[0])
    return (
        words[:1] in ([b"itemsets"], [b"antecedents"], [b"job"])
        and b"count" in words
        and (b"itemsets" in words or b"consequents" in words)
    )


@contextmanager
def replacing(path: Path, like: Path | None = None) -> Iterator[BinaryIO]:
    """A file that replaces `path` once it is complete, with its permissions or those of `like`.

    No pattern like *.parquet matches it before.
    """
    target = path.resolve()
    model = like or target
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            if model.exists():
                draft.chmod(model.stat().st_mode)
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
    if path.suffix.lower() == ".jsonl" and result.ids is None and result.has_itemsets:
        with replacing(path) as file:
            file.writelines(itemset_lines(result))
    else:
        from bloomtally.reports.frames import itemsets_frame

        write_frame(itemsets_frame(result), path)


def write_rules(result: Result, path: Path) -> None:
    from bloomtally.reports.frames import rules_frame

    write_frame(rules_frame(result), path)


def write_frame(frame: pl.DataFrame, path: Path) -> None:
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


def _for_spreadsheets(frame: pl.DataFrame) -> pl.DataFrame:
    """Sets as JSON arrays, and an apostrophe before any other text that would be run as a formula."""
    import polars as pl

    arrays = [
        pl.struct(pl.col(name).alias("_")).struct.json_encode().str.slice(len('{"_":')).str.head(-1).alias(name)
        for name, dtype in frame.schema.items()
        if dtype == pl.List
    ]
    return frame.with_columns(*arrays, pl.col(pl.String).str.replace(r"^[=+\-@\t\r]", "'$0"))
