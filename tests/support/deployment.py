"""Real workers, as threads, over a log in memory."""

import json
import time
from collections import defaultdict
from contextlib import suppress

from bloomtally.client.owner.owner import Owner
from bloomtally.client.reader.reader import Reader
from bloomtally.config.settings import load_config
from bloomtally.encoding.keys import Key
from bloomtally.service.clock import Clock
from bloomtally.transport.channel import Channel
from bloomtally.wire.reasons import Unreadable
from bloomtally.worker.daemon import Worker
from tests.support.memory import MemoryLog
from tests.support.waiting import eventually


class MovableClock(Clock):
    """Real time, plus what a test lets pass, plus an error of the wall clock alone."""

    ahead = skew = 0.0

    def now(self):
        return time.time() + self.ahead + self.skew

    def steady(self):
        return time.monotonic() + self.ahead

    @property
    def hour(self):
        return int(self.now() // 3600)


def opened(channel, role, records):
    """Each whole message among the records that this channel's key opens, as JSON."""
    texts = defaultdict(dict)
    for record in records:
        with suppress(Unreadable):
            part = channel.open(role, record)
            texts[part.message][part.index] = part.text
            if len(texts[part.message]) == part.count:
                yield json.loads(b"".join(text for _, text in sorted(texts.pop(part.message).items())))


class Deployment:
    """One prefix with its own key. `settings` are configuration sections, such as audits={"disabled": [...]}."""

    def __init__(self, folder, workers=1, partitions=6, key=None, log=None, **settings):
        self.folder, self.settings, self.log, self.clock = folder, settings, log or MemoryLog(), MovableClock()
        self.config = load_config(None, **settings)
        self.key = key or Key.generate()
        self.channel = Channel(self.log, self.config.kafka.prefix, self.key)
        self.channel.create_topics(partitions)
        self.owner = Owner(self.key, config=self.config, log=self.log)
        self.reader = Reader(self.key.reader(), config=self.config, log=self.log)
        self.workers = {}
        for number in range(workers):
            self.start(f"w{number}")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        failures = [worker.loops.failure for worker in self.workers.values() if worker.loops.failure]
        for name in list(self.workers):
            self.stop(name)
        if failures:
            raise failures[0]

    def start(self, name="w0"):
        own = {"name": name, "state_dir": str(self.folder / name)}
        config = load_config(None, **self.settings | {"worker": self.settings.get("worker", {}) | own})
        self.workers[name] = worker = Worker(config, self.key.worker(), lambda: self.log, self.clock)
        worker.start()
        return worker

    def stop(self, name="w0", for_good=False):
        self.workers.pop(name).stop(patience=120)
        if for_good:
            self.log.remove_member(f"{self.channel.prefix}.workers", name)

    def restart(self, name="w0"):
        self.stop(name)
        return self.start(name)

    def metric(self, name, worker="w0", **labels):
        return self.workers[worker].registry.get_sample_value(f"bloomtally_{name}", labels)

    def records(self, role):
        """Everything on a topic, as any consumer would get it."""
        topic = self.channel.topic(role)
        beginnings = self.log.beginnings(topic, range(self.log.partitions(topic)))
        return [r for at, start in beginnings.items() for r in self.log.fetch(topic, at, start, 1 << 60).records]

    def messages(self, role):
        return list(opened(self.channel, role, self.records(role)))

    def report(self, job):
        reports = [report for worker in self.workers.values() for report in worker.schedule.reports()]
        return next((report for report in reports if report.job == job), None)

    def settled(self, job):
        """The job's report, once the leader has dealt with all that was sent. Use a job with every="0s"."""

        def is_current(worker):
            assert not worker.loops.failure, worker.loops.failure
            view, standing = worker.follower.at_end(), worker.schedule.standings.get(job)
            return standing and standing.job == view.jobs.get(job) and standing.looked_at == worker.schedule.state(view)

        def done():
            return any(map(is_current, list(self.workers.values())))

        eventually(done, what=lambda: self.report(job))
        return self.report(job)
