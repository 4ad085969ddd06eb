"""Every other feature, once each, on a small and a large input that nothing was tuned to."""

import random
import signal
import time

import polars as pl

import bloomtally
from tests.benchmarks.common import FOLDER, fresh_site, grown, heading, row, seconds_of, timed
from tests.support.processes import BLOOMTALLY

SIZES = (10_000, 1_000_000)


def layouts(size):
    """T10I4D100K's baskets in each layout, with the options that read it."""
    lines = grown("T10I4D100K", size, seed=7)
    frame = pl.DataFrame({"item": [line.split() for line in lines.open()]}).with_row_index("order")
    frame = frame.with_columns(at=pl.datetime(2024, 1, 1) + pl.duration(seconds=pl.col("order") * 30))
    order_lines, by_order = frame.explode("item"), ["--basket", "order", "--item", "item"]
    tables = {
        "order lines, CSV": (order_lines, "csv", by_order),
        "order lines with times, CSV": (order_lines, "csv", [*by_order, "--time", "at"]),
        "order lines, Parquet": (order_lines, "parquet", by_order),
        "lists, JSON Lines": (frame, "ndjson", ["--item", "item"]),
        "wide, CSV": (
            frame.select(pl.col("item").list.get(n, null_on_oob=True).alias(f"item {n}") for n in range(30)),
            "csv",
            ["--layout", "wide"],
        ),
        "one-hot of 200 items, Parquet": (
            frame.select(pl.col("item").list.contains(str(n)).alias(f"i{n}") for n in range(200)),
            "parquet",
            ["--layout", "onehot"],
        ),
    }
    yield "a basket a line", [lines]
    for name, (table, kind, options) in tables.items():
        getattr(table, f"write_{kind}")(path := FOLDER / f"layout.{kind.replace('ndjson', 'jsonl')}")
        yield name, [path, *options]


def generated(name, baskets, items, length):
    rng, weights = random.Random(1), [1 / (rank + 10) for rank in range(items)]
    drawn = rng.choices(range(items), weights, k=baskets * length)
    (path := FOLDER / name).write_text(
        "".join(" ".join(map(str, drawn[at : at + length])) + "\n" for at in range(0, len(drawn), length))
    )
    return path


def command(*words):
    return timed(*BLOOMTALLY, *words).seconds


def local_costs(size):
    lines, out, support = grown("T10I4D100K", size, seed=7), FOLDER / "out", ["--min-support", "0.002"]
    for name, source in layouts(size):
        yield name, command("mine", *source, *support, "--itemsets", f"{out}.jsonl")
    for kind in ("jsonl", "csv", "parquet"):
        yield (
            f"itemsets and rules to .{kind}",
            command("mine", lines, *support, "--itemsets", f"{out}.{kind}", "--rules", f"{out}-rules.{kind}"),
        )
    yield "`--report`", command("mine", lines, *support, "--report", f"{out}.html")
    yield "`--top 100`", command("mine", lines, "--top", 100)
    yield "`--closed --non-redundant`", command("mine", lines, *support, "--closed", "--non-redundant")
    yield "`--release` at 1%", command("mine", lines, "--min-support", "0.01", "--release")
    yield "`exposure`", command("exposure", lines)
    yield (
        "100,000 distinct items",
        command("mine", generated("many.dat", size, 100_000, 10), *support, "--itemsets", f"{out}.jsonl"),
    )
    yield (
        "a hundredth as many baskets, of 1,000 items",
        command(
            "mine",
            generated("long.dat", size // 100, 50_000, 1000),
            "--min-support",
            "0.5",
            "--max-length",
            3,
            "--itemsets",
            f"{out}.jsonl",
        ),
    )
    baskets = [line.split() for line in lines.open()]
    bloomtally.mine(baskets[:1000], min_support=0.01).rules  # noqa: B018
    yield (
        "Python: `mine` of lists, to frames",
        seconds_of(lambda: bloomtally.mine(baskets, min_support=0.002).rules),
    )


def kafka_costs(size):
    lines, support = (
        grown("T10I4D100K", size, seed=7),
        ["--min-support", "0.002", "--itemsets", FOLDER / "out.jsonl"],
    )
    with fresh_site() as site:
        worker, owner = site.worker().ready(), site.owner()
        yield "`send`", command("send", lines, *site.keyed)
        yield "`mine --key`, first", command("mine", *support, *site.keyed)
        yield "`mine --key --window 7d`", command("mine", *support, "--window", "7d", *site.keyed)
        yield "`mine --key --rounds owner`", command("mine", *support, "--rounds", "owner", *site.keyed)
        yield "Python: count back one literal candidate", seconds_of(lambda: owner.count([["39", "704"]]))
        worker.process.send_signal(signal.SIGKILL)
        worker.process.wait()
        yield "restart after SIGKILL, to ready", seconds_of(lambda: worker.start().ready())

        baskets = [line.split() for line in lines.open()]
        with bloomtally.Producer(site.key, config=site.config) as producer:
            yield (
                "Python: `Producer.send` of each basket",
                seconds_of(lambda: (producer.send_many(baskets), producer.flush())),
            )
            time.sleep(1)
            yield (
                "Python: one basket and `flush`",
                seconds_of(lambda: (producer.send(baskets[0]), producer.flush())),
            )


def width():
    heading("Other features, in seconds", "what", *(f"{size:,} baskets" for size in SIZES))
    for costs in (local_costs, kafka_costs):
        small, large = (dict(costs(size)) for size in SIZES)
        for name in small:
            row(name, small[name], large[name])
