"""Seeded walks over everything that can happen to a deployment, beside a plain model of it."""

import json
import math
import random
import shutil
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from unittest import mock

import polars as pl
import pytest

from bloomtally import Producer
from bloomtally.baskets.vocabulary import Vocabulary
from bloomtally.client.producer.files import Files
from tests.support import plain
from tests.support.deployment import Deployment
from tests.support.faults import LONG

STEP = 200
SUPPORT, WINDOWS = "0.05", {"all": None, "short": 5, "long": 30}


@dataclass
class Row:
    items: list
    hour: int
    group: str
    batch: str
    order: str | None


class Walk:
    def __init__(self, deployment, rng):
        self.deployment, self.owner, self.rng = deployment, deployment.owner, rng
        self.rows, self.cancelled, self.jobs, self.batches = [], set(), set(), 0
        self.past = []  # The rows that stood at each earlier moment. A release covers one of those.
        deployment.clock.ahead = (600 - deployment.clock.now()) % 3600  # Clear of the hour's end, and never back.

    def standing(self):
        last = {row.order or number: row for number, row in enumerate(self.rows)}
        return [row for row in last.values() if row.order not in self.cancelled]

    def draw_order(self):
        return f"order {self.rng.randrange(900)}"

    def draw_rows(self, count):
        """Baskets with no id, and orders that are new, repeated, amended, or cancelled already."""
        self.batches += 1
        rng, name, rows = self.rng, f"batch {self.batches}", []
        hours = rng.sample(range(-35, 6), rng.randint(1, 3))
        for basket in plain.random_baskets(rng.random(), count, items=4 + self.batches % 9):
            order = self.draw_order() if rng.random() < 0.6 else None
            row = Row(basket, self.deployment.clock.hour + rng.choice(hours), rng.choice("NS"), name, order)
            repeated = rng.choice(self.rows) if self.rows and rng.random() < 0.1 else row
            rows.append(replace(repeated, batch=name))
        return rows

    def send(self, replacing=False):
        rows = self.draw_rows(self.rng.randint(150, 500))
        if replacing and self.rows:
            name = self.rng.choice(self.rows).batch
            rows = [replace(row, batch=name) for row in rows]
            self.rows = [row for row in self.rows if row.batch != name]
        frame = pl.DataFrame(map(vars, rows), infer_schema_length=None).with_columns(pl.col("hour") * 3600)
        columns = {"item": "items", "time": "hour", "group": "group", "order_id": "order"}
        self.owner.send(frame.drop("batch"), **columns, name=rows[0].batch, replace=replacing)
        self.rows += rows
        self.check_jobs()

    def send_a_replacement(self):
        self.send(replacing=True)

    def send_live(self):
        """Cancellations among the baskets. Jobs rest meanwhile, since a stream's cuts are too many to remember."""
        rows, jobs = self.draw_rows(60), sorted(self.jobs)
        for name in jobs:
            self.owner.jobs.remove(name)
        with Producer(self.deployment.key.producer(), log=self.deployment.log, name=rows[0].batch) as producer:
            for row in rows:
                producer.send(row.items, time=row.hour * 3600, group=row.group, order_id=row.order)
                if self.rng.random() < 0.3:
                    producer.cancel(order := self.draw_order())
                    self.cancelled.add(order)
                if self.rng.random() < 0.2:
                    producer.flush()
        self.rows += rows
        for name in jobs:
            self.add_job(name)
        self.check_jobs()

    def send_half_a_file(self):
        def chunks():
            rows = self.draw_rows(50)
            chunk = Vocabulary().chunk([row.items for row in rows])
            yield replace(chunk, orders=[row.order or "" for row in rows])
            self.ask()
            raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            Files(self.owner).send_once("half", chunks())

    def send_a_frame_again(self):
        topic = self.deployment.channel.topic("transactions")
        partition = self.rng.randrange(3)
        for record in self.deployment.log.fetch(topic, partition, 0).records[:3]:
            self.deployment.log.append(topic, partition, None, record.value)

    def retract(self):
        if self.rows:
            self.owner.batches.retract(name := self.rng.choice(self.rows).batch)
            self.rows = [row for row in self.rows if row.batch != name]
            self.check_jobs()

    def add_job(self, name):
        window = WINDOWS[name] and f"{WINDOWS[name]}h"
        self.owner.add_job(name, min_support=SUPPORT, every="0s", window=window, uncertified=True)

    def toggle_job(self):
        name = self.rng.choice(list(WINDOWS))
        if name in self.jobs:
            self.owner.jobs.remove(name)
        else:
            self.add_job(name)
        self.jobs ^= {name}
        self.check_jobs()

    def step_clock(self):
        self.deployment.clock.ahead += 3600 * self.rng.choice([1, 2, 9])
        self.check_jobs()

    def restart(self):
        name = self.rng.choice(list(self.deployment.workers))
        with mock.patch.object(self.deployment.workers[name].ingest, "close"):  # As a kill does: no last checkpoint.
            self.deployment.stop(name)
        if self.rng.random() < 0.3:
            shutil.rmtree(self.deployment.folder / name)
        self.deployment.start(name)

    def scale(self):
        name = self.rng.choice(["w0", "w1", "w2"])
        if name not in self.deployment.workers:
            self.deployment.start(name)
        elif len(self.deployment.workers) > 1:
            self.deployment.stop(name, for_good=True)

    def compact(self):
        for topic in ("control", "ledger"):
            self.deployment.log.compact(self.deployment.channel.topic(topic))

    def chosen(self, since=None, until=None, group=None, rows=None):
        rows = self.standing() if rows is None else rows
        return [
            row.items for row in rows if (since is None or since <= row.hour < until) and group in (None, row.group)
        ]

    def ask(self):
        rng, now = self.rng, self.deployment.clock.hour
        group, since = rng.choice([None, "N", "S"]), now - rng.randrange(40)
        dates = {
            name: datetime.fromtimestamp(hour * 3600, UTC) for name, hour in (("since", since), ("until", since + 12))
        }
        period, hours = rng.choice([({}, ()), ({"window": "7h"}, (now - 6, now + 1)), (dates, (since, since + 12))])
        mined = self.owner.ask(
            min_support=SUPPORT, in_group=group, rounds=rng.choice(["worker", "owner"]), timeout=60, **period
        )
        baskets = self.chosen(*hours, group=group)
        assert (mined.baskets, mined.counts) == (len(baskets), plain.at_support(baskets, SUPPORT))

    def check_jobs(self):
        """A release is of some earlier moment, unless a step has come since. Counts may be kept, up to 4 too high."""
        self.past.append(self.standing())
        for name in self.jobs:
            report = self.deployment.settled(name)
            assert report.state in ("released", "waiting", "withdrawn"), report
            if not report.number or (release := self.deployment.reader.newest(name, 60)).is_notice:
                continue
            hours = [int(time.timestamp() // 3600) for time in (release.since, release.until) if time]
            since = hours[0] if release.since else -math.inf
            until = hours[-1] if release.until else math.inf
            states = (self.chosen(since, until, rows=rows) for rows in reversed(self.past))
            assert any(is_release_of(release, baskets) for baskets in states)
            published = [message for message in self.deployment.messages("results") if "baskets" in message]
            totals = [message["baskets"] for message in published]
            if name == "all" and all(message["job"] == "all" for message in published):
                assert min(abs(len(self.past[-1]) - total) for total in totals) < STEP + 30, (name, report, totals)


def is_release_of(release, baskets):
    slack, threshold = release.result.slack, release.result.min_count
    if not 0 <= len(baskets) - release.baskets < 10:
        return False
    exact = plain.frequent(baskets, threshold - slack)
    due = {itemset for itemset, count in exact.items() if count >= threshold}
    shown = release.counts
    return due <= shown.keys() and all(
        -slack <= exact.get(itemset, -9) - count < 10 for itemset, count in shown.items()
    )


@pytest.mark.parametrize("seed", range(40 if LONG else 4))
def test_a_walk_agrees_with_the_model(tmp_path, seed):
    with Deployment(tmp_path, workers=(1, 3)[seed % 2], partitions=3) as deployment:
        walk = Walk(deployment, rng := random.Random(seed))
        walk.toggle_job()
        steps = [walk.send, walk.send_live, walk.step_clock] * 2 + [walk.ask] * 4
        steps += [walk.send_a_replacement, walk.send_half_a_file, walk.send_a_frame_again, walk.retract]
        steps += [walk.toggle_job, walk.restart, walk.scale, walk.compact]
        for step in [walk.send, *rng.choices(steps, k=45), walk.ask]:
            step()

        contents = defaultdict(set)
        for release in deployment.messages("results"):
            contents[release["job"], release["number"]].add(json.dumps(release))
        assert all(len(values) == 1 for values in contents.values())
