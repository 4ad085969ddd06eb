"""Coarser before held, and one witness for the same baskets."""

from types import SimpleNamespace

import numpy as np
import pytest

from bloomtally.mining.query import Query
from bloomtally.plugin import Verdict
from bloomtally.release.drafts import Request
from bloomtally.release.pipeline import release
from bloomtally.release.rungs import Rung, best_rung
from bloomtally.release.terms import Terms
from bloomtally_audits import small_cells
from tests.release.simulation import Audits, Matrix, Prefix
from tests.release.streams import solver_proves
from tests.support.cases import ground_of
from tests.support.faults import LONG
from tests.support.shared import needs_shared, shared_baskets

DENSE = np.random.default_rng(1).random((400, 8)) < 0.9
PATIENT = 250  # Seconds, so that a busy machine does not change a verdict.


def outcome_of(rows, audits=None, **terms):
    request = Request("j", Query(min_support="0.3"), Terms(**terms))
    return release(request, Matrix(rows).ground(), audits or Audits())


def test_the_rung_that_keeps_the_most_wins():
    longest = {10: 2, 20: 4, 50: 9}
    tried = []

    def passes(rung):
        tried.append(rung)
        return (rung.max_length or 9) <= longest[rung.base]

    def size(rung):
        return 100 * (rung.max_length or 5) - {10: 0, 20: 0, 50: 150}[rung.base]

    assert best_rung(Rung(10, None), size, passes) == Rung(20, 4)
    assert not any(rung.base == 50 for rung in tried)
    assert best_rung(Rung(10, 2), size, passes) == Rung(10, 2)
    assert best_rung(Rung(10, None), size, lambda rung: False) is None


def test_dense_data_goes_out_coarser_and_says_so_unless_strict():
    assert outcome_of(DENSE, strict=True).judgement.holders == ["small_cells"]
    outcome = outcome_of(DENSE)
    rung = outcome.draft.rung
    assert outcome.judgement.passed and outcome.judgement.certified and rung != Rung(10, None)
    assert f"multiples of {rung.base}, not of 10" in outcome.result().notes[0]
    assert "held by small_cells" in outcome.judgement.verdicts["rungs"].findings[0].text


@pytest.mark.parametrize("rows", [DENSE, DENSE[:, :2] ^ True], ids=["dense", "sparse"])
def test_a_plugins_own_refusal_holds(rows):
    refusing = SimpleNamespace(__name__="own", bloomtally_audit=lambda case: Verdict("disclosing"))
    assert "own" in outcome_of(rows, Audits(small_cells, refusing)).judgement.holders


def test_a_job_stays_on_its_rung_and_seldom_tries_a_finer_one():
    tried = []
    spy = SimpleNamespace(__name__="spy", bloomtally_audit=lambda case: tried.append(1) or Verdict("passed"))
    prefix, random, attempts = Prefix(8, audits=Audits(small_cells, spy)), np.random.default_rng(0), []
    prefix.add_job("j", min_support="0.3")
    for size in (400, *[130] * 9):
        prefix.send(random.random((size, 8)) < 0.97)
        tried.clear()
        prefix.settle()
        attempts.append(len(tried))
    assert len(prefix.published) == 10
    assert min(attempts[0], attempts[9]) > 1 and attempts[1:9].count(1) >= 6


@pytest.mark.parametrize("seed", range(60 if LONG else 6))
def test_releases_of_the_same_baskets_prove_nothing_together(seed):
    random, prefix = np.random.default_rng(seed), Prefix(4)
    prefix.send(random.random((random.integers(120, 300), 4)) < random.uniform(0.6, 0.97, 4))
    for name, base, support in (("a", 10, "0.5"), ("b", 15, "0.1"), ("c", 12, "0.3")):
        prefix.add_job(name, min_support=support, terms=Terms(base=base))
        prefix.settle()
    assert len(prefix.published) >= 2 and not solver_proves(prefix.published)


def test_two_tables_that_are_each_certified_may_have_no_witness_in_common():
    # At a base of 10 the pair has 90 to 99 baskets, and at 11 it has 99 to 109. Tea has 100 to 109, and 99 to 109.
    rows = np.array([[True, True]] * 99 + [[True, False]] * 2 + [[False, False]] * 99)
    alone, together = Prefix(2), Prefix(2)
    for prefix, bases in ((alone, [11]), (together, [10, 11])):
        prefix.send(rows)
        for base in bases:
            prefix.add_job(f"by {base}", min_support="0.1", terms=Terms(base=base, strict=True))
            prefix.settle()
    assert alone.of("by 11") and together.of("by 10") and not together.of("by 11")


@needs_shared
@pytest.mark.parametrize(
    ("name", "support", "by_hand"),
    [("mushroom", "0.3", 2725), ("chess", "0.8", 19)]
    + [("bms-webview-2", "0.001", 7576), ("T10I4D100K", "0.001", 9628)] * LONG,
)
def test_real_data_that_has_no_witness_goes_out_coarser(name, support, by_hand):
    ground = ground_of(shared_baskets(name), PATIENT)
    outcome = release(Request("j", Query(min_support=support), Terms()), ground, Audits())
    assert outcome.judgement.passed and outcome.judgement.certified and len(outcome.case.release) >= by_hand
