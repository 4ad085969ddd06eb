"""Answers by exhaustive search, sharing no code with the audits."""

from collections import Counter
from itertools import combinations, combinations_with_replacement, product

import numpy as np

from bloomtally.plugin import Case, Itemsets, Level, Policy, Sample


def subsets(items):
    items = sorted(items)
    return [subset for size in range(len(items) + 1) for subset in combinations(items, size)]


def supports(rows, items):
    held = Counter(map(frozenset, rows))
    return {s: sum(n for row, n in held.items() if row.issuperset(s)) for s in subsets(items)}


def every_data_set(items, baskets):
    return combinations_with_replacement(subsets(items), baskets)


def every_group(items):
    for roles in product("+-.", repeat=len(items)):
        yield tuple(tuple(i for i, role in zip(items, roles, strict=True) if role == side) for side in "+-")


def group_size(rows, present, absent):
    return sum(set(row) >= set(present) and not set(row) & set(absent) for row in rows)


def random_rows(random, baskets, items, low, high):
    chances = random.uniform(low, high, items)
    return [tuple(np.flatnonzero(row).tolist()) for row in random.random((baskets, items)) < chances]


def sample_of(rows):
    starts = np.cumsum([0, *map(len, rows)])
    return Sample(starts, np.array([item for row in rows for item in row], np.int32))


def rows_of(sample):
    return [tuple(sample.items[a:b].tolist()) for a, b in zip(sample.starts, sample.starts[1:], strict=False)]


def plain_case(rows, threshold, max_length=None, step=1, watched=None, **policy):
    """A first release, with one basket in `step` as the sample. `watched` is a fixed list, closed under subsets."""
    policy, items = Policy(**policy), set().union(*rows)
    counts = {
        s: n
        for s, n in supports(rows, items).items()
        if 0 < len(s) <= (max_length or len(items)) and (watched is None or s in watched)
    }
    exact = {s: n for s, n in counts.items() if n >= threshold}
    missed = {
        s: n
        for s, n in counts.items()
        if s not in exact
        and all(below in exact for below in combinations(s, len(s) - 1) if below)
        and (n or len(s) > 2 or watched)
    }
    border = []
    for size in range(1, max(map(len, missed), default=0) + 1):
        sets = [s for s in missed if len(s) == size]
        matrix = np.array(sets, np.int32).reshape(-1, size)
        border.append(Level(matrix, np.array([missed[s] for s in sets], np.int64)))
    base = policy.base
    return Case(
        job="test",
        policy=policy,
        release=Itemsets.of(len(rows) // base * base, {s: n // base * base for s, n in exact.items()}),
        exact=Itemsets.of(len(rows), exact),
        threshold=threshold,
        max_length=max_length,
        border=tuple(border),
        listed=watched is not None,
        sample=sample_of(rows[::step]),
    )


def lettered(counts):
    """The shared cases' {"n": 10, "ab": 5} as itemsets, with a as item 0."""
    sets = {tuple(map("abcd".index, name)): count for name, count in counts.items() if name != "n"}
    return Itemsets.of(counts["n"], sets)
