"""Orders by id: the last version counts, and a cancellation is final."""

import polars as pl
import pytest

import bloomtally
from bloomtally import Producer
from bloomtally.counting import shard
from bloomtally.errors import InputError
from tests.support import plain
from tests.support.cli import read_counts, succeed
from tests.support.deployment import Deployment
from tests.support.waiting import eventually

BASKETS = plain.random_baskets(1, 600, items=8)
IDS = list(range(600))


def counts(deployment, **options):
    return deployment.owner.ask(min_count=1, rules=False, timeout=60, **options).counts


def stored(deployment):
    return sum(held.baskets for worker in deployment.workers.values() for held in worker.partitions())


def producer_of(deployment):
    return Producer(deployment.key.producer(), log=deployment.log)


def test_retracting_a_batch_brings_back_what_it_amended_even_in_a_job(deployment):
    """The number of baskets never changes here, so only their digest can tell a job that its counters are stale."""
    owner, amended = deployment.owner, [["other"]] * 300 + BASKETS[300:]
    owner.send(BASKETS, order_id=IDS)
    owner.send(amended[:300], order_id=IDS[:300], name="amendments")
    assert counts(deployment) == plain.frequent(amended, 1)
    owner.add_job("j", min_support=0.2, every="0s", uncertified=True)
    deployment.settled("j")

    owner.batches.retract("amendments")
    eventually(lambda: stored(deployment) == 600)
    assert counts(deployment) == plain.frequent(BASKETS, 1)
    owner.send(BASKETS * 2)
    deployment.settled("j")
    assert deployment.reader.latest("j").counts == plain.released(BASKETS * 3, "0.2")


def test_a_forgotten_order_leaves_answers_at_once_and_disks_within_a_day(deployment):
    deployment.owner.send([*BASKETS, ["private"]], order_id=[*IDS, "x"], name="all")
    with producer_of(deployment) as producer:
        producer.send(["tea"], order_id="kept")
        producer.cancel("x")
        producer.cancel("later")
    deployment.owner.send([["private"]], order_id=["later"])
    deployment.owner.batches.retract("live")  # A cancellation belongs to no batch.
    assert counts(deployment) == plain.frequent(BASKETS, 1)

    for _ in range(2):
        deployment.clock.ahead += 9 * 3600
        eventually(lambda: stored(deployment) == 600)
        deployment.restart()
        deployment.owner.send([["private"]], order_id=["x"])
        assert counts(deployment) == plain.frequent(BASKETS, 1)


def test_tags_outlive_retention(tmp_path):
    """An amendment may be dated earlier than what it amends, and so expire first."""
    with Deployment(tmp_path, partitions=1, worker={"retention": "2d"}) as deployment:
        now = deployment.clock.hour
        with producer_of(deployment) as producer:
            for name, hour, order in (
                ("first", now + 90, "a"),
                ("amended", now, "a"),
                ("old", now, "b"),
                ("new", now + 90, "b"),
            ):
                producer.send([name], time=hour * 3600, order_id=order)
                producer.flush()
        assert counts(deployment).keys() == {frozenset(["amended"]), frozenset(["new"])}

        deployment.clock.ahead += 100 * 3600
        eventually(lambda: stored(deployment) == 2)
        deployment.restart()
        for record in deployment.records("transactions")[:3]:  # A replay must not make an old version the last.
            deployment.log.append("bloomtally.transactions", 0, None, record.value)
        assert counts(deployment) == {frozenset(["new"]): 1}


def test_scattered_amendments_cost_a_job_only_their_own_baskets(deployment, monkeypatch):
    baskets, ids = BASKETS * 100, list(range(60_000))
    deployment.owner.send(baskets, order_id=ids)
    deployment.owner.add_job("j", min_support=0.2, every="0s", uncertified=True)
    deployment.settled("j")
    rows, real = [], shard.supports.count_pairs
    monkeypatch.setattr(
        shard.supports,
        "count_pairs",
        lambda parts, *rest: rows.append(sum(len(p.chosen) for p in parts)) or real(parts, *rest),
    )
    baskets[::100] = BASKETS
    deployment.owner.send(BASKETS * 2, order_id=[*ids[::100], *[None] * 600])
    deployment.settled("j")
    assert deployment.reader.latest("j").counts == plain.released(baskets + BASKETS, "0.2") and rows == [1800]


def test_a_file_means_the_same_here_as_through_a_worker(site):
    rows = [(n % 90_000, f"i{n % 7};j{n % 11}") for n in range(200_000)]  # Versions fall in different chunks.
    pl.DataFrame(rows, ["id", "items"], orient="row").write_csv(path := site.folder / "orders.csv")
    read = ["--item", "items", "--item-separator", ";", "--order-id", "id"]
    last = {order: items.split(";") for order, items in rows}
    succeed("mine", path, *read, "--min-count", 1, "--itemsets", local := site.folder / "local.jsonl")
    assert read_counts(local) == plain.frequent(list(last.values()), 1)

    site.worker()
    producing = ["--key", site.producer_key, *site.kafka]
    for again in ([], ["--again"]):
        succeed("send", path, *read, *again, *producing)
    assert site.counts("--min-count", 1) == read_counts(local)
    (ids := site.folder / "ids.txt").write_text("".join(f"{order}\r\n" for order in range(0, 90_000, 3)))
    assert "Forgot 30,000" in succeed("forget", ids, *producing).err
    assert site.counts("--min-count", 1) == plain.frequent([items for order, items in last.items() if order % 3], 1)


def test_ids_are_spelled_alike_on_every_way_in(deployment):
    deployment.owner.send([["a"], ["b"], ["c"]], order_id=[7.0, " café ", "x"])
    with producer_of(deployment) as producer:
        producer.send_many([["d"], ["e"], ["f"], ["f"]], order_id=["7", "cafe\u0301", None, None])
        for wrong in (lambda: producer.cancel(""), lambda: producer.send_many([["g"]], order_id=[1, 2])):
            with pytest.raises(InputError):
                wrong()
    assert counts(deployment) == bloomtally.mine([["c"], ["d"], ["e"], ["f"], ["f"]], min_count=1).counts
