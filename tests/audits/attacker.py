"""A reader who tries to prove a small group from the `results` topic. It shares no code with the audits."""

from collections import defaultdict
from itertools import product

import numpy as np
from scipy.optimize import LinearConstraint, milp

MIN_GROUP, MIN_BLOCK = 5, 100
SOLVED, INFEASIBLE = 0, 2


def releases_by_job(releases):
    jobs = defaultdict(dict)
    for release in releases:
        jobs[release["job"]][release["number"]] = release
    return {job: [releases[number] for number in sorted(releases)] for job, releases in jobs.items()}


def proves_small_group(releases):
    """Releases of one cumulative job. The unknowns are the baskets of each kind that each release adds."""
    labels = sorted({label for release in releases for label in release["labels"]})
    kinds = np.arange(1 << len(labels))
    holds = (kinds[:, None] & kinds == kinds[:, None]).astype(float)  # [set, kind]
    low, high = [], []
    for release in releases:
        bit = [1 << labels.index(label) for label in release["labels"]]
        counts = {sum(bit[item] for item in row["items"]): row["count"] for row in release["itemsets"]}
        counts[0] = release["baskets"]
        low += [counts.get(itemset, 0) for itemset in kinds]
        high += [counts[s] + release["base"] - 1 if s in counts else release["min_count"] - 1 for s in kinds]
    alone, so_far = np.eye(len(releases)), np.tri(len(releases))
    known = [
        LinearConstraint(np.kron(so_far, holds), low, high),
        LinearConstraint(np.kron(alone, np.ones(len(kinds))), MIN_BLOCK, np.inf),
    ]
    patterns = [kinds & named == present for named, present in product(kinds, kinds) if present & ~named == 0]
    groups = np.kron(np.unique(np.vstack([alone, so_far]), axis=0), np.array(patterns))

    def sizes(*also):
        unknowns = groups.shape[1]
        solved = milp(np.zeros(unknowns), integrality=np.ones(unknowns), constraints=[*known, *also])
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
