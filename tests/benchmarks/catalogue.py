"""Costs that must follow the work, and neither the number of announced items nor what was counted before."""

import sys
from statistics import median

from tests.benchmarks.common import FOLDER, RUNS, SETS, anonymous_megabytes, fresh_site, grown, heading, row, timed
from tests.benchmarks.streaming import first_baskets, until
from tests.support.processes import BLOOMTALLY

FIRST_BASKET = """
import sys, bloomtally
with bloomtally.Producer(sys.argv[1], config=sys.argv[2]) as producer:
    producer.send(["tea", "rum"])
"""
JOBS = 100


def announce(owner, items):
    """As a shop does whose old range was sent and taken back."""
    owner.send([[f"old {item + offset}" for offset in range(10)] for item in range(0, items, 10)], name="old")
    owner.batches.retract("old")


def first_basket(site, worker, owner):
    runs = [timed(sys.executable, "-c", FIRST_BASKET, site.producer_key, site.config) for _ in range(RUNS)]
    return median(run.seconds for run in runs), median(run.megabytes for run in runs)


def many_jobs(site, worker, owner):
    baskets = first_baskets(SETS[0], 2600)

    def released(times):
        return until(lambda: (worker.metric("bloomtally_releases_total", outcome="published") or 0) >= times * JOBS)

    owner.send(baskets[:2000])
    before = anonymous_megabytes(worker)
    for number in range(JOBS):
        owner.add_job(f"job{number}", min_support=f"{10 + number % 10}%", every="0s")
    released(1)
    seconds = []
    for step in range(3):
        owner.send(baskets[2000 + 200 * step :][:200])
        seconds.append(released(step + 2))
    return median(seconds), anonymous_megabytes(worker) - before


def first_question(site, worker, owner):
    before = anonymous_megabytes(worker)
    owner.send(grown(SETS[0], 1_000_000))
    until(lambda: worker.metric("bloomtally_stored_baskets") == 1_000_000)
    return ask(site), anonymous_megabytes(worker) - before


def ask(site):
    options = "--min-support", "0.001", "--itemsets", FOLDER / "ours.jsonl"
    return timed(*BLOOMTALLY, "mine", *site.keyed, *options).seconds


def catalogue():
    heading("At ten times the announced items", "what", "items", "s", "MB", "items", "s", "MB", "times the s")
    for name, cost, items in (
        ("a producer's first basket", first_basket, 30_000),
        (f"{JOBS} jobs after 200 new baskets", many_jobs, 20_000),
        ("the first question over 1 million baskets", first_question, 30_000),
    ):
        cells = []
        for announced in (items, 10 * items):
            with fresh_site() as site:
                worker, owner = site.worker().ready(), site.owner()
                announce(owner, announced)
                owner.ask(min_count=1)
                cells += announced, *cost(site, worker, owner)
        row(name, *cells, cells[4] / cells[1])


def asking():
    heading("`mine --key` over 2 million baskets at 0.1%, whole process", "when", "s")
    with fresh_site() as site:
        worker, owner = site.worker().ready(), site.owner()
        owner.send(grown(SETS[0]))
        until(lambda: worker.metric("bloomtally_stored_baskets") == 2_000_000)
        row("the first time", ask(site))
        row("again", median(ask(site) for _ in range(RUNS)))

        owner.add_job("j", min_support="0.001", rules=False)
        site.succeed("watch", "j", "--once")
        seconds = []
        for _ in range(RUNS):
            owner.ask(min_support=0.5, in_group="none")  # So that the worker drops the last question's counters.
            seconds.append(ask(site))
        row("with a standing job", median(seconds))
