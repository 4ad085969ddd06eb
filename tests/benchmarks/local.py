"""`mine FILE` and the counters, beside the plaintext peers."""

import gzip
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np

from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.reading import Reading
from bloomtally.counting.matching import Matches, match
from bloomtally.counting.runs import RunTable
from bloomtally.counting.selection import Cut, Selection
from bloomtally.counting.shard import Piece, Shard
from bloomtally.counting.slices import Slices
from bloomtally.counting.tally import Tally
from bloomtally.encoding.encoder import Encoder
from bloomtally.encoding.keys import Key
from bloomtally.limits import Limits
from bloomtally.mining.search import grow
from bloomtally.native.threads import each
from tests.benchmarks.common import (
    FOLDER,
    RUNS,
    SETS,
    fastest_peer,
    grown,
    heading,
    peer_seconds,
    row,
    run_peer,
    seconds_of,
    timed,
)
from tests.support.cli import read_counts
from tests.support.processes import BLOOMTALLY
from tests.support.shared import ROOT, SHARED

COLUMNS = ("input", "support", "fastest peer", "its s", "our s", "ratio", "its MB", "our MB")


def mine(path, support, env=None):
    return timed(*BLOOMTALLY, "mine", path, "--min-support", support, "--itemsets", FOLDER / "ours.jsonl", env=env)


def side_by_side(name, path, support):
    peer = fastest_peer(path, support)
    mine(path, support)
    theirs, ours = zip(*((run_peer(peer, path, support), mine(path, support)) for _ in range(RUNS)), strict=True)
    # pyfim leaves out an item that is in every basket.
    differing = read_counts(FOLDER / "ours.jsonl").items() ^ read_counts(FOLDER / "peer.jsonl").items()
    assert all(count == path.read_bytes().count(b"\n") for _, count in differing), "the answers differ"
    seconds = [median(run.seconds for run in runs) for runs in (theirs, ours)]
    row(
        name,
        support,
        peer,
        *seconds,
        seconds[0] / seconds[1],
        *(median(run.megabytes for run in runs) for runs in (theirs, ours)),
    )
    return seconds[0] / seconds[1]


def whole():
    heading("`mine FILE`, whole process, 2 million baskets", *COLUMNS)
    for support in ("0.001", "0.01"):
        ratios = [side_by_side(name, grown(name), support) for name in SETS]
        row("geometric mean", support, "", "", "", geometric_mean(ratios), "", "")


def dense():
    heading("`mine FILE`, dense data, written out", *COLUMNS)
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name, support in (("mushroom", "0.1"), ("chess", "0.6")):
        (path := FOLDER / f"{name}.dat").write_bytes(gzip.decompress((SHARED / f"data/{name}.dat.gz").read_bytes()))
        path.write_text("".join(" ".join(line.split()) + "\n" for line in path.read_text().splitlines()))
        side_by_side(name, path, support)


def cold():
    heading("The first run, which compiles the kernels", "input", "s")
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(
            ROOT / "daemon/bloomtally", Path(folder, "bloomtally"), ignore=shutil.ignore_patterns("*.kernel")
        )
        row(SETS[0], mine(grown(SETS[0]), "0.001", {"PYTHONPATH": folder, "NUMBA_CACHE_DIR": folder}).seconds)


def count_stored(segments, positions, threshold):
    def piece(slices):
        matches = Matches.of(*match(slices, positions), slices.rows)
        return Piece(RunTable(0, slices.runs, slices.tags), lambda: matches)

    shard = Shard(list(each(piece, segments)), Limits())
    tally = Tally(shard, shard.scope(Selection(Cut((1,)))), Limits())
    return grow(tally, np.arange(len(positions), dtype=np.int32), threshold, Limits()).frequent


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
