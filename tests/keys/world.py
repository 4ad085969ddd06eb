"""A prefix on which everything has happened, so that its topics hold every kind of record."""

from contextlib import contextmanager
from pathlib import Path

import polars as pl
import pytest

from bloomtally import Producer, Reader
from bloomtally.baskets.vocabulary import Vocabulary
from bloomtally.client.owner.asking import Asking
from bloomtally.client.producer.files import Files
from bloomtally.errors import LimitError
from bloomtally.transport.topics import topics
from bloomtally.wire.requests import Wanted
from tests.support import plain
from tests.support.deployment import Deployment
from tests.support.waiting import eventually

FIRST, SECOND = plain.random_baskets(1, 600, items=8), plain.random_baskets(2, 900, items=8)
STANDING = [*FIRST, *SECOND, ["i0", "amended"]]
TOO_LONG = list(map(str, range(10_001)))
JOB = {"min_support": 0.2, "every": "0s", "uncertified": True}


def dump(deployment):
    """Every record of every topic, with its role and partition."""
    return [
        (role, partition, record)
        for role in topics()
        for partition in range(deployment.log.partitions(deployment.channel.topic(role)))
        for record in deployment.log.fetch(deployment.channel.topic(role), partition, 0, 1 << 60).records
    ]


def numbers_for(deployment, name, job="both"):
    reader = Reader(deployment.key.reader(name), log=deployment.log)
    return [release.number for release in reader.watch(job, after=0, timeout=0)]


@contextmanager
def world(folder: Path):
    with Deployment(folder, workers=2, partitions=2) as deployment:
        owner, acme = deployment.owner, Reader(deployment.key.reader("acme"), log=deployment.log)
        owner.send(pl.DataFrame({"items": FIRST, "shop": "north"}), item="items", group="shop")
        owner.send([["slip"]] * 3, name="slip")
        owner.batches.retract("slip")
        owner.add_job("both", reader=["acme", "bolt"], **JOB)
        owner.add_job("own", reader="acme", **JOB)
        owner.add_job("gone", **JOB)
        for job in ("both", "own", "gone"):
            assert deployment.settled(job).number == 1
        owner.jobs.remove("gone")
        owner.readers.remove("bolt")

        with Producer(deployment.key.producer(), log=deployment.log) as producer:
            for basket, order in ((["i0", "first"], "a"), (["i0", "amended"], "a"), (["i0", "erased"], "b")):
                producer.send(basket, order_id=order)
                producer.flush()
            producer.cancel("b")
        owner.send([["replaced"]] * 2, name="second")
        owner.send(SECOND, name="second", replace=True)
        with pytest.raises(LimitError):
            Files(owner).send_once("refused", (Vocabulary().chunk([basket]) for basket in (["half"], TOO_LONG)))
        eventually(lambda: acme.latest("both").baskets == 1500)
        eventually(lambda: acme.latest("own").baskets == 1500)

        assert owner.ask(min_count=1, rounds="owner").counts == owner.ask(min_count=1).counts
        assert sum(Asking(owner, Wanted(), 60, lambda: None).census("group").values()) == len(STANDING)
        assert owner.status()
        deployment.log.append("bloomtally.transactions", 0, None, b"stray")
        eventually(lambda: deployment.records("rejects"))
        yield deployment
