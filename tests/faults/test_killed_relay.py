"""A year of order lines, then an overlapping stream through a relay that is killed again and again."""

import json
import random
import time
from datetime import datetime, timedelta

from bloomtally.transport.channel import Outbox
from bloomtally.transport.log import Topic
from tests.support import plain
from tests.support.faults import LONG
from tests.support.processes import Broker, Service
from tests.support.shared import digest, needs_shared, shared_baskets
from tests.support.site import Site
from tests.support.waiting import eventually

KILLS = 50 if LONG else 3
PARTITIONS = 3


def orders_of(baskets, rng):
    """Four fifths of them fill a year. One order in ten also has a line that was not bought."""
    gap = timedelta(days=365) / (len(baskets) * 0.8)
    for number, basket in enumerate(baskets):
        lines = [{"sku": f"p{item}", "quantity": rng.randint(1, 3)} for item in basket]
        lines += [{"sku": "returned", "quantity": -1}] * (rng.random() < 0.1)
        yield {"id": 10**10 + number, "at": f"{datetime(2025, 1, 1) + number * gap:%Y-%m-%dT%H:%M}", "lines": lines}


def stream_of(orders, rng):
    """Each change comes up to 2,000 orders after its order, and one cancellation in ten comes before it."""
    events = []
    for place, order in enumerate(orders):
        events.append((place, order))
        if rng.random() < 0.05:
            events.append((place + rng.uniform(0, 2000), order))
        if rng.random() < 0.05:
            events.append((place + rng.uniform(0, 2000), order | {"lines": rng.choice(orders)["lines"]}))
        if rng.random() < 0.02:
            events.append((place + rng.uniform(-200, 1800), {"id": order["id"], "status": "cancelled"}))
        if rng.random() < 0.01:  # Only the frames' ids keep these from counting twice.
            events.append((place, order | {"id": None}))
    return [order for _, order in sorted(events, key=lambda event: event[0])]


def standing(orders):
    cancelled = {order["id"] for order in orders if "status" in order}
    last = {order["id"] or -place: order for place, order in enumerate(orders, 1) if order["id"] not in cancelled}
    return [[line["sku"] for line in order["lines"] if line["quantity"] > 0] for order in last.values()]


@needs_shared
def test_a_back_fill_and_an_overlapping_stream_with_the_relay_killed(tmp_path):
    rng = random.Random(4)
    orders = list(orders_of(shared_baskets("completejourney-types")[:: 1 if LONG else 10], rng))
    year = orders[: len(orders) * 4 // 5]
    stream = stream_of(orders[len(orders) // 2 :], rng)
    rows = [
        f"{order['id']},{order['at']},{line['sku']},{line['quantity']}\n" for order in year for line in order["lines"]
    ]
    (tmp_path / "year.csv").write_text("id,at,sku,quantity\n" + "".join(rows))

    with (
        Broker(tmp_path / "broker") as broker,
        Broker(tmp_path / "own") as own_broker,
        Site(tmp_path / "shop", own_broker.address) as shop,
        Site(tmp_path / "site", broker.address) as site,
    ):
        common = ["--order-id", "id", "--time", "at"]
        site.succeed(
            "send", tmp_path / "year.csv", "--basket", "id", "--item", "sku", "--quantity", "quantity", *common
        )
        shop.log().create({"orders": Topic(PARTITIONS, {})})
        command = ["relay", "--key", site.producer_key, *site.kafka, "--from-topic", "orders", *common]
        command += ["--from-config", shop.config, "--items", "lines.sku", "--quantity", "lines.quantity"]
        command += ["--cancelled", "status=cancelled", "--since", "2025-01-01"]
        relay = site.enter_context(Service(command, tmp_path / "relay.log"))

        def frames():
            assert relay.process.poll() is None, relay.log.read_text()
            return sum(site.log().ends(f"{site.prefix}.transactions", range(6)).values())

        outbox = Outbox(shop.log())
        for turn in range(KILLS):
            before = frames()
            for order in stream[len(stream) * turn // KILLS : len(stream) * (turn + 1) // KILLS]:
                outbox.append("orders", (order["id"] or turn) % PARTITIONS, None, json.dumps(order).encode())
            outbox.flush()
            eventually(lambda before=before: frames() > before)
            time.sleep(rng.choice([0, 0, rng.uniform(0, 0.3)]))
            relay.kill()
            relay.start()

        def committed():
            with shop.log().admin("read the relay's offsets") as admin:
                group = f"{site.prefix}.relay.orders"
                return sum(mark.offset for mark in admin.list_group_offsets(group)[group].values())

        worker = site.worker().ready()
        eventually(lambda: committed() == len(stream), what=relay.log.read_text)
        assert relay.ready().stop() == 0
        baskets = standing(year + stream)
        support = "0.001" if LONG else "0.005"
        counts = site.counts("--min-support", support)
        assert digest(counts.items()) == digest(plain.at_support(baskets, support).items())
        assert site.owner().ask(min_support=1).baskets == len(baskets)
        print(
            f"\n{len(rows):,} lines, {len(stream):,} records, {KILLS} kills: {len(baskets):,} orders stand, with "
            f"{len(counts):,} itemsets and the digest {digest(counts.items())}. "
            f"{worker.metric('bloomtally_repeated_baskets_total'):,.0f} baskets came twice in the same frames."
        )
