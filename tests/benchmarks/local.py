"""`mine FILE` and the counters, beside the plaintext peers."""

import platform
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np
import polars as pl

from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.reading import Reading
from bloomtally.counting.matching import Matches, match
from bloomtally.counting.runs import RunTable
from bloomtally.counting.selection import Cut, Selection
from bloomtally.counting.shard import Once, Piece, Shard
from bloomtally.counting.slices import Slices
from bloomtally.encoding.encoder import Encoder
from bloomtally.encoding.keys import Key
from bloomtally.limits import Limits
from bloomtally.mining.search import grow
from bloomtally.native.threads import each
from tests.benchmarks.common import (
    FOLDER,
    RUNS,
    SETS,
    as_it_is,
    fastest_peer,
    grown,
    heading,
    order_lines,
    peer_seconds,
    row,
    run_peer,
    seconds_of,
    timed,
)
from tests.support.cli import read_counts
from tests.support.processes import BLOOMTALLY
from tests.support.shared import ROOT, SHARED

COLUMNS = ("input", "support", "fastest peer", "its s", "our s", "ratio", "twice", "its MB", "our MB")
BY_ORDER = ("--basket", "order", "--item", "item")
AVX2 = {"NUMBA_CPU_NAME": "x86-64-v3", "NUMBA_CPU_FEATURES": ""}
START_UP_SECONDS = 0.25
# The catalogues of 68,000, 77,000 and 92,000 products, by the variants of each item.
CATALOGUES = (("completejourney-types", 42), ("retail", 6), ("completejourney-types", 60))


def mine(path, support, *options, env=None):
    out = FOLDER / "ours.jsonl"
    return timed(*BLOOMTALLY, "mine", path, "--min-support", support, "--itemsets", out, *options, env=env)


def by_turns(name, support, peer, theirs, ours):
    """A row of the table, and its ratio."""
    ours()
    both = list(zip(*((theirs(), ours()) for _ in range(RUNS)), strict=True))
    its, own = (median(run.seconds for run in runs) for runs in both)
    twice = "yes" if own <= its / 2 + START_UP_SECONDS else "no"
    row(name, support, peer, its, own, its / own, twice, *(median(run.megabytes for run in runs) for runs in both))
    return its / own


def side_by_side(name, path, support, *options, env=None):
    peer = fastest_peer(path, support, *options)
    ratio = by_turns(
        name,
        support,
        peer,
        partial(run_peer, peer, path, support, *options),
        partial(mine, path, support, *options, env=env),
    )
    # pyfim leaves out an item that is in every basket.
    differing = read_counts(FOLDER / "ours.jsonl").items() ^ read_counts(FOLDER / "peer.jsonl").items()
    assert all(count == path.read_bytes().count(b"\n") for _, count in differing), "the answers differ"
    return ratio


def whole():
    heading("A basket a line, 2 million baskets", *COLUMNS)
    for support, note, env in (("0.001", "", None), ("0.001", ", kernels for AVX2", AVX2), ("0.01", "", None)):
        if env is None or platform.machine() == "x86_64":
            ratios = [side_by_side(name + note, grown(name), support, env=env) for name in SETS]
            row("geometric mean" + note, support, "", "", "", geometric_mean(ratios), "", "", "")


def orders():
    heading("Order lines, 1 million orders", *COLUMNS)
    for name in SETS:
        side_by_side(f"{name}, CSV", order_lines(name), "0.001", *BY_ORDER)
    for name in SETS:
        side_by_side(f"{name}, Parquet", order_lines(name, ".parquet"), "0.001", *BY_ORDER)
    for name, variants in CATALOGUES:
        side_by_side(f"{name} in {variants} variants, CSV", order_lines(name, variants=variants), "0.0001", *BY_ORDER)


def scoped():
    heading("Order lines with `--time` and `--group`", "input", "without, s", "with, s", "more, %")
    for name in SETS:
        plain = partial(mine, order_lines(name), "0.001", *BY_ORDER)
        turns = [(plain().seconds, plain("--time", "time", "--group", "store").seconds) for _ in range(RUNS)]
        without, with_both = np.median(turns, axis=0).tolist()
        row(name, without, with_both, 100 * (with_both / without - 1))


def pairs():
    heading("Rules of two items, 1 million orders", *COLUMNS)
    name, variants = CATALOGUES[0]
    path, support = order_lines(name, variants=variants), "0.00002"
    files = FOLDER / "peer.parquet", FOLDER / "ours.parquet"
    options = "--min-support", support, "--max-length", 2, "--min-confidence", 0, "--rules", files[1]
    peer = ROOT / ".venv-pairs/bin/python", ROOT / "tests/benchmarks/pair_peer.py"
    theirs = partial(timed, *peer, path, support, files[0])
    ours = partial(timed, *BLOOMTALLY, "mine", path, *BY_ORDER, *options)
    by_turns(f"{name} in {variants} variants", support, "fastapriori", theirs, ours)
    its = pl.read_parquet(files[0]).select("item_A", "item_B", "instances")
    own = pl.read_parquet(files[1]).select(pl.col("antecedents", "consequents").list.first(), "count")
    assert set(its.rows()) == set(own.rows()), "the answers differ"


def dense():
    heading("Small files with many frequent sets", *COLUMNS)
    for name, support in (("retail", "0.00007"), ("mushroom", "0.1"), ("chess", "0.6")):
        side_by_side(name, as_it_is(name), support)


def condensed():
    heading("Closed and maximal sets", *COLUMNS)
    for name, support in (("chess", "0.45"), ("mushroom", "0.005"), ("bms-webview-2", "0.0002")):
        side_by_side(f"{name}, closed", as_it_is(name), support, "--closed")
    for name, support in (("chess", "0.3"), ("mushroom", "0.02")):
        side_by_side(f"{name}, maximal", as_it_is(name), support, "--maximal")


def cold():
    heading("The first run, which compiles the kernels", "input", "s")
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(
            ROOT / "daemon/bloomtally", Path(folder, "bloomtally"), ignore=shutil.ignore_patterns("*.kernel")
        )
        row(SETS[0], mine(grown(SETS[0]), "0.001", env={"PYTHONPATH": folder, "NUMBA_CACHE_DIR": folder}).seconds)


def count_stored(segments, positions, threshold):
    def piece(slices):
        matches = Matches.of(*match(slices, positions), slices.rows)
        return Piece(RunTable(0, slices.runs, slices.tags), lambda: matches)

    shard = Shard(list(each(piece, segments)), Limits())
    counter = Once(shard, shard.scope(Selection(Cut((1,)))), threshold)
    return grow(counter, counter.items(), threshold, Limits()).frequent


def stored():
    heading("From stored filters to counted itemsets, 0.1%", "input", "peer's mining alone, s", "our s", "ratio")
    for name in SETS:
        encoder, alone = Encoder(Key.generate()), peer_seconds(grown(name), "0.001")[1]
        work = (
            [Slices.of(encoder.encode(chunk).all_filters()) for chunk in Reading([grown(name)], ReadOptions())],
            encoder.positions,
            2000,
        )
        assert len(count_stored(*work)) == len(read_counts(FOLDER / "peer.jsonl"))
        ours = median(seconds_of(lambda work=work: count_stored(*work)) for _ in range(RUNS))
        row(name, alone, ours, alone / ours)


def importing():
    heading("Start-up", "what", "s")
    row(
        "`import bloomtally`, whole process",
        median(timed(sys.executable, "-c", "import bloomtally").seconds for _ in range(RUNS)),
    )
    groceries = SHARED / "files/groceries.csv"
    row(
        "`mine groceries.csv` with no options",
        median(timed(*BLOOMTALLY, "mine", groceries).seconds for _ in range(RUNS)),
    )
