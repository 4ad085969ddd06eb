"""Orders, releases and analysis, through each interface, on a small and a large input that nothing was tuned to."""

import time
from functools import partial

import numpy as np
import polars as pl

import bloomtally
from tests.benchmarks.common import FOLDER, fresh_site, grown, heading, row, seconds_of
from tests.benchmarks.width import SIZES, command

READ = {"basket": "order", "item": "item", "time": "day", "group": "store"}
FLAGS = [word for name, column in READ.items() for word in (f"--{name}", column)]
SUPPORT = ["--min-support", "0.002"]
RULE = ["--if", "39", "--then", "704"]
VERSUS = ["--in-group", "3", "--versus-rest"]


def inputs(size):
    """T10I4D100K's baskets as a year of order lines from ten stores, a catalogue, and a table of attributes."""
    rng = np.random.default_rng(0)
    baskets = pl.DataFrame({"item": [line.split() for line in grown("T10I4D100K", size, seed=7).open()]})
    baskets = baskets.with_row_index("order", 1).with_columns(
        store=rng.integers(10, size=size), day=pl.date(2025, 1, 1) + pl.duration(days=pl.col("order") * (364 / size))
    )
    paths = [FOLDER / name for name in ("features.csv", "catalogue.csv", "attributes.csv")]
    baskets.explode("item").write_csv(paths[0])
    pl.DataFrame({"item": range(1000), "aisle": [f"aisle {item % 20}" for item in range(1000)]}).write_csv(paths[1])
    pl.DataFrame({f"c{n}": rng.integers(3 + n, size=size) for n in range(9)} | {"age": rng.random(size)}).write_csv(
        paths[2]
    )
    return paths


def here(lines, catalogue, attributes):
    saved = FOLDER / "saved.parquet"
    yield "`mine`, to compare with", command("mine", lines, *FLAGS, *SUPPORT, "--itemsets", saved)
    yield "`mine --order-id`", command("mine", lines, *FLAGS, *SUPPORT, "--order-id", "order", "--itemsets", saved)
    yield "`mine --across`", command("mine", lines, *FLAGS, *SUPPORT, "--catalog", catalogue, "--across", "aisle")
    yield (
        "`mine --layout attributes`",
        command("mine", attributes, "--layout", "attributes", "--bins", "age=5", *SUPPORT),
    )
    yield "`mine --maximal`", command("mine", lines, *FLAGS, *SUPPORT, "--maximal")
    yield "`compare`", command("compare", lines, *FLAGS, *SUPPORT, *VERSUS)
    yield "`explain`", command("explain", lines, *FLAGS, *RULE)
    yield "`show`", command("show", saved)
    yield "`show --report`", command("show", saved, "--report", FOLDER / "out.html")
    yield "`recommend`", command("recommend", saved, "39", "704")

    frame = pl.read_csv(lines, try_parse_dates=True)
    bloomtally.mine(frame.head(1000), min_support=0.02, **READ)
    yield "Python: `mine` of a frame", seconds_of(lambda: bloomtally.mine(frame, min_support=0.002, **READ).rules)
    compare = partial(bloomtally.compare, frame, in_group="3", versus_rest=True, min_support=0.002, **READ)
    yield "Python: `compare`", seconds_of(lambda: compare().rules)
    yield "Python: `explain`", seconds_of(lambda: bloomtally.explain(frame, "39", "704", **READ).months)
    yield "Python: `load` and `recommend`", seconds_of(lambda: bloomtally.load(saved).recommend(["39", "704"]))


def through_kafka(lines, catalogue, attributes):
    with fresh_site() as site:
        site.worker().ready()
        yield "`send --order-id`", command("send", lines, *FLAGS, "--order-id", "order", *site.keyed)
        yield "`mine --key`, first", command("mine", *SUPPORT, *site.keyed)
        yield (
            "`mine --key --across`",
            command("mine", *SUPPORT, "--catalog", catalogue, "--across", "aisle", *site.keyed),
        )
        yield "`mine --key --maximal`", command("mine", *SUPPORT, "--maximal", *site.keyed)
        yield "`mine --key --release` at 1%", command("mine", "--min-support", "0.01", "--release", *site.keyed)
        yield "`compare --key`", command("compare", *SUPPORT, *VERSUS, *site.keyed)
        yield "`explain --key`", command("explain", *site.keyed, *RULE)

        started = time.perf_counter()
        command("jobs", "add", "j", "--min-support", "0.01", *site.keyed)
        command("watch", "j", "--once", *site.keyed)
        yield "`jobs add` at 1%, to its first release", time.perf_counter() - started
        (ids := FOLDER / "ids.txt").write_text("".join(f"{order}\n" for order in range(1, 5001)))
        yield "`forget` 5,000 orders", command("forget", ids, *site.keyed)
        yield "`mine --key` after that", command("mine", *SUPPORT, *site.keyed)


def features():
    heading("Orders, releases and analysis, in seconds", "what", *(f"{size:,} baskets" for size in SIZES))
    small, large = ({**dict(here(*paths)), **dict(through_kafka(*paths))} for paths in map(inputs, SIZES))
    for name in small:
        row(name, small[name], large[name])
