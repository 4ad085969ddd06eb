"""Seeded streams of every kind that a shop has, and what can be said of their releases given the truth."""

from itertools import combinations

import numpy as np

from tests.audits.attacker import proves_small_group, small_gains
from tests.release.simulation import Prefix

KINDS = ("steady", "fading", "two jobs", "dense", "windows", "late", "erasures", "replacements")


def stream(seed, writes, audits=None):
    """Each kind from "two jobs" on also has a second job, and every other stream of those an item that fades."""
    random, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    fades = kind == "fading" or (kind != "steady" and seed // len(KINDS) % 2)
    items = 7 if fades and kind != "dense" else 4 + seed % 3
    chances = random.uniform(*((0.85, 0.99) if kind == "dense" else (0.5, 0.8) if fades else (0.1, 0.6)), items)
    support = random.choice([0.01, 0.02, 0.05])
    prefix = Prefix(items, seed, audits)
    prefix.add_job("first", min_support=str(support), window=12 if kind in ("windows", "late") else None)
    if kind not in ("steady", "fading"):
        prefix.add_job("second", min_support=str(2 * support), window=5 if kind == "windows" else None)
    batches = []
    for write in range(writes):
        if fades and write > writes // 4:
            chances[0] = support / 20  # In under one basket of each step.
        prefix.hour += random.random() < 0.5
        rows = random.random((round(random.uniform(1, 9) / support), items)) < chances  # Half a step or so.
        late = (random.random(len(rows)) < 0.03) * random.integers(-3, 30, len(rows)) if kind == "late" else 0
        batches.append(prefix.send(rows, prefix.hour - late))
        if kind == "erasures":
            erased = random.choice(len(prefix.rows), random.integers(0, 4))
            (prefix.cancel if seed % 3 else prefix.retract)(erased)
        if kind == "replacements" and random.random() < 0.15:
            old = batches.pop(random.integers(len(batches)))
            batches.append(prefix.send(prefix.rows[old[random.integers(4) :]], prefix.hours[old[0]]))
            prefix.retract(old)
        prefix.settle()
    return prefix


def solver_proves(releases):
    """The attacker is even told how the releases overlap."""
    everyone = np.unique(np.concatenate([release.covered for release in releases]))
    covers = np.unique([np.isin(everyone, release.covered) for release in releases], axis=1)
    return proves_small_group(releases, covers)


def bounds_prove(prefix):
    """On each job's releases from one first hour, and on those of all jobs. The attacker expects no removals."""
    runs = {}
    for release in sorted(prefix.published, key=lambda release: release.result.baskets):
        for job in (release.job, None):
            runs.setdefault((job, release.since), []).append(release)
    return sum(map(small_gains, runs.values()))


def breaches(prefix):
    """The pairs of releases that break the step rule, or cover a basket outside their period."""
    hours = prefix.hours
    steps = {name: max(100, 10 / float(job.request.query.min_support)) for name, job in prefix.jobs.items()}
    periods = ((each, hours[each.covered]) for each in prefix.published)
    found = [each for each, held in periods if held.min() < each.since or held.max() >= each.until]
    for one, other in combinations(prefix.published, 2):
        step, shared = min(steps[one.job], steps[other.job]), max(one.since, other.since)
        ends = [each.covered[hours[each.covered] >= shared] for each in (one, other)]
        old = len(one.covered) + len(other.covered) - len(ends[0]) - len(ends[1])
        near = abs(len(ends[0]) - len(ends[1])) < step and not np.array_equal(*ends)
        if len(ends[0]) and len(ends[1]) and (near or 0 < old < step):
            found.append((one, other))
    return found
