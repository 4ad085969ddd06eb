"""Partitions that move between workers."""

import shutil

import numpy as np
import pytest

from bloomtally.counting.selection import Cut, Selection
from bloomtally.errors import WorkerError
from bloomtally.wire.exchange import Packed, Task
from tests.support import plain
from tests.support.deployment import Deployment
from tests.support.waiting import eventually

BASKETS = plain.random_baskets(1, 1000)
TOPIC = "bloomtally.transactions"


@pytest.fixture
def filled(tmp_path):
    """One worker, with baskets in both of its partitions."""
    with Deployment(tmp_path, partitions=2) as deployment:
        deployment.sent = []
        while not all(deployment.log.ends(TOPIC, [0, 1]).values()):
            deployment.owner.send(BASKETS, name="history")
            deployment.sent += BASKETS
        assert is_exact(deployment)
        yield deployment


def is_exact(deployment):
    return deployment.owner.ask(min_count=1, timeout=60).counts == plain.frequent(deployment.sent, 1)


def drop_from_kafka(deployment):
    for partition, end in deployment.log.ends(TOPIC, [0, 1]).items():
        deployment.log.expire(TOPIC, partition, end)


def add_worker(deployment):
    deployment.start("w1")
    eventually(lambda: [len(worker.partitions()) for worker in deployment.workers.values()] == [1, 1])


@pytest.mark.parametrize("rebuildable", [True, False])
def test_a_lost_partitions_folder_goes_only_if_kafka_could_rebuild_it(filled, rebuildable):
    add_worker(filled)
    assert is_exact(filled)
    rebuildable or drop_from_kafka(filled)
    filled.clock.ahead += 3700
    filled.owner.batches.retract("history", every=True)  # It must reach that folder too.
    folder = filled.folder / "w0/partition-1"
    eventually(
        lambda: not folder.exists() if rebuildable else max(s.stat().st_size for s in folder.glob("*.segment")) < 999
    )
    assert folder.exists() != rebuildable


def test_segments_that_kafka_no_longer_has_are_copied_to_a_new_worker(filled):
    drop_from_kafka(filled)
    assert [held.rebuildable for held in filled.owner.status()[0].partitions] == [False, False]
    add_worker(filled)
    with pytest.raises(WorkerError, match="partition 1 lacks offsets"):
        is_exact(filled)

    for name in ("w0", "w1"):
        filled.stop(name)
    shutil.rmtree(filled.folder / "w1/partition-1")
    shutil.copytree(filled.folder / "w0/partition-1", filled.folder / "w1/partition-1")
    filled.start("w0")
    add_worker(filled)
    assert is_exact(filled)


def test_a_new_publisher_keeps_the_numbers(filled):
    filled.owner.add_job("j", min_support=0.05, every="0s")
    assert filled.settled("j").number == 1
    filled.start("w1")
    filled.stop("w0", for_good=True)
    filled.owner.send(BASKETS[:50])
    assert filled.settled("j").number == 1
    filled.owner.send(BASKETS[50:])
    assert filled.settled("j").number == 2
    assert filled.reader.latest("j").counts == plain.released(filled.sent + BASKETS, "0.05")
    assert {release["job"] for release in filled.messages("results")} == {"j"}


def test_a_peer_answers_again_where_its_count_overlapped_anothers(tmp_path):
    """While a partition moves, two workers may both count it. The leader takes one, and asks for the other's rest."""
    with Deployment(tmp_path, workers=2, partitions=4) as deployment:
        deployment.owner.send(BASKETS)

        def peers():
            return [w for w in deployment.workers.values() if not w.membership.assignment.leading]

        eventually(lambda: [len(peer.ingest.snapshots) for peer in peers()] == [2])
        held = sorted(peers()[0].ingest.snapshots)
        nothing = Packed.of(np.empty(0, np.int32))
        selection = Selection(Cut(deployment.channel.offsets(4)))

        def answers(partitions):
            wanted = {"operation": "total", "selection": selection, "before": None, "items": nothing, "detail": nothing}
            deployment.channel.send("exchange", Task(id="task", partitions=partitions, ids=[], **wanted))
            return [message["partitions"] for message in deployment.messages("exchange") if "task" in message]

        eventually(lambda: answers(held) == [held], seconds=20)
        eventually(lambda: answers(held[:1]) == [held, held[:1]], seconds=20)
