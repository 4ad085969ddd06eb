"""Known baskets, written in every way that common libraries do by default, are read right or refused."""

import csv
import io
import json
import os
import random
from collections import Counter
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest

from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.values import baskets_of
from bloomtally.errors import InputError
from tests.baskets.support import following_advice, sets_of

SEEDS = range(int(os.environ.get("BLOOMTALLY_LONG", 0)) * 57 + 3)
WORDS = ["tea", "rum", "fig", "oat", "gin", "jam", "ham", "cod", "egg", "pie"]
NAMINGS = [
    WORDS,
    [11, 12, 13, 25, 140, 141, 300, 4012, 5000, 77],
    ["whole milk", "nuts, salted", '12" pizza', "Ann's pie", "café", "rum (dark)", "a/b", "茶", "jam 2", "egg"],
]


def known_baskets(seed):
    chance = random.Random(seed)
    names = NAMINGS[seed % len(NAMINGS)]
    return [chance.sample(names, chance.randint(1, 4)) for _ in range(chance.choice([12, 40, 90]))]


def padded(baskets):
    return [[*basket, None, None, None][:4] for basket in baskets]


def pandas_frames(baskets):
    lines = pd.DataFrame([(n, item) for n, basket in enumerate(baskets) for item in basket], columns=["order", "item"])
    counts = pd.crosstab(lines["order"], lines["item"])
    frames = {
        "wide": pd.DataFrame(padded(baskets)),
        "order lines": lines,
        "flags": counts.astype(bool).reset_index(drop=True),
        "crosstab": counts,
        "margins": pd.crosstab(lines["order"], lines["item"], margins=True),
        "pivot": lines.assign(n=2).pivot_table(index="order", columns="item", values="n"),
        "series": pd.Series(baskets),
        "grouped": lines.groupby("order")["item"].agg(list),
        "joined": pd.DataFrame({"items": ["|".join(map(str, basket)) for basket in baskets]}),
    }
    kinds = [list, tuple, set, frozenset, np.array, lambda basket: list(np.array(basket)), json.dumps]
    return frames | {f"cells {n}": pd.DataFrame({"items": list(map(kind, baskets))}) for n, kind in enumerate(kinds)}


def polars_frames(baskets):
    listed = pl.DataFrame({"order": range(len(baskets)), "item": baskets})
    lines = listed.explode("item")
    return {
        "wide": pl.DataFrame(padded(baskets), orient="row"),
        "lists": listed,
        "order lines": lines,
        "pivot": lines.with_columns(n=1).pivot("item", index="order", values="n"),
    }


def saved(write):
    out = io.BytesIO()
    write(out)
    return out.getvalue()


def by_csv(rows, dialect="excel"):
    text = io.StringIO()
    csv.writer(text, dialect).writerows(rows)
    return text.getvalue()


def written(baskets):
    """Each file's name and content."""
    for name, frame in pandas_frames(baskets).items():
        yield f"pandas {name}.csv", frame.to_csv()
        yield f"pandas {name} without index.csv", frame.to_csv(index=False)
        yield f"pandas {name}.json", frame.to_json()
        yield f"pandas {name} records.json", frame.to_json(orient="records")
        if name in ("wide", "order lines", "flags", "crosstab", "cells 0"):
            yield f"pandas {name}.parquet", frame.rename(columns=str).to_parquet()
            yield f"pandas {name}.xlsx", saved(frame.to_excel)
    for name, frame in polars_frames(baskets).items():
        writers = {"json": frame.write_json, "jsonl": frame.write_ndjson, "parquet": frame.write_parquet}
        writers |= {"xlsx": frame.write_excel} | ({} if name == "lists" else {"csv": frame.write_csv})
        for suffix, write in writers.items():
            yield f"polars {name}.{suffix}", saved(write)
    lines = [(n, item) for n, basket in enumerate(baskets) for item in basket]
    for dialect in csv.list_dialects():
        yield f"{dialect} lines.csv", by_csv(baskets, dialect)
        yield f"{dialect} order lines.csv", by_csv([("order", "item"), *lines], dialect)
        yield f"{dialect} bare order lines.csv", by_csv(lines, dialect)
        yield f"{dialect} numbered.csv", by_csv([[n, *basket] for n, basket in enumerate(baskets)], dialect)
        yield f"{dialect} numbered lists.csv", by_csv(enumerate(baskets), dialect)
        yield f"{dialect} lists.csv", by_csv([[basket] for basket in baskets], dialect)
    orders = [{"id": n, "items": basket} for n, basket in enumerate(baskets)]
    nested = [{"id": n, "lines": [{"sku": item, "qty": 1} for item in basket]} for n, basket in enumerate(baskets)]
    rows = [{"order": n, "item": item} for n, item in lines]
    for name, value in {"lists": baskets, "orders": orders, "nested": nested, "rows": rows}.items():
        yield f"{name}.jsonl", "".join(json.dumps(record) + "\n" for record in value)
        yield f"{name} printed.txt", "".join(f"{record}\n" for record in value)
        for indent in (None, 2):
            yield f"{name} {indent}.json", json.dumps(value, indent=indent)
            yield f"{name} {indent} wrapped.json", json.dumps({"data": value}, indent=indent)
    yield "by id.json", json.dumps({f"T{n}": basket for n, basket in enumerate(baskets)})
    yield "columns.json", json.dumps({"order": [n for n, _ in lines], "item": [item for _, item in lines]})


def judge(readers, baskets):
    """The names of the readers that are right. None may be wrong, at first or after any advice."""
    expected = Counter(frozenset(map(str, basket)) for basket in baskets)
    outcomes = {name: following_advice(read) for name, read in readers.items()}
    read = {name: sets for name, sets in outcomes.items() if not isinstance(sets, InputError)}
    assert {name: sets[:3] for name, sets in read.items() if Counter(map(frozenset, sets)) != expected} == {}
    return set(read)


@pytest.mark.parametrize("seed", SEEDS)
def test_files(files, seed):
    baskets = known_baskets(seed)
    readers = {name: partial(files.sets, content, name) for name, content in written(baskets)}
    right = judge(readers, baskets)
    assert right >= {"pandas wide.csv", "pandas margins.csv", "pandas cells 1.csv", "nested 2.json", "lists None.json"}
    assert len(right) > 0.75 * len(readers)


@pytest.mark.parametrize("seed", SEEDS)
def test_values(seed):
    def read(data, **options):
        return sets_of(baskets_of(data, ReadOptions(**options)))

    baskets = known_baskets(seed)
    frames = pandas_frames(baskets)
    values = frames | {f"polars {name}": frame for name, frame in polars_frames(baskets).items()}
    values["wide as text"] = [list(map(str, row)) for row in padded(baskets)]
    values["csv rows"] = list(csv.reader(io.StringIO(frames["order lines"].to_csv(index=False))))
    values["printed"] = [[str(basket)] for basket in baskets]
    values["split print"] = [str(basket).split(",") for basket in baskets]
    right = judge({name: partial(read, data) for name, data in values.items()}, baskets)
    assert right >= {"wide", "order lines", "margins", "cells 4", "wide as text"}
