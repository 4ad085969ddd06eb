"""One random shop, which can be asked as a file and through workers."""

import random
from dataclasses import dataclass
from functools import partial

import polars as pl
import pytest

import bloomtally
from tests.support import plain
from tests.support.deployment import Deployment

COLUMNS = {"item": "items", "time": "time", "group": "store"}


@dataclass(frozen=True)
class Order:
    items: frozenset
    time: str
    store: str | None


def shop():
    chance = random.Random(0)
    orders = []
    for items in plain.random_baskets(0, 900, items=9):
        store = chance.choice(["north", "south", "east", None])
        time = f"2024-{chance.randint(1, 4):02}-{chance.choice([1, 15, 28]):02}T{chance.choice([0, 23]):02}:00"
        extra = ["i8"] * ("i1" in items and chance.random() < (0.8 if store == "north" else 0.1))
        orders.append(Order(frozenset(items + extra), time, store))
    return orders


@pytest.fixture(scope="package")
def orders():
    return shop()


@pytest.fixture(scope="package")
def shop_file(orders, tmp_path_factory):
    path = tmp_path_factory.mktemp("shop") / "shop.parquet"
    pl.DataFrame([vars(order) | {"items": sorted(order.items)} for order in orders]).write_parquet(path)
    return path


@dataclass(frozen=True)
class Asker:
    mine: object
    compare: object
    explain: object


@pytest.fixture(scope="module", params=["file", "workers"])
def ask(request, shop_file, tmp_path_factory):
    if request.param == "file":
        yield Asker(*(partial(getattr(bloomtally, name), shop_file, **COLUMNS) for name in Asker.__annotations__))
        return
    with Deployment(tmp_path_factory.mktemp("workers"), workers=2, partitions=2) as deployment:
        owner = deployment.owner
        frame = pl.read_parquet(shop_file)
        for first in range(0, len(frame), 150):
            owner.send(frame[first : first + 150], **COLUMNS)
        yield Asker(owner.ask, owner.compare, owner.explain)
