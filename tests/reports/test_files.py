"""Frames and files."""

import csv
import json
import subprocess
import sys

import duckdb
import numpy as np
import polars as pl
import pytest
from mlxtend.frequent_patterns import association_rules

import bloomtally
from bloomtally.errors import InputError
from bloomtally.reports import files
from bloomtally.reports.frames import itemsets_frame, rules_frame, to_pandas
from tests.reports.support import AWKWARD, counts_of, random_baskets, result_of
from tests.support.cli import succeed

SETS = ("itemsets", "antecedents", "consequents")


def strict_json(text):
    return json.loads(text, parse_constant=lambda word: pytest.fail(f"bare {word}"))


def reloaded(path):
    """Rows, read by something else than what wrote them."""
    if path.suffix == ".parquet":
        return duckdb.read_parquet(str(path)).to_arrow_table().to_pylist()
    with path.open(encoding="utf-8", newline="") as file:
        if path.suffix == ".jsonl":
            return list(map(strict_json, file))
        return [
            {name: json.loads(cell) if name in SETS else float(cell) if cell else None for name, cell in row.items()}
            for row in csv.DictReader(file)
        ]


@pytest.mark.parametrize("suffix", files.FORMATS)
@pytest.mark.parametrize("seed", range(3))
def test_files_reload_exactly_and_in_order(tmp_path, suffix, seed):
    baskets, path = random_baskets(seed), tmp_path / f"out{suffix}"
    counts = counts_of(baskets, 2)
    files.write_itemsets(result_of(baskets), path)
    assert reloaded(path) == [
        {"itemsets": sorted(names), "count": count, "support": pytest.approx(count / 60, rel=1e-15)}
        for names, count in counts.items()
    ]
    files.write_rules(result := result_of(baskets), path)
    rows = reloaded(path)
    assert len(rows) == len(result.rules)
    for row in rows:
        assert row["count"] == counts[frozenset(row["antecedents"] + row["consequents"])]
        assert row["confidence"] == row["count"] / counts[frozenset(row["antecedents"])]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("suffix", files.FORMATS)
def test_every_run_writes_the_same_bytes(tmp_path, suffix):
    source = tmp_path / "baskets.csv"
    with source.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(map(sorted, random_baskets(0)))
    runs = []
    for run in "ab":
        itemsets, rules = tmp_path / f"{run}{suffix}", tmp_path / f"{run}-rules{suffix}"
        succeed(
            "mine",
            source,
            "--min-count",
            2,
            "--min-confidence",
            0.3,
            "--itemsets",
            itemsets,
            "--rules",
            rules,
        )
        runs.append((itemsets.read_bytes(), rules.read_bytes()))
    assert runs[0] == runs[1]
    assert {name for row in reloaded(itemsets) for name in row["itemsets"]} == set(AWKWARD)


def test_what_is_infinite_or_undefined(tmp_path):
    baskets = [{"p", "q"}] * 20 + [{"p"}] * 10 + [{"r"}] * 10
    for base, suffix, expected in [
        (1, ".jsonl", None),
        (1, ".csv", np.inf),
        (10, ".csv", None),
        (10, ".parquet", None),
    ]:
        files.write_rules(result_of(baskets, 10, base), path := tmp_path / f"rules{suffix}")
        (row,) = (row for row in reloaded(path) if row["antecedents"] == ["q"])
        assert (row["confidence"], row["conviction"], "confidence_at_least" in row) == (1, expected, base > 1)


def test_an_empty_table_keeps_its_columns(tmp_path):
    full, empty = result_of(random_baskets(0)), result_of(random_baskets(0), 61)
    for write, frame in ((files.write_itemsets, itemsets_frame), (files.write_rules, rules_frame)):
        for suffix in files.FORMATS:
            write(empty, tmp_path / f"out{suffix}")
        assert pl.read_parquet(tmp_path / "out.parquet").schema == frame(full).schema
        assert (tmp_path / "out.csv").read_text() == ",".join(frame(full).columns) + "\n"
        assert (tmp_path / "out.jsonl").read_text() == ""


def test_no_cell_of_a_csv_file_is_a_formula(tmp_path):
    files.write_frame(pl.DataFrame({"item": ["=1+1", "a-b"], "set": [["@x"], []], "n": [-1, 2]}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == 'item,set,n\n\'=1+1,"[""@x""]",-1\na-b,[],2\n'


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(InputError, match="No space"), files.replacing(path) as file:
        file.write(b"half")
        raise OSError(28, "No space left on device")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


@pytest.mark.parametrize(
    ("name", "cause"), [("out.json", ".jsonl"), ("gone/out.csv", "no folder"), ("taken.csv", "a folder")]
)
def test_a_bad_target(tmp_path, name, cause):
    (tmp_path / "taken.csv").mkdir()
    with pytest.raises(InputError, match=cause):
        files.check_target(tmp_path / name)


def test_mlxtend_makes_the_same_rules_of_our_itemsets():
    result = result_of(random_baskets(1))
    theirs = association_rules(to_pandas(itemsets_frame(result)), result.baskets, min_threshold=0)
    ours = to_pandas(rules_frame(result))
    both = theirs.merge(ours, on=["antecedents", "consequents"], suffixes=("", " ours"))
    assert len(both) == len(theirs) == len(ours) > 50
    for measure in theirs.columns[2:]:
        np.testing.assert_allclose(both[f"{measure} ours"], both[measure], atol=1e-9)


def test_pandas_needs_no_pyarrow():
    script = """if True:
        import sys
        sys.modules["pyarrow"] = None
        import pandas, polars
        from bloomtally.baskets.options import ReadOptions
        from bloomtally.baskets.values import baskets_of
        from bloomtally.reports.frames import to_pandas
        lines = pandas.DataFrame({"a": ["x", "x"], "b": ["p", "q"]})
        (chunk,) = baskets_of(lines, ReadOptions(basket="a", item="b"))
        print(sorted(to_pandas(polars.DataFrame({"sets": [chunk.names], "n": ["one"]}))["sets"][0]))
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "['p', 'q']\n"


def test_json_lines_stay_whole_over_many_blocks_and_with_long_names(tmp_path):
    names = [f'{"é" * 40 * item}"{item}' for item in range(12)]
    mined = bloomtally.mine([names] * 3 + [names[:5]], min_count=1, rules=False, item_separator="none")
    mined.write(itemsets=(path := tmp_path / "out.jsonl"))
    assert path.stat().st_size > 5 << 20
    assert {frozenset(row["itemsets"]): row["count"] for row in reloaded(path)} == mined.counts
