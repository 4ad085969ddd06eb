"""Seeded walks over everything that can happen to a deployment, beside a plain model of it."""

import json
import random
import shutil
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime

import polars as pl
import pytest

from tests.support import plain
from tests.support.deployment import Deployment
from tests.support.faults import LONG

SUPPORT, WINDOWS = "0.05", {"all": None, "short": 5, "long": 30}


@dataclass
class Row:
    items: list
    hour: int
    group: str
    batch: str


class Walk:
    def __init__(self, deployment, rng):
        self.deployment, self.owner, self.rng = deployment, deployment.owner, rng
        self.rows, self.jobs, self.batches = [], set(), 0
        deployment.clock.ahead = 600 - deployment.clock() % 3600  # Clear of the hour's end.

    def send(self):
        """Each hour gets enough for a block of its own, so the model knows what a release covers."""
        self.batches += 1
        now, rng = self.deployment.clock.hour, self.rng
        rows = [
            Row(basket, now + hours, rng.choice("NS"), f"batch {self.batches}")
            for hours in rng.sample(range(-35, 6), rng.randint(1, 3))
            for basket in plain.random_baskets(rng.random(), rng.randint(121, 200), items=4 + self.batches % 9)
        ]
        frame = pl.DataFrame([{"items": row.items, "at": row.hour * 3600, "shop": row.group} for row in rows])
        self.owner.send(frame, item="items", time="at", group="shop", name=rows[0].batch)
        self.rows += rows
        self.check_jobs(fresh={row.hour for row in rows})

    def send_a_frame_again(self):
        topic = self.deployment.channel.topic("transactions")
        partition = self.rng.randrange(3)
        for record in self.deployment.log.fetch(topic, partition, 0).records[:1]:
            self.deployment.log.append(topic, partition, None, record.value)

    def retract(self):
        if self.rows:
            self.owner.batches.retract(name := self.rng.choice(self.rows).batch)
            self.rows = [row for row in self.rows if row.batch != name]

    def toggle_job(self):
        name = self.rng.choice(list(WINDOWS))
        if name in self.jobs:
            self.owner.jobs.remove(name)
        else:
            window = WINDOWS[name] and f"{WINDOWS[name]}h"
            self.owner.add_job(name, min_support=SUPPORT, every="0s", window=window, uncertified=True)
        self.jobs ^= {name}
        self.check_jobs()

    def step_clock(self):
        self.deployment.clock.ahead += 3600 * self.rng.choice([1, 2, 9])
        self.check_jobs()

    def restart(self):
        name = self.rng.choice(list(self.deployment.workers))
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

    def chosen(self, since=None, until=None, group=None):
        return [
            row.items
            for row in self.rows
            if (since is None or since <= row.hour < until) and group in (None, row.group)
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

    def check_jobs(self, fresh=()):
        end = self.deployment.clock.hour + 1
        for name in self.jobs:
            hours = (end - WINDOWS[name], end) if WINDOWS[name] else ()
            report = self.deployment.settled(name)
            if any(not hours or hours[0] <= hour < hours[1] for hour in fresh):
                assert report.state == "released", report
            if report.state == "released":
                assert self.deployment.reader.latest(name).counts == plain.released(self.chosen(*hours), SUPPORT)
            else:
                assert report.state == "waiting", report


@pytest.mark.parametrize("seed", range(40 if LONG else 5))
def test_a_walk_agrees_with_the_model(tmp_path, seed):
    with Deployment(tmp_path, partitions=3) as deployment:
        walk = Walk(deployment, rng := random.Random(seed))
        walk.toggle_job()
        steps = [walk.send] * 4 + [walk.ask] * 3 + [walk.step_clock] * 2
        steps += [
            walk.send_a_frame_again,
            walk.retract,
            walk.toggle_job,
            walk.restart,
            walk.scale,
            walk.compact,
        ]
        for step in [walk.send, *rng.choices(steps, k=45), walk.ask]:
            step()
        contents = defaultdict(set)
        for record in deployment.records("results"):
            release = json.loads(record.value)
            contents[release["job"], release["number"]].add(record.value)
        assert all(len(values) == 1 for values in contents.values())
