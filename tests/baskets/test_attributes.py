"""Tables whose cells are read as column=value."""

import random
import re
from collections import Counter

import pandas as pd
import polars as pl
import pytest

import bloomtally
from bloomtally.baskets.formats import tables
from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.values import baskets_of
from tests.baskets.support import sets_of

HOMES = "adults,children,owns\n" + "1,1,yes\n2,1,no\n2,,yes\n1,2,?\n" * 3


def test_the_advice_keeps_one_adult_apart_from_one_child(files):
    assert "--layout attributes" in files.refusal(HOMES)
    assert "pass --layout attributes" in files.refusal(HOMES, layout="wide")
    assert files.sets(HOMES, layout="attributes", missing="?")[:4] == [
        {"adults=1", "children=1", "owns=yes"},
        {"adults=2", "children=1", "owns=no"},
        {"adults=2", "owns=yes"},
        {"adults=1", "children=2"},
    ]


@pytest.mark.parametrize("seed", range(4))
def test_bins_hold_their_numbers_and_are_equally_full(files, monkeypatch, seed):
    monkeypatch.setattr(tables, "_BATCH_ROWS", 17)
    chance = random.Random(seed)
    ages = [number / 4 for number in chance.sample(range(-50, 400), 60)]
    frame = pl.DataFrame({"age": [*ages, None], "town": chance.choices("ab", k=61)})
    options = {"layout": "attributes", "bins": f"Age={seed + 2}"}
    baskets = sets_of(baskets_of(frame, ReadOptions(**options)))
    assert baskets == files.sets(frame.write_csv(), **options)
    assert baskets == files.sets(frame.write_csv(separator=";", decimal_comma=True), **options)
    assert baskets.pop() == {f"town={frame['town'][-1]}"}
    for age, basket in zip(ages, baskets, strict=True):
        low, high, end = re.fullmatch(r"age=\[(.*),(.*)(.)", min(basket)).groups()
        assert float(low) <= age < float(high) or (end == "]" and age == float(high))
    assert list(Counter(map(min, baskets)).values()) == [60 // (seed + 2)] * (seed + 2)


def test_bins_at_given_numbers_and_among_ties():
    frame = pd.DataFrame({"age": [17, 18, 64, 65], "cars": [0, 0, 0, 2]})
    mined = bloomtally.mine(frame, layout="attributes", bins={"age": [18, 65], "cars": 2}, min_count=1, max_length=1)
    assert {min(names): count for names, count in mined.counts.items()} == {
        "age=[-inf,18)": 1,
        "age=[18,65)": 2,
        "age=[65,inf)": 1,
        "cars=[0,2)": 3,
        "cars=[2,2]": 1,
    }


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (HOMES, {"bins": "owns=2"}, "'yes', which is not a plain number"),
        (HOMES, {"bins": "pets=2"}, "no column 'pets'"),
        (HOMES, {"bins": "adults"}, "as in age=4"),
        (HOMES, {"bins": "adults=2", "group": "adults"}, "another option"),
        ("a;b\n1,234;x\n", {"bins": "a=2"}, "1234.5"),
        (",a\n0,x\n", {}, "--ignore-column 1"),
        ("a,a\n0,x\n", {}, "several columns"),
    ],
)
def test_faults(files, content, options, cause):
    assert cause in files.refusal(content, layout="attributes", **options)
