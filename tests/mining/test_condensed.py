"""Closed and maximal sets that are found without listing the frequent sets, against their definitions."""

import random
from fractions import Fraction

import pytest

import bloomtally
from bloomtally.errors import LimitError
from bloomtally.limits import Limits
from bloomtally.mining import thresholds
from bloomtally.mining.condensed import rules, search
from tests.support import plain


@pytest.fixture
def unlisted(monkeypatch):
    """Listing is refused, and every step is small, so that each is resumed."""

    def refuse(*_):
        raise LimitError("too many")

    monkeypatch.setattr(thresholds, "grow", refuse)
    monkeypatch.setattr(search, "_STEP_SETS", 3)
    monkeypatch.setattr(rules, "_STEP", 64)


def dense_baskets(seed):
    rng = random.Random(seed)
    shares = {f"i{item}": rng.choice([0.02, 0.3, 0.6, 0.9, 1]) for item in range(rng.randint(1, 9))}
    kinds = [[item for item, share in shares.items() if rng.random() < share] for _ in range(rng.choice([3, 12, 60]))]
    baskets = [kind or ["i0"] for kind in rng.choices(kinds, k=rng.choice([1, 30, 513, 2500]))]
    return sorted(baskets) if rng.random() < 0.5 else baskets  # Sorted, whole blocks of a bitmap are empty.


def rules_by_sides(mined):
    rows = mined.rules.select("antecedents", "consequents", "count", "confidence", "lift").rows()
    return {(frozenset(left), frozenset(right)): figures for left, right, *figures in rows}


@pytest.mark.parametrize("kind", ["closed", "maximal"])
@pytest.mark.parametrize("seed", range(60))
def test_the_sets_meet_their_definition(unlisted, kind, seed):
    rng = random.Random(seed)
    baskets = dense_baskets(seed)
    least = rng.randint(1, len(baskets) // 3 + 1)
    longest = rng.choice([None, None, 1, 2, 4])
    containing, excluding = (rng.sample([item], rng.random() < 0.3) for item in ("i1", "i2"))
    frequent = plain.frequent([set(basket) - set(excluding) for basket in baskets], least, longest)
    expected = {items: count for items, count in plain.condensed(frequent, kind).items() if items >= set(containing)}
    options = {"max_length": longest, "containing": containing, "excluding": excluding, kind: True}
    assert bloomtally.mine(baskets, min_count=least, rules=False, **options).counts == expected


@pytest.mark.parametrize("seed", range(30))
def test_the_rules_are_those_of_the_listed_sets(request, seed):
    rng = random.Random(seed)
    baskets = dense_baskets(seed)
    options = {
        rng.choice(["closed", "maximal"]): True,
        "min_count": rng.randint(1, len(baskets) // 5 + 1),
        "min_confidence": rng.choice(["0", "0.6", "1"]),
        "non_redundant": rng.random() < 0.5,
        "consequent": rng.choice([[], [], ["i0", "i3"]]),
    }
    listed = bloomtally.mine(baskets, **options)
    request.getfixturevalue("unlisted")
    counted = bloomtally.mine(baskets, **options)
    assert rules_by_sides(counted) == rules_by_sides(listed)
    assert len(counted.rules) == len(listed.rules)
    top = bloomtally.mine(baskets, top=7, **options).rules["count"]
    assert sorted(top) == sorted(listed.rules["count"])[-7:]


def test_sets_of_any_length_are_found_with_their_rules():
    long = [f"i{item}" for item in range(100)]
    baskets = [long] * 5 + [long[:70]] * 4 + [long[1:]] * 3
    closed = bloomtally.mine(baskets, min_count=2, closed=True, consequent=["i0"], min_confidence=0.6)
    expected = {frozenset(long): 5, frozenset(long[:70]): 9, frozenset(long[1:]): 8, frozenset(long[1:70]): 12}
    assert closed.counts == expected
    assert sorted(closed.rules["confidence"]) == [Fraction(5, 8), Fraction(9, 12)]
    assert bloomtally.mine(baskets, min_count=2, maximal=True, rules=False).counts == {frozenset(long): 5}


def test_a_result_past_the_limit_is_refused():
    baskets = [[str(item) for item in range(40) if item != missing] for missing in range(40)]
    with pytest.raises(LimitError, match="over 1,000 closed itemsets"):
        bloomtally.mine(baskets, min_count=1, closed=True, rules=False, limits=Limits(itemsets=1000))
    assert len(bloomtally.mine(baskets, min_count=1, maximal=True, rules=False).counts) == 40


def test_a_test_for_redundancy_that_would_never_end_is_refused():
    long = [f"i{item}" for item in range(40)]
    baskets = [[*long, "x"]] * 100 + [[item for item in long if item != missing] for missing in long]
    options = {
        "maximal": True,
        "non_redundant": True,
        "consequent": ["x"],
        "limits": Limits(itemsets=10_000, rules=1000),
    }
    with pytest.raises(LimitError, match="rules to filter"):
        bloomtally.mine(baskets, min_count=100, **options)


def test_a_rare_item_that_sets_must_have_is_not_taken_for_nothing_being_frequent():
    mined = bloomtally.mine(
        [["tea", "rum"]] * 40 + [["rare"]], min_count=10, containing=["rare"], closed=True, rules=False
    )
    assert (mined.counts, mined.notes) == ({}, ())
