"""Results worked out by brute force, with names in no order."""

import random
from itertools import combinations

import numpy as np

from bloomtally.mining.result import Result, Rules

AWKWARD = ["nuts, salted", '12" pizza', "=1+1", "<b>", "007", "茶\n\\", "[red]x\x1b[2J", "</script><!--"]


def random_baskets(seed, names=AWKWARD):
    chance = random.Random(seed)
    return [set(chance.sample(names, chance.randint(1, 4))) for _ in range(60)]


def matrix(sets, names):
    rows = np.full((len(sets), max(map(len, sets), default=1)), -1, np.int32)
    for row, members in zip(rows, sets, strict=True):
        row[: len(members)] = sorted(map(names.index, members))
    return rows


def counts_of(baskets, min_count):
    names = sorted(set().union(*baskets))
    sets = (frozenset(members) for size in range(1, 5) for members in combinations(names, size))
    counts = {members: sum(members <= basket for basket in baskets) for members in sets}
    return {members: count for members, count in counts.items() if count >= min_count}


def result_of(baskets, min_count=2, base=1, notes=()):
    names = sorted(set().union(*baskets))
    random.Random(len(baskets)).shuffle(names)
    counts = {members: count // base * base for members, count in counts_of(baskets, min_count).items()}
    sides = [
        (frozenset(left), members - set(left))
        for members in counts
        for size in range(1, len(members))
        for left in combinations(sorted(members), size)
    ]
    left, right = [pair[0] for pair in sides], [pair[1] for pair in sides]
    tallies = (
        np.array([counts[key] for key in keys], np.int64)
        for keys in (map(frozenset.union, left, right, strict=True), left, right)
    )
    rules = Rules(matrix(left, names), matrix(right, names), *tallies, len(sides))
    totals = np.array(list(counts.values()), np.int64)
    return Result(
        names, len(baskets) // base * base, min_count, matrix(list(counts), names), totals, rules, base, notes
    )
