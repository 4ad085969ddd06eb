"""The library against exhaustive search, on seeded small data sets."""

import math
import re
import sys
from collections import Counter
from functools import cache

import numpy as np
import pytest

from bloomtally.plugin import InputError, Itemsets
from bloomtally_audits import inverse
from bloomtally_audits.inverse import Budget, Group, Projection, Published
from bloomtally_audits.inverse.intervals import Intervals
from bloomtally_audits.inverse.lattice import outside, subsets_of
from tests.audits.brute import every_data_set, every_group, group_size, random_rows, subsets, supports
from tests.support.shared import ROOT

SHAPES = [
    [(0, 1), (1, 2), (0, 2)],
    [(0, 1), (1, 2), (2, 3)],
    [(0, 1), (2, 3)],
    [(0, 1, 2), (1, 2, 3)],
    [(0, 1), (1, 2), (2, 3), (0, 3)],
    [(0, 1), (0, 2), (0, 3)],
    [(0, 1), (1, 2), (0, 2), (0, 1, 2)],
]


def seen_through(rows, items):
    return Counter(frozenset(row).intersection(items) for row in rows)


def orders(rows):
    return math.factorial(len(rows)) // math.prod(map(math.factorial, Counter(rows).values()))


@pytest.mark.parametrize("seed", range(56))
def test_projections_agree_with_exhaustive_search(seed):
    random, shape = np.random.default_rng(seed), SHAPES[seed % len(SHAPES)]
    items, baskets = set().union(*shape), int(random.integers(2, 5))
    rows = random_rows(random, baskets, 4, 0.4, 0.6)
    wanted = [seen_through(rows, edge) for edge in shape]
    if seed % 2:  # One item's column is shuffled for the last projection alone, which may leave no data set.
        last, holds = shape[-1][0], random.permutation([shape[-1][0] in row for row in rows])
        wanted[-1] = seen_through(
            [set(r) - {last} | ({last} if h else set()) for r, h in zip(rows, holds, strict=True)], shape[-1]
        )
    projections = [Projection(frozenset(edge), dict(cells)) for edge, cells in zip(shape, wanted, strict=True)]
    fitting = [
        data
        for data in every_data_set(items, baskets)
        if all(seen_through(data, edge) == cells for edge, cells in zip(shape, wanted, strict=True))
    ]
    known = [Counter(map(frozenset, data)) for data in fitting]

    answer, simplest = inverse.compatible(projections), inverse.fewest_distinct(projections)
    assert answer.status == simplest.status == ("proved" if fitting else "refuted")
    assert inverse.count_multisets(projections).value == len(fitting)
    assert inverse.count_ordered(projections).value == sum(map(orders, fitting))
    assert inverse.unique(projections) == ("proved" if len(fitting) == 1 else "refuted")
    if fitting:
        assert answer.data in known and simplest.data in known
        assert simplest.distinct.low == len(simplest.data) == min(map(len, known))


@cache
def tables(baskets):
    """For every data set over three items, its supports and the size of every group."""
    data = list(every_data_set(range(3), baskets))
    sizes = [[group_size(rows, *group) for group in every_group(range(3))] for rows in data]
    return np.array([list(supports(rows, range(3)).values()) for rows in data]), np.array(sizes)


@pytest.mark.parametrize("base", [1, 2, 3])
@pytest.mark.parametrize("seed", range(8))
def test_bounds_agree_with_exhaustive_search(seed, base):
    random = np.random.default_rng([seed, base])
    rows = random_rows(random, int(random.integers(3, 8)), 3, 0.4, 0.95)
    threshold, max_length = base * int(random.integers(1, 3)), [None, 2][seed % 2]
    sayable = np.array([len(itemset) <= (max_length or 3) for itemset in subsets(range(3))])

    def shown(counts):
        frequent = sayable & (counts >= threshold) | (np.arange(8) == 0)
        return np.where(frequent, counts // base * base, -1)

    table = shown(np.array(list(supports(rows, range(3)).values())))
    counts = {s: int(n) for s, n in zip(subsets(range(3)), table, strict=True) if s and n >= 0}
    published = Published(Itemsets.of(int(table[0]), counts), base, threshold, max_length)
    possible = [tables(baskets) for baskets in range(table[0], table[0] + base)]
    sizes = np.vstack([sizes[(shown(counts) == table).all(axis=1)] for counts, sizes in possible])

    probed = Intervals(published, subsets_of(range(3)))
    probed.probe(2, Budget())
    for group, column in zip(every_group(range(3)), sizes.T, strict=True):
        solved = inverse.bounds(published, Group(*group))
        assert (solved.low, solved.high, solved.tight) == (column.min(), column.max(), True)
        for plain in inverse.bounds(published, Group(*group), solver=False), probed.of(Group(*group)):
            assert plain.low <= column.min() and column.max() <= plain.high


@pytest.mark.parametrize("seed", range(10))
def test_supports_to_projections_and_back_and_the_border(seed):
    random = np.random.default_rng(seed)
    rows = random_rows(random, 40, 7, 0.3, 0.8)
    counts = {s: n for s, n in supports(rows, range(7)).items() if s and n >= 8}
    itemsets = Itemsets.of(40, {tuple(random.permutation(s).tolist()): n for s, n in counts.items()})
    projections = inverse.projections_of(itemsets)
    assert all(p.cells == seen_through(rows, p.items) for p in projections)
    assert dict(inverse.supports_of(projections)) == counts

    border = [tuple(sorted(s)) for size in range(2, 9) for sets in outside(itemsets, size) for s in sets.tolist()]
    minimal = [s for s in subsets(range(7)) if s not in counts and all(b in counts for b in subsets(s)[1:-1])]
    assert sorted(border) == sorted(s for s in minimal if len(s) > 1)


def test_a_huge_number_comes_as_a_logarithm():
    half = 1_000_000
    projections = [Projection(frozenset([i]), {frozenset(): half, frozenset([i]): half}) for i in range(2)]
    number = inverse.count_ordered(projections)
    by_stirling = 2 * (2 * half * math.log10(2) - math.log10(math.pi * half) / 2)
    assert (number.value, number.exact) == (None, True)
    assert number.log10 == pytest.approx(by_stirling, abs=1e-3)


def cycle(items, each):
    edges = [(item, (item + 1) % items) for item in range(items)]
    return [Projection(frozenset(edge), dict.fromkeys(map(frozenset, subsets(edge)), each)) for edge in edges]


def test_what_is_not_finished_is_not_called_exact():
    assert inverse.compatible(cycle(3, 5), Budget(0)).status == "undecided"
    assert inverse.unique(cycle(40, 5)) == "undecided"
    some = inverse.count_multisets(cycle(3, 5), limit=4)
    assert (some.value, some.exact) == (4, False)
    assert inverse.count_multisets(cycle(3, 5), limit=6).exact


def test_only_cyclic_projections_need_the_solver(monkeypatch):
    monkeypatch.setitem(sys.modules, "ortools.sat.python.cp_model", None)
    assert inverse.compatible(cycle(4, 1)[:3]).status == "proved"
    with pytest.raises(InputError, match="'solver' extra"):
        inverse.compatible(cycle(4, 1))


def test_impossible_counts_are_refused():
    itemsets = Itemsets.of(10, {(0,): 8, (1,): 8, (0, 1): 2})
    with pytest.raises(InputError, match="-4 baskets"):
        inverse.projections_of(itemsets)
    with pytest.raises(InputError, match="no data set"):
        inverse.bounds(Published(itemsets), Group((0,)))


def test_the_manual_s_example_runs():
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "audits.md").read_text(), re.DOTALL)
    assert "assert" in code
    exec(code, {})
