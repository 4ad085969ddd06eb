"""`bloomtally audit`."""

import json
import sys

import numpy as np
import pytest

import bloomtally
from tests.audits.brute import random_rows, supports
from tests.support.cli import cli, read_jsonl

ROWS = [["tea", "it's, rum"]] * 20 + [["tea"]] * 2 + [["it's, rum"]] * 8 + [["jam"]] * 7
FINDING = {"audit": "small_cells", "itemset": ["it's, rum", "tea"], "present": ["tea"], "count": 2}


def audit(path, baskets, *options):
    ran = cli("audit", path, "--baskets", baskets, "--json", *options)
    assert ran.code in (0, 1), ran.err
    return ran.code, json.loads(ran.out)


def written(tmp_path, counts):
    path = tmp_path / "itemsets.jsonl"
    path.write_text("".join(json.dumps({"itemsets": list(s), "count": n}) + "\n" for s, n in counts.items()))
    return path


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".parquet"])
def test_our_own_files(suffix, tmp_path):
    path = tmp_path / f"itemsets{suffix}"
    bloomtally.mine(ROWS, min_support=0.1).write(path)
    code, report = audit(path, len(ROWS))
    assert (code, report["findings"]) == (1, [FINDING])
    assert audit(path, len(ROWS), "--min-group", 2) == (0, report | {"findings": [], "min_group": 2})
    assert "2 baskets have tea but no it's, rum" in cli("audit", path, "--baskets", len(ROWS)).out
    wrong = cli("audit", path, "--baskets", len(ROWS) + 1)
    assert wrong.code == 2 and "check --baskets" in wrong.err


@pytest.mark.parametrize("named", [True, False])
def test_what_mlxtend_writes(named, tmp_path):
    import pandas as pd
    from mlxtend.frequent_patterns import apriori

    names = ["it's, rum", "jam", "tea"]
    table = pd.DataFrame([{name: name in row for name in names} for row in ROWS])
    apriori(table, min_support=0.1, use_colnames=named).to_csv(tmp_path / "mlxtend.csv")
    expected = FINDING if named else FINDING | {"itemset": [0, 2], "present": [2]}
    assert audit(tmp_path / "mlxtend.csv", len(ROWS))[1]["findings"] == [expected]


def test_what_spmf_writes(tmp_path):
    (tmp_path / "output.txt").write_text("1 #SUP: 22\r\n2  #SUP: 28\r\n\r\n1 2 #SUP: 20\r\n")
    expected = FINDING | {"itemset": ["1", "2"], "present": ["1"]}
    assert audit(tmp_path / "output.txt", 37)[1]["findings"] == [expected]


def test_rounded_counts_give_ranges(tmp_path):
    code, report = audit(written(tmp_path, {"a": 10, "b": 10, "ab": 5}), 10, "--base", 5)
    assert code == 1
    groups = [(finding["itemset"], finding["present"]) for finding in report["findings"]]
    assert groups == [(["a"], []), (["b"], []), (["a", "b"], ["a"]), (["a", "b"], ["b"])]
    assert {(f["count"], f["at_least"], f["at_most"]) for f in report["findings"]} == {(None, 1, 4)}


def test_a_known_threshold_tells_more(tmp_path):
    path = written(tmp_path, {"a": 12, "b": 13})
    assert audit(path, 23)[0] == 0
    # Both are in at least 12 + 13 - 23 baskets, and in under 4.
    assert [f["present"] for f in audit(path, 23, "--min-count", 4)[1]["findings"]] == [["a", "b"]]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a b #SUP: 3", [], "{a, b} is listed but its subset {b} is not"),
        ("a #SUP: 5\na b #SUP: 3", [], "its subset {b} is not"),
        ("a #SUP: 5\nb #SUP: 3\na b #SUP: 4", [], "-1 baskets have b but no a"),
        ("a #SUP: 5\nb #SUP: 5\nc #SUP: 5\na b #SUP: 0\na c #SUP: 0\nb c #SUP: 0", [], "no data set gives"),
        ("a #SUP: 5\na #SUP: 6", [], "itemset 2: the set already has the count 5"),
        ("a #SUP: 11", [], "within the 10 baskets"),
        ("a #SUP: nan", [], "within the 10 baskets"),
        ("a #SUP: 7", ["--base", 5], "not a multiple of --base 5"),
        ("a #SUP: 7", ["--min-count", 8], "below --min-count"),
        ("a ==> b #SUP: 3 #CONF: 1", [], "rules cannot be audited"),
        ("tea,rum\ntea", [], "expected JSON Lines"),
        ('{"itemsets": ["a"]}', [], "neither a `count` nor a `support`"),
        ('{"antecedents": ["a"], "count": 1}', [], "`itemsets` must be a list"),
        ("support,itemsets\n0.55,frozenset({'a'})", [], "check --baskets"),
        ("support,itemsets\n0.5,frozenset({'a'", [], "itemset 1"),
    ],
)
def test_bad_input_is_named(text, options, message, tmp_path):
    (tmp_path / "in.txt").write_text(text)
    ran = cli("audit", tmp_path / "in.txt", "--baskets", 10, *options)
    assert ran.code == 2 and message in ran.err


def test_an_empty_result_gives_nothing_away(tmp_path):
    assert audit(written(tmp_path, {}), 100)[0] == audit(written(tmp_path, {}), 100, "--base", 10)[0] == 0


@pytest.mark.parametrize("solver", [True, False])
@pytest.mark.parametrize(("base", "closed"), [(1, False), (1, True), (10, True)])
@pytest.mark.parametrize("items", [2, 6, 11])
def test_synthetic_baskets_have_the_counts(items, base, closed, solver, tmp_path, monkeypatch):
    if not solver:
        monkeypatch.setitem(sys.modules, "ortools.sat.python.cp_model", None)

    def mined(rows):
        return {s: n // base * base for s, n in supports(rows, range(items)).items() if n >= 30}

    counts = mined(random_rows(np.random.default_rng(items), 500, items, 0.15, 0.35))
    options = ["--base", base, "--synthetic", tmp_path / "out.jsonl", "--budget", "200s"]
    _, report = audit(written(tmp_path, counts), 500, *options, *["--min-count", 30] * closed)
    again = mined([row["items"] for row in read_jsonl(tmp_path / "out.jsonl")])
    assert report["compatible"] == "proved"
    assert again == counts if closed else again.items() >= counts.items()
