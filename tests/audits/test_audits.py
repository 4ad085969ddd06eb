"""The five audits, on cases whose answers can be read off."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from bloomtally.plugin import EarlierRelease, Itemsets, Level
from bloomtally.release.findings import sentences
from bloomtally_audits import consistency, differencing, hidden_sets, reconstruction, small_cells
from bloomtally_audits.inverse import Group, Published, bounds
from tests.audits.brute import group_size, plain_case, random_rows
from tests.support.cases import case_of

AUDITS = [consistency, differencing, hidden_sets, reconstruction, small_cells]
NAMES = ["tea", "rum", "milk", "jam"]
SPARSE = random_rows(np.random.default_rng(0), 437, 4, 0.3, 0.5)
# Rounded: 100 baskets, 100 with tea, 100 with rum, 90 with both.
PINNED = [(0, 1)] * 98 + [(0,)] * 2 + [(1,)] * 2


def said(verdict):
    return "\n".join(sentences({"audit": verdict}, NAMES.__getitem__))


@pytest.fixture
def no_solver(monkeypatch):
    for module in ("ortools.sat.python.cp_model", "ortools.linear_solver.pywraplp"):
        monkeypatch.setitem(sys.modules, module, None)


@pytest.mark.parametrize("audit", AUDITS)
@pytest.mark.parametrize("threshold", [30, 1000], ids=["sparse", "empty"])
def test_a_harmless_release_passes_every_gate_without_the_solver(audit, threshold, no_solver):
    requested = frozenset(["differencing", "reconstruction"])
    case = plain_case(SPARSE * 7, threshold * 7, hidden=((0, 1),), requested=requested)
    verdict = audit.bloomtally_audit(case)
    assert (verdict.outcome, verdict.certified) == ("passed", audit is small_cells)


def test_loading_the_audits_imports_no_heavy_extra():
    modules = ", ".join(audit.__name__ for audit in AUDITS)
    code = f"import sys, {modules}; print({{'ortools', 'polars'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_disclosure_is_told_in_words_with_a_remedy():
    verdict = small_cells.bloomtally_audit(plain_case(PINNED, 10, base=5))
    assert (verdict.outcome, verdict.certified) == ("disclosing", False)
    assert "1 to 4 baskets have tea but no rum" in said(verdict)
    assert all(flag in verdict.remedy for flag in ("--min-support", "--base", "--max-length", "--uncertified"))
    assert small_cells.bloomtally_audit(plain_case(PINNED, 25, base=25)).certified


def test_uncertified_releases_pass_and_say_so():
    verdict = small_cells.bloomtally_audit(plain_case(PINNED, 10, base=5, certify=False))
    assert (verdict.outcome, verdict.certified) == ("passed", False)


@pytest.mark.parametrize(("policy", "cause"), [({"budget": 0.0}, "ran out"), ({"base": 2}, "none exists")])
def test_without_a_witness_a_release_is_undecided(policy, cause):
    verdict = small_cells.bloomtally_audit(plain_case(SPARSE, 30, **policy))
    assert verdict.outcome == "undecided" and cause in said(verdict)


def test_a_fixed_list_is_certified():
    rows = [[NAMES[item] for item in row] for row in SPARSE]
    case, _ = case_of(rows, 0.1, candidates=[["tea", "rum", "milk"], ["jam"], ["nobody's"]])
    assert case.listed and small_cells.bloomtally_audit(case).certified
    assert consistency.bloomtally_audit(case).outcome == "passed"


def recounted(case, itemset, count):
    exact = dict(case.exact) | {itemset: count}
    exact = {s: n for s, n in exact.items() if n is not None}
    release = Itemsets.of(case.release.baskets, {s: n // 10 * 10 for s, n in exact.items()})
    return replace(case, exact=Itemsets.of(case.exact.baskets, exact), release=release)


WHOLE = plain_case([(0, 1)] * 60 + [(0,)] * 40 + [(1,)] * 40 + [()] * 3, 10)
SAMPLED = plain_case([(0, 1)] * 60 + [(0,)] * 40 + [(1,)] * 40 + [()] * 3, 10, step=10)


@pytest.mark.parametrize(
    ("case", "fault"),
    [
        (recounted(WHOLE, (0, 1), 61), "rum and tea does not fit"),
        (recounted(SAMPLED, (0, 1), 40), "-18 baskets have no tea or rum, outside the sample"),
        (recounted(WHOLE, (1,), None), "without one of its subsets"),
        (replace(WHOLE, release=replace(WHOLE.exact, baskets=140)), None),
        (replace(WHOLE, release=WHOLE.exact), "total or the threshold is not rounded"),
        (replace(WHOLE, release=recounted(WHOLE, (0,), 110).release), "tea is not rounded"),
        (replace(WHOLE, threshold=70), "released below the threshold"),
        (
            replace(WHOLE, border=(Level(np.array([[2]], np.int32), np.array([10])),)),
            "milk reaches the threshold",
        ),
        (SAMPLED, None),
    ],
)
def test_consistency(case, fault):
    verdict = consistency.bloomtally_audit(case)
    assert (verdict.outcome == "passed") == (fault is None)
    assert fault is None or fault in said(verdict)


def earlier(case, **fields):
    return EarlierRelease("old", 1, case.policy.base, case.release, case.threshold, **fields)


def test_a_release_waits_where_it_would_pin_a_step():
    def table(number, pairs):
        counts = {(0,): 500, (1,): 400, (0, 1): 200, (2,): 400, (0, 2): 200, (3,): 400, (0, 3): 200}
        return Itemsets.of(1000 * number, counts | dict.fromkeys(pairs, 210))

    # Tea stands still at 500 to 509 while its pairs tick over, each of which takes a new basket with tea.
    ticks = [[], [(0, 1)], [(0, 1), (0, 2)], [(0, 1), (0, 2), (0, 3)]]
    releases = [EarlierRelease("test", n, 10, table(n, pairs)) for n, pairs in enumerate(ticks, 1)]
    case = replace(plain_case(SPARSE, 30, min_group=8), max_length=2)
    assert differencing.bloomtally_audit(replace(case, release=releases[2].itemsets, earlier=releases[:2])).cure is None
    case = replace(case, release=releases[3].itemsets)
    verdict = differencing.bloomtally_audit(replace(case, earlier=releases[:3]))
    assert (verdict.outcome, verdict.cure) == ("disclosing", "later")
    assert "between release 3 of test and this release, 1 to 7 baskets have tea" in said(verdict)
    unrelated = [replace(release, same_start=False) for release in releases[:3]]
    assert differencing.bloomtally_audit(replace(case, earlier=unrelated)).outcome == "passed"


def test_an_integer_program_reports_on_request():
    first = [(0, 1)] * 50 + [(0,)] * 50
    case = plain_case(first + [(0, 1)] * 98 + [(1,)] * 2, 10, base=1, requested=frozenset(["differencing"]))
    case = replace(case, earlier=(earlier(plain_case(first, 10, base=1)),))
    assert differencing.bloomtally_audit(case).outcome == "disclosing"
    verdict = differencing.bloomtally_audit(replace(case, policy=replace(case.policy, certify=False)))
    assert verdict.outcome == "passed"
    assert "between release 1 of old and this release, 1 to 4 baskets have rum but no tea" in said(verdict)
    assert "27 of 27 groups were decided" in said(verdict)


def test_a_hidden_set_that_can_be_derived_holds_the_release():
    verdict = hidden_sets.bloomtally_audit(plain_case([(0, 1)] * 60 + [(0,)] * 40, 10, base=1, hidden=((1, 0),)))
    assert (verdict.outcome, verdict.withhold) == ("disclosing", ((0, 1),))
    assert "put rum and tea in 60 to 60 baskets" in said(verdict) and "--hide" in verdict.remedy


def test_the_owner_is_told_that_a_hidden_set_went_out_before():
    case = plain_case(SPARSE, 30, hidden=((0, 1),))
    verdict = hidden_sets.bloomtally_audit(replace(case, earlier=(earlier(case),)))
    assert verdict.outcome == "passed" and "release 1 of old shows it" in said(verdict)


def test_hidden_sets_pass_only_where_an_integer_program_finds_them_open():
    outcomes = []
    for seed in range(60):
        random = np.random.default_rng(seed)
        rows = random_rows(random, 120, 4, *[(0.02, 0.5), (0.85, 0.99)][seed % 2])
        hidden = tuple(sorted(random.permutation(4)[: random.integers(1, 4)].tolist()))
        case = plain_case(rows, 10, base=[1, 2, 10][seed % 3], hidden=(hidden,), budget=60)
        known = bounds(Published.of(case).hiding((hidden,)), Group(hidden))
        outcomes.append(hidden_sets.bloomtally_audit(case).outcome)
        assert known.tight
        assert outcomes[-1] != ("disclosing" if known.high - known.low >= 5 else "passed"), seed
    assert outcomes.count("passed") >= 40 and outcomes.count("disclosing") >= 3


@pytest.mark.parametrize("items", [4, 12], ids=["by cells", "by supersets"])
def test_forced_baskets_are_there(items):
    rows = [(item,) for item in range(items) for _ in range(300)] + [(0, 1)] * 250 + [(0, 2)] * 7
    case, names = case_of(rows, 0.001)
    forced = reconstruction._forced(Published.of(case))
    assert len(forced) == items + 1
    for basket, low in forced.items():
        assert low <= rows.count(tuple(sorted(int(names[item]) for item in basket)))


def test_a_unique_data_set_is_held_only_on_request(no_solver):
    case = plain_case([(0, 1)] * 60 + [(0,)] * 40, 10, base=1, min_group=1)
    verdict = reconstruction.bloomtally_audit(case)
    assert verdict.outcome == "passed"
    assert "force 100 of 100 baskets" in said(verdict) and "about 10^28 " in said(verdict)  # 100 choose 40
    asked = replace(case, policy=replace(case.policy, requested=frozenset(["reconstruction"])))
    assert reconstruction.bloomtally_audit(asked).outcome == "disclosing"


def test_a_forced_rare_basket_is_held_on_request():
    assert group_size(PINNED, (0,), (1,)) == 2
    verdict = reconstruction.bloomtally_audit(plain_case(PINNED, 10, requested=frozenset(["reconstruction"])))
    assert verdict.outcome == "disclosing" and "must hold tea and no other" in said(verdict)


def test_data_sets_are_counted_on_request():
    case = plain_case([(0,)] * 50 + [(1,)] * 50, 10, base=1, requested=frozenset(["reconstruction"]))
    verdict = reconstruction.bloomtally_audit(case)
    assert verdict.outcome == "passed" and "exactly 10 data sets" in said(verdict)  # 0 to 9 hold both.
