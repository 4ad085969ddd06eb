"""A released rule's figures, against every table of true counts that could lie behind it."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import hypergeom

from bloomtally.limits import Limits
from bloomtally.mining.choice import choose
from bloomtally.mining.itemsets import Itemsets
from bloomtally.mining.measures import measure_range, measures
from bloomtally.mining.query import MEASURES, Query
from bloomtally.mining.result import Rules


def rules_with(both, left, right, slack=0):
    sides = np.zeros((len(both), 1), np.int32)
    return Rules(sides, sides + 1, np.array(both), np.array(left), np.array(right), 3, slack)


def test_53_in_57_has_its_range_and_a_cautious_p_value():
    shown = measures(rules_with([50], [50], [400]), 1000, 10)
    assert (shown["confidence_at_least"], shown["confidence_at_most"]) == (50 / 59, 1)
    assert (shown["lift_at_least"], shown["lift_at_most"]) == (50 * 1000 / (59 * 409), 1009 / 400)
    assert shown["p_value"] == pytest.approx(hypergeom.sf(49, 1000, 59, 409), rel=1e-6, abs=0)
    assert shown["p_value"] > hypergeom.sf(52, 1003, 57, 404)


@pytest.mark.parametrize("slack", [0, 2])
def test_every_measure_of_the_true_counts_lies_in_its_range(slack):
    random, base = np.random.default_rng(slack), 4
    spread = range(-slack, base)
    for _ in range(40):
        both, left, right, neither = base * random.integers([1, 0, 0, 0], random.choice([2, 4, 30], 4))
        left, right, total = both + left, both + right, both + left + right + neither
        ranges = {
            name: measure_range(rules_with([both], [left], [right], slack), total, base, name)
            for name in MEASURES
            if "_at_" not in name
        }
        for n in total + np.array(spread):
            x, a, c = (np.array(list(product(spread, repeat=3))) + np.array([both, left, right])).T
            possible = (x <= np.minimum(a, c)) & (a + c - x <= n)
            for name, (least, most) in ranges.items():
                true = measures(rules_with(x[possible], a[possible], c[possible]), n, only=name)[name]
                assert not ((true < least - 1e-12) | (true > most + 1e-12)).any(), (name, both, left, right, total)


@pytest.mark.parametrize(
    ("options", "slack", "kept"),
    [
        ({"min_confidence": "50/59"}, 0, True),
        ({"min_confidence": "0.85"}, 0, False),
        ({"min_confidence": "46/59"}, 4, True),
        ({"min_confidence": "0.8"}, 4, False),
        ({"where": ("lift>2",)}, 0, True),
        ({"where": ("lift>2.4",)}, 0, False),
        ({"where": ("lift<2.51",)}, 0, False),
        ({"where": ("lift<2.53",)}, 0, True),
        ({"where": ("p_value<1e-15",)}, 0, False),
    ],
)
def test_filters_take_the_cautious_end(options, slack, kept):
    table = Itemsets.of(1000, {(0,): 50, (1,): 400, (0, 1): 50})
    assert len(choose(Query(**options), table, ["rum", "tea"], 10, Limits(), 10, slack).rules) == kept
