"""A real worker and a real relay, through an ordinary day of Kafka."""

import json
import secrets
import time

import pytest

from bloomtally.errors import WorkerError
from tests.support import plain
from tests.support.processes import Service
from tests.support.waiting import eventually
from tests.transport.clusters import limit_writes, move_every_leader, needs_real_cluster, new_topic, site_on

BASKETS = plain.random_baskets(1, 600)


def relay_of(site, topic, log="relay.log"):
    command = ["relay", "--key", site.producer_key, *site.kafka, "--from-topic", topic, "--from-config", site.config]
    return site.enter_context(Service([*command, "--items", "items"], site.folder / log))


def place(site, topic, baskets):
    orders = [json.dumps({"items": list(basket)}).encode() for basket in baskets]
    for acknowledged in [site.log().append(topic, number % 2, None, order) for number, order in enumerate(orders)]:
        acknowledged()


def await_exact_counts(owner, baskets):
    """The client's own look at the leaders comes after minutes, which is longer than this waits."""

    def counted():
        try:
            return owner.ask(min_count=3, rules=False, timeout=10).counts == plain.frequent(baskets, 3)
        except WorkerError:
            return False

    eventually(counted, seconds=60)


def test_a_worker_and_a_relay_follow_moved_leaders_and_outlast_missing_ones(cluster, tmp_path):
    orders = new_topic(cluster, compression_type="zstd")
    with site_on(cluster, tmp_path) as site:
        worker = site.worker()
        relay = relay_of(site, orders)
        owner = site.owner()
        place(site, orders, BASKETS[:100])
        worker.ready()
        await_exact_counts(owner, BASKETS[:100])

        move_every_leader(cluster, site, orders)
        moved = time.monotonic()
        place(site, orders, BASKETS[100:200])
        await_exact_counts(owner, BASKETS[:200])
        print(f"\nexact again {time.monotonic() - moved:.1f} s after the leaders moved")

        for service, topic, sent in ((worker, f"{site.prefix}.transactions", 400), (relay, orders, 600)):
            with cluster.without_leader(topic, 1):
                eventually(lambda service=service: "partition 1 has no leader" in str(service.readiness()))
                assert (service.get("/readyz")[0], service.get("/healthz")[0]) == (503, 200)
            service.ready()
            place(site, orders, BASKETS[sent - 200 : sent])
            await_exact_counts(owner, BASKETS[:sent])


@pytest.mark.parametrize("kind", ["worker", "relay"])
def test_of_two_with_one_name_the_first_exits_and_says_why(site, kind):
    orders = new_topic(site.log())
    site.succeed("send", site.write("baskets.txt", BASKETS))

    def start(name):
        if kind == "relay":
            return relay_of(site, orders, f"{name}.log")
        command = ["run", *site.operating, "--state-dir", site.folder / name, "--name", "twin"]
        return site.enter_context(Service(command, site.folder / f"{name}.log"))

    first = start("first").ready()
    second = start("second").ready()
    assert first.process.wait(60) == 1
    assert "another process has joined under the name" in first.log.read_text().splitlines()[-1]
    eventually(lambda: len(second.ready().readiness()["partitions"]) == (6 if kind == "worker" else 2))


@needs_real_cluster
def test_send_finishes_under_a_quota(cluster, tmp_path):
    client_id = secrets.token_hex(4)
    with site_on(cluster, tmp_path, client={"client_id": client_id}) as site:
        limit_writes(site.log(), client_id, 256 << 10)
        path = site.write("baskets.txt", BASKETS * 2000)
        began = time.monotonic()
        site.succeed("send", path)
        seconds = time.monotonic() - began
        size = sum(len(record.value) for record in site.records("transactions"))
        assert size > 16 << 20  # More than a sender keeps in flight.
        site.worker().ready()
        assert site.counts("--min-count", 6000) == {s: 2000 * n for s, n in plain.frequent(BASKETS, 3).items()}
        print(f"\nsent {size / 1e6:.0f} MB in {seconds:.0f} s")
