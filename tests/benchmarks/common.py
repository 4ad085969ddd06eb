"""Inputs, timing and tables for the benchmarks."""

import gzip
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path
from statistics import median

from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.reading import Reading
from bloomtally.client.producer.files import Files
from tests.support.processes import Broker
from tests.support.shared import ROOT, SHARED
from tests.support.site import Site

SETS = ("completejourney-types", "retail", "bms-webview-2")
PEERS = ("rusket", "fpgrowth", "eclat")
FOLDER = ROOT / "build/bench"
RUNS = int(os.environ.get("RUNS", 5))


def _made(name, write):
    """An input, which `write` makes at the path that it is given, unless an earlier run did."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    if not (path := FOLDER / name).exists():
        write(draft := FOLDER / f"draft-{name}")
        draft.rename(path)
    return path


def _tool(name, *arguments):
    subprocess.run([sys.executable, SHARED / "tools" / name, *map(str, arguments)], check=True)


def grown(name, baskets=2_000_000, seed=0):
    source = SHARED / f"data/{name}.dat.gz"
    return _made(f"{name}-{baskets}-{seed}.dat", lambda path: _tool("grow.py", source, baskets, path, seed))


def as_it_is(name):
    lines = gzip.decompress((SHARED / f"data/{name}.dat.gz").read_bytes()).decode().splitlines()
    return _made(f"{name}.dat", lambda path: path.write_text("".join(" ".join(line.split()) + "\n" for line in lines)))


def order_lines(name, suffix=".csv", variants=1):
    source = grown(name, 1_000_000)
    return _made(f"{name}-orders-{variants}{suffix}", lambda path: _tool("order_lines.py", source, path, variants))


def send_with_ids(owner, path, ids):
    """A file of baskets, each with the next of these order ids."""
    ids = map(str, ids)
    chunks = (replace(chunk, orders=list(islice(ids, len(chunk)))) for chunk in Reading([path], ReadOptions()))
    return Files(owner).send_once(None, chunks)


@dataclass
class Timed:
    seconds: float
    megabytes: float
    said: str


def timed(*command, env=None):
    """A whole process. Its peak comes from GNU time, since a child of this process would inherit this one's."""
    with tempfile.NamedTemporaryFile("r") as peak:
        started = time.perf_counter()
        words = ["/usr/bin/time", "-f", "%M", "-o", peak.name, *map(str, command)]
        ran = subprocess.run(words, capture_output=True, text=True, env=os.environ | (env or {}))
        seconds = time.perf_counter() - started
        assert ran.returncode == 0, ran.stderr
        return Timed(seconds, int(peak.read()) / 1024, ran.stderr)


def anonymous_megabytes(worker):
    status = Path(f"/proc/{worker.process.pid}/status").read_text()
    return int(status.partition("RssAnon:")[2].split()[0]) / 1024


def seconds_of(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def run_peer(peer, path, support, *options):
    return timed(sys.executable, SHARED / "tools/peer.py", peer, path, support, FOLDER / "peer.jsonl", *options)


@cache
def peer_trials(path, support, *options):
    """Only rusket reads order lines, and only pyfim finds closed and maximal sets."""
    peers = PEERS[:1] if "--basket" in options else PEERS[1:] if options else PEERS
    return {peer: run_peer(peer, path, support, *options) for peer in peers}


def fastest_peer(path, support, *options):
    trials = peer_trials(path, support, *options)
    return min(trials, key=lambda peer: trials[peer].seconds)


def peer_seconds(path, support):
    """The fastest peer's whole process, and the fastest mining alone."""
    trials = peer_trials(path, support)
    runs = [run_peer(fastest_peer(path, support), path, support) for _ in range(3)]
    alone = min(median(float(run.said) for run in runs), *(float(trial.said) for trial in trials.values()))
    return median(run.seconds for run in runs), alone


def heading(title, *columns):
    print(f"\n{title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def row(*cells):
    texts = (f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}" for cell in cells if isinstance(cell, int | float))
    print("|", " | ".join(cell if isinstance(cell, str) else next(texts) for cell in cells), "|", flush=True)


@contextmanager
def fresh_site(**settings):
    """On the cluster that BLOOMTALLY_TEST_BOOTSTRAP names, or else a test broker of its own."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        address = os.environ.get("BLOOMTALLY_TEST_BOOTSTRAP") or stack.enter_context(Broker(folder / "broker")).address
        yield stack.enter_context(Site(folder, address, **settings))
