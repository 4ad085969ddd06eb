"""Strimzi's users against the code and the manual: each party may do all that it does, and nothing more."""

import re
from collections import defaultdict
from contextlib import ExitStack

import pytest

from bloomtally.client.connection import Connection
from bloomtally.client.owner import operating
from bloomtally.client.owner.doctor import examine
from bloomtally.client.owner.owner import Owner
from bloomtally.client.producer.producer import Producer
from bloomtally.client.producer.session import Session
from bloomtally.client.reader.reader import Reader
from bloomtally.client.relay.orders import OrderFormat
from bloomtally.client.relay.relay import Relay
from bloomtally.client.relay.route import Route
from bloomtally.config.settings import load_config
from bloomtally.encoding.keys import Key
from bloomtally.transport.log import Topic
from bloomtally.transport.topics import topics
from bloomtally.wire.control import Announcement
from bloomtally.worker.daemon import Worker
from tests.deploy.support import BASKETS, ROOT, kustomized, of_kind, place_orders
from tests.support.memory import MemoryLog
from tests.support.waiting import eventually

pytestmark = pytest.mark.tools

# What Kafka asks of a user for each call on a topic.
OPERATIONS = {
    "append": "Write",
    "beginnings": "Describe",
    "cursor": "Read",
    "ends": "Describe",
    "partitions": "Describe",
    "placement": "Describe",
    "settings": "DescribeConfigs",
}


class RecordingLog:
    """Notes each (resource type, name, operation) that its user needs."""

    def __init__(self, log, needs):
        self._log, self._needs = log, needs

    def __getattr__(self, method):
        def call(topic, *arguments):
            self._needs.add(("topic", topic, OPERATIONS[method]))
            return getattr(self._log, method)(topic, *arguments)

        return call

    def create(self, wanted, replicas=None):
        self._needs.update(("topic", topic, "Create") for topic in wanted)
        self._log.create(wanted, replicas)

    def join(self, topic, group, member):
        self._needs.update([("topic", topic, "Read"), ("group", group, "Read")])
        return self._log.join(topic, group, member)


def granted(user):
    def names(resource):
        if resource.get("patternType") == "prefix":
            return [resource["name"] + role for role in topics()]
        return [resource["name"]]

    return {
        (acl["resource"]["type"], name, operation)
        for acl in user["spec"]["authorization"]["acls"]
        for name in names(acl["resource"])
        for operation in acl["operations"]
    }


def with_implied(rights):
    return rights | {(kind, name, "Describe") for kind, name, op in rights if op in ("Read", "Write")}


def announce_twice(key, log_of):
    """And wait for a worker to delete the second announcement."""
    with Session(key.producer(), log=log_of("producer")) as session:
        for _ in range(2):
            (needless,) = session.channel.send("control", Announcement(groups={"0123456789abcdef": ""}))
    control = log_of("shop").cursor("bloomtally.control")

    def deleted():
        return [record.key.decode() for record in control.read({0: 0})[0].records if record.value is None]

    eventually(lambda: needless in deleted())


def play_every_part(log_of, folder):
    key = Key.generate()
    operator = Connection(key.worker(), log=log_of("operator"))
    operator.channel.create_topics(2)
    log_of("shop").create({"orders": Topic(1, {})})
    place_orders(log_of("shop"), "orders", BASKETS[:10])

    with ExitStack() as running:

        def start(service):
            service.start()
            running.callback(service.stop)
            return service

        configs = [load_config(None, worker={"state_dir": str(folder / name)}) for name in "ab"]
        workers = [start(Worker(config, key.worker(), lambda: log_of("worker"))) for config in configs]
        session = Session(key.producer(), log=log_of("relay"))
        start(Relay(session, log_of("orders"), Route("orders", OrderFormat("items"))))
        eventually(lambda: [len(worker.partitions()) for worker in workers] == [1, 1])

        with Producer(key.producer(), log=log_of("producer")) as producer:
            producer.send(BASKETS[0], order_id=1)
            producer.cancel(1)
        announce_twice(key, log_of)

        owner = Owner(key, log=log_of("owner"))
        log_of("owner").append("bloomtally.transactions", 0, None, b"not a frame")()
        owner.send(BASKETS)
        eventually(lambda: owner.ask(min_support=0.05).baskets == len(BASKETS) + 10)
        owner.add_job("shop", min_support=0.05, every="0s")
        Reader(key, log=log_of("owner")).latest("shop", timeout=200)
        Reader(key.reader(""), log=log_of("reader")).latest("shop", timeout=200)

        assert all(check.passed for check in examine(operator.config, key.worker(), log_of("operator")))
        eventually(lambda: list(operating.rejects(operator)))


def test_each_user_has_exactly_the_rights_that_its_party_uses(tmp_path):
    log, needs = MemoryLog(), defaultdict(set)
    play_every_part(lambda party: RecordingLog(log, needs[f"bloomtally-{party}"]), tmp_path)
    del needs["bloomtally-shop"]

    users = of_kind(kustomized("strimzi") + kustomized("relay"), "KafkaUser")
    assert {name: with_implied(granted(user)) for name, user in users.items()} == {
        name: with_implied(needed) for name, needed in needs.items()
    }


def test_the_manual_s_table_has_the_same_rights():
    table = (ROOT / "docs/operating.md").read_text().partition("| Party | Read | Write |\n")[2].partition("\n\n")[0]
    rows = [line.split("|")[1:4] for line in table.splitlines()[1:]]
    documented = {
        f"bloomtally-{party.strip().lower()}": {
            (f"bloomtally.{name.removeprefix('PREFIX.')}", operation)
            for operation, cell in zip(("Read", "Write"), cells, strict=True)
            for name in re.findall(r"`(.*?)`", cell.partition(";")[0])  # What follows is no Read or Write here.
        }
        for party, *cells in rows
    }
    assert documented == {
        name: {(resource, operation) for _, resource, operation in granted(user) if operation in ("Read", "Write")}
        for name, user in of_kind(kustomized("strimzi"), "KafkaUser").items()
    }
