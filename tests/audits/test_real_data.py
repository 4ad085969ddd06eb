"""The audits on the shared data sets."""

import json
from functools import cache

import pytest

import bloomtally
from bloomtally_audits import consistency, hidden_sets, reconstruction, small_cells
from tests.audits.brute import group_size
from tests.support.cases import case_of
from tests.support.cli import cli
from tests.support.shared import needs_shared, shared_baskets, shared_json

pytestmark = needs_shared
baskets_of = cache(shared_baskets)
FREQUENT = {(row["file"], row["min_support"]): row["itemsets"] for row in shared_json("data/expected.json")}
PATIENT = 250  # Seconds, so that a busy machine does not change the verdict.


@pytest.mark.parametrize(
    ("name", "support", "cells"),
    [("retail", 0.001, 156), ("bms-webview-2", 0.001, 71_807), ("completejourney-types", 0.01, 0)],
)
def test_small_cells_of_exact_results(name, support, cells, tmp_path):
    rows, path = baskets_of(name), tmp_path / "itemsets.jsonl"
    bloomtally.mine(rows, min_support=support).write(path)
    ran = cli("audit", path, "--baskets", len(rows), "--min-group", 5, "--json")
    findings = json.loads(ran.out)["findings"]
    assert (len(findings), ran.code) == (cells, int(cells > 0))
    for finding in findings[:: cells // 3 + 1]:
        absent = set(finding["itemset"]) - set(finding["present"])
        assert group_size(rows, finding["present"], absent) == finding["count"]


@pytest.mark.parametrize(
    ("name", "support"),
    [
        ("retail", "0.01"),
        ("retail", "0.001"),
        ("completejourney-types", "0.01"),
        ("completejourney-types", "0.001"),
        ("bms-webview-2", "0.01"),
    ],
)
def test_sparse_releases_are_certified_and_keep_most_sets(name, support):
    case, _ = case_of(baskets_of(name), support, budget=PATIENT)
    assert small_cells.bloomtally_audit(case).certified
    assert consistency.bloomtally_audit(case).outcome == "passed"
    assert len(case.release) >= 0.9 * FREQUENT[f"{name}.dat.gz", support]


@pytest.mark.parametrize(("name", "support"), [("chess", 0.8), ("bms-webview-2", 0.001)])
def test_disclosing_releases_are_held_for_groups_that_are_really_small(name, support):
    case, names = case_of(baskets_of(name), support, budget=PATIENT)
    verdict = small_cells.bloomtally_audit(case)
    assert verdict.outcome == "disclosing" and 0 < len(verdict.findings) <= 21
    rows = [set(row) for row in baskets_of(name)]
    for finding in verdict.findings[:5]:
        items = [names[item] for (item,) in finding.sets]
        present = finding.text.partition(" no ")[0].count("{")
        assert 1 <= group_size(rows, items[:present], items[present:]) <= 4


def test_mushroom_has_no_witness_until_the_base_is_raised():
    verdict = small_cells.bloomtally_audit(case_of(baskets_of("mushroom"), 0.3)[0])
    assert verdict.outcome == "undecided" and "none exists at a base of 10" in verdict.findings[0].text
    assert small_cells.bloomtally_audit(case_of(baskets_of("mushroom"), 0.3, base=50, budget=PATIENT)[0]).certified


def test_sets_can_be_hidden_in_a_large_release():
    hide = (("39", "48"), ("38", "39", "41"), ("32",))
    case, _ = case_of(baskets_of("retail"), 0.01, hide=hide, check=("reconstruction",), budget=PATIENT)
    verdict = hidden_sets.bloomtally_audit(case)
    assert (verdict.outcome, len(verdict.withhold)) == ("passed", 3)
    assert reconstruction.bloomtally_audit(case).outcome == "passed"
