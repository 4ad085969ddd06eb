"""A reader who tries to prove a small group from releases. It shares no code with the audits.

A release is anything with `counts` by sets of names, a `result` with its total, base, slack and threshold, and a
`max_length`.
"""

from itertools import combinations, product

import numpy as np
from scipy.optimize import LinearConstraint, milp

MIN_GROUP = 5
SOLVED, INFEASIBLE = 0, 2
SOLVED_ITEMS = 5  # The first so many. To leave items out only weakens what is known.
UNKNOWN = 1 << 40


def proves_small_group(releases, covers):
    """By integer programs, with no time limit. covers[r][p] says whether release r covers part p of the baskets.

    The unknowns are the baskets of each kind in each part. A group is sought in each part, in each release, and in
    what one release has and another lacks.
    """
    names = sorted(set().union(*(itemset for release in releases for itemset in release.counts)))[:SOLVED_ITEMS]
    kinds = np.arange(1 << len(names))
    sets = [frozenset(name for bit, name in enumerate(names) if kind >> bit & 1) for kind in kinds]
    low, high = np.hstack([_ranges(release, sets, release.result.slack) for release in releases])
    covers = np.array(covers, bool)
    holds = (kinds[:, None] & kinds == kinds[:, None]).astype(float)  # [set, kind]
    known = LinearConstraint(np.kron(covers, holds), low, high)
    spans = np.vstack([np.eye(covers.shape[1], dtype=bool), covers, *(one & ~covers for one in covers)])
    patterns = [kinds & named == present for named, present in product(kinds, kinds) if present & ~named == 0]
    groups = np.kron(np.unique(spans, axis=0), np.array(patterns)).astype(float)

    def sizes(*also):
        unknowns = groups.shape[1]
        solved = milp(np.zeros(unknowns), integrality=np.ones(unknowns), constraints=[known, *also])
        assert solved.status in (SOLVED, INFEASIBLE), solved.message
        return None if solved.x is None else groups @ solved.x.round()

    found = sizes()
    assert found is not None, "the true baskets must fit"
    suspect = np.ones(len(groups), bool)
    while found is not None:
        suspect &= (found > 0) & (found < MIN_GROUP)
        if not suspect.any():
            return False
        group = groups[suspect.argmax()]
        found = sizes(LinearConstraint(group, MIN_GROUP, np.inf))
        if found is None:
            found = sizes(LinearConstraint(group, 0, 0))
    return True


def _ranges(release, sets, slack=0):
    result = release.result
    counts = release.counts | {frozenset(): result.baskets}
    shown = np.array([counts.get(itemset, -1) for itemset in sets])
    searched = np.array([len(itemset) <= (release.max_length or UNKNOWN) for itemset in sets])
    unshown = np.where(searched, result.min_count - 1, UNKNOWN)
    return np.array([np.maximum(shown - slack, 0), np.where(shown < 0, unshown, shown + result.base - 1)])


def gains(releases, removed=0):
    """Of a job's releases: the sets, and bounds on each one's count among each step's new baskets.

    The attacker is told how many older baskets each step `removed`.
    """
    sets = sorted(set().union(*(release.counts for release in releases)), key=len)
    row_of = {itemset: row for row, itemset in enumerate(sets)}
    links = [
        (row, row_of[frozenset(subset)])
        for row, itemset in enumerate(sets)
        for subset in combinations(itemset, len(itemset) - 1)
        if frozenset(subset) in row_of
    ]
    larger, smaller = np.array(links, int).reshape(-1, 2).T
    removed = np.broadcast_to(removed, len(releases) - 1)
    low, high = np.stack([_ranges(each, sets, each.result.slack * removed.any()) for each in releases], axis=2)
    least = np.zeros((len(sets), len(releases) - 1), int)
    most = np.full_like(least, UNKNOWN)
    for _ in range(8):
        for step in (*range(least.shape[1]), *reversed(range(least.shape[1]))):
            low[:, step + 1] = np.maximum(low[:, step + 1], low[:, step] + least[:, step] - removed[step])
            high[:, step] = np.minimum(high[:, step], high[:, step + 1] - least[:, step] + removed[step])
            low[:, step] = np.maximum(low[:, step], low[:, step + 1] - most[:, step])
            high[:, step + 1] = np.minimum(high[:, step + 1], high[:, step] + most[:, step])
        least = np.maximum(least, low[:, 1:] - high[:, :-1])
        most = np.minimum(most, high[:, 1:] - low[:, :-1] + removed)
        np.maximum.at(least, smaller, least[larger])
        np.minimum.at(most, larger, most[smaller])
    return sets, least, most


def small_gains(releases):
    """How many groups those bounds put at 1 to 4 baskets."""
    if len(releases) < 2:
        return 0
    _, least, most = gains(releases)
    return int(((least > 0) & (most < MIN_GROUP) & (least <= most)).sum())
