"""`make soak`: how a worker's time and memory grow, whether it levels off under a retention, and what idling costs."""

import os
import sys
import threading
import time
from functools import partial

import numpy as np

from bloomtally import Producer, Reader
from tests.benchmarks.common import SETS, anonymous_megabytes, fresh_site, grown, heading, row, send_with_ids

EPOCH, SPEED = 1_800_000_000, 1200  # The fast clock passes an hour in three seconds.


def fast_clock(started):
    return EPOCH + (time.time() - started) * SPEED


def growth(with_ids=False):
    """In pieces of 100,000, since the test broker hands over any backlog in one fetch."""
    rng, title = np.random.default_rng(0), "orders by id, and 5% amendments" if with_ids else "plain baskets"
    heading(f"Growth, with a standing job at 0.1%: {title}", "baskets", "s to ingest them", "peak anonymous MB so far")
    with fresh_site() as site:
        worker, owner, piece = site.worker().ready(), site.owner(), grown(SETS[0], 100_000)
        owner.add_job("j", min_support=0.001, every="5s")
        releases = site.enter_context(Reader(site.key, config=site.config)).watch("j", after=0, timeout=1200)
        some_item = piece.read_text().split(maxsplit=1)[:1]
        samples, done, spent, newest = [], threading.Event(), 0, 0

        def sample():
            while not done.wait(0.05):
                samples.append(anonymous_megabytes(worker))

        threading.Thread(target=sample, daemon=True).start()
        for number in range(1, 101):
            started = time.perf_counter()
            if with_ids:
                send_with_ids(owner, piece, range((number - 1) * 100_000, number * 100_000))
                send_with_ids(owner, grown(SETS[0], 5000), rng.choice(number * 100_000, 5000).tolist())
            else:
                owner.send(piece, again=True)
            assert owner.ask(candidates=[some_item], min_count=1).baskets == number * 100_000
            spent += time.perf_counter() - started
            if number % 10 == 0:  # Let the job catch up, so that its memory counts.
                while newest < number * 100_000:
                    newest = next(releases).baskets
            if number in (10, 50, 100):
                row(number * 100_000, spent, max(samples))
        done.set()

        heading("Idle, with a standing job", "% of a core")
        time.sleep(10)
        before = worker.metric("process_cpu_seconds_total")
        time.sleep(30)
        row((worker.metric("process_cpu_seconds_total") - before) / 30 * 100)


def levelling(minutes=10):
    heading(
        "A 12-hour window under a 24-hour retention, on a fast clock",
        "minute",
        "releases",
        "anonymous MB",
        "state MB",
        "open files",
    )
    baskets, started = [line.split() for line in grown(SETS[0], 100_000).open()], time.time()
    launcher = [sys.executable, "-m", "tests.benchmarks.soak", "worker", started]
    with fresh_site() as site, Producer(site.key, config=site.config) as producer:
        worker = site.worker("w0", "--retention", "24h", launcher=launcher).ready()
        site.owner().add_job("j", min_support=0.01, window="12h", every="1.5s")
        for tick in range(1, minutes * 240 + 1):
            producer.send_many(baskets[tick * 500 % 100_000 :][:500], time=fast_clock(started))
            time.sleep(max(0, started + tick / 4 - time.time()))
            if tick % 240 == 0:
                releases = worker.metric("bloomtally_releases_total", outcome="published")
                state = sum(entry.stat().st_size for entry in (site.folder / "w0").glob("*/*") if entry.exists()) / 1e6
                row(
                    tick // 240,
                    releases,
                    anonymous_megabytes(worker),
                    state,
                    len(os.listdir(f"/proc/{worker.process.pid}/fd")),
                )


if __name__ == "__main__":
    if sys.argv[1:2] == ["worker"]:
        from bloomtally.cli import run
        from bloomtally.service.clock import Clock
        from bloomtally.worker.ingest import calendar

        Clock.now = lambda _: fast_clock(float(sys.argv[2]))
        calendar._DOUBT_SECONDS /= SPEED
        sys.exit(run(sys.argv[3:]))
    runs = {"growth": growth, "orders": partial(growth, with_ids=True), "levelling": levelling}
    for name in sys.argv[1:] or runs:
        runs[name]()
