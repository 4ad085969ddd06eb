"""Order ids, from columns, from Python and from a file of ids."""

import io
import sys
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pytest

from bloomtally.baskets.ids import order_id_of, read_ids
from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.values import baskets_of
from bloomtally.client.keywords import build
from tests.baskets.support import ORDERS, refusal, sets_of

VERSIONS = [{"tea", "rum"}, {"fig"}, {"tea"}]


def orders_of(chunks):
    return [order for chunk in chunks for order in chunk.orders]


def read(data, **keywords):
    return list(baskets_of(data, *build(keywords, ReadOptions)))


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("v,o,item\n1,7,tea\n2,8,fig\n1,,rum\n3,7.0,tea\n", {"basket": "v", "item": "item"}),
        ("o,items\n7,tea|rum\n8,fig\n 7 ,tea\n", {"item": "items", "item_separator": "|"}),
        ("o,item1,item2\n7,tea,rum\n8,fig,\n7,tea,\n", {"layout": "wide"}),
        ("o,tea,rum,fig\n7,1,1,0\n8,0,0,1\n7,1,0,0\nTotal,2,1,1\n", {"layout": "onehot"}),
        ('{"o":7,"i":["tea","rum"]}\n{"o":8.0,"i":["fig"]}\n{"o":7,"i":["tea"]}\n', {}),
    ],
)
def test_every_version_is_kept_in_order(files, content, options):
    chunks = files.chunks(content, order_id="o", **options)
    assert (sets_of(chunks), orders_of(chunks)) == (VERSIONS, ["7", "8", "7"])


def test_the_id_is_never_assumed_and_the_lines_of_a_basket_agree_on_it(files):
    content = "order,item,o\n1,tea,a\n2,fig,b\n1,rum,c\n"
    assert files.chunks(content, **ORDERS)[0].orders is None
    assert orders_of(files.chunks(content, order_id="order", **ORDERS)) == ["1", "2"]
    assert "basket '1' has the order ids 'a' and 'c'" in files.refusal(content, order_id="o", **ORDERS)


@pytest.mark.parametrize("ids", [[7, 8.0, " 7"], np.array([7, 8, 7]), pd.Series([7.0, 8, 7]), pl.Series([7, 8, 7])])
def test_ids_from_python(ids):
    assert orders_of(read(VERSIONS, order_id=ids)) == ["7", "8", "7"]
    assert orders_of(read(pd.DataFrame({"o": list(ids), "i": VERSIONS}).set_index("o"), order_id="o")) == [
        "7",
        "8",
        "7",
    ]
    assert "order ids" in refusal(read, VERSIONS[:2], order_id=ids)
    assert "order ids" in refusal(read, VERSIONS * 2, order_id=ids)


def test_a_column_and_a_single_value_are_spelled_alike():
    cells = [
        "",
        "NA",
        "(not set)",
        "<NA>",
        "null",
        "#REF!",
        "-",
        "?",
        "x",
        "007",
        "7.0",
        "7.10",
        "e\u0301\xa01",
        "1e10",
    ]
    expected = [""] * 9 + ["007", "7", "7.10", "\u00e9 1", "1e10"]
    frame = pl.DataFrame({"o": cells, "i": [["tea"]] * len(cells)})
    assert orders_of(read(frame, order_id="o", missing="x")) == expected
    assert [order_id_of(cell, ["x"]) for cell in cells] == expected
    assert [order_id_of(value) for value in (None, np.nan, pd.NA, uuid.UUID(int=1))] == [
        "",
        "",
        "",
        str(uuid.UUID(int=1)),
    ]


LONG = [1234567890123456789 + 7919_001 * step for step in range(12)]


@pytest.mark.parametrize(
    "ids",
    [
        pl.Series(LONG).cast(pl.Float64),
        pl.Series([2**24 + 1, 5]).cast(pl.Float32),
        pl.Series(["5.36365E+11"]),
        pl.Series([repr(float(number)) for number in LONG]),
        pl.Series([int(float(number)) for number in LONG]),
        pl.Series([number // 10**4 * 10**4 for number in LONG]),
    ],
    ids=["double", "single", "spreadsheet", "printed", "cast back", "15 digits"],
)
def test_rounded_ids_are_refused(ids):
    assert "rounded" in refusal(read, [["tea"]] * len(ids), order_id=ids)
    frame = pl.DataFrame({"o": ids, "i": [["tea"]] * len(ids)})
    assert "rounded" in refusal(read, frame, order_id="o")
    assert "rounded" in refusal(read, frame, basket="o")


def test_long_ids_and_epoch_times_are_not_taken_for_rounded():
    for ids in (LONG, [(1_740_909_600 + step) * 10**9 for step in range(12)]):
        assert orders_of(read([["tea"]] * 12, order_id=ids)) == list(map(str, ids))


@pytest.mark.parametrize("word", ["guest", "0", "-1"])
def test_an_unknown_placeholder_is_refused_until_it_is_named(word):
    ids = ["5312", word, "5313", "5314", word]
    assert f"--missing={word}" in refusal(read, [["tea"]] * 5, order_id=ids)
    assert orders_of(read([["tea"]] * 5, order_id=ids, missing=word)) == ["5312", "", "5313", "5314", ""]
    named = [f"order {number}" for number in (0, 884, 151, 273, 0)]
    assert orders_of(read([["tea"]] * 5, order_id=named)) == named
    assert orders_of(read([["tea"]] * 5, order_id=[0, 1, 2, 3, 0])) == list("01230")


@pytest.mark.parametrize(
    "content",
    [
        "7\nA 8\n",
        "\ufeffOrder ID\r\n7.0\r\n\r\n A 8 \r\n7",
        '# to erase\n"7",\n"A 8",\n',
        "order_id;;\n7;;\nNA;;\nA 8;;\n",
        "'7',\n'A 8'\n",
    ],
)
def test_a_file_of_ids_as_saved(files, monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    assert read_ids(files.write(content)) == read_ids("-") == ["7", "A 8"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("7\n8,Ann\n", "line 2"), ("7\t8\n", "line 1"), ("id\n", "no order ids"), ("1.2E+15\n", "rounded")],
)
def test_faults_in_a_file_of_ids(files, content, cause):
    assert cause in refusal(read_ids, files.write(content))
