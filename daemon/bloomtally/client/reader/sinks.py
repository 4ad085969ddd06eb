"""Releases to a warehouse, each exactly once. A sink learns how far it got from what it has written."""

import json
import re
from contextlib import closing
from pathlib import Path
from typing import Any

import polars as pl

from bloomtally.client.mined import Released
from bloomtally.errors import BrokerError, InputError
from bloomtally.mining.query import MEASURES
from bloomtally.reports.files import replacing
from bloomtally.transport.channel import Outbox
from bloomtally.transport.log import Log

_TIME = pl.Datetime("us", "UTC")
_SETS = ("itemsets", "antecedents", "consequents")


def rows_of(released: Released) -> pl.DataFrame:
    """Itemsets, rules and withdrawn releases in one table, with the same columns for every release."""
    parts = [released.itemsets.with_columns(kind=pl.lit("itemset"))]
    if released.result.rules is not None:
        parts.append(released.rules.with_columns(kind=pl.lit("rule")))
    withdrawn = pl.DataFrame({"withdrawn": released.withdraws}, {"withdrawn": pl.Int64})
    parts.append(withdrawn.with_columns(kind=pl.lit("withdrawal")))
    schema: dict[str, Any] = {
        "kind": pl.String,
        **dict.fromkeys(_SETS, pl.List(pl.String)),
        **dict.fromkeys(MEASURES, pl.Float64),
    }
    rows = pl.concat([pl.DataFrame(schema=schema | {"count": pl.Int64}), *parts], how="diagonal_relaxed")
    return rows.select(
        pl.lit(released.job).alias("job"),
        pl.lit(released.number, pl.Int64).alias("number"),
        *(pl.lit(getattr(released, name), _TIME).alias(name) for name in ("published", "since", "until")),
        pl.lit(released.baskets, pl.Int64).alias("baskets"),
        pl.lit(released.certified).alias("certified"),
        pl.all(),
        pl.lit(released.result.base, pl.Int64).alias("base"),
        pl.lit(released.max_length, pl.Int64).alias("max_length"),
        pl.lit(released.key).alias("key"),
    )


class FolderSink:
    """Files are numbered as their releases are, or on from the last file where a new key started again from 1."""

    def __init__(self, folder: Path, job: str, key: str) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot use {folder} as --out-dir: {error.strerror}") from error
        self._folder = folder
        names = (re.fullmatch(rf"{re.escape(job)}@(\d+)\.parquet", path.name) for path in folder.iterdir())
        files = {int(match[1]): folder / match[0] for match in names if match}
        self._last_file = max(files, default=0)
        note = _note_of(files[self._last_file]) if files else {}
        # The files of 0.1.0 have no note, and are taken to be of this key.
        self.done = int(note.get("number", self._last_file)) if note.get("key", key) == key else 0

    def write(self, released: Released) -> None:
        if released.number <= self.done:
            return
        self._last_file = max(released.number, self._last_file + 1)
        note = {"key": released.key, "number": str(released.number)}
        with replacing(self._folder / f"{released.job}@{self._last_file:08}.parquet") as file:
            rows_of(released).rechunk().write_parquet(file, metadata=note)
        self.done = released.number


def _note_of(path: Path) -> dict[str, str]:
    try:
        return pl.read_parquet_metadata(path)
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(f"cannot tell which release {path} holds, so move it away: {error}") from error


class TopicSink:
    """Rows go to partition 0, in order, keyed JOB/NUMBER/ROW/ROWS."""

    def __init__(self, log: Log, topic: str, job: str, key: str) -> None:
        if not log.partitions(topic):
            raise BrokerError(f"there is no topic {topic}, or this user may not see it: create it first")
        self._log = log
        self._topic = topic
        number, row, rows = self._last_written(job, key)
        self.done = number - (row < rows)
        self._resume = number, row

    def _last_written(self, job: str, key: str) -> tuple[int, int, int]:
        pattern = re.compile(re.escape(job).encode() + rb"/(\d+)/(\d+)/(\d+)")
        beginning, stop = self._log.beginnings(self._topic, [0])[0], self._log.ends(self._topic, [0])[0]
        with closing(self._log.cursor(self._topic)) as cursor:
            while stop > beginning:
                position = start = max(beginning, stop - 10_000)
                last = None
                while position < stop:
                    fetched = cursor.read({0: position})[0]
                    for record in fetched.records:
                        if match := pattern.fullmatch(record.key or b""):
                            last = match, record.value
                    position = fetched.next
                if last:
                    match, row = last
                    is_ours = json.loads(row or b"{}").get("key", key) == key
                    return (int(match[1]), int(match[2]), int(match[3])) if is_ours else (0, 0, 0)
                stop = start
        return 0, 0, 0

    def write(self, released: Released) -> None:
        if released.number <= self.done:
            return
        rows, outbox = rows_of(released), Outbox(self._log)
        skipped = self._resume[1] if self._resume[0] == released.number else 0
        for row, line in enumerate(rows[skipped:].write_ndjson().encode().splitlines(), skipped + 1):
            outbox.append(self._topic, 0, f"{released.job}/{released.number}/{row}/{len(rows)}", line)
        outbox.flush()
        self.done = released.number
