"""Seeded streams through a real worker, with the audits on and off."""

import threading
from contextlib import contextmanager
from unittest import mock

import numpy as np

from bloomtally.release.runner import AuditRunner
from tests.audits.attacker import releases_by_job
from tests.support.deployment import Deployment


def is_dense(seed):
    return seed % 2 == 1


def batches_of(seed, count):
    """Over 4 to 6 items. Each batch is large enough to close a block."""
    random = np.random.default_rng(seed)
    items = int(random.integers(4, 7))
    low, high = [(0.6, 0.97), (0.93, 0.99)][seed // 2 % 2] if is_dense(seed) else (0.1, 0.45)
    chances, support = random.uniform(low, high, items), float(random.choice([0.05, 0.1, 0.2, 0.3]))
    batches = [random.random((random.integers(120, 200), items)) < chances for _ in range(count)]
    return [[[f"item{item}" for item in np.flatnonzero(row)] for row in batch] for batch in batches], support


@contextmanager
def one_audit_process():
    """Workers share the audits' child process, which would take longer to start than a stream to run."""
    with AuditRunner() as runner:
        lock = threading.Lock()

        def judge(case):
            with lock:
                return runner.judge(case)

        shared = mock.Mock(judge=judge, names=runner.names)
        with mock.patch("bloomtally.worker.daemon.AuditRunner", return_value=shared):
            yield


def published(seed, count, folder):
    """What `results` holds after `count` batches, for the jobs "default" and "unaudited"."""
    batches, support = batches_of(seed, count)
    with Deployment(folder / str(seed), partitions=1) as deployment:
        deployment.owner.add_job("default", min_support=support, every="0s")
        deployment.owner.add_job("unaudited", min_support=support, every="0s", uncertified=True)
        for batch in batches:
            deployment.owner.send(batch)
            deployment.settled("default")
            deployment.settled("unaudited")
        jobs = releases_by_job(deployment.messages("results"))
    assert len(jobs["unaudited"]) == count
    return jobs.get("default", []), jobs["unaudited"]
