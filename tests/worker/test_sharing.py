"""Jobs and questions start from each other's counters, and the answers stay exact."""

from functools import partial
from types import SimpleNamespace

import pytest

from bloomtally import Producer
from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.values import baskets_of
from bloomtally.client.local.miner import LocalMiner
from bloomtally.client.period import Period
from bloomtally.counting import supports
from bloomtally.counting.tally import Tally
from bloomtally.limits import Limits
from bloomtally.mining.search import grow
from tests.support import plain
from tests.support.deployment import Deployment
from tests.support.waiting import eventually

BASKETS = plain.random_baskets(1, 4000)
MORE = plain.random_baskets(2, 300, items=15)


@pytest.fixture
def visited(monkeypatch):
    """The number of rows that each count went over."""
    visited = []

    def watched(count, parts, *arguments):
        visited.append(sum(int(part.chosen.sum()) for part in parts))
        return count(parts, *arguments)

    for name in ("count_sets", "count_pairs"):
        monkeypatch.setattr(supports, name, partial(watched, getattr(supports, name)))
    return visited


@pytest.mark.parametrize("workers", [1, 3])
def test_a_question_that_is_asked_again_counts_only_what_is_new(tmp_path, visited, workers):
    with Deployment(tmp_path, workers=workers) as deployment:
        owner = deployment.owner
        owner.send(BASKETS)
        owner.ask(min_count=40)
        visited.clear()
        assert owner.ask(min_count=40).counts == plain.frequent(BASKETS, 40)
        assert owner.ask(min_count=200).counts == plain.frequent(BASKETS, 200)
        assert not any(visited)

        owner.ask(min_count=40)
        owner.send([["i0"]] * 50)
        visited.clear()
        assert owner.ask(min_count=40).counts == plain.frequent(BASKETS + [["i0"]] * 50, 40)
        assert sum(visited) and max(visited) <= 50
        owner.send(MORE)
        assert owner.ask(min_count=5).counts == plain.frequent(BASKETS + [["i0"]] * 50 + MORE, 5)


def test_a_question_and_a_second_job_take_over_a_jobs_counters(tmp_path, visited):
    with Deployment(tmp_path) as deployment:
        owner = deployment.owner
        owner.send(BASKETS)
        owner.add_job("first", min_count=100, every="0s", uncertified=True)
        assert deployment.settled("first").state == "released"
        visited.clear()
        owner.add_job("second", min_count=200, every="0s", uncertified=True)
        assert deployment.settled("second").state == "released"
        assert owner.ask(min_count=100).counts == plain.frequent(BASKETS, 100)
        assert not any(visited)
        assert deployment.reader.latest("second").counts == plain.released(BASKETS, "0.05")


def test_counters_of_baskets_that_were_erased_since_are_not_used(tmp_path):
    with Deployment(tmp_path) as deployment:
        owner = deployment.owner
        owner.send(BASKETS, order_id=list(range(len(BASKETS))))
        owner.ask(min_count=40)
        with Producer(deployment.key, log=deployment.log) as producer:
            for order in range(100):
                producer.cancel(order)

        def stored_a_day_later():
            deployment.clock.ahead += 86_400
            return sum(held.baskets for held in deployment.workers["w0"].partitions())

        eventually(lambda: stored_a_day_later() == len(BASKETS) - 100)
        assert owner.ask(min_count=40).counts == plain.frequent(BASKETS[100:], 40)


@pytest.mark.parametrize("workers", [1, 3])
def test_items_that_no_basket_holds_get_no_counter(tmp_path, workers):
    with Deployment(tmp_path, workers=workers) as deployment:
        owner = deployment.owner
        owner.send([[f"old {item}"] for item in range(5000)], name="old")
        owner.batches.retract("old")
        owner.send(BASKETS)
        owner.add_job("j", min_support="0.1", every="0s", uncertified=True)
        assert deployment.settled("j").state == "released"
        assert 0 < sum(deployment.metric("candidates", name) for name in deployment.workers) < 200
        assert deployment.reader.latest("j").counts == plain.released(BASKETS, "0.1")


@pytest.mark.parametrize("workers", [1, 3])
def test_closed_and_maximal_sets_come_through_workers_without_their_subsets(tmp_path, workers):
    long = [f"long {item}" for item in range(40)]
    baskets = BASKETS + [long] * 50 + [long[:30]] * 20
    with Deployment(tmp_path, workers=workers) as deployment:
        deployment.owner.send(baskets)
        for kind, own in (("closed", {40: 50, 30: 70}), ("maximal", {40: 50})):
            expected = plain.condensed(plain.frequent(BASKETS, 40), kind)
            expected |= {frozenset(long[:size]): count for size, count in own.items()}
            mined = deployment.owner.ask(min_count=40, consequent=["long 35"], **{kind: True})
            assert mined.counts == expected
            (rule,) = mined.rules.rows(named=True)
            assert (set(rule["antecedents"]), rule["confidence"]) == (set(long) - {"long 35"}, 1)


def test_a_peer_that_is_behind_on_control_still_gives_every_item(tmp_path, monkeypatch):
    with Deployment(tmp_path, workers=2, partitions=4) as deployment:
        deployment.owner.send(baskets := [["a"]] * 50)
        deployment.owner.ask(min_count=5)
        (peer,) = (worker for worker in deployment.workers.values() if not worker.membership.assignment.leading)
        behind = peer.follower.view
        for_leader = SimpleNamespace(view=behind, at_end=peer.follower.at_end)
        monkeypatch.setattr(peer._for_leader, "_follower", for_leader)
        with Producer(deployment.key, log=deployment.log) as producer:
            for number in range(8):  # Frames go to each partition in turn.
                producer.send_many(new := [[f"new {number}", "a"]] * 20)
                producer.flush()
                baskets = baskets + new
                assert deployment.owner.ask(min_count=5).counts == plain.frequent(baskets, 5)


def test_borrowed_counters_never_take_a_search_past_a_limit():
    shard = LocalMiner(baskets_of(BASKETS, ReadOptions()), Period(), Limits())
    large = Tally(shard.shard, shard.scope, 1 << 30)
    counters = large.kept(grow(large, large.items(), 1, Limits()))
    small = Tally(shard.shard, shard.scope, counters.bytes // 2, counters)
    search = grow(small, small.items(), 1000, Limits())
    assert len(search.frequent) == len(plain.frequent(BASKETS, 1000))
    assert small.kept(search).bytes < counters.bytes // 2
