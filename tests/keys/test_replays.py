"""Whoever can write to Kafka can play any record again, or write junk. Neither changes anything."""

import os
import random
import shutil
import tracemalloc

import pytest

from bloomtally import Reader
from bloomtally.encoding.encoder import positions_of
from bloomtally.transport.topics import topics
from bloomtally.wire.control import Announcement, Batch, Item
from bloomtally.wire.seals import Seal, seal_message
from tests.keys.world import STANDING, dump, numbers_for, world
from tests.support import plain
from tests.support.waiting import eventually


def state_of(deployment):
    owner = deployment.owner
    counts = owner.ask(min_count=1, timeout=80).counts
    reports = [deployment.settled(job) for job in ("both", "own")]
    jobs = {name: job for worker in deployment.workers.values() for name, job in worker.schedule.standings.items()}
    newest = Reader(deployment.key.reader("acme"), log=deployment.log).latest("both")
    return {
        "counts": counts,
        "jobs": {name: standing.job for name, standing in jobs.items()},
        "numbers": [report.number for report in reports],
        "newest": (newest.number, newest.counts),
        "the removed reader's": numbers_for(deployment, "bolt"),
    }


def answered(deployment):
    return deployment.metric("questions_total", outcome="answered")


@pytest.mark.parametrize("order", ["backwards", "shuffled"])
def test_replays_change_nothing_for_a_live_worker_or_a_fresh_one(tmp_path, order):
    with world(tmp_path) as deployment:
        before, log, captured = state_of(deployment), deployment.log, dump(deployment)
        assert before["counts"] == plain.frequent(STANDING, 1) and before["jobs"].keys() == {"both", "own"}
        questions = answered(deployment)
        captured.reverse() if order == "backwards" else random.Random(0).shuffle(captured)
        for own_role, own_partition, record in captured:
            for role, topic in topics(2).items():
                for partition in range(topic.partitions):
                    if (role, partition) != (own_role, own_partition):
                        log.append(f"bloomtally.{role}", partition, record.key, record.value)
        for role, partition, record in captured:
            log.append(f"bloomtally.{role}", partition, record.key, record.value)
        assert state_of(deployment) == before and answered(deployment) == questions + 1

        for name in list(deployment.workers):
            deployment.stop(name, for_good=True)
            shutil.rmtree(tmp_path / name)
        for role in ("control", "ledger"):
            log.compact(f"bloomtally.{role}")
        deployment.start()
        assert state_of(deployment) == before and answered(deployment) == 1
        assert deployment.metric("rejects_total", reason="seal") > 100 and deployment.metric("repeated_baskets_total")


def test_a_label_that_does_not_open_blocks_nothing(deployment):
    owner, positions = deployment.owner, positions_of(deployment.key, ["odd"])[0].tolist()
    batch = Batch(id="a" * 16, kind="stream", name="AAAA", time=0)
    deployment.channel.send("control", Announcement(items=[Item(positions, "AAAA")]), batch)
    owner.send([["odd", "tea"]])
    odd, tea = sorted(max(owner.ask(min_count=1, rounds="owner").counts, key=len))
    assert odd.startswith("(unreadable ") and tea == "tea" and owner.batches.retract("a" * 16)


def test_junk_costs_a_bounded_amount_of_memory_and_of_rejects(deployment):
    owner, log = deployment.owner, deployment.log
    owner.send(baskets := plain.random_baskets(1, 200))
    assert owner.ask(min_count=1).baskets == 200
    # It has this key's header, so it gets as far as the cipher.
    junk = seal_message(deployment.key, Seal.PRIVATE, b"", b"")[:13] + os.urandom(900_000)
    frames = [b"BTS\x02\x06" + junk[5:13] + os.urandom(600) for _ in range(20_000)]
    tracemalloc.start()
    for _ in range(300):
        log.append("bloomtally.control", 0, b"key", junk)
    eventually(lambda: deployment.metric("rejects_total", reason="seal") == 300)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    for frame in frames:
        log.append("bloomtally.transactions", 0, None, frame)

    assert owner.ask(min_count=1).counts == plain.frequent(baskets, 1) and peak < 20 << 20
    eventually(lambda: sum(reject["records"] for reject in deployment.messages("rejects")) == 20_300)
    assert len(deployment.records("rejects")) < 100
