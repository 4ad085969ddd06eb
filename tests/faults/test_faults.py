"""Things die while baskets flow and questions are open. `make faults` runs the long form."""

import random
import signal
import subprocess
import sys
import time

import pytest

from tests.faults.dying import STEPS
from tests.faults.traffic import Traffic
from tests.support import plain
from tests.support.faults import LONG
from tests.support.processes import BLOOMTALLY, Broker
from tests.support.proxy import Proxy
from tests.support.site import CLIENT, Site, share
from tests.support.waiting import eventually


@pytest.fixture
def broker(tmp_path):
    with Broker(tmp_path / "broker") as broker:
        yield broker


@pytest.fixture
def site(tmp_path, broker):
    with Site(tmp_path, broker.address) as site:
        yield site


def test_sigkill_at_seeded_moments(site):
    rng, worker = random.Random(1), site.worker()
    with Traffic(site):
        for _ in range(200 if LONG else 5):
            if rng.random() < 0.9:  # Otherwise it dies while starting.
                worker.ready()
            time.sleep(rng.uniform(0, 2.5))
            worker.kill()
            worker.start()
        worker.ready()


def test_sigkill_at_each_step(site):
    worker = site.worker(launcher=[sys.executable, "-m", "tests.faults.dying"])
    with Traffic(site):
        for step in list(STEPS) * (3 if LONG else 1):
            worker.kill()
            worker.env = {"DIE_AT": step}
            assert worker.start().process.wait(120) == -signal.SIGKILL, step
        worker.env = {}
        worker.start().ready()


def test_a_restarted_broker_dropped_acknowledgements_and_cut_connections(tmp_path, broker):
    rng = random.Random(2)
    with (
        Proxy(broker.port) as proxy,
        Site(tmp_path, broker.address, {"timeout": "3s", "client": CLIENT | {"proxy_url": proxy.url}}) as site,
    ):
        worker = site.worker().ready()

        def restart():
            proxy.refusing = True  # The test broker acknowledges writes after it has saved its last.
            proxy.cut()
            time.sleep(0.2)
            broker.stop()
            time.sleep(rng.choice([0, 4]))
            broker.start()
            proxy.refusing = False

        def drop():
            proxy.acknowledgements_to_drop = 3
            eventually(lambda: proxy.acknowledgements_to_drop <= 0)

        with Traffic(site) as traffic:
            for fault in [drop, proxy.cut, restart] * (10 if LONG else 1):
                fault()
                eventually(lambda answers=traffic.answers: traffic.answers > answers, what=worker.log.read_text)
        assert worker.process.poll() is None


def test_workers_come_and_go(site):
    rng, workers = random.Random(3), {"w0": site.worker("w0")}

    def victim(leading):
        site.balanced(list(workers.values()))
        return rng.choice([name for name, worker in workers.items() if worker.readiness()["leader"] == leading])

    def add(_):
        name = next(name for name in ("w0", "w1", "w2") if name not in workers)
        workers[name] = site.worker(name)

    def kill(leading):
        worker = workers[victim(leading)]
        held = share(worker)
        worker.kill()
        assert share(worker.start().ready()) == held

    def pause(leading):
        """For longer than its session, so that it wakes up stale."""
        name = victim(leading)
        workers[name].process.send_signal(signal.SIGSTOP)
        site.expire(name)
        site.balanced([worker for other, worker in workers.items() if other != name])
        time.sleep(1)
        workers[name].process.send_signal(signal.SIGCONT)

    def remove(leading):
        name = victim(leading)
        assert workers.pop(name).stop() == 0
        site.expire(name)

    with Traffic(site) as traffic:
        steps = [(add, None), (add, None), (pause, True), (kill, False), (remove, True)]
        for _ in range(8 if LONG else 0):
            steps += [(add, None), *((fault, rng.random() < 0.6) for fault in (kill, pause, remove))]
        for fault, leading in steps:
            fault(leading)
            site.balanced(list(workers.values()))
            eventually(lambda answers=traffic.answers: traffic.answers > answers)
    assert all(worker.process.poll() is None for worker in workers.values())


def test_a_send_killed_halfway_and_run_again(site):
    """Order lines, in no order: their grouping must come out the same in both runs."""
    baskets = plain.random_baskets(1, 20_000, items=30, longest=9) * 25
    lines = [f"{order},{item}\n" for order, basket in enumerate(baskets) for item in basket]
    random.Random(0).shuffle(lines)
    (path := site.folder / "orders.csv").write_text("order,item\n" + "".join(lines))
    command = ["send", path, "--basket", "order", "--item", "item"]

    def frames():
        return sum(site.log().ends(f"{site.prefix}.transactions", range(6)).values())

    with subprocess.Popen([*BLOOMTALLY, *map(str, command + site.keyed)]) as sender:
        while not frames():
            assert sender.poll() is None
        sender.kill()
    assert "Sent 500,000" in site.succeed(*command).err and "Skipped" in site.succeed(*command).err
    worker = site.worker().ready()
    assert site.counts("--min-count", 25 * 40) == {s: 25 * n for s, n in plain.frequent(baskets[:20_000], 40).items()}
    assert 0 < worker.metric("bloomtally_repeated_baskets_total") < 500_000
