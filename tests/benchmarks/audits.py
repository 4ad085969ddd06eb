"""The figures of docs/audits.md. Run `python -m tests.benchmarks.audits [PART ...]`, with ../shared present.

Times are CPU seconds, once the kernels are compiled.
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As the command line does.

import json
import logging
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

import bloomtally
from bloomtally_audits import consistency, small_cells
from bloomtally_audits.exposure import exposure
from tests.audits.attacker import proves_small_group
from tests.audits.streams import is_dense, one_audit_process, published
from tests.support.cases import case_of
from tests.support.shared import SHARED, shared_baskets, shared_json

FREQUENT = {(row["file"], row["min_support"]): row["itemsets"] for row in shared_json("data/expected.json")}
RELEASES = [
    ("retail", "0.01", {}),
    ("retail", "0.001", {}),
    ("completejourney-types", "0.01", {}),
    ("completejourney-types", "0.001", {}),
    ("online-retail", "0.01", {}),
    ("bms-webview-2", "0.01", {}),
    ("bms-webview-2", "0.001", {}),
    ("bms-webview-2", "0.001", {"max_length": 3}),
    ("bms-webview-2", "0.001", {"base": 50}),
    ("T10I4D100K", "0.001", {}),
    ("mushroom", "0.3", {}),
    ("mushroom", "0.3", {"max_length": 3}),
    ("mushroom", "0.3", {"base": 50}),
    ("chess", "0.8", {}),
    ("chess", "0.8", {"base": 50}),
]


def timed(function, *arguments):
    started = time.process_time()
    return function(*arguments), time.process_time() - started


def judge(label, case, frequent=None):
    verdict, seconds = timed(small_cells.bloomtally_audit, case)
    others = timed(consistency.bloomtally_audit, case)[1]
    kept = f" ({len(case.release) / frequent:.0%})" if frequent else ""
    last = f"; {len(verdict.findings)} findings, the last: {verdict.findings[-1].text}" if verdict.findings else ""
    print(f"{label}: {len(case.release):,} sets{kept}, {verdict.outcome}, {seconds:.2f} + {others:.2f} s{last}")


def releases(folder):
    small_cells.bloomtally_audit(case_of(shared_baskets("bms-webview-2"), "0.01")[0])
    for name, support, options in RELEASES:
        case, _ = case_of(shared_baskets(name), support, **options)
        judge(f"{name} {support} {options}", case, FREQUENT.get((f"{name}.dat.gz", support)))
    for name in ("retail", "completejourney-types"):
        grow = [sys.executable, SHARED / "tools/grow.py", SHARED / f"data/{name}.dat.gz", "2000000"]
        subprocess.run([*grow, folder / "grown.dat"], check=True)
        rows = [line.split() for line in (folder / "grown.dat").read_text().splitlines()]
        judge(f"{name} grown to 2 million, 0.001", case_of(rows, "0.001")[0])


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


def attacks(folder):
    tally = {False: Counter(), True: Counter()}
    with one_audit_process():
        for seed in range(200):
            default, unaudited = published(seed, 3, folder)
            tally[is_dense(seed)].update(
                {
                    "releases": len(unaudited),
                    "unaudited that leak": sum(proves_small_group([release]) for release in unaudited),
                    "certified": len(default),
                    "certified that leak": sum(proves_small_group([release]) for release in default),
                    "streams with several certified": len(default) > 1,
                    "that leak together": len(default) > 1 and proves_small_group(default),
                }
            )
    print("sparse", dict(tally[False]), "\ndense", dict(tally[True]))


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
    logging.disable(logging.WARNING)  # Workers log each held release.
    parts = {part.__name__: part for part in (releases, command, attacks, exposures)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))
