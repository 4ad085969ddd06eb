"""Releases to a warehouse, each exactly once. A sink learns how far it got from what it has written."""

import re
from contextlib import closing
from pathlib import Path
from typing import Any

import polars as pl

from bloomtally.client.mined import Released
from bloomtally.errors import BrokerError, InputError
from bloomtally.mining.query import MEASURES
from bloomtally.reports.files import write_frame
from bloomtally.transport.channel import Outbox
from bloomtally.transport.log import Log

_TIME = pl.Datetime("us", "UTC")
_SETS = ("itemsets", "antecedents", "consequents")


def rows_of(released: Released) -> pl.DataFrame:
    """Itemsets and rules in one table, with the same columns for every release."""
    parts = [released.itemsets.with_columns(kind=pl.lit("itemset"))]
    if released.result.rules is not None:
        parts.append(released.rules.with_columns(kind=pl.lit("rule")))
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
    )


class FolderSink:
    def __init__(self, folder: Path, job: str) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot use {folder} as --out-dir: {error.strerror}") from error
        self._folder = folder
        written = (re.fullmatch(rf"{re.escape(job)}@(\d+)\.parquet", path.name) for path in folder.iterdir())
        self.done = max((int(match[1]) for match in written if match), default=0)

    def write(self, released: Released) -> None:
        write_frame(rows_of(released), self._folder / f"{released.job}@{released.number:08}.parquet")
        self.done = max(self.done, released.number)


class TopicSink:
    """Rows go to partition 0, in order, keyed JOB/NUMBER/ROW/ROWS."""

    def __init__(self, log: Log, topic: str, job: str) -> None:
        if not log.partitions(topic):
            raise BrokerError(f"there is no topic {topic}, or this user may not see it: create it first")
        self._log, self._topic = log, topic
        number, row, rows = self._last_written(job)
        self.done = number - (row < rows)
        self._resume = number, row

    def _last_written(self, job: str) -> tuple[int, int, int]:
        pattern = re.compile(re.escape(job).encode() + rb"/(\d+)/(\d+)/(\d+)")
        beginning, stop = self._log.beginnings(self._topic, [0])[0], self._log.ends(self._topic, [0])[0]
        with closing(self._log.cursor(self._topic)) as cursor:
            while stop > beginning:
                position = start = max(beginning, stop - 10_000)
                last = None
                while position < stop:
                    fetched = cursor.read({0: position})[0]
                    for record in fetched.records:
                        last = pattern.fullmatch(record.key or b"") or last
                    position = fetched.next
                if last:
                    return int(last[1]), int(last[2]), int(last[3])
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
