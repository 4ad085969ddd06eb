"""No count falls for a few baskets."""

from itertools import pairwise

import numpy as np
import pytest

from bloomtally.release.terms import Terms
from tests.release.simulation import Prefix

RARE = [0, 1]  # Items that no new basket has.


def true_count(prefix, release, itemset):
    return int(prefix.rows[release.covered][:, [int(name[1:]) for name in itemset]].all(axis=1).sum())


@pytest.mark.parametrize("seed", range(24))
def test_erasing_up_to_four_baskets_moves_no_count_down(seed):
    random, prefix = np.random.default_rng(seed), Prefix(5, seed)
    prefix.add_job("fine", min_support="0.02")
    prefix.add_job("coarse", min_support="0.05", terms=Terms(base=[10, 20][seed % 2]))
    prefix.send(random.random((1500, 5)) < 0.5)
    prefix.settle()
    erased = np.flatnonzero(prefix.rows[:, RARE].all(axis=1))[: 1 + seed % 4]
    (prefix.cancel if seed % 3 else prefix.retract)(erased)
    prefix.send(random.random((600, 5)) < [0, 0, 0.5, 0.5, 0.5])
    prefix.settle()
    for job in prefix.jobs:
        before, after = prefix.of(job)
        base, counts = after.result.base, after.counts
        for itemset, count in before.counts.items():
            kept = count // base * base
            assert counts.get(itemset, 0) >= kept or kept < after.result.min_count, (job, itemset)
        for itemset, count in counts.items():
            assert count - after.result.slack <= true_count(prefix, after, itemset) < count + base
            assert all(counts.get(itemset - {item}, after.result.baskets) >= count for item in itemset)


def test_a_count_on_the_threshold_stays_and_falls_only_with_the_fifth_basket():
    prefix = Prefix(2)
    prefix.add_job("j", min_count=50)
    rum = prefix.send(np.tile([True, False], (50, 1)))
    for erased in (rum[:0], rum[:2], rum[2:4], rum[4:5]):
        prefix.cancel(erased)
        prefix.send(np.tile([False, True], (len(prefix.rows) + 200, 1)))
        prefix.settle()
    assert [release.counts.get(frozenset(["i0"])) for release in prefix.published] == [50, 50, 50, None]
    assert all(past.table.certified for past in prefix.memory.footprints)
    assert [release.result.slack for release in prefix.published] == [0, 4, 4, 4]


def test_without_removals_counts_are_plainly_rounded_even_at_an_older_cut():
    random, prefix = np.random.default_rng(0), Prefix(5)
    prefix.add_job("slow", min_support="0.01")
    prefix.add_job("quick", min_support="0.1")
    for _ in range(3):
        prefix.send(random.random((1100, 5)) < 0.5)
        prefix.attempt(prefix.jobs["quick"])()
        decide = prefix.attempt(prefix.jobs["slow"])
        prefix.send(random.random((130, 5)) < 0.5)
        assert prefix.attempt(prefix.jobs["quick"])() and decide()
    for release in prefix.published:
        assert all(count == true_count(prefix, release, s) // 10 * 10 for s, count in release.counts.items())
    assert all(len(a.covered) < len(b.covered) for a, b in pairwise(prefix.of("slow")))


def test_the_total_stays_above_an_item_that_every_basket_has():
    prefix = Prefix(2)
    prefix.add_job("j", min_support="0.1")
    batches = [prefix.send(np.random.default_rng(n).random((n, 2)) < [2, 0.5]) for n in (408, 300)]
    prefix.settle()
    prefix.retract(batches[1])
    prefix.settle()
    release = prefix.published[-1]
    assert release.counts[frozenset(["i0"])] == release.result.baskets == 410


def test_an_erasure_from_before_a_window_takes_no_history_from_the_job_beside_it():
    random, prefix = np.random.default_rng(0), Prefix(5)
    prefix.add_job("all", min_support="0.02")
    prefix.add_job("window", window=1, min_support="0.02")
    old = prefix.send(random.random((500, 5)) < 0.4)  # Exactly a step.
    prefix.hour = 1
    prefix.send(random.random((1000, 5)) < 0.4)
    prefix.settle()
    prefix.cancel(old[:1])
    prefix.send(random.random((530, 5)) < 0.4)
    prefix.attempt(prefix.jobs["all"])()
    assert [len(release.covered) for release in prefix.of("all")] == [1500, 2029]


@pytest.mark.parametrize("first", ["older", "newer"])
def test_no_count_falls_between_two_jobs_whose_audits_overlap(first):
    random, prefix = np.random.default_rng(0), Prefix(3)
    for name in ("older", "newer"):
        prefix.add_job(name, min_support="0.02")
    prefix.send(random.random((1000, 3)) < [0.4, 0.4, 0])
    rare = prefix.send(np.tile([False, False, True], (60, 1)))
    deciding = {"older": prefix.attempt(prefix.jobs["older"])}
    prefix.cancel(rare[:1])
    prefix.send(random.random((540, 3)) < [0.4, 0.4, 0])
    deciding["newer"] = prefix.attempt(prefix.jobs["newer"])
    assert deciding.pop(first)() and not deciding.popitem()[1]()
    prefix.settle()
    assert {release.job for release in prefix.published} == {"older", "newer"}
    assert len({release.counts[frozenset(["i2"])] for release in prefix.published}) == 1
