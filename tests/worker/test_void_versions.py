"""A version of which nothing was bought replaces the earlier ones, and is no basket."""

import json
import random

import polars as pl
import pytest

import bloomtally
from bloomtally.baskets import rows
from bloomtally.client.relay.orders import OrderFormat
from tests.support import plain
from tests.support.cli import read_counts, succeed
from tests.support.relaying import Shop
from tests.support.waiting import eventually

BASKETS = [basket for basket in plain.random_baskets(1, 60, items=8) if basket]
LINES = {"basket": "order", "item": "sku", "quantity": "n", "order_id": "order"}


def versions():
    """Each is an id, and lines of an item and a quantity."""
    draw = random.Random(2)
    return [(draw.randint(1, 25), [(item, draw.choice([-1, 0, 1])) for item in basket]) for basket in BASKETS]


def standing(versions):
    bought = ([item for item, quantity in lines if quantity > 0] for lines in dict(versions).values())
    return list(filter(None, bought))


def records(versions):
    return [{"id": order, "lines": [{"sku": sku, "n": n} for sku, n in lines]} for order, lines in versions]


def frame(*lines):
    return pl.DataFrame(lines, ["order", "sku", "n"], orient="row")


@pytest.mark.parametrize("chunk", [7, 1000])
@pytest.mark.parametrize("layout", ["nested", "receipt", "receipt and order"])
def test_mining_a_file(tmp_path, monkeypatch, layout, chunk):
    monkeypatch.setattr(rows, "CHUNK_BASKETS", chunk)
    if layout == "nested":
        path = tmp_path / "orders.jsonl"
        path.write_text("\n".join(map(json.dumps, records(versions()))))
        options = ["--item", "lines.sku", "--quantity", "lines.n"]
    else:
        path = tmp_path / "orders.csv"
        lines = (
            f"{receipt},{order},{sku},{n},{'2024-03-05,north' if n > 0 else ','}\n"
            for receipt, (order, version) in enumerate(versions(), 1)
            for sku, n in version
        )
        path.write_text("receipt,id,sku,n,day,shop\n" + "".join(lines))
        options = ["--basket", "receipt", "--item", "sku", "--quantity", "n", "--time", "day", "--group", "shop"]
        options += ["--basket", "id"] if layout == "receipt and order" else []
    found = tmp_path / "found.jsonl"
    ran = succeed("mine", path, *options, "--order-id", "id", "--min-count", 1, "--itemsets", found)
    assert read_counts(found) == plain.frequent(standing(versions()), 1)
    assert f"Read {sum(any(n > 0 for _, n in lines) for _, lines in versions())} baskets" in ran.err


def test_a_refund_line_beside_bought_ones_voids_nothing():
    lines = frame((1, "rum", -1), (2, "tea", 1), (1, "tea", 1), (2, "tea", -1), (3, "gin", 0), (None, "gin", 0))
    mined = bloomtally.mine(lines, min_count=1, **LINES)
    assert (mined.baskets, mined.counts) == (2, plain.frequent([["tea"], ["tea"]], 1))


def test_a_worker_follows_a_void_batch_its_retraction_and_a_later_version(deployment):
    owner, holds = deployment.owner, Shop(deployment).holds
    owner.send(BASKETS, order_id=range(len(BASKETS)))
    holds(BASKETS)
    refunds = frame((0, "tea", 0), (1, "tea", -1))
    assert owner.send(refunds, name="refunds", **LINES).baskets == 0
    holds(BASKETS[2:])
    owner.batches.retract("refunds")
    eventually(lambda: owner.ask(min_count=1).baskets == len(BASKETS))
    holds(BASKETS)
    owner.send(refunds, name="more refunds", **LINES)
    holds(BASKETS[2:])
    owner.send(frame((1, "tea", 1)), **LINES)
    holds([["tea"], *BASKETS[2:]])


def test_the_relay(deployment):
    shop, sent = Shop(deployment), []
    for some in (versions(), [(order, [("tea", 0)]) for order in range(1, 9)], [(1, [("tea", 1)])]):
        for record in records(some):
            shop.put(record)
        sent += some
        assert not shop.relay(OrderFormat("lines.sku", order_id="id", quantity="lines.n"))
        shop.holds(standing(sent))


def test_many_batches_of_void_rows_alone(deployment):
    owner = deployment.owner
    owner.send(BASKETS, order_id=range(len(BASKETS)))
    for order in range(20):
        owner.send(frame((order, "tea", 0)), **LINES)
        assert owner.ask(min_count=1, rules=False).baskets == len(BASKETS) - order - 1
    Shop(deployment).holds(BASKETS[20:])
