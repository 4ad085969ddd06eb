"""Real baskets through a real worker, 125 at a time, and what its releases then show."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import numpy as np

from bloomtally import Producer
from tests.audits.attacker import MIN_GROUP, gains
from tests.support.deployment import Deployment
from tests.support.shared import shared_baskets

FEED = 125


@dataclass
class Fed:
    """Of one job."""

    releases: int
    allowed: int  # By steps: the first, and one for each step of baskets after it.
    coarser: int
    proved: int  # Groups of 1 to 4 baskets.
    shown: int  # Times that a set was shown to be among a step's new baskets.
    rare: int  # Of those, in under 5 of them.


def feed(folder, name, supports, taken_back=0.0, baskets=None):
    """One job for each support. That share of the baskets is cancelled as they flow."""
    rows, random = shared_baskets(name)[:baskets], np.random.default_rng(0)
    steps = {support: math.ceil(10 / Fraction(support)) for support in supports}
    covered = {support: [] for support in supports}  # For each release, how many had been sent.
    cancelled = set()
    with Deployment(folder, partitions=1) as deployment:
        for support in supports:
            deployment.owner.add_job(support, min_support=support, every="0s", rules=False)
        with Producer(deployment.key.producer(), log=deployment.log, linger=600) as producer:
            for first in range(0, len(rows), FEED):
                sent = min(first + FEED, len(rows))
                for order in range(first, sent):
                    producer.send(rows[order], order_id=order if taken_back else None)
                for order in random.integers(sent, size=random.binomial(FEED, taken_back)).tolist():
                    producer.cancel(order)
                    cancelled.add(order)
                producer.flush()
                # Only to save time: while no step can be complete, the worker is not waited for.
                if any(not at or sent - at[-1] >= steps[support] for support, at in covered.items()):
                    for support in (*supports, *supports[1:]):
                        covered[support] += [sent] * (deployment.settled(support).number - len(covered[support]))
        releases = {support: list(deployment.reader.watch(support, after=0, timeout=0)) for support in supports}
    new = len(rows) - len(cancelled) - FEED
    return {
        support: _judged(rows, releases[support], covered[support], 1 + new // steps[support]) for support in supports
    }


def _judged(rows, releases, covered, allowed):
    sets, least, most = gains([_Read(release) for release in releases])
    holders = {}
    for number, row in enumerate(rows):
        for item in set(row):
            holders.setdefault(item, []).append(number)
    holders = {item: np.array(numbers) for item, numbers in holders.items()}
    holds = cache(lambda item: np.bincount(holders[item], minlength=len(rows)) > 0)
    rare = 0
    for itemset, shown in zip(sets, least > 0, strict=True):
        both = min((holders[item] for item in itemset), key=len)
        for item in itemset:
            both = both[holds(item)[both]]
        rare += int((np.diff(np.searchsorted(both, covered))[shown] < MIN_GROUP).sum())
    coarser = sum(release.rung != (10, None) for release in releases)
    proved = int(((least > 0) & (most < MIN_GROUP)).sum())
    return Fed(len(releases), allowed, coarser, proved, int((least > 0).sum()), rare)


class _Read:
    """A release with its counts at hand."""

    def __init__(self, release):
        self.counts, self.result, self.max_length = release.counts, release.result, release.max_length
