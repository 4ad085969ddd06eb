"""Damage is mended from Kafka, or else reported. It never changes an answer silently."""

import errno
import os
import shutil
import subprocess

import pytest

from bloomtally.errors import InputError, WorkerError
from bloomtally.store import partition
from bloomtally.transport.topics import topics
from tests.support import plain
from tests.support.deployment import Deployment
from tests.support.waiting import eventually

PIECES = [plain.random_baskets(seed, 150) for seed in range(4)]
TOPIC = "bloomtally.transactions"


def everything(pieces):
    return plain.frequent([basket for piece in pieces for basket in piece], 1)


def ask(deployment):
    return deployment.owner.ask(min_count=1, rules=False, timeout=60).counts


@pytest.fixture
def stored(tmp_path):
    """One partition, with a segment for each of the first three pieces."""
    with Deployment(tmp_path, partitions=1) as deployment:
        for piece in PIECES[:3]:
            deployment.owner.send(piece)
            ask(deployment)
        deployment.files = sorted((tmp_path / "w0/partition-0").iterdir())
        assert [path.suffix for path in deployment.files] == [".segment"] * 3 + [".sqlite"]
        yield deployment


def flip(path, at):
    with path.open("r+b") as file:
        file.seek(at)
        byte = file.read(1)[0]
        file.seek(at)
        file.write(bytes([byte ^ 4]))


DAMAGE = {
    "a flipped bit at the start": lambda path: flip(path, 3),
    "a flipped bit in the middle": lambda path: flip(
        path, path.read_bytes().rfind(b"segment") if path.suffix == ".sqlite" else 200
    ),
    "a flipped bit at the end": lambda path: flip(path, path.stat().st_size - 1),
    "cut short": lambda path: os.truncate(path, path.stat().st_size // 2),
    "emptied": lambda path: os.truncate(path, 0),
    "deleted": lambda path: path.unlink(),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("file", [0, 1, 2, 3], ids=["first", "middle", "last", "manifest"])
def test_a_damaged_file_is_rebuilt(stored, file, damage):
    stored.stop()
    DAMAGE[damage](stored.files[file])
    if file == 3:
        stored.log.expire(TOPIC, 0, 3)  # The segments alone must do.
    stored.start()
    assert ask(stored) == everything(PIECES[:3])
    assert stored.metric("repairs_total") == 1


def test_no_flipped_bit_of_a_manifest_loses_a_segment(stored):
    stored.stop()
    manifest, original = stored.files[3], stored.files[3].read_bytes()
    claims = [f"{stored.key.id}/bloomtally"]
    for at in [at for at, byte in enumerate(original) if byte or at < 100][::3]:
        manifest.write_bytes(original)
        flip(manifest, at)
        store = partition.PartitionStore(manifest.parent, 0, claims, lambda: None)
        assert [segment.path for segment in store.segments] == stored.files[:3], at


@pytest.mark.parametrize("damage", ["a flipped bit in the middle", "cut short"])
def test_damage_while_running_is_found_before_it_is_counted(stored, damage):
    stored.restart()
    eventually(lambda: not stored.workers["w0"].readiness()[0])
    DAMAGE[damage](stored.files[1])
    assert (ask(stored), stored.metric("repairs_total")) == (everything(PIECES[:3]), 1)


@pytest.mark.parametrize("running", [False, True])
def test_a_deleted_folder_is_rebuilt_and_releases_keep_their_numbers(stored, running):
    stored.owner.add_job("j", min_support=0.1, every="0s")
    assert stored.settled("j").number == 1
    running or stored.stop()
    shutil.rmtree(stored.folder / "w0")
    running or stored.start()
    stored.owner.send(PIECES[3])
    assert (ask(stored), stored.settled("j").number) == (everything(PIECES), 2)


def test_a_restart_does_not_read_the_topic_again(stored, monkeypatch):
    fetch, starts = stored.log.fetch, []
    monkeypatch.setattr(
        stored.log,
        "fetch",
        lambda topic, at, start: (topic == TOPIC and starts.append(start)) or fetch(topic, at, start),
    )
    stored.restart()
    assert ask(stored) == everything(PIECES[:3])
    assert starts == [2]  # The last record, to know the log by.


def expect_gap(deployment, text):
    worker = deployment.workers["w0"]
    eventually(lambda: text in " ".join(worker.readiness()[0]), what=worker.readiness)
    with pytest.raises(WorkerError, match="gaps accept"):
        ask(deployment)
    assert deployment.metric("gap", partition="0") == 1


def accept_gaps(deployment):
    gaps = [held.gap for status in deployment.owner.status() for held in status.partitions]
    deployment.owner.status(accept=gaps)
    eventually(lambda: not deployment.workers["w0"].readiness()[0])


def test_a_retention_gap_stops_releases_until_it_is_accepted(stored):
    stored.stop()
    stored.files[1].unlink()
    stored.log.expire(TOPIC, 0, 2)
    stored.owner.send(PIECES[3])
    stored.owner.add_job("j", min_support=0.1, every="0s")
    stored.start()
    expect_gap(stored, "partition 0 lacks offsets 1 to 1")
    eventually(lambda: "lacks offsets" in stored.report("j").detail)
    stored.restart()
    expect_gap(stored, "partition 0 lacks offsets 1 to 1")
    assert not stored.records("results")

    accept_gaps(stored)
    stored.restart()
    assert ask(stored) == everything([PIECES[0], *PIECES[2:]])
    assert stored.reader.latest("j").baskets == 450
    assert not stored.owner.status()[0].partitions[0].rebuildable


@pytest.mark.parametrize("frames", [1, 3, 5], ids=["shorter", "as long", "longer"])
def test_a_topic_made_anew_is_noticed_and_the_stored_baskets_stay(stored, frames):
    stored.owner.add_job("j", min_support=0.1, every="0s")
    stored.settled("j")
    stored.stop()
    stored.log.create({TOPIC: topics(1)["transactions"]})
    for _ in range(frames):
        stored.owner.send(PIECES[3])
    stored.start()
    expect_gap(stored, "made anew")
    accept_gaps(stored)
    stored.restart()
    stored.owner.send(PIECES[3])
    pieces = PIECES[:3] + PIECES[3:] * (frames + 1)
    assert ask(stored) == everything(pieces)
    stored.settled("j")
    assert stored.reader.latest("j").baskets == 150 * len(pieces)


@pytest.mark.parametrize("step", ["write_segment", "write_manifest"])
def test_a_full_disk_pauses_and_loses_nothing(stored, monkeypatch, step):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(partition, step, full)
        stored.owner.send(PIECES[3])
        with pytest.raises(WorkerError, match="No space left"):
            ask(stored)
        assert "paused" in stored.workers["w0"].readiness()[0][0]
    eventually(lambda: not stored.workers["w0"].readiness()[0])
    assert ask(stored) == everything(PIECES)
    assert len(list(stored.files[0].parent.iterdir())) == 5


def test_a_disk_that_really_fills(tmp_path):
    if (
        not shutil.which("mount")
        or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", tmp_path], capture_output=True).returncode
    ):
        pytest.skip("cannot mount a small file system")
    try:
        with Deployment(tmp_path, partitions=1) as deployment:
            (ballast := tmp_path / "ballast").write_bytes(bytes(990_000))
            deployment.owner.send(baskets := plain.random_baskets(1, 5000))
            with pytest.raises(WorkerError, match="paused"):
                ask(deployment)
            ballast.unlink()
            eventually(lambda: not deployment.workers["w0"].readiness()[0])
            assert ask(deployment) == everything([baskets])
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_a_folder_serves_one_worker_and_one_prefix(stored, tmp_path):
    with pytest.raises(InputError, match="another worker"):
        Deployment(tmp_path)
    stored.stop()
    with pytest.raises(InputError, match="another prefix"), Deployment(tmp_path) as other:
        eventually(lambda: other.workers["w0"].loops.failure)
    assert all(path.exists() for path in stored.files)
