"""Each order counts once, whatever happens to the relay, its options or its topic."""

import json
from pathlib import Path

import pytest

from bloomtally.client.producer.stream import Stream
from bloomtally.client.relay import format_1
from bloomtally.client.relay.orders import OrderFormat
from bloomtally.client.relay.relay import Relay
from bloomtally.client.relay.route import Route
from bloomtally.client.upgrade import upgrade
from bloomtally.encoding.key_files import load_key
from bloomtally.errors import InputError
from bloomtally.transport.channel import Topics
from tests.support import plain
from tests.support.deployment import Deployment
from tests.support.memory import MemoryLog
from tests.support.relaying import GROUP, Shop
from tests.support.waiting import eventually

BASKETS = plain.random_baskets(1, 400)
BY_ID = OrderFormat("items", order_id="id", cancelled=["status=cancelled"])


@pytest.fixture
def shop(deployment):
    return Shop(deployment)


@pytest.fixture
def crash(shop, monkeypatch):
    """Run a relay that dies with its first range committed, and all or only the first of its frames sent."""

    def run(format=None, frames=None, **options):
        with monkeypatch.context() as patch:
            patch.setattr(Stream, "send", lambda self, packed, send=Stream.send: send(self, packed[:frames]))
            patch.setattr(Stream, "flush", lambda _: 1 / 0)
            assert "division" in shop.relay(format, **options)

    return run


def retract(shop):
    return [sent for at in (0, 1) for sent in shop.deployment.owner.batches.retract(f"orders/{at}", every=True)]


def by_aisle(path, aisles):
    path.write_text("item,aisle\n" + "".join(f"i{number},a{number % aisles}\n" for number in range(12)))
    return {"catalog": path, "level": "aisle"}


def in_aisles(baskets, aisles):
    return [[f"a{int(item[1:]) % aisles}" for item in basket] for basket in baskets]


def test_times_groups_and_bad_orders(shop):
    shop.place(BASKETS[:100], at="2024-03-05T10:30:00+01:00", shop={"id": 7})
    shop.put(b"secret words")
    shop.place(BASKETS[100:], at=1_720_000_000.5, shop={"id": "north"})
    assert not shop.relay(OrderFormat("items", "at", "shop.id"))
    shop.holds(BASKETS)
    shop.holds(BASKETS[:100], since="2024-03-05T09:00", until="2024-03-05T10:00", in_group="7")
    shop.holds(BASKETS[100:], in_group="north")
    assert [record.key for record in shop.fetch("bad-orders", 0, 0).records] == [b"orders/0/50"]
    assert not shop.deployment.records("rejects")


def test_the_last_version_counts_and_a_cancellation_is_final(shop):
    shop.deployment.owner.send([["old"], ["old"], ["old"]], order_id=[1, 2, 3])
    for order in [
        {"id": "1", "items": ["first"]},
        {"id": 1.0, "items": ["second"]},
        {"id": 2, "status": "Cancelled"},
        {"id": 2, "items": ["late"]},
        {"id": 4, "status": "cancelled", "items": ["early"]},
        {"id": None, "items": ["guest"]},
        {"id": None, "items": ["guest"]},
    ]:
        shop.put(order)
    assert not shop.relay(BY_ID)
    shop.put({"id": 4, "items": ["later still"]}, partition=1)
    assert not shop.relay(BY_ID)
    shop.holds([["second"], ["old"], ["guest"], ["guest"]])


def test_a_crash_after_sending_repeats_the_same_frames_though_more_orders_came(shop, crash):
    shop.place(BASKETS[:100])
    crash()
    shop.place(BASKETS[100:])
    assert not shop.relay()
    shop.holds(BASKETS)
    assert shop.deployment.metric("repeated_baskets_total") == 100
    deliveries = [message for message in shop.deployment.messages("control") if message["type"] == "delivery"]
    assert [sum(delivery["frames"]) for delivery in deliveries] == [1, 1]


def test_a_range_is_not_finished_with_another_catalogue(shop, crash, tmp_path):
    shop.place(BASKETS)
    crash(OrderFormat("items", **by_aisle(tmp_path / "items.csv", 3)))
    assert "earlier options" in shop.relay(OrderFormat("items", **by_aisle(tmp_path / "items.csv", 4)))
    assert not shop.relay(OrderFormat("items", **by_aisle(tmp_path / "moved.csv", 3)))
    shop.holds(in_aisles(BASKETS, 3))


def test_a_range_with_ids_is_sent_anew_with_another_catalogue(shop, crash, tmp_path):
    shop.place(BASKETS)
    crash(OrderFormat("items", order_id="id", **by_aisle(tmp_path / "items.csv", 3)), frames=1)
    assert not shop.relay(OrderFormat("items", order_id="id", **by_aisle(tmp_path / "items.csv", 4)))
    shop.holds(in_aisles(BASKETS, 4))


def test_a_range_that_has_lost_a_record_is_not_taken_for_the_same(shop, crash):
    shop.place(BASKETS)
    crash()
    del shop._partition("orders", 0).records[7]
    assert "--skip-lost" in shop.relay()
    assert not shop.relay(skip_lost=True)
    shop.holds(BASKETS)


def test_a_catalogue_of_other_items_stops_the_relay(shop, tmp_path):
    shop.place([["tea"]] * 60)
    assert "--catalog-item" in shop.relay(OrderFormat("items", **by_aisle(tmp_path / "items.csv", 3)))
    assert not shop.commits


def test_an_id_that_stands_for_none_stops_the_relay(shop):
    shop.place(BASKETS[:20], first_id=1000)
    shop.put({"id": "guest", "items": ["tea"]})
    shop.put({"id": "guest", "items": ["rum"]})
    assert "--missing=guest" in shop.relay(BY_ID)
    assert not shop.relay(OrderFormat("items", order_id="id", missing=["guest"]))
    shop.holds([*BASKETS[:20], ["tea"], ["rum"]])


@pytest.mark.parametrize("lost", ["offsets", "orders"])
def test_what_kafka_lost_stops_the_relay_until_told(shop, lost):
    shop.place(BASKETS[:100])
    assert not shop.relay()
    shop.place(BASKETS[100:200])
    if lost == "offsets":
        shop.commits.clear()
    else:
        for partition in (0, 1):
            shop.expire("orders", partition, 100)
    assert "--skip-lost" in shop.relay()
    assert not shop.relay(skip_lost=True)
    shop.place(BASKETS[200:])
    assert not shop.relay()
    shop.holds(BASKETS[:100] + BASKETS[200:])


def test_orders_are_never_read_from_the_workers_prefix(deployment):
    with pytest.raises(InputError, match="owner's own topics"):
        Relay(deployment.owner, deployment.log, Route("bloomtally.control", OrderFormat("items")))


def test_a_relay_goes_on_after_its_batches_are_retracted(shop):
    shop.place(BASKETS[:100])
    with shop.relaying() as relay:
        shop.drain(relay)
        retracted = {sent.id for sent in retract(shop)}
        shop.deployment.clock.ahead += 2
        eventually(lambda: retracted.isdisjoint(lane.mark.note.batch for lane in list(relay._lanes.values())))
        shop.place(BASKETS[100:])
        shop.drain(relay)
    shop.holds(BASKETS[100:])


def test_a_retracted_range_still_brings_its_cancellations(shop, crash):
    shop.deployment.owner.send([["kept"], ["gone"]], order_id=["k", "g"])
    shop.place(BASKETS[:100])
    shop.put({"id": "g", "status": "cancelled"})
    crash(BY_ID, frames=1)
    retract(shop)
    shop.place(BASKETS[100:], first_id=100)
    assert not shop.relay(BY_ID)
    shop.holds([["kept"], *BASKETS[100:]])


def test_a_relay_that_gets_its_partitions_back_does_not_trust_its_memory(shop):
    shop.place(BASKETS[:100])
    with shop.relaying(name="sleeper") as sleeper:
        shop.drain(sleeper)
        assert sleeper.loops.stop(60)
        shop.remove_member(GROUP, "sleeper")
        shop.place(BASKETS[100:200])
        assert not shop.relay(name="stand-in")
        shop.remove_member(GROUP, "stand-in")
        shop.join("orders", GROUP, "sleeper")
        shop.place(BASKETS[200:])
        shop.deployment.clock.ahead += 2
        while sleeper._step():
            pass
    shop.holds(BASKETS)


def test_a_relay_that_can_read_no_order_stops_and_commits_nothing(shop):
    shop.place(BASKETS[:50])
    assert "path of --items" in shop.relay(OrderFormat("lines.sku"))
    assert not shop.commits and not shop.rejects()
    assert not shop.relay()
    shop.holds(BASKETS[:50])


@pytest.mark.parametrize(("unreadable", "later"), [(30, 0), (1000, 10)])
def test_a_relay_stops_where_the_orders_change_their_shape(shop, unreadable, later):
    shop.place(BASKETS[:100], day=1)
    for _ in range(unreadable):
        shop.put({"lines": ["tea"]}, day=2)
    shop.place(BASKETS[100 : 100 + later], day=3)
    assert f"none of the last {unreadable:,} orders" in shop.relay()
    assert shop.commits[0][0] == 50
    assert "none of the last" in shop.relay()


def test_a_few_unreadable_orders_wait_for_a_readable_one(shop):
    shop.put(b"junk")
    for _ in range(30):
        shop.put(None, partition=1)
    with shop.relaying() as relay:
        shop.drain(relay)
        assert "not JSON" in relay.readiness()[0][0]
        assert [shop.commits[at][0] for at in (0, 1)] == [0, 30]
        shop.place(BASKETS[:10])
        shop.drain(relay)
        assert not relay.readiness()[0] and not relay.loops.failure
    assert len(shop.rejects()) == 31
    shop.holds(BASKETS[:10])


def test_since_starts_at_the_first_record_of_its_time_and_only_once(shop, crash):
    shop.place(BASKETS[:100], day=1)
    shop.place(BASKETS[100:200], day=3)
    shop.place(BASKETS[200:300], day=1)  # Late.
    crash(since="2024-03-03")
    assert not shop.relay(since="2024-03-03")
    assert not shop.relay()
    shop.place(BASKETS[300:], day=4)
    assert not shop.relay(since="2024-03-03T01:00+01:00")
    shop.holds(BASKETS[100:])


def test_a_since_that_has_not_come_yet_is_waited_for(shop):
    shop.place(BASKETS[:100], day=1)
    assert not shop.relay(since="2024-03-03")
    shop.place(BASKETS[100:200], day=2)
    shop.place(BASKETS[200:], day=3)
    assert not shop.relay()
    shop.holds(BASKETS[200:])


def test_since_goes_past_orders_that_stopped_the_relay(shop):
    shop.place(BASKETS[:100], day=1)
    shop.place([None] * 40, day=2)
    assert "--since" in shop.relay()
    assert not shop.relay(since="2024-03-03")
    shop.place(BASKETS[100:], day=3)
    assert not shop.relay(since="2024-03-03")
    shop.holds(BASKETS)


@pytest.mark.parametrize(
    ("first", "second"), [(None, None), (None, BY_ID), (BY_ID, None), (BY_ID, OrderFormat("items", order_id="items"))]
)
def test_going_back_is_refused_where_orders_would_count_twice(shop, first, second):
    shop.place(BASKETS, day=2)
    assert not shop.relay(first)
    commits = dict(shop.commits)
    assert "count twice" in shop.relay(second, since="2024-03-01")
    assert shop.commits == commits
    retract(shop)
    assert not shop.relay(first, since="2024-03-01")
    shop.holds(BASKETS)


@pytest.mark.parametrize("offsets", ["kept", "gone"])
def test_going_back_with_ids_reads_the_orders_anew(shop, tmp_path, offsets):
    shop.place(BASKETS[:100], day=1)
    shop.place(BASKETS[100:], first_id=100, day=2)
    shop.put({"id": None, "items": ["i0"]}, day=2)
    assert not shop.relay(BY_ID)
    if offsets == "gone":
        shop.commits.clear()
    assert not shop.relay(
        OrderFormat("items", order_id="id", **by_aisle(tmp_path / "items.csv", 3)), since="2024-03-02"
    )
    shop.holds([*BASKETS[:100], *in_aisles(BASKETS[100:], 3), ["i0"]])


def test_going_back_reaches_as_far_as_orders_had_ids(shop):
    shop.place(BASKETS[:100], day=1)
    assert not shop.relay()
    shop.place(BASKETS[100:], first_id=100, day=2)
    assert not shop.relay(BY_ID)
    assert not shop.relay(BY_ID, since="2024-03-02")
    assert "count twice" in shop.relay(BY_ID, since="2024-03-01")
    shop.holds(BASKETS)


def test_notes_of_format_1_resume_after_an_upgrade(tmp_path, monkeypatch):
    """Version 0.1.0 wrote the sample, with frames of 600 bytes. Partition 1's last range lost every other frame."""
    sample = json.loads(Path(__file__).with_name("relay-format-1.json").read_text())
    monkeypatch.setattr(format_1, "_ROOM", (600 - 32) // 8)
    monkeypatch.setattr(upgrade, "_WORKER_SECONDS", 0)
    key = load_key(Path(__file__).parents[1] / "store/format-1/test-key.json")
    log = MemoryLog()
    Topics(log, "bloomtally").create_topics(2)
    for name, value in sample["control"]:
        log.append("bloomtally.control", 0, name.encode(), value.encode())
    for partition, frames in enumerate(sample["transactions"]):
        for frame in frames:
            log.append("bloomtally.transactions", partition, None, bytes.fromhex(frame))
    assert upgrade.Upgrade(key, log=log).run().carried

    with Deployment(tmp_path, key=key, log=log) as deployment:
        shop = Shop(deployment)
        for partition, orders in enumerate(sample["orders"]):
            for order in orders:
                shop.put(order.encode(), partition)
        baskets = [json.loads(order)["items"] for orders in sample["orders"] for order in orders]
        assert 40 < deployment.owner.ask(min_support=1).baskets < len(baskets)
        shop.join("orders", GROUP, "relay")
        assert "offsets are gone" in shop.relay()
        shop.commits.update(enumerate(map(tuple, sample["commits"])))
        assert "earlier options" in shop.relay()
        shop.place(BASKETS[:20] * 2, at="2024-03-04")
        assert not shop.relay(OrderFormat("items", "at", order_id="id"))
        shop.holds(baskets + BASKETS[:20] * 2)
