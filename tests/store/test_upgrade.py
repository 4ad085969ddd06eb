"""Carrying a prefix over from format 1."""

import io
import itertools
import json
import os
import shutil
import subprocess
import sys
import tarfile

import pytest

from bloomtally import Owner, Producer, Reader
from bloomtally.client.upgrade import format_1, upgrade
from bloomtally.client.upgrade.upgrade import Upgrade
from bloomtally.encoding.keys import Key
from bloomtally.encoding.labels import Sealer
from bloomtally.errors import BrokerError, InputError, WorkerError
from bloomtally.mining.query import Query
from bloomtally.transport.channel import Channel
from bloomtally.transport.topics import topics
from bloomtally.wire.control import Claim
from tests.store.samples import Sample
from tests.support import plain
from tests.support.cli import cli, read_counts, succeed
from tests.support.deployment import Deployment
from tests.support.faults import LONG
from tests.support.processes import Service
from tests.support.shared import ROOT
from tests.support.waiting import eventually

TOPIC = "bloomtally.transactions"
FORMAT_1 = "973135c"


@pytest.fixture
def sample(monkeypatch):
    monkeypatch.setattr(upgrade, "_WORKER_SECONDS", 0)
    return Sample(1)


def every_value(log):
    for role in topics():
        topic = f"bloomtally.{role}"
        for partition, beginning in log.beginnings(topic, range(log.partitions(topic))).items():
            yield from (record.value for record in log.fetch(topic, partition, beginning, 1 << 60).records)


def is_whole(deployment, sample):
    return deployment.owner.ask(min_count=1, timeout=60).counts == plain.frequent(sample.baskets, 1)


class Interrupted:
    """A log that takes only so many writes and deletions."""

    def __init__(self, log, steps):
        self._log, self._steps = log, steps

    def __getattr__(self, name):
        if name in ("append", "truncate"):
            self._steps -= 1
            if self._steps < 0:
                raise KeyboardInterrupt
        return getattr(self._log, name)


def test_it_can_be_interrupted_after_any_write_and_leaves_nothing_readable(sample, tmp_path):
    for steps in itertools.count():
        try:
            outcome = Upgrade(sample.key, log=Interrupted(sample.log, steps)).run()
            break
        except KeyboardInterrupt:
            continue
    assert steps > 15 and not outcome.leftovers and not Upgrade(sample.key, log=sample.log).run().carried
    assert all(value.startswith(b"BTS\x02") for value in every_value(sample.log))
    with Deployment(tmp_path, key=sample.key, log=sample.log) as deployment:
        assert is_whole(deployment, sample) and deployment.settled("j").number == 1


def test_nothing_uses_a_prefix_until_its_upgrade_is_complete(sample, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        Upgrade(sample.key, log=Interrupted(sample.log, 12)).run()
    with pytest.raises(InputError, match="bloomtally upgrade"):
        Producer(sample.key.producer(), log=sample.log)
    with pytest.raises(InputError, match="use that key"):
        Upgrade(Key.generate(), log=sample.log).run()


def test_it_says_exactly_what_to_delete_where_it_may_not(sample, tmp_path, monkeypatch):
    def refuse(*_):
        raise BrokerError("Kafka does not allow this user to delete records")

    monkeypatch.setattr(sample.log, "truncate", refuse)
    said = " ".join(Upgrade(sample.key, log=sample.log).run().leftovers)
    assert f"{TOPIC}: partition 0 below offset 2, partition 1 below offset 1." in said and "does not allow" in said
    assert all(f"bloomtally.{role}: partition 0" in said for role in ("control", "ledger", "results"))
    with Deployment(tmp_path, key=sample.key, log=sample.log) as deployment:
        assert is_whole(deployment, sample)


def test_what_is_written_in_format_1_after_the_marker_is_not_carried_over(sample, tmp_path):
    frame = sample.log.fetch(TOPIC, 0, 0).records[0].value
    with pytest.raises(KeyboardInterrupt):
        Upgrade(sample.key, log=Interrupted(sample.log, 2)).run()
    sample.log.append(TOPIC, 0, None, frame[:24] + (2).to_bytes(8, "little") + frame[32:])
    job = {"type": "job", "v": 1, "key": sample.key.id, "name": "planted", "query": {}}
    sample.log.append("bloomtally.control", 0, b"job/planted", json.dumps(job).encode())

    said = " ".join(Upgrade(sample.key, log=sample.log).run().leftovers)
    assert all(f"bloomtally.{role}: 1 records of format 1" in said for role in ("transactions", "control"))
    with Deployment(tmp_path, key=sample.key, log=sample.log) as deployment:
        assert is_whole(deployment, sample) and [job.name for job in deployment.owner.jobs.all()] == ["j"]


def test_a_rerun_deletes_nothing_that_is_sealed_or_not_yet_copied(sample, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        Upgrade(sample.key, log=Interrupted(sample.log, 2)).run()
    Channel(sample.log, "bloomtally", sample.key.producer()).send("control", Claim(partitions=2))
    assert Upgrade(sample.key, log=sample.log).run().carried
    with Deployment(tmp_path, key=sample.key, log=sample.log) as deployment:
        assert is_whole(deployment, sample)
        deployment.stop()
        sample.log.create({TOPIC: topics(2)["transactions"]})
        for _ in range(20):
            deployment.owner.send([["tea"]])
        assert not Upgrade(sample.key, log=sample.log).run().leftovers and len(deployment.records("transactions")) == 20


def test_it_signs_no_release_that_the_ledger_had_not_decided(sample):
    release = json.loads(sample.log.fetch("bloomtally.results", 0, 0).records[0].value)
    for forged in ({"number": 10**9}, {"job": "x/y"}):
        sample.log.append("bloomtally.results", 0, None, json.dumps(release | forged).encode())
    Upgrade(sample.key, log=sample.log).run()
    (carried,) = Reader(sample.key.reader(), log=sample.log).watch("j", after=0, timeout=0)
    assert carried.number == 1 and "carried over from format 1" in " ".join(carried.notes)


def test_an_old_segment_that_is_damaged_later_is_rebuilt_from_the_copies(sample, tmp_path):
    shutil.copytree(sample.folder / "state", tmp_path / "w0")
    Upgrade(sample.key, log=sample.log).run()
    with Deployment(tmp_path, key=sample.key, log=sample.log) as deployment:
        assert is_whole(deployment, sample)
        deployment.stop()
        (tmp_path / "w0/partition-0/000000000001.segment").unlink()
        deployment.start()
        assert is_whole(deployment, sample) and deployment.metric("repairs_total") == 1
        assert all(held.rebuildable for held in deployment.owner.status()[0].partitions)


@pytest.mark.parametrize("loss", ["dropped before", "made anew after"])
def test_frames_that_are_lost_with_the_folder_are_still_a_gap(sample, tmp_path, loss):
    loss == "dropped before" and sample.drop_frames()
    Upgrade(sample.key, log=sample.log).run()
    loss == "made anew after" and sample.log.create({TOPIC: topics(2)["transactions"]})
    with Deployment(tmp_path, key=sample.key, log=sample.log) as deployment:
        owner = deployment.owner
        with pytest.raises(WorkerError, match="gaps accept"):
            owner.ask(min_count=1)
        owner.status(accept=[held.gap for held in owner.status()[0].partitions])
        owner.send(sample.baskets)
        assert is_whole(deployment, sample)


def test_a_file_that_format_1_knew_is_still_known(sample, tmp_path):
    (path := tmp_path / "café.csv").write_bytes(b"order,item\n1,tea\n")
    digests = {"content": "f6be2717958bea35", "reading": "d05b0fe19a5be564"}  # As that format's own program made them.
    name = Sealer(sample.key["batch name"]).seal(path.name)
    batch = {"type": "batch", "key": sample.key.id, "id": "a" * 16, "name": name, "time": 1.0, "baskets": 1, **digests}
    sample.log.append("bloomtally.control", 0, b"batch/a", json.dumps(batch).encode())
    Upgrade(sample.key, log=sample.log).run()
    with Deployment(tmp_path, workers=0, key=sample.key, log=sample.log) as deployment:
        assert deployment.owner.send(path, basket="order", item="item").repeat
        with pytest.raises(InputError, match="other reading options"):
            deployment.owner.send(path, basket="item", item="order")


def test_a_job_for_the_top_rules_goes_on_choosing_them_by_frequency(sample):
    job = {"type": "job", "v": 1, "key": sample.key.id, "name": "top", "query": {"top": 5, "sort": "lift"}}
    sample.log.append("bloomtally.control", 0, b"job/top", json.dumps(job).encode())
    Upgrade(sample.key, log=sample.log).run()
    assert Owner(sample.key, log=sample.log).jobs.all()[1].query == Query(top=5)


def test_a_long_message_of_format_1_is_put_together():
    text = json.dumps({"type": "job", "v": 1, "name": "é" * 10})
    parts = [{"type": "part", "message": "m", "index": at, "of": 2, "text": (text[:9], text[9:])[at]} for at in (1, 0)]
    log = Sample(1).log
    for value in (b"junk", b"[]", None, *(json.dumps(part).encode() for part in parts)):
        log.append("bloomtally.rejects", 0, None, value)
    assert list(format_1.messages(log.fetch("bloomtally.rejects", 0, 0).records)) == [(json.loads(text), text.encode())]


@pytest.mark.skipif(not LONG, reason="it compiles the earlier release's kernels; `make faults` runs it")
def test_a_prefix_made_by_the_earlier_release_itself(site):
    archive = subprocess.check_output(["git", "archive", FORMAT_1, "daemon", "plugins"], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(source := site.folder / "source", filter="data")
    env = {"PYTHONPATH": f"{source}/daemon:{source}/plugins"}

    def old(*words):
        command = [sys.executable, "-m", "bloomtally", *map(str, [*words, *site.keyed])]
        subprocess.run(command, env=os.environ | env, check=True)

    first, second = plain.random_baskets(1, 150_000, items=20), plain.random_baskets(2, 3000, items=25)
    state = ["--state-dir", site.folder / "w0", "--name", "w0"]
    asking = ["mine", "--min-support", "1%", "--itemsets", answer := site.folder / "old.jsonl"]
    old("send", sent := site.write("first.txt", first), site.write("slip.txt", second))
    old("batches", "retract", "slip.txt")
    old("jobs", "add", "j", "--min-support", "5%", "--every", "0s", "--hide", "i0,i1")
    with Service(["run", *site.kafka, *state], site.folder / "old.log", env=env).ready() as worker:
        eventually(lambda: "published release 1" in worker.log.read_text(), 300)
        old("send", site.write("second.txt", second))
        eventually(lambda: "published release 2" in worker.log.read_text())
        old(*asking)
        assert "still runs" in site.run("upgrade").err
    old("send", site.write("third.txt", second))  # The folder lacks these.
    assert read_counts(answer) == plain.at_support(first + second, "0.01")
    assert "bloomtally upgrade" in cli("run", *site.operating, *state).err

    ran = site.run("upgrade")
    readable = [
        record for role in topics() for record in site.records(role) if not (record.value or b"").startswith(b"BTS")
    ]
    assert "j --min-support 5% --hide i0,i1" in ran.err and bool(readable) == bool(ran.code) == (
        "Still readable" in ran.err
    )
    print(ran.err)
    assert "Skipped" in succeed("send", sent, "--key", site.producer_key, *site.kafka).err
    site.succeed("send", site.write("fourth.txt", first))
    for lose_the_folder in (False, True):
        lose_the_folder and shutil.rmtree(site.folder / "w0")
        with site.worker().ready():
            assert site.counts("--min-support", "1%") == plain.at_support((first + second) * 2, "0.01")
            eventually(lambda: {release["number"] for release in site.messages("results")} == {1, 2, 3})
