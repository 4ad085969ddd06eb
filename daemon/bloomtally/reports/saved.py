"""Reading back the tables that bloomtally wrote: itemsets, rules, or a release with both."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from bloomtally.errors import InputError
from bloomtally.mining.result import Origin, Result, Rules
from bloomtally.native.arrays import Counts, Items
from bloomtally.reports.files import FORMATS, SET_COLUMNS
from bloomtally.reports.records import Record, read_record, record_path

_NAMES = pl.List(pl.String)
_RULE_COLUMNS = ("antecedents", "consequents", "antecedent support", "consequent support")


def _read_rows(path: Path) -> pl.DataFrame:
    """With every column of sets as lists of names."""
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: a saved result ends in {' or '.join(FORMATS)}, as --itemsets or --rules wrote it")
    readers: dict[str, Any] = {".csv": pl.read_csv, ".jsonl": pl.read_ndjson}
    try:
        with path.open("rb") as file:
            if not file.peek(1):
                return pl.DataFrame()
            read = readers.get(path.suffix.lower())
            rows = read(file, infer_schema_length=None) if read else pl.read_parquet(file)
        lists = [name for pair in SET_COLUMNS.items() for name in pair if name in rows.columns]
        return rows.with_columns(
            pl.col(name).str.json_decode(_NAMES) if rows[name].dtype == pl.String else pl.col(name).cast(_NAMES)
            for name in lists
        )
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except pl.exceptions.PolarsError as error:
        raise _not_ours(path, str(error).partition("\n")[0]) from None


def read_sets(path: Path) -> list[list[str]]:
    """Each row's items, by their ids where it has those. A rule gives both of its sides together."""
    rows = _read_rows(path)
    columns = [ids if ids in rows.columns else names for names, ids in SET_COLUMNS.items() if names in rows.columns]
    return rows.select(pl.concat_list(pl.col(columns).fill_null([]))).to_series().to_list() if columns else []


def _not_ours(path: Path, why: str) -> InputError:
    return InputError(f"{path} is not a table that --itemsets or --rules wrote ({why}): `bloomtally mine` makes one")


def read_result(path: Path) -> Result:
    rows = _read_rows(path)
    record = read_record(path)
    if rows.is_empty():
        return _empty(path, record)
    kinds = [name for name in ("itemsets", "antecedents") if name in rows.columns]
    needed = ["count", "support", *(_RULE_COLUMNS if "antecedents" in kinds else ["itemsets"])]
    if missing := [name for name in needed if name not in rows.columns]:
        raise _not_ours(path, f"it has no column {missing[0]!r}")
    try:
        return _result(path, rows, record)
    except (pl.exceptions.PolarsError, ValueError) as error:
        raise _not_ours(path, str(error).partition("\n")[0]) from None


def _empty(path: Path, record: Record | None) -> Result:
    if record is None:
        raise InputError(f"{path} has no rows: mine again with a lower support or confidence")
    sets, counts = np.empty((0, 1), np.int32), np.empty(0, np.int64)
    rules = Rules(sets, sets, counts, counts, counts, record.tested, record.slack) if record.holds == "rules" else None
    result = Result((), record.baskets, record.min_count, sets, counts, rules, record.base, origin=record.origin)
    return replace(result, has_itemsets=rules is None, slack=record.slack)


def _result(path: Path, rows: pl.DataFrame, record: Record | None) -> Result:
    def having(column: str) -> pl.DataFrame:
        return rows.filter(pl.col(column).is_not_null()) if column in rows.columns else rows.clear()

    of_sets, of_rules = having("itemsets"), having("antecedents")
    if len(of_sets) + len(of_rules) != len(rows):
        raise ValueError("a row has no items")
    names = pl.concat(rows[name].drop_nulls().explode() for name in SET_COLUMNS if name in rows.columns).unique().sort()
    baskets = record.baskets if record else _baskets(rows)
    counts = _counts(rows, "support", baskets)
    if (counts != rows["count"].to_numpy()).any():
        raise ValueError(f"its counts and supports are not all of {baskets:,} baskets")

    rules = None
    if len(of_rules):
        left, right = (_sets(of_rules[side], names) for side in ("antecedents", "consequents"))
        both, with_left, with_right = (
            _counts(of_rules, f"{side}support", baskets) for side in ("", "antecedent ", "consequent ")
        )
        tested, slack = (record.tested, record.slack) if record else (_tested(of_rules), 0)
        rules = Rules(left, right, both, with_left, with_right, tested, slack)
    itemsets = _sets(of_sets["itemsets"], names) if len(of_sets) else np.empty((0, 1), np.int32)
    result = Result(
        names.to_list(),
        baskets,
        record.min_count if record else int(counts.min()),
        itemsets,
        _counts(of_sets, "support", baskets),
        rules,
        ids=_ids(rows, names),
        has_itemsets=bool(len(of_sets)),
    )
    if record is None:
        return _unrecorded(result, path, rows)
    return replace(result, base=record.base, slack=record.slack, origin=record.origin)


def _baskets(rows: pl.DataFrame) -> int:
    count, support = rows.select(pl.col("count", "support").cast(pl.Float64)).sort("count", nulls_last=False).row(-1)
    if not (count and support and 0 < support <= 1 <= count):
        raise ValueError("a count or support is out of range")
    return round(count / support)


def _counts(rows: pl.DataFrame, support: str, baskets: int) -> Counts:
    shares = rows[support].cast(pl.Float64).to_numpy()
    if not ((shares > 0) & (shares <= 1)).all():
        raise ValueError(f"a value of {support!r} is missing or out of range")
    return np.rint(shares * baskets).astype(np.int64)


def _sets(lists: pl.Series, names: pl.Series) -> Items:
    sizes = lists.list.len().fill_null(0).to_numpy()
    members = lists.explode()
    if not sizes.all() or members.has_nulls():
        raise ValueError("a set is empty")
    sets = np.full((len(lists), sizes.max()), -1, np.int32)
    sets[np.arange(sets.shape[1]) < sizes[:, None]] = members.cast(pl.Enum(names)).to_physical().to_numpy()
    sets = np.sort(sets.view(np.uint32)).view(np.int32)  # Unsigned, the padding sorts last.
    if ((sets[:, 1:] == sets[:, :-1]) & (sets[:, 1:] >= 0)).any():
        raise ValueError("a set has an item twice")
    if lists.name == "itemsets" and pl.DataFrame(sets, orient="row").n_unique() < len(sets):
        raise ValueError("a set has two rows, as when several results are joined")
    return sets


def _ids(rows: pl.DataFrame, names: pl.Series) -> list[str] | None:
    ids: dict[str, str] = {}
    for pair in SET_COLUMNS.items():
        if set(pair) <= set(rows.columns):
            ids |= rows.select(pair).drop_nulls().explode(pair).unique(maintain_order=True).iter_rows()
    return [ids.get(name, name) for name in names] if ids else None


def _tested(rules: pl.DataFrame) -> int:
    """What the p-values were multiplied by. Where all were capped at 1, any number that caps them again will do."""
    if not {"p_value", "p_adjusted"} <= set(rules.columns):
        return len(rules)
    usable = rules.select(pl.col("p_value", "p_adjusted").cast(pl.Float64)).filter(pl.col("p_value") > 1e-300)
    return round(max([len(rules), *(usable["p_adjusted"] / usable["p_value"]).drop_nulls().top_k(1)]))


def _unrecorded(result: Result, path: Path, rows: pl.DataFrame) -> Result:
    """With whatever the rows themselves show of their origin."""
    if not {"job", "number", "certified", "since", "until"} <= set(rows.columns):
        doubt = (
            f"No record {record_path(path).name} goes with this table, so its groups, period and rounding are unknown."
        )
        result = replace(result, origin=Origin(path.name, (doubt,)))
        return _as_rounded(result, rows) if "confidence_at_least" in rows.columns else result
    first = rows.row(0, named=True)
    facts = [f"Release {first['number']} of {first['job']}.", *["NOT CERTIFIED."] * (not first["certified"])]
    facts += (f"{word} {first[name]}." for word, name in (("From", "since"), ("Up to", "until")) if first[name])
    return _as_rounded(replace(result, origin=Origin(first["job"], tuple(facts))), rows)


def _as_rounded(result: Result, rows: pl.DataFrame) -> Result:
    """The base divides every count. Should they have a larger divisor, the ranges only come out wider."""
    rules = result.rules
    sides = () if rules is None else (rules.counts, rules.antecedent_counts, rules.consequent_counts)
    base = int(np.gcd.reduce(np.concatenate([[result.baskets], result.counts, *sides])))
    if rules is not None:
        least = rows["confidence_at_least"].drop_nulls().cast(pl.Float64).to_numpy()
        slack = np.rint(rules.counts - least * (rules.antecedent_counts + base - 1)).max(initial=0)
        rules = replace(rules, slack=int(slack))
    return replace(result, base=base, rules=rules)
