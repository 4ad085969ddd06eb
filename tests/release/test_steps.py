"""The step rule, case by case."""

import numpy as np
import pytest

from bloomtally.release import memory
from bloomtally.release.marks import EARLIEST, LATEST
from bloomtally.release.terms import Terms
from tests.release.simulation import Prefix
from tests.release.streams import breaches

CHANCES = np.array([0.5, 0.4, 0.3])
YEAR = 8760


def rows(count, seed=0):
    return np.random.default_rng([seed, count]).random((count, 3)) < CHANCES


def sizes(prefix, job="j"):
    prefix.settle()
    assert not breaches(prefix)
    return [len(release.covered) for release in prefix.of(job)]


@pytest.fixture
def prefix():
    prefix = Prefix(3)
    prefix.add_job("j", min_support="0.01")
    return prefix


def test_a_job_waits_for_100_baskets_and_then_for_a_step(prefix):
    prefix.send(rows(99))
    assert sizes(prefix) == []
    prefix.send(rows(30))
    assert sizes(prefix) == [129]
    prefix.send(rows(999))
    assert sizes(prefix) == [129]
    assert 1 <= prefix.turn(prefix.jobs["j"]).planner.wanted() <= 21
    prefix.send(rows(21))
    assert sizes(prefix) == [129, 1149]


def test_a_job_with_no_support_takes_its_step_from_its_rarest_set():
    prefix = Prefix(3)
    prefix.add_job("j", min_count=100)
    prefix.send(rows(2000))
    prefix.settle()
    assert prefix.memory.marks[0].step == -(-10 * 2000 // min(prefix.published[0].counts.values()))


def test_a_new_job_reuses_the_cut_of_another(prefix):
    prefix.send(rows(2000))
    prefix.settle()
    prefix.send(rows(50))
    prefix.add_job("other", min_support="0.05")
    assert sizes(prefix, "other") == [2000]
    prefix.send(rows(200))
    assert (sizes(prefix, "other"), sizes(prefix)) == ([2000, 2250], [2000])


def test_the_change_is_net(prefix):
    first = prefix.send(rows(3000))
    prefix.settle()
    prefix.send(prefix.rows[first[1:]])
    prefix.retract(first)
    assert sizes(prefix) == [3000]
    assert 1001 <= prefix.turn(prefix.jobs["j"]).planner.wanted() <= 1021


def test_an_amendment_is_not_taken_for_no_change(prefix):
    prefix.send(rows(3000))
    prefix.settle()
    prefix.retract([7])
    prefix.send(rows(1))
    prefix.add_job("other", min_support="0.05")
    assert sizes(prefix, "other") == []


def test_a_retracted_double_goes_back_to_the_release_before_it(prefix):
    prefix.send(rows(3007))
    prefix.settle()
    double = prefix.send(prefix.rows)
    prefix.settle()
    prefix.send(rows(3))
    prefix.retract(double)
    assert sizes(prefix) == [3007, 6014, 3007]
    assert prefix.published[0].counts == prefix.published[2].counts


def test_a_job_never_goes_back_for_a_small_retraction(prefix):
    prefix.send(rows(2000))
    prefix.settle()
    later = prefix.send(rows(1020))
    prefix.settle()
    prefix.retract(later[:30])
    assert sizes(prefix) == [2000, 3020]


@pytest.mark.parametrize("take_back", ["cancel", "retract"])
def test_a_flow_of_removals_starves_neither_job(prefix, take_back):
    prefix.add_job("coarse", min_support="0.04")
    random = np.random.default_rng(0)
    for write in range(100):
        prefix.send(rows(50, write))
        getattr(prefix, take_back)(random.choice(len(prefix.rows), 1))
        prefix.settle()
    assert len(sizes(prefix)) >= 4 and len(sizes(prefix, "coarse")) >= 16


def test_a_window_covers_only_the_period_that_it_states():
    prefix = Prefix(3)
    prefix.add_job("j", min_support="0.1", window=24)
    prefix.send(rows(99), -20 * YEAR)
    prefix.send(rows(99), 70 * YEAR)
    prefix.send(rows(192))
    assert sizes(prefix) == [192]
    assert (prefix.published[0].since, prefix.published[0].until) == (-23, 1)


def test_a_window_under_a_step_reaches_back_and_moves_by_steps():
    prefix = Prefix(3)
    prefix.add_job("j", min_support="0.01", window=2)
    for prefix.hour in range(30):
        prefix.send(rows(150, prefix.hour))
        prefix.settle()
    last = prefix.published[-1]
    assert all(1000 <= size < 2200 for size in sizes(prefix)[1:]) and last.since < last.until - 2
    assert last.since > 10


def test_a_first_hour_keeps_clear_of_an_earlier_cut(prefix):
    prefix.send(rows(2000), 0)
    prefix.send(rows(1500), 1)
    prefix.send(rows(3), 2)
    prefix.settle()
    prefix.send(rows(1500), 2)
    prefix.hour = 2
    prefix.add_job("window", min_support="0.01", window=1)
    assert sizes(prefix, "window") == [3003]  # From hour 2 it would share just 3 baskets with the first release.


@pytest.mark.parametrize("order", [("j", "window"), ("window", "j")])
def test_a_few_strays_never_tell_a_window_from_all_of_history(prefix, order):
    prefix.add_job("window", min_support="0.01", window=24)
    prefix.send(rows(2), -YEAR)
    prefix.send(rows(2), YEAR)
    prefix.send(rows(2000))
    for name in order:
        assert prefix.attempt(prefix.jobs[name])()
    one, other = prefix.published
    assert np.array_equal(one.covered, other.covered) and not breaches(prefix)
    assert (prefix.of("j")[0].since, other.until) == (EARLIEST, LATEST if order[0] == "j" else 1)


def test_a_back_fill_outside_a_window_holds_nobody_up(prefix):
    prefix.add_job("window", min_support="0.01", window=24)
    prefix.send(rows(2000))
    prefix.settle()
    prefix.send(rows(3000), -YEAR)
    assert (sizes(prefix), sizes(prefix, "window")) == ([2000, 5000], [2000])


def test_baskets_that_expire_leave_by_whole_steps(prefix):
    for prefix.hour in range(40):
        prefix.floor = prefix.hour - 20
        prefix.send(rows(300, prefix.hour))
        prefix.settle()
    assert len(sizes(prefix)) >= 9 and prefix.published[-1].since >= 15


def test_a_release_gives_way_to_one_decided_during_its_audits(prefix):
    prefix.add_job("other", min_support="0.02")
    for more, stands in ((0, False), (5, False), (600, True)):
        prefix.send(rows(2000, more))
        decide = prefix.attempt(prefix.jobs["j"])
        prefix.send(rows(more))
        assert prefix.attempt(prefix.jobs["other"])()
        assert decide() == stands
    assert not breaches(prefix)


def test_the_rule_outlasts_the_tables(prefix, monkeypatch):
    monkeypatch.setattr(memory, "MAX_TABLES", 4)
    prefix.add_job("j", min_support="0.1", terms=Terms(uncertified=True))
    batches = []
    for write in range(8):
        batches.append(prefix.send(rows(400, write)))
        prefix.settle()
    assert (len(prefix.memory.footprints), len(prefix.memory.marks)) == (4, 8)
    prefix.retract(np.concatenate(batches[1:])[3:])
    assert len(sizes(prefix)) == 8


def test_a_window_whose_step_follows_from_its_size_does_not_grow():
    random, prefix = np.random.default_rng(0), Prefix(12)
    prefix.add_job("j", window=2, min_count=10)
    for hour in range(60):
        prefix.hour = hour
        prefix.send(random.random((random.integers(60, 140), 12)) < 0.15)
        prefix.settle()
    assert len(prefix.published) > 15 and max(release.until - release.since for release in prefix.published) <= 3
