"""The record beside a saved table, which says what its rows cannot: thresholds, choices, groups, period, rounding.

It is a file of its own, so that the table stays plain for every other program.
"""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Literal

import msgspec

from bloomtally.errors import InputError
from bloomtally.mining.query import Query
from bloomtally.mining.result import Origin, Result
from bloomtally.reports.files import replacing

Holds = Literal["itemsets", "rules"]


class Record(msgspec.Struct, kw_only=True):
    format: Literal[1] = 1
    sha256: str  # Of the table. A record outlives a table that was edited or written over, and is then void.
    holds: Holds
    baskets: int
    min_count: int
    base: int
    slack: int
    tested: int
    origin: Origin


def record_path(table: Path) -> Path:
    return table.with_name(f"{table.name}.about.json")


def write_record(result: Result, holds: Holds, table: Path) -> None:
    origin = result.origin
    if query := origin.query:
        query = replace(query.plain(), min_support=None, min_count=None, rules=True)
        if holds == "itemsets":  # The options on rules did nothing to this table.
            kept = ("top", "min_confidence", "max_length", "closed", "maximal", "containing", "excluding")
            query = Query(**{name: getattr(query, name) for name in kept})
    record = Record(
        sha256=_digest(table),
        holds=holds,
        baskets=result.baskets,
        min_count=result.min_count,
        base=result.base,
        slack=result.most_slack,
        tested=result.rules.tested if holds == "rules" and result.rules is not None else 0,
        origin=replace(origin, query=query, across=origin.across if holds == "rules" else ()),
    )
    with replacing(record_path(table), like=table) as file:
        file.write(msgspec.json.format(msgspec.json.encode(record)) + b"\n")


def read_record(table: Path) -> Record | None:
    path = record_path(table)
    try:
        record = msgspec.json.decode(path.read_bytes(), type=Record)
    except FileNotFoundError:
        return None
    except (OSError, msgspec.DecodeError) as error:
        raise InputError(f"{path} cannot be read ({error}): restore it, or delete it to open the table alone") from None
    return record if record.sha256 == _digest(table) else None


def _digest(table: Path) -> str:
    with table.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
