"""Every option against brute force, and every measure against mlxtend and SciPy."""

import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mlxtend.frequent_patterns import association_rules, fpgrowth
from mlxtend.preprocessing import TransactionEncoder
from scipy.stats import hypergeom

import bloomtally
from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.values import baskets_of
from bloomtally.client.analyst import Analyst
from bloomtally.client.local.miner import LocalMiner
from bloomtally.client.naming import Naming
from bloomtally.client.period import Period
from bloomtally.limits import Limits
from bloomtally.mining.query import Query
from tests.support import plain
from tests.support.cli import succeed
from tests.support.shared import SHARED, needs_shared

items = st.sampled_from("abcdef")
tables = st.lists(st.lists(items, min_size=1, max_size=6), min_size=1, max_size=25)
some = st.sets(items, max_size=2) | st.just(set())
confidences = st.sampled_from(["0", "1/3", "0.5", "0.8", "1"])


def rules_of(mined):
    rows = mined.rules.to_dicts()
    found = {(frozenset(row["antecedents"]), frozenset(row["consequents"])): row["confidence"] for row in rows}
    assert len(found) == len(rows)
    return found


def floats(rules):
    return {rule: float(confidence) for rule, confidence in rules.items()}


@given(
    tables,
    st.integers(1, 4),
    confidences,
    st.sampled_from([None, 1, 2, 3]),
    st.sampled_from(["all", "closed", "maximal"]),
    some,
    some,
    st.booleans(),
)
def test_sets_and_rules(baskets, min_count, confidence, max_length, kind, containing, excluding, non_redundant):
    options = {"containing": containing, "excluding": excluding, "non_redundant": non_redundant}
    options |= {} if kind == "all" else {kind: True}
    mined = bloomtally.mine(baskets, min_count=min_count, min_confidence=confidence, max_length=max_length, **options)

    every = plain.frequent([set(basket) - excluding for basket in baskets], min_count, max_length)
    shown = {
        itemset: count
        for itemset, count in every.items()
        if itemset >= containing
        and not any(
            other > itemset and (kind == "maximal" or (kind == "closed" and every[other] == count)) for other in every
        )
    }
    rules = plain.rules(every, confidence)
    expected = {
        (left, right): value
        for (left, right), value in rules.items()
        if left | right in shown
        and not (
            non_redundant
            and any(fewer < left and same == right and other >= value for (fewer, same), other in rules.items())
        )
    }
    assert (mined.counts, rules_of(mined)) == (shown, floats(expected))


@given(
    tables,
    st.fixed_dictionaries(
        {},
        optional=dict.fromkeys(
            [
                "antecedent",
                "consequent",
                "in_antecedent",
                "in_consequent",
                "not_in_antecedent",
                "not_in_consequent",
            ],
            st.sets(items, min_size=1, max_size=2),
        ),
    ),
)
def test_items_on_either_side(baskets, options):
    def fits(side, name):
        allowed = side <= options.get(name, side) and side >= options.get(f"in_{name}", set())
        return allowed and side.isdisjoint(options.get(f"not_in_{name}", ()))

    rules = plain.rules(plain.frequent(baskets, 1), "0.5")
    expected = {(a, c): value for (a, c), value in rules.items() if fits(a, "antecedent") and fits(c, "consequent")}
    assert rules_of(bloomtally.mine(baskets, min_count=1, **options)) == floats(expected)


@given(tables, st.integers(1, 30), st.booleans())
def test_top(baskets, top, closed):
    mined, every = bloomtally.mine(baskets, top=top, closed=closed), plain.frequent(baskets, 1)
    shown = {s: n for s, n in every.items() if not (closed and any(o > s and every[o] == n for o in every))}
    rules = [every[left | right] for left, right in plain.rules(every, "0.5") if left | right in shown]
    assert mined.counts.items() <= shown.items()
    assert list(mined.counts.values()) == sorted(shown.values(), reverse=True)[:top]
    assert sorted(mined.rules["count"], reverse=True) == sorted(rules, reverse=True)[:top]


@given(tables, st.integers(1, 30), st.sampled_from(["lift", "confidence", "p_value"]))
def test_top_with_a_measure_keeps_the_best(baskets, top, sort):
    every = bloomtally.mine(baskets, min_count=1, sort=sort).rules
    assert bloomtally.mine(baskets, min_count=1, sort=sort, top=top).rules.equals(every.head(top))


def test_top_with_a_measure_looks_beyond_the_most_frequent_rules():
    baskets = plain.sets("ab*500 a*200 b*200 xy*10 c*90")
    assert bloomtally.mine(baskets, top=1, sort="lift").rules["lift"].to_list() == [100]
    assert bloomtally.mine(baskets, top=1).rules["count"].to_list() == [500]


def test_top_that_would_explode_says_where_it_stopped():
    baskets = [list("abcdefghijkl")] + [["x", "y"]] * 9
    mined = bloomtally.mine(baskets, top=10, limits=Limits(itemsets=100))
    assert len(mined.counts) == 3 and "search stopped here" in " ".join(mined.notes)


@given(tables)
def test_categories(tmp_path_factory, baskets):
    category = dict(zip("abcdef", "XXYYYZ", strict=True))
    catalog = tmp_path_factory.getbasetemp() / "categories.csv"
    catalog.write_text("item,kind\n" + "".join(f"{item},{kind}\n" for item, kind in category.items()))
    mined = bloomtally.mine(baskets, min_count=1, catalog=catalog, level="kind")
    assert mined.counts == plain.frequent([map(category.get, basket) for basket in baskets], 1)


def test_a_constraint_prunes_the_search():
    baskets = plain.sets("abcdefghijkl*5 xy*5")
    with pytest.raises(bloomtally.BloomtallyError):
        bloomtally.mine(baskets, min_count=5, limits=Limits(itemsets=200))
    for constraint in ({"containing": "x"}, {"excluding": list("abcdefghij")}):
        assert (
            frozenset("xy") in bloomtally.mine(baskets, min_count=5, limits=Limits(itemsets=200), **constraint).counts
        )


@given(tables)
def test_the_order_of_baskets_does_not_show(baskets):
    one, other = (bloomtally.mine(rows, min_count=1, top=7) for rows in (baskets, baskets[::-1]))
    assert one.itemsets.equals(other.itemsets) and one.rules.equals(other.rules)


@given(st.integers(0, 1000))
def test_fisher(seed):
    baskets = plain.random_baskets(seed, 5 + seed % 300, items=5)
    mined, total = bloomtally.mine(baskets, min_count=1, min_confidence=0), len(baskets)
    rules = mined.rules
    left, right = (np.rint(rules[f"{side} support"].to_numpy() * total) for side in ("antecedent", "consequent"))
    expected = hypergeom.sf(rules["count"].to_numpy() - 1, total, left, right)
    assert np.allclose(rules["p_value"], expected, rtol=1e-8, atol=0)
    assert np.allclose(rules["p_adjusted"], np.minimum(expected * len(rules), 1), rtol=1e-8, atol=0)


@needs_shared
def test_every_measure_agrees_with_mlxtend():
    lines = (path := SHARED / "files/groceries.csv").read_text().splitlines()
    baskets, encoder = [[name.strip() for name in line.split(",")] for line in lines], TransactionEncoder()
    frame = pd.DataFrame(encoder.fit_transform(baskets), columns=encoder.columns_)
    mined, sides = bloomtally.mine(path, min_support=0.002, min_confidence=0), ["antecedents", "consequents"]
    ours = mined.rules_to_pandas()
    for itemsets in (fpgrowth(frame, 0.002, use_colnames=True), mined.itemsets_to_pandas()):
        theirs = association_rules(itemsets, min_threshold=0)
        both = theirs.merge(ours, on=sides, suffixes=("", " ours"))
        assert len(both) == len(ours) == len(theirs) > 20_000
        for measure in theirs.columns.difference(sides):
            assert np.allclose(both[measure], both[f"{measure} ours"], rtol=0, atol=1e-9), measure
    assert (
        len(bloomtally.mine(path, min_support=0.002, min_confidence=0, where=["lift > 3", "p_adjusted<0.01"]).rules)
        == ((ours.lift > 3) & (ours.p_adjusted < 0.01)).sum()
    )


@needs_shared
@pytest.mark.parametrize("name", ["files/groceries.csv", "data/chess.dat.gz"])
def test_no_options_give_rules_and_say_their_thresholds(name):
    ran = succeed("mine", SHARED / name)
    words = ran.err.partition("Chose ")[2].split()
    mined = bloomtally.mine(SHARED / name, min_count=int(words[1]), min_confidence=words[8].rstrip("."))
    assert (mined.rules["lift"] > 1).sum() >= 25 and f"{len(mined.rules):,} rules" in ran.out


def test_false_matches_stay_within_the_stated_bound():
    baskets, hashes = plain.random_baskets(1, 20_000, items=300), 6
    miner = LocalMiner(baskets_of(baskets), Period(), Limits(), hashes)
    mined = Analyst(miner, Naming(ReadOptions()), Limits()).mine(Query(min_count=1, max_length=1), Period())
    found, true = mined.counts, plain.frequent(baskets, 1, 1)
    assert "too high by at most" in mined.notes[-1]
    excess = [found[item] - count for item, count in true.items()]
    assert min(excess) >= 0
    assert 0 < np.mean(excess) < len(baskets) / 2**hashes  # The bound is on the mean.


def test_thresholds_are_exact_fractions():
    for baskets in range(1, 400):
        assert Query(min_support="0.07").threshold(baskets) == math.ceil(Fraction(7 * baskets, 100))
