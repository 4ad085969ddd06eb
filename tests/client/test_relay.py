import json
from contextlib import contextmanager

import pytest

from bloomtally.client.producer.orders import OrderFormat, UnreadableOrder
from bloomtally.client.producer.session import Session
from bloomtally.client.producer.stream import Stream
from bloomtally.client.relay.relay import Relay, Route
from bloomtally.errors import InputError
from bloomtally.transport.log import Topic
from bloomtally.transport.memory import MemoryLog
from tests.support import plain
from tests.support.waiting import eventually

BASKETS = plain.random_baskets(1, 400)


@pytest.mark.parametrize(
    ("path", "order", "basket"),
    [
        ("items", {"items": ["a", "b"]}, {"a", "b"}),
        ("items", {"items": "a"}, {"a"}),
        ("items", {"items": []}, set()),
        ("items", {"items": [7, "007", 7.10, None]}, {"7", "007", "7.1"}),
        ("$.cart.lines[*].sku", {"cart": {"lines": [{"sku": "a"}, {"sku": "é"}]}}, {"a", "é"}),
        (
            "parcels.lines.sku",
            {"parcels": [{"lines": [{"sku": "a"}]}, {"lines": [{"sku": "b"}]}]},
            {"a", "b"},
        ),
        (".", ["a", "b"], {"a", "b"}),
    ],
)
def test_field_paths(path, order, basket):
    found, hour, group = OrderFormat(path).read(json.dumps(order).encode(), 7_200_000)
    assert (set(found), hour, group) == (basket, 2, "")


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (None, "json"),
        (b"secret \xff", "json"),
        (b'{"things": ["secret"]}', "items"),
        (b'{"items": null}', "items"),
        (b'{"items": [{"sku": "secret"}]}', "items"),
        (b'{"items": ["a"], "at": "secret"}', "time"),
        (b'{"items": ["a"], "at": "2024-01-01", "shop": ["secret"]}', "group"),
    ],
)
def test_an_unreadable_order_has_a_reason_that_does_not_quote_it(value, reason):
    with pytest.raises(UnreadableOrder) as refused:
        OrderFormat("items", "at", "shop").read(value, 0)
    assert refused.value.reason == reason and "secret" not in str(refused.value)


@pytest.fixture
def source():
    log = MemoryLog()
    log.create({"orders": Topic(2, {}), "bad-orders": Topic(1, {})})
    return log


def place(source, baskets, **fields):
    for number, basket in enumerate(baskets):
        source.append("orders", number % 2, None, json.dumps({"items": basket, **fields}).encode())


@contextmanager
def relaying(deployment, source, format=None, **options):
    route = Route("orders", format or OrderFormat("items"), reject_topic="bad-orders", **options)
    relay = Relay(Session(deployment.key.producer(), log=deployment.log), source, route)
    relay.start()
    yield relay
    relay.stop()


def wait_for(deployment, baskets, **period):
    eventually(lambda: deployment.owner.ask(min_support=1, **period).baskets >= len(baskets))
    assert deployment.owner.ask(min_count=1, **period).counts == plain.frequent(baskets, 1)


def test_times_groups_and_bad_orders(deployment, source):
    place(source, BASKETS[:100], at="2024-03-05T10:30:00+01:00", shop={"id": 7})
    source.append("orders", 0, None, b"secret words")
    place(source, BASKETS[100:], at=1_720_000_000.5, shop={"id": "north"})
    with relaying(deployment, source, OrderFormat("items", "at", "shop.id")):
        wait_for(deployment, BASKETS)
    wait_for(deployment, BASKETS[:100], since="2024-03-05T09:00", until="2024-03-05T10:00", in_group="7")
    wait_for(deployment, BASKETS[100:], in_group="north")
    assert [record.key for record in source.fetch("bad-orders", 0, 0).records] == [b"orders/0/50"]
    assert not deployment.records("rejects")


def test_a_crash_after_sending_repeats_the_same_frames_though_more_orders_came(deployment, source, monkeypatch):
    place(source, BASKETS[:100])
    with monkeypatch.context() as patch:
        patch.setattr(Stream, "flush", lambda _: 1 / 0)
        with relaying(deployment, source) as relay:
            eventually(lambda: relay.loops.failure)
    place(source, BASKETS[100:])
    with relaying(deployment, source):
        wait_for(deployment, BASKETS)
    assert deployment.metric("repeated_baskets_total") >= 50


@pytest.mark.parametrize("lost", ["offsets", "orders"])
def test_what_kafka_lost_stops_the_relay_until_told(deployment, source, lost):
    place(source, BASKETS[:100])
    with relaying(deployment, source):
        wait_for(deployment, BASKETS[:100])
    place(source, BASKETS[100:200])
    if lost == "offsets":
        source._groups.clear()
    else:
        for partition in (0, 1):
            source.expire("orders", partition, 100)
    with relaying(deployment, source) as relay:
        assert "--skip-lost" in str(eventually(lambda: relay.loops.failure))
    with relaying(deployment, source, skip_lost=True) as relay:
        eventually(lambda: relay._lanes and all(lane.settled for lane in relay._lanes.values()))
        place(source, BASKETS[200:])
        wait_for(deployment, BASKETS[:100] + BASKETS[200:])


def test_orders_are_never_read_from_the_workers_prefix(deployment):
    with pytest.raises(InputError, match="owner's own topics"):
        Relay(deployment.owner, deployment.log, Route("bloomtally.control", OrderFormat("items")))


def test_a_relay_goes_on_after_its_batches_are_retracted(deployment, source):
    place(source, BASKETS[:100])
    with relaying(deployment, source) as relay:
        wait_for(deployment, BASKETS[:100])
        retracted = {
            sent.id for partition in (0, 1) for sent in deployment.owner.batches.retract(f"orders/{partition}")
        }
        eventually(lambda: retracted.isdisjoint(lane.batch for lane in relay._lanes.values()))
        place(source, BASKETS[100:])
        wait_for(deployment, BASKETS[100:])


def test_a_relay_that_gets_its_partitions_back_does_not_trust_its_memory(deployment, source):
    place(source, BASKETS[:100])
    with relaying(deployment, source, name="sleeper") as sleeper:
        wait_for(deployment, BASKETS[:100])
        sleeper.loops.stop()
        source.remove_member(group := "bloomtally.relay.orders", "sleeper")
        place(source, BASKETS[100:200])
        with relaying(deployment, source, name="stand-in"):
            wait_for(deployment, BASKETS[:200])
        source.remove_member(group, "stand-in")
        source.join("orders", group, "sleeper")
        place(source, BASKETS[200:])
        sleeper._take_part()
        while sleeper._step():
            pass
    wait_for(deployment, BASKETS)
