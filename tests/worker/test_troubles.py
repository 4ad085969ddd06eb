"""Slow jobs, missing partitions, wrong clocks and lost topics: each trouble stays where it is, and passes."""

import shutil
import sys
import threading
from collections import defaultdict

import pytest

from bloomtally import Producer
from bloomtally.errors import InputError, WorkerError
from bloomtally.release.runner import AuditRunner
from bloomtally.transport.topics import topics
from bloomtally.worker.jobs import turn
from tests.support import plain
from tests.support.deployment import Deployment
from tests.support.waiting import eventually

BASKETS = plain.random_baskets(1, 600, items=8)
JOB = {"min_support": 0.2, "every": "0s", "uncertified": True}
YEAR = 365 * 86_400


def released(deployment, job):
    assert deployment.settled(job).state == "released"
    return deployment.reader.latest(job).baskets


def test_a_job_keeps_its_pace_beside_three_whose_audits_never_end(deployment, monkeypatch):
    judge, stuck, go_on = AuditRunner.judge, set(), threading.Event()

    def slow_judge(runner, case, *rest, **named):
        if case.job.startswith("slow"):
            stuck.add(case.job)
            go_on.wait()
        return judge(runner, case, *rest, **named)

    monkeypatch.setattr(AuditRunner, "judge", slow_judge)
    try:
        deployment.owner.send(BASKETS)
        for number in range(3):
            deployment.owner.add_job(f"slow{number}", **JOB)
            eventually(lambda number=number: len(stuck) > number)
            deployment.clock.ahead += 5
        deployment.owner.add_job("quick", **JOB)
        for pieces in (1, 2, 3):
            assert released(deployment, "quick") == 600 * pieces
            deployment.clock.ahead += 60
            deployment.owner.send(BASKETS)
    finally:
        for number in range(3):
            deployment.owner.jobs.remove(f"slow{number}")
        go_on.set()
    assert released(deployment, "quick") == 2400
    assert {release["job"] for release in deployment.messages("results")} == {"quick"}


def test_one_jobs_failure_is_its_own(deployment, monkeypatch):
    real = turn.check_window
    monkeypatch.setattr(turn, "check_window", lambda config, window: 1 / 0 if window else real(config, window))
    deployment.owner.add_job("broken", window="1d", **JOB)
    deployment.owner.add_job("sound", **JOB)
    deployment.owner.send(BASKETS)
    assert released(deployment, "sound") == 600 and "ZeroDivisionError" in deployment.settled("broken").detail


def test_jobs_come_and_go_while_a_partition_is_missing(tmp_path):
    with Deployment(tmp_path, workers=2, partitions=2) as deployment:
        owner = deployment.owner
        owner.send(BASKETS)
        owner.add_job("old", **JOB)
        assert released(deployment, "old") == 600
        deployment.stop("w1")
        owner.send(BASKETS)
        owner.add_job("new", **JOB)
        owner.jobs.remove("old")

        def says_why():
            deployment.clock.ahead += 1
            return deployment.report("new") and "partition 1 has no worker" in deployment.report("new").detail

        eventually(says_why)
        assert deployment.report("old") is None
        deployment.start("w1")
        assert released(deployment, "new") == 1200


@pytest.mark.parametrize("when", ["at its start", "later"])
def test_a_clock_that_is_a_year_ahead_for_a_while_deletes_nothing(tmp_path, when):
    with Deployment(tmp_path, worker={"retention": "7d"}) as deployment:
        owner, clock = deployment.owner, deployment.clock
        owner.send(BASKETS)
        clock.ahead += 2 * 3600
        assert owner.ask(min_count=1).baskets == 600
        clock.skew = YEAR
        when == "later" or deployment.restart()
        for _ in range(3):
            clock.ahead += 600
            owner.status()  # Ingest takes a step.
        clock.skew = 0
        owner.status()
        owner.send(BASKETS)
        assert owner.ask(min_count=1).counts == plain.frequent(BASKETS * 2, 1)

        clock.skew = YEAR  # If it stays, it was right.
        owner.status()
        clock.ahead += 2 * 3600
        eventually(lambda: not any(held.baskets for held in deployment.workers["w0"].partitions()))


def test_a_release_dated_a_month_ahead_delays_no_other(deployment):
    deployment.clock.skew = 30 * 86_400
    deployment.owner.add_job("j", **JOB | {"every": "60s"})
    deployment.owner.send(BASKETS)
    assert deployment.reader.latest("j").baskets == 600
    deployment.clock.skew = 0
    deployment.restart()
    deployment.owner.send(BASKETS)
    eventually(lambda: deployment.reader.latest("j").baskets == 1200)


@pytest.mark.parametrize("minutes", [-6, 6, 60 * 24])
def test_an_owner_and_a_worker_need_not_agree_on_the_time(deployment, minutes):
    deployment.clock.skew = 60 * minutes
    deployment.owner.send(BASKETS)
    assert deployment.owner.ask(min_count=1).baskets == 600 and deployment.owner.status()


@pytest.mark.parametrize("refilled", [0, 5])
@pytest.mark.parametrize("sender", ["a file", "a producer that was killed", "a cancellation"])
def test_a_topic_made_anew_is_noticed_though_the_folder_is_lost_too(tmp_path, sender, refilled):
    with (
        Deployment(tmp_path, workers=0, partitions=1) as deployment,
        Producer(deployment.key, log=deployment.log) as live,
    ):
        owner = deployment.owner
        if sender == "a file":
            owner.send(BASKETS)
        else:
            live.cancel("7") if sender == "a cancellation" else live.send_many(BASKETS)
            live.flush()
        deployment.log.create({"bloomtally.transactions": topics(1)["transactions"]})
        for _ in range(refilled):
            owner.send(BASKETS[:10])
        deployment.start()
        with pytest.raises(WorkerError, match="lacks frames"):
            owner.ask(min_count=1)

        owner.status(accept=[owner.status()[0].partitions[0].gap])
        deployment.restart()
        assert owner.ask(min_count=1).baskets == 10 * refilled


def test_an_acceptance_played_again_accepts_no_later_gap(tmp_path):
    with Deployment(tmp_path, workers=0, partitions=1) as deployment:
        owner = deployment.owner
        owner.send(BASKETS)
        deployment.log.expire("bloomtally.transactions", 0, 1)
        deployment.start()
        gap = eventually(lambda: owner.status()[0].partitions and owner.status()[0].partitions[0].gap)
        assert not owner.status(accept=[gap])[0].partitions[0].gap
        deployment.stop()
        shutil.rmtree(tmp_path / "w0")
        deployment.start()
        eventually(lambda: "lacks offsets" in " ".join(deployment.workers["w0"].readiness()[0]))
        assert owner.status(accept=[gap])[0].partitions[0].gap


def test_a_control_topic_made_anew_stops_the_worker(tmp_path):
    with pytest.raises(InputError, match="made anew"), Deployment(tmp_path) as deployment:
        deployment.owner.send(BASKETS)
        deployment.owner.ask(min_count=1)
        deployment.stop()
        deployment.log.create({"bloomtally.control": topics()["control"]})
        Producer(deployment.key, log=deployment.log).close()
        worker = deployment.start()
        eventually(lambda: worker.loops.failure)


def test_no_field_of_the_worker_is_written_by_two_threads(tmp_path, monkeypatch):
    """Construction aside. The ledger and the tally of rejects are shared on purpose, each under its own lock."""
    writers = defaultdict(set)

    def watched(self, name, value):
        if sys._getframe(1).f_code.co_name != "__init__" and threading.current_thread() is not threading.main_thread():
            writers[self.__class__.__name__, id(self), name].add(threading.current_thread())
            kept.append(self)  # So that no other object gets its id.
        object.__setattr__(self, name, value)

    kept = []
    for name, module in list(sys.modules.items()):
        for kind in vars(module).values() if name.startswith(("bloomtally.worker", "bloomtally.service")) else ():
            own = isinstance(kind, type) and kind.__module__ == name and kind.__setattr__ is object.__setattr__
            if own and kind.__name__ not in ("Ledger", "Rejects"):
                monkeypatch.setattr(kind, "__setattr__", watched, raising=False)

    with Deployment(tmp_path, workers=2, partitions=2) as deployment:
        deployment.owner.add_job("j", **JOB)
        for name in ("w0", "w1"):
            deployment.owner.send(BASKETS, name=name)
            deployment.owner.ask(min_count=1)
            deployment.owner.status()
            deployment.settled("j")
            deployment.stop(name, for_good=True)
            deployment.owner.batches.retract(name)
            deployment.start(name)
    assert len({name for name, *_ in writers}) > 10
    assert [(kind, name) for (kind, _, name), threads in writers.items() if len(threads) > 1] == []
