"""The figures of docs/audits.md. Run `python -m tests.benchmarks.audits [PART ...]`, with ../shared present.

Times are CPU seconds, once the kernels are compiled.
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As the command line does.

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import bloomtally
from bloomtally.mining.query import Query
from bloomtally.release.drafts import Draft, Request
from bloomtally.release.hooks import NO_SETS
from bloomtally.release.pipeline import release
from bloomtally.release.terms import Terms
from bloomtally_audits import consistency, differencing, hidden_sets, reconstruction, small_cells
from bloomtally_audits.exposure import exposure
from tests.release.simulation import Audits
from tests.support.cases import ground_of
from tests.support.shared import SHARED, shared_baskets, shared_json

FREQUENT = {(row["file"], row["min_support"]): row["itemsets"] for row in shared_json("data/expected.json")}
RELEASES = [
    ("retail", "0.01"),
    ("retail", "0.001"),
    ("completejourney-types", "0.01"),
    ("completejourney-types", "0.001"),
    ("online-retail", "0.01"),
    ("bms-webview-2", "0.01"),
    ("bms-webview-2", "0.001"),
    ("T10I4D100K", "0.001"),
    ("mushroom", "0.3"),
    ("chess", "0.8"),
]
AUDITS = Audits(consistency, differencing, hidden_sets, reconstruction, small_cells)


def timed(function, *arguments):
    started = time.process_time()
    return function(*arguments), time.process_time() - started


def judge(label, rows, support, frequent=None):
    """With no limit on an audit's time, so that a busy machine changes no verdict."""
    ground, request = ground_of(rows, budget=3600), Request("j", Query(min_support=support), Terms())
    outcome, seconds = timed(release, request, ground, AUDITS)
    rung, sets = outcome.draft.rung, len(outcome.case.release)
    again = timed(lambda: AUDITS.judge(Draft(ground, request, rung, NO_SETS).case()))[1]
    kept = f" ({sets / frequent:.0%})" if frequent else ""
    state = "certified" if outcome.judgement.passed and outcome.judgement.certified else "HELD"
    print(f"{label} {support}: {state} on {rung}, {sets:,} sets{kept}, {seconds:.2f} s, then {again:.2f} s", flush=True)


def releases(folder):
    release(Request("warm", Query(min_support="0.3"), Terms()), ground_of(shared_baskets("mushroom")), AUDITS)
    for name, support in RELEASES:
        judge(name, shared_baskets(name), support, FREQUENT.get((f"{name}.dat.gz", support)))
    for name in ("retail", "completejourney-types"):
        grow = [sys.executable, SHARED / "tools/grow.py", SHARED / f"data/{name}.dat.gz", "2000000"]
        subprocess.run([*grow, folder / "grown.dat"], check=True)
        rows = [line.split() for line in (folder / "grown.dat").read_text().splitlines()]
        judge(f"{name} grown to 2 million", rows, "0.001")


def cuts(folder):
    rows = shared_baskets("retail")
    for baskets in range(len(rows) - 80_000, len(rows) + 1, 4000):
        judge(f"the first {baskets:,} of retail", rows[:baskets], "0.001")


def command(folder):
    def spent():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    for name, support in [("retail", 0.001), ("bms-webview-2", 0.001), ("completejourney-types", 0.01)]:
        rows, path = shared_baskets(name), folder / "itemsets.jsonl"
        bloomtally.mine(rows, min_support=support).write(path)
        audit = [Path(sys.executable).with_name("bloomtally"), "audit", path, "--baskets", str(len(rows))]
        started = spent()
        report = json.loads(subprocess.run([*audit, "--json"], stdout=subprocess.PIPE).stdout)
        print(f"audit {name} {support}: {len(report['findings']):,} findings, {spent() - started:.1f} s")


def exposures(folder):
    def report(label, lengths, items):
        found, seconds = timed(exposure, np.r_[0, np.cumsum(lengths)], items.astype(np.int32))
        shares = [f"{len(n.named):,} items, {n.occurrences:.0%}" for n in (found.by_rank, found.by_cooccurrence)]
        print(f"{label}, {found.items:,} items: rank {shares[0]}; co-occurrence {shares[1]}; {seconds:.1f} s")

    for name in ("completejourney-types", "retail", "bms-webview-2"):
        rows = shared_baskets(name)
        items = np.unique([item for row in rows for item in row], return_inverse=True)[1]
        report(name, list(map(len, rows)), items)
    popularity = 1 / np.arange(10, 100_010)
    items = np.random.default_rng(0).choice(100_000, 20_000_000, p=popularity / popularity.sum())
    report("2 million baskets of 10 independent items", np.full(2_000_000, 10), items)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (releases, cuts, command, exposures)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))
