"""Real baskets through a real worker, 125 at a time, and what its releases then show."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import pairwise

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
    fell: int  # Times that a published count went down, which shows a set to be among the removed baskets.


def feed(folder, name, supports, taken_back=0.0, baskets=None):
    """One job for each support. That share of the baskets is cancelled as they flow."""
    rows = shared_baskets(name)[:baskets]
    random = np.random.default_rng(0)
    steps = {support: math.ceil(10 / Fraction(support)) for support in supports}
    noticed = {support: [] for support in supports}  # For each release, how many had been sent.
    cancelled_at = np.full(len(rows), len(rows) + 1)  # Likewise for each basket, if it ever is.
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
                    cancelled_at[order] = min(cancelled_at[order], sent)
                producer.flush()
                # Only to save time: while no step can be complete, the worker is not waited for.
                if any(not at or sent - at[-1] >= steps[support] for support, at in noticed.items()):
                    for support in (*supports, *supports[1:]):
                        noticed[support] += [sent] * (deployment.settled(support).number - len(noticed[support]))
        releases = {support: list(deployment.reader.watch(support, after=0, timeout=0)) for support in supports}
    new = int((cancelled_at > len(rows)).sum()) - FEED
    return {support: _judged(rows, cancelled_at, releases[support], 1 + new // steps[support]) for support in supports}


def _judged(rows, cancelled_at, releases, allowed):
    covered = _covered(releases, cancelled_at)
    step_of = np.searchsorted(covered, np.arange(len(rows)), "right")
    gone_in = np.searchsorted(covered, cancelled_at)
    was_counted = gone_in > step_of
    removed = np.bincount(gone_in[was_counted], minlength=len(covered))[1 : len(covered)]
    read = list(map(_Read, releases))
    sets, least, most = gains(read, removed)
    true = _new_holders(rows, np.flatnonzero(was_counted), sets, covered)
    assert (least <= true).all() and (true <= most).all(), "the true baskets must fit"
    shown = least > 0
    return Fed(
        releases=len(releases),
        allowed=allowed,
        coarser=sum(release.rung != (10, None) for release in releases),
        proved=int((shown & (most < MIN_GROUP)).sum()),
        shown=int(shown.sum()),
        rare=int((shown & (true < MIN_GROUP)).sum()),
        fell=sum(_falls(old, new) for old, new in pairwise(read)),
    )


def _covered(releases, cancelled_at):
    """How many baskets had been sent by each release's cut, which may be another job's. Its total tells."""
    ends = np.array([*range(FEED, len(cancelled_at), FEED), len(cancelled_at)])
    totals = ends - np.searchsorted(np.sort(cancelled_at), ends, "right")
    return [ends[abs(totals - release.result.baskets).argmin()] for release in releases]


def _new_holders(rows, counted, sets, covered):
    """For each set, how many of each step's new baskets hold it."""
    holders = {}
    for number in counted:
        for item in set(rows[number]):
            holders.setdefault(item, []).append(number)
    holders = {item: np.array(numbers) for item, numbers in holders.items()}
    holds = cache(lambda item: np.bincount(holders[item], minlength=len(rows)) > 0)
    counts = []
    for itemset in sets:
        both = min((holders[item] for item in itemset), key=len)
        for item in itemset:
            both = both[holds(item)[both]]
        counts.append(np.diff(np.searchsorted(both, covered)))
    return np.array(counts)


def _falls(old, new):
    """Beyond what a coarser base explains."""
    return sum(count + new.result.base <= old.counts.get(itemset, 0) for itemset, count in new.counts.items())


class _Read:
    """A release with its counts at hand."""

    def __init__(self, release):
        self.counts, self.result, self.max_length = release.counts, release.result, release.max_length
