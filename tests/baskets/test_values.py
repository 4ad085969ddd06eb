"""Baskets from Python values."""

from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from mlxtend.preprocessing import TransactionEncoder

from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.values import Vocabulary, baskets_of
from tests.baskets.support import ORDERS, SHOP, groups_of, hours_of, refusal, sets_of

LISTS = list(map(sorted, SHOP))
PADDED = [[*basket, None, None][:3] for basket in LISTS]
ENCODER = TransactionEncoder().fit(LISTS)
NAMES, MATRIX = ENCODER.columns_, ENCODER.transform(LISTS)
LINES = pd.DataFrame([(n, item) for n, basket in enumerate(LISTS) for item in basket], columns=["order", "item"])
FLAGS = pd.DataFrame(MATRIX, columns=NAMES)


def read(data, names=None, **options):
    return list(baskets_of(data, ReadOptions(**options), names))


VALUES = {
    "sets": lambda: read(SHOP),
    "generators": lambda: read(iter(basket) for basket in LISTS),
    "pandas series": lambda: read(pd.Series(LISTS)),
    "polars series": lambda: read(pl.Series(LISTS)),
    "padded array": lambda: read(pd.DataFrame(PADDED).to_numpy()),
    "array": lambda: read(MATRIX, NAMES),
    "array of quantities": lambda: read(MATRIX * 2.5, NAMES, counts=True),
    "sparse matrix": lambda: read(scipy.sparse.csc_matrix(MATRIX * 3), NAMES),
    "sparse array": lambda: read(scipy.sparse.coo_array(MATRIX), NAMES),
    "pandas flags": lambda: read(FLAGS),
    "pandas objects": lambda: read(FLAGS.astype(object).where(FLAGS)),
    "pandas nullable": lambda: read(FLAGS.astype("boolean").where(FLAGS)),
    "pandas pivot": lambda: read(LINES.assign(n=1).groupby(["order", "item"]).sum().unstack()),
    "pandas sparse": lambda: read(FLAGS.astype(pd.SparseDtype(bool, False))),
    "pandas sparse, filled with true": lambda: read(FLAGS.astype(pd.SparseDtype(bool, True))),
    "pandas wide": lambda: read(pd.DataFrame(PADDED), layout="wide"),
    "pandas order lines": lambda: read(LINES, **ORDERS),
    "pandas index": lambda: read(LINES.astype("category").set_index("order"), **ORDERS),
    "pandas sets": lambda: read(pd.DataFrame({"id": range(4), "items": SHOP})),
    "polars flags": lambda: read(pl.DataFrame(MATRIX.astype(np.uint8), NAMES)),
    "polars lazy lists": lambda: read(pl.LazyFrame({"id": range(4), "items": LISTS})),
}


@pytest.mark.parametrize("kind", VALUES)
def test_each_kind_of_value(kind, monkeypatch):
    monkeypatch.setattr(pl, "from_pandas", None)  # It needs pyarrow.
    assert sets_of(VALUES[kind]()) == SHOP


def test_an_empty_list_is_an_empty_basket_and_missing_values_are_no_items():
    assert sets_of(read([[], [None, float("nan"), " "], [7, 7.0, "007", np.int64(8)]])) == [
        set(),
        set(),
        {"7", "007", "8"},
    ]


def test_a_column_s_name_is_never_a_pattern():
    assert sets_of(read(pl.DataFrame({"^a.*$": [True], "*": [True], "ab": [False]}))) == [{"^a.*$", "*"}]


def test_a_frame_s_times_and_groups():
    at = pd.to_datetime(["1970-01-01 05:40", "1970-01-02 05:20"]).tz_localize("Asia/Kolkata")
    frame = pd.DataFrame({"items": [[1], [2.0]], "at": at, "day": [date(1970, 1, 2)] * 2, "shop": [1.0, None]})
    chunks = read(frame, time="at", group="shop")
    assert (sets_of(chunks), hours_of(chunks), groups_of(chunks)) == ([{"1"}, {"2"}], [0, 23], ["1", ""])
    assert hours_of(read(frame, time="day")) == [24, 24]


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (["tea", "rum"], {}, "a basket must be a list"),
        ([{"tea": 0}], {}, "a basket must be a list"),
        ("baskets.csv", {}, "must be lists of names"),
        ([[["tea"]]], {}, "a name must be text"),
        ([[b"tea"]], {}, "a name must be text"),
        (MATRIX.tolist(), {}, "one-hot"),
        ((MATRIX * 1).tolist(), {}, "one-hot"),
        (LISTS, {"time": "at"}, "pass a frame"),
        (LISTS, {"names": NAMES}, "names="),
        (MATRIX, {}, "names="),
        (MATRIX, {"names": NAMES[1:]}, "4 columns"),
        (MATRIX * 2, {"names": NAMES}, "counts=True"),
        (LINES, {}, "--basket order --item item"),
        (FLAGS.reset_index(), {}, "--layout onehot --ignore-column index"),
    ],
)
def test_faults(data, options, cause):
    assert cause in refusal(read, data, **options)


def test_a_vocabulary_keeps_its_numbers_from_chunk_to_chunk():
    vocabulary = Vocabulary()
    first = vocabulary.chunk([["tea", "cafe\u0301"]])
    second = vocabulary.chunk([[" caf\u00e9", ""], ["rum", "tea"]], hours=[5, 6], groups=["", " north"])
    assert vocabulary.names == ["tea", "caf\u00e9", "rum"]
    assert (first.items.tolist(), second.items.tolist(), second.starts.tolist()) == (
        [0, 1],
        [1, 2, 0],
        [0, 1, 3],
    )
    assert (hours_of([second]), groups_of([second])) == ([5, 6], ["", "north"])
    assert "1 baskets but 2 times" in refusal(vocabulary.chunk, [["tea"]], hours=[1, 2])


def test_true_is_refused_even_after_the_number_one():
    assert "one-hot" in refusal(read, [[1, 0, 5], [True, False]])
