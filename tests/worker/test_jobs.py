"""Standing jobs, over the log in memory."""

import numpy as np
import polars as pl
import pytest
from msgspec.structs import replace

from bloomtally.counting import shard
from bloomtally.errors import InputError, LimitError
from bloomtally.store import matches
from bloomtally.worker.jobs.ledger import Ledger
from tests.support import plain
from tests.support.deployment import Deployment
from tests.support.shared import needs_shared, shared_baskets
from tests.support.waiting import eventually

EARLY, LATE = plain.random_baskets(1, 600, items=8), plain.random_baskets(2, 900, items=14)


def newest(deployment, job="j"):
    report = deployment.settled(job)
    assert report.state == "released", report
    return deployment.reader.latest(job)


def timed(deployment, baskets, hours_ago, name=None):
    frame = pl.DataFrame({"items": baskets}).with_columns(at=(deployment.clock.hour - hours_ago) * 3600)
    return deployment.owner.send(frame, item="items", time="at", name=name)


@needs_shared
def test_retail_in_pieces_ends_on_the_rounded_plaintext_result(deployment):
    baskets = shared_baskets("retail")
    deployment.owner.add_job("j", min_support="0.1%", every="0s", rules=False, uncertified=True)
    deployment.owner.send(baskets[:200])
    first = newest(deployment)
    assert first.counts == plain.released(baskets[:200], "0.001")
    for piece in np.array_split(np.arange(200, len(baskets)), 4):
        deployment.owner.send(baskets[piece[0] : piece[-1] + 1])
        deployment.settled("j")
    last = newest(deployment)
    assert last.counts == plain.released(baskets, "0.001") and last.number >= 3
    assert set().union(*last.counts) - set().union(*baskets[:40_000])  # Some of its items only came late.


def test_known_candidates_cost_only_the_new_baskets(deployment, monkeypatch):
    deployment.owner.add_job("j", min_support=0.05, every="0s")
    deployment.owner.send(EARLY * 5)
    newest(deployment)

    def spy(module, name, seen, rows_of):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda first, *rest: seen.append(rows_of(first)) or real(first, *rest))

    counted, matched = [], []
    for name in ("count_sets", "count_pairs"):
        spy(shard.supports, name, counted, lambda parts: sum(part.chosen.sum() for part in parts))
    spy(matches, "match", matched, lambda slices: slices.rows)
    deployment.owner.send(EARLY)  # The same shares, so the same candidates.
    assert newest(deployment).counts == plain.released(EARLY * 6, "0.05")
    assert set(counted) == set(matched) == {len(EARLY)}

    deployment.owner.send(burst := [["i7", "new"]] * 600)  # Late candidates, which are counted back.
    assert newest(deployment).counts == plain.released(EARLY * 6 + burst, "0.05")
    assert 7 * len(EARLY) in counted


@pytest.mark.parametrize("when", ["before", "between", "after"])
def test_listed_candidates_whenever_they_come(deployment, when):
    listed, owner = [["i0", "i1", "i2"], ["i9", "i0"], ["never"]], deployment.owner
    for moment, baskets in (("before", EARLY), ("between", LATE), ("after", [])):
        if moment == when:
            owner.add_job("j", candidates=listed, every="0s")
            deployment.settled("j")
        baskets and owner.send(baskets)
    exact = {s: n for s, n in plain.frequent(EARLY + LATE, 1).items() if any(s <= set(row) for row in listed)}
    assert newest(deployment).counts == {s: n // 10 * 10 for s, n in exact.items() if n >= 10}
    assert owner.ask(candidates=listed).counts == owner.ask(candidates=listed, rounds="owner").counts == exact
    assert owner.count(listed) == [exact.get(frozenset(row), 0) for row in listed]


def test_an_item_announced_after_its_baskets_is_counted_back(deployment, monkeypatch):
    owner = deployment.owner
    with monkeypatch.context() as patch:
        patch.setattr(owner, "announce", lambda names, _, real=owner.announce: real([n for n in names if n != "i1"]))
        owner.send(EARLY)
    assert frozenset(["i1"]) not in owner.ask(min_count=1).counts
    owner.announce(["i1"])
    assert owner.ask(min_count=1).counts == plain.frequent(EARLY, 1)


def test_nothing_exact_rides_along(deployment):
    deployment.owner.add_job("j", min_support=0.02, min_confidence=0.2, every="0s")
    deployment.owner.send(LATE[:777])
    released = newest(deployment)
    (message,) = deployment.messages("results")
    counts = [value for row in message["itemsets"] + message["rules"] for name, value in row.items() if "count" in name]
    assert message["baskets"] == 770 and not any(count % 10 for count in counts)
    ids = [deployment.owner.id_of(name) for name in released.result.names]
    assert ids == sorted(ids)  # Not the order of exact counts, nor of arrival.
    assert not {"cut", "scope", "verdicts"} & message.keys()
    for rule in released.rules.to_dicts():
        left, both = set(rule["antecedents"]), {*rule["antecedents"], *rule["consequents"]}
        assert rule["confidence_at_least"] <= sum(both <= set(b) for b in LATE[:777]) / sum(
            left <= set(b) for b in LATE[:777]
        )


def test_a_release_waits_for_new_baskets_and_for_its_time(deployment):
    deployment.owner.add_job("j", min_support=0.1, every="0s")
    deployment.owner.send(EARLY[:99])
    assert deployment.settled("j").state == "waiting"
    deployment.owner.send(EARLY[99:200])
    deployment.owner.add_job("slow", min_support=0.2, every="10m")
    assert newest(deployment).baskets == newest(deployment, "slow").baskets == 200
    deployment.owner.send(EARLY[200:299])
    assert newest(deployment).number == 1 and 1 <= deployment.report("j").waits_for <= 21

    deployment.owner.send(EARLY[299:])
    assert newest(deployment).baskets == 600
    deployment.restart()
    assert (deployment.settled("slow").number, deployment.settled("j").number) == (1, 2)
    assert deployment.report("slow").waits_for == 100 + deployment.workers["w0"].schedule.standings["slow"].few
    deployment.clock.ahead += 601
    eventually(lambda: deployment.reader.latest("slow").baskets == 600)


def test_after_a_retraction_a_release_waits_for_new_baskets(deployment):
    owner = deployment.owner
    owner.send(EARLY)
    owner.send(LATE[:7], name="slip")
    owner.add_job("j", min_support=0.1, every="0s")
    newest(deployment)
    owner.batches.retract("slip")
    owner.add_job("other", min_support=0.2, every="0s")
    assert (deployment.settled("j").number, deployment.settled("other").number) == (1, 0)
    owner.send(LATE)
    assert newest(deployment).counts == plain.released(EARLY + LATE, "0.1")


def test_a_window_follows_the_clock(deployment):
    deployment.owner.add_job("j", min_support=0.05, every="0s", window="2d")
    timed(deployment, EARLY[:200], 100)
    timed(deployment, EARLY[200:], 30)
    timed(deployment, LATE[:500], 0)
    timed(deployment, LATE[500:], -20)
    released = newest(deployment)
    assert released.counts == plain.released(EARLY[200:] + LATE[:500], "0.05")
    assert (released.until - released.since).total_seconds() == 48 * 3600
    deployment.clock.ahead += 24 * 3600
    assert newest(deployment).counts == plain.released(LATE, "0.05")
    assert deployment.owner.ask(min_count=1, window="3h").baskets == 0


def test_retention_deletes_old_baskets_and_says_so(tmp_path):
    with Deployment(tmp_path, worker={"retention": "2d"}) as deployment:
        timed(deployment, EARLY, 40)
        timed(deployment, LATE, 1)
        deployment.owner.add_job("j", min_support=0.05, every="0s")
        deployment.owner.add_job("long", min_support=0.05, every="0s", window="3d")
        assert newest(deployment).baskets == 1500 and "worker.retention" in deployment.settled("long").detail
        with pytest.raises(InputError, match="shorten --window"):
            deployment.owner.ask(min_count=1, window="3d")
        deployment.clock.ahead += 34 * 3600  # A day past their expiry, which is when a segment that they share goes.
        eventually(lambda: sum(p.baskets for p in deployment.workers["w0"].partitions()) == len(LATE))
        assert newest(deployment).counts == plain.released(LATE, "0.05")

        deployment.settings = {}  # Without the setting, the answer still starts where the baskets do.
        deployment.restart()
        mined = deployment.owner.ask(min_count=1)
        assert mined.baskets == len(LATE) and "from the first basket" not in " ".join(mined.notes)


def test_a_job_past_a_limit_is_refused_alone_and_tried_again(tmp_path):
    with Deployment(tmp_path, limits={"itemsets": 300, "jobs": 2}) as deployment:
        owner = deployment.owner
        owner.add_job("j", min_support=0.3, every="0s", uncertified=True)
        owner.add_job("small", min_support=0.3, every="0s", max_length=1)
        owner.send(plain.sets("abcdefghij*200"))
        assert "--max-length" in deployment.settled("j").detail and newest(deployment, "small")
        assert deployment.metric("job_held", job_name="j") == 1
        with pytest.raises(LimitError, match="--min-support"):
            owner.ask(min_support=0.3)
        with pytest.raises(LimitError, match="2 jobs"):
            owner.add_job("third", min_support=0.3)
        owner.send(plain.sets("x*800"))
        assert not newest(deployment).certified


def test_jobs_share_the_memory_limit(tmp_path):
    with Deployment(tmp_path, limits={"memory_mb": 1}) as deployment:
        deployment.owner.send(plain.sets("abcdefghijklmn*200"))  # 16,383 counters fit once, not twice.
        for name in ("j", "second"):
            deployment.owner.add_job(name, min_support=0.5, every="0s", uncertified=True, rules=False)
            deployment.settled(name)
        assert len(newest(deployment).counts) == 16_383 and "memory_mb" in deployment.settled("second").detail


def test_hidden_sets_never_reach_readers(deployment):
    deployment.owner.add_job("j", min_support=0.02, min_confidence=0, every="0s", hide=[["i0", "i1"]])
    deployment.owner.send(LATE * 3)
    released = newest(deployment)
    assert released.counts == {s: n for s, n in plain.released(LATE * 3, "0.02").items() if not s >= {"i0", "i1"}}
    assert not any({"i0", "i1"} <= {*row["antecedents"], *row["consequents"]} for row in released.rules.to_dicts())


def test_a_jobs_options_see_only_the_rounded_table(deployment):
    deployment.owner.add_job("j", min_support=0.1, closed=True, containing="p", every="0s", uncertified=True)
    deployment.owner.send(plain.sets("pq*100 p*5 r*95"))
    assert newest(deployment).counts == {frozenset("pq"): 100}  # Exactly, p would be closed too.
    deployment.owner.add_job("j", top=2, every="0s", uncertified=True)
    assert list(newest(deployment).counts.values()) == [100, 100]


def test_the_first_decision_wins_and_the_ledger_stays_small(deployment):
    deployment.owner.add_job("j", min_support=0.1, every="0s")
    for _ in range(8):
        deployment.owner.send(EARLY[:150])
        deployment.settled("j")
    winner = Ledger(deployment.channel).read().latest["j"]
    records = deployment.records("ledger")
    deployment.channel.send("ledger", replace(winner, id="1" * 16), replace(winner, id="2" * 16, serial=2, number=9))
    for record in records:  # Played again, so that compaction leaves the losers first.
        deployment.log.append("bloomtally.ledger", 0, record.key, record.value)
    deployment.log.compact("bloomtally.ledger")

    history = Ledger(deployment.channel).read()
    assert history.latest["j"] == winner and [mark.cover.baskets for mark in history.memory.marks] == [
        *range(150, 1201, 150)
    ]
    assert sum(message["type"] == "decision" for message in deployment.messages("ledger")) == 1 + 2


def test_a_release_that_was_decided_but_not_published_goes_out_after_a_restart(deployment):
    deployment.owner.add_job("j", min_support=0.1, every="0s")
    deployment.owner.send(EARLY)
    deployment.settled("j")
    (published,) = deployment.messages("results")
    deployment.stop()
    deployment.log.expire("bloomtally.results", 0, 1)
    deployment.start()
    deployment.settled("j")
    assert deployment.messages("results") == [published]
