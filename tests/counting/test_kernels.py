"""Each kernel against a plain reference."""

import os
import platform
import subprocess
import sys
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bloomtally.counting import supports
from bloomtally.counting.matching import Matches, match
from bloomtally.counting.slices import Slices
from bloomtally.mining.itemsets import Level
from bloomtally.mining.pairs import Pairs
from tests.support.filters import as_integers, random_filters

seeds = st.integers(0, 2**32)
shapes = st.lists(
    st.tuples(st.sampled_from([1, 7, 8, 9, 63, 64, 65, 511, 512, 513, 1100]), st.integers(6, 10)), max_size=3
)


@given(seeds, shapes)
def test_slices_give_back_their_filters_and_stay_small(seed, shapes):
    filters = random_filters(np.random.default_rng(seed), shapes)
    slices = Slices.of(filters)
    assert as_integers(slices.filters()) == sorted(as_integers(filters), key=lambda pair: pair[0])
    assert slices.bits.nbytes <= 8 * filters.words.nbytes + 64


@given(seeds, shapes, st.sampled_from([1, 4, 14, 15, 40]))
def test_matching_is_the_bitwise_subset_test(seed, shapes, hashes):
    rng = np.random.default_rng(seed)
    slices = Slices.of(random_filters(rng, shapes, density=0.3 ** (1 / hashes)))
    positions = rng.integers(0, 2**20, (6, hashes), np.uint32)
    expected = [
        (row, item)
        for row, (bits, value) in enumerate(as_integers(slices.filters()))
        for item, wanted in enumerate(positions.tolist())
        if all(value >> (position % bits) & 1 for position in wanted)
    ]
    assert sorted(zip(*match(slices, positions), strict=True)) == expected


def random_parts(rng, items):
    """Rows to count, and the same as weighted plain baskets."""
    parts, baskets = [], Counter()
    for height in rng.choice([1, 70, 9000], rng.integers(1, 4)):
        table = rng.random((height, rng.integers(2, items + 1))) < 0.7
        chosen, sign = rng.random(height) < rng.choice([0.5, 0.95, 1]), int(rng.choice([1, 1, -1]))
        early = table.shape[1] // 2  # The other items come late, and are counted back.
        matches = Matches.of(*(a.astype(np.int32) for a in np.nonzero(table[:, :early])), height)
        rows, late = np.nonzero(table[:, early:])
        parts.append(
            supports.Rows(matches.extended(rows.astype(np.int32), (late + early).astype(np.int32)), chosen, sign)
        )
        for row, times in zip(*np.unique(table[chosen], axis=0, return_counts=True), strict=True):
            baskets[frozenset(np.flatnonzero(row).tolist())] += sign * int(times)
    return parts, lambda itemset: sum(times for basket, times in baskets.items() if basket >= set(itemset))


@pytest.mark.parametrize("seed", range(30))
def test_sets_in_any_order_get_their_supports(seed):
    rng = np.random.default_rng(seed)
    (parts, support), size = random_parts(rng, 7), seed % 5 + 1
    sets = np.array(list(combinations(range(8), size)), np.int32)
    sets = rng.permuted(rng.permutation(sets), axis=1) if seed % 2 else sets
    assert supports.count_sets(parts, sets).tolist() == [support(row) for row in sets.tolist()]


@pytest.mark.parametrize("seed", range(20))
def test_pairs_with_a_fresh_item_are_counted_once(seed):
    rng = np.random.default_rng(seed)
    parts, support = random_parts(rng, 7)
    items, fresh = rng.permutation(9)[:6].astype(np.int32), rng.random(6) < rng.choice([0.3, 1])
    least = int(rng.choice([1, 1, 30, 4000]))
    level = supports.count_pairs(parts, items, fresh, 100, least).level()
    wanted = [pair for pair in combinations(sorted(items.tolist()), 2) if set(pair) & set(items[fresh].tolist())]
    found = dict(zip(map(tuple, level.sets.tolist()), level.counts.tolist(), strict=True))
    assert found == {pair: support(pair) for pair in wanted if abs(support(pair)) >= least}


@given(*[st.dictionaries(st.integers(0, 30), st.integers(-5, 5))] * 2)
def test_sparse_counts_add(one, other):
    def sparse(counts):
        return Pairs(*(np.array([pair[at] for pair in sorted(counts.items())], np.int64) for at in (0, 1)))

    total = sparse(one) + sparse(other)
    assert list(zip(total.keys, total.counts, strict=True)) == [
        (k, one.get(k, 0) + other.get(k, 0)) for k in sorted(one | other)
    ]


@given(seeds, st.integers(1, 4))
def test_lookups_ignore_the_order_of_items(seed, size):
    rng = np.random.default_rng(seed)
    every, larger = (
        rng.permuted(np.array(list(combinations(range(7), n)), np.int32), axis=1) for n in (size, size + 1)
    )
    sets = rng.permuted(every[rng.random(len(every)) < 0.7], axis=1)
    level, rows = (
        Level(sets, np.zeros(len(sets), np.int64)),
        {frozenset(s): r for r, s in enumerate(sets.tolist())},
    )
    assert level.find(every).tolist() == [rows.get(frozenset(s), -1) for s in every.tolist()]
    subsets = [[rows.get(frozenset(s) - {item}, -1) for item in s] for s in larger.tolist()]
    assert level.find_subsets(larger).tolist() == subsets
    assert level.having_subsets(larger, size).tolist() == [
        r for r, found in enumerate(subsets) if min(found[:size]) >= 0
    ]


ON_ANOTHER_PROCESSOR = """
import bloomtally
from bloomtally.counting import kernels, matching
from bloomtally.native.compiler import dispatcher
from bloomtally.native.kernel_cache import KernelCache
from tests.support import plain
KernelCache.read = lambda _: None  # Code from the cache cannot be inspected.
baskets = plain.random_baskets(1, 3000)
assert bloomtally.mine(baskets, min_count=5, rules=False).counts == plain.frequent(baskets, 5)
for kernel in (matching._match, kernels._count_block):
    print(*dispatcher(kernel).inspect_asm().values(), "=====")
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names x86 instructions")
def test_the_hot_loops_use_vectors_even_on_the_oldest_x86_64():
    env = os.environ | {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": ""}
    ran = subprocess.run([sys.executable, "-c", ON_ANOTHER_PROCESSOR], env=env, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    matching, counting, _ = ran.stdout.split("=====")
    assert "zmm" not in ran.stdout and "ymm" not in ran.stdout
    assert matching.count("pand") + matching.count("andps") >= 8
    assert "psadbw" in counting  # A population count across lanes.
