"""What a reader can prove from whole streams of releases."""

import numpy as np
import pytest

from bloomtally.mining.query import Query
from bloomtally.release.drafts import Request
from bloomtally.release.pipeline import release
from bloomtally.release.terms import Terms
from bloomtally_audits import small_cells
from tests.audits.attacker import small_gains
from tests.release.simulation import Audits, Matrix, Published
from tests.release.streams import bounds_prove, breaches, solver_proves, stream
from tests.support.faults import LONG

SHORT_WRITES, LONG_WRITES = 16, 120
SOLVED_TOGETHER = 4  # Consecutive releases in one integer program.
FADING = 25  # A seed whose stream proves small groups if nothing but steps keeps its releases apart.


@pytest.mark.parametrize("seed", range(300) if LONG else [2, 3, 4, 5, 6, 7, 9, 14])
def test_a_stream_keeps_the_rule_and_proves_no_small_group(seed):
    prefix = stream(seed, LONG_WRITES if LONG and seed % 7 == 0 else SHORT_WRITES)
    published = prefix.published
    assert len(published) >= 3 and not breaches(prefix)
    assert not bounds_prove(prefix)
    start = np.random.default_rng(seed).integers(max(1, len(published) - SOLVED_TOGETHER + 1))
    assert not solver_proves(published[start : start + SOLVED_TOGETHER])


def test_an_item_that_fades_makes_releases_wait_and_then_go_on():
    assert bounds_prove(stream(FADING, LONG_WRITES, Audits(small_cells)))
    prefix = stream(FADING, LONG_WRITES)
    assert prefix.jobs["first"].waits and not bounds_prove(prefix)
    assert len(prefix.rows) - len(prefix.published[-1].covered) < 4 * prefix.memory.marks[-1].step


def test_without_the_rule_certified_releases_prove_small_groups():
    random = np.random.default_rng(0)
    rows = random.random((500, 6)) < 0.6
    request = Request("job", Query(min_support="0.05", rules=False), Terms())
    releases = []
    for baskets in 400 + np.cumsum(random.integers(1, 4, 30)):
        outcome = release(request, Matrix(rows[:baskets]).ground(), Audits())
        assert outcome.judgement.certified
        releases.append(Published("job", outcome.result(), 0, 1, np.arange(baskets)))
    assert not any(solver_proves([each]) for each in releases[:3])
    assert small_gains(releases)


def test_the_solver_takes_releases_together():
    rows = np.array([[True]] * 50 + [[False]] * 50 + [[True]] * 98 + [[False]] * 2)
    request = Request("job", Query(min_count=10, rules=False), Terms(base=1, min_group=1))
    results = (release(request, Matrix(rows[:baskets]).ground(), Audits()).result() for baskets in (100, 200))
    first, second = (Published("job", result, 0, 1, np.arange(result.baskets)) for result in results)
    assert not solver_proves([first]) and not solver_proves([second])
    assert solver_proves([first, second])
