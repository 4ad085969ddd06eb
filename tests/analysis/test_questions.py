"""compare, explain, categories and groups against plain counting, for a file and through workers."""

import random
from fractions import Fraction

import polars as pl
import pytest
from scipy.stats import binomtest, fisher_exact

import bloomtally
from bloomtally.errors import InputError
from tests.analysis.test_recommending import check_offers
from tests.support import plain

ITEMS = [f"i{number}" for number in range(9)]
AISLES = dict(zip(ITEMS, "XXYYYZZZ", strict=False))  # The last item has none.
CATALOG = pl.DataFrame({"sku": list(AISLES), "name": [sku.upper() for sku in AISLES], "aisle": list(AISLES.values())})

# The options, and for each side which orders it has.
SIDES = [
    ({"in_group": "north", "versus_rest": True}, lambda o: o.store == "north", lambda o: o.store != "north"),
    (
        {"in_group": ["north", "east"], "versus_group": "south", "since": "2024-02"},
        lambda o: o.store in ("north", "east") and o.time >= "2024-02",
        lambda o: o.store == "south" and o.time >= "2024-02",
    ),
    (
        {"until": "2024-02-15", "versus_since": "2024-03", "versus_until": "2024-04-15"},
        lambda o: o.time < "2024-02-15",
        lambda o: "2024-03" <= o.time < "2024-04-15",
    ),
    (
        {"since": "2024-02", "until": "2024-03-15", "versus_rest": True},
        lambda o: "2024-02" <= o.time < "2024-03-15",
        lambda o: not "2024-02" <= o.time < "2024-03-15",
    ),
]


def holding(baskets, *sets):
    return sum(basket >= frozenset().union(*sets) for basket in baskets)


def figures(baskets, left, right):
    both, with_left, with_right = holding(baskets, left, right), holding(baskets, left), holding(baskets, right)
    return {
        "count": both,
        "confidence": both / with_left if with_left else None,
        "lift": both * len(baskets) / (with_left * with_right) if with_left * with_right else None,
    }


def by_sides(frame):
    return {(frozenset(row["antecedents"]), frozenset(row["consequents"])): row for row in frame.to_dicts()}


@pytest.mark.parametrize("seed", range(8))
def test_compare(ask, orders, seed):
    chance = random.Random(seed)
    options, *tests = SIDES[seed % len(SIDES)]
    support, confidence = chance.choice(["0.02", "0.04"]), chance.choice(["0.3", "0.5"])
    here, there = ([order.items for order in orders if test(order)] for test in tests)
    own, others = (plain.rules(plain.at_support(side, support), confidence) for side in (here, there))

    frame = ask.compare(min_support=support, min_confidence=confidence, **options).rules
    rows = by_sides(frame)
    assert rows.keys() == own.keys() | others.keys() and len(rows) == len(frame) and own.keys() != others.keys()
    assert frame["p_adjusted"].is_sorted() and ("holds_up" in frame.columns) == ("in_group" not in options)
    for (left, right), row in rows.items():
        for prefix, side in (("", here), ("other_", there)):
            expected = figures(side, left, right)
            assert {name: row[prefix + name] for name in expected} == pytest.approx(expected)
        table = [[both := holding(side, left, right), holding(side, left) - both] for side in (here, there)]
        assert row["p_value"] == pytest.approx(fisher_exact(table).pvalue, rel=1e-7)
        assert row["p_adjusted"] >= min(1, row["p_value"] * len(rows))
        if "holds_up" in row:
            assert (row["holds_up"] is not None) == ((left, right) in own)


def test_compare_finds_the_planted_difference_with_no_thresholds_given(ask):
    comparison = ask.compare(in_group="north", versus_rest=True, top=1)
    (best,) = comparison.rules.to_dicts()
    assert (best["antecedents"], best["consequents"]) == (["i1"], ["i8"]) and best["p_adjusted"] < 1e-6
    assert "i8" in comparison._repr_html_()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"in_group": "north"}, "name one other side"),
        ({"in_group": "north", "versus_rest": True, "versus_group": "east"}, "name one other side"),
        ({"versus_rest": True}, "nothing is left"),
        ({"versus_group": "north"}, "overlap"),
        ({"since": "2024-02", "versus_since": "2024-03"}, "overlap"),
        ({"in_group": "nroth", "versus_rest": True}, "No group is called 'nroth'. Did you mean 'north'"),
        ({"until": "2020-01", "versus_rest": True}, "nothing to compare"),
        ({"until": "2024-02", "versus_since": "spring"}, "--versus-since takes a time"),
    ],
)
def test_a_comparison_that_cannot_be_made(ask, options, cause):
    with pytest.raises(InputError, match=cause):
        ask.compare(**options)


@pytest.mark.parametrize("seed", range(6))
def test_explain(ask, orders, seed):
    chance = random.Random(seed)
    items = chance.sample(ITEMS[:6], 2 + seed % 3)
    left, right = set(items[: (split := chance.randrange(1, len(items)))]), set(items[split:])
    options = {"since": "2024-01-15", "in_group": ["north", "east"]} if seed % 2 else {}
    orders = [o for o in orders if not options or (o.time >= "2024-01-15" and o.store in options["in_group"])]
    baskets = [order.items for order in orders]
    explanation = ask.explain(sorted(left), sorted(right), **options)

    def cell(has_left, has_right):
        return sum((basket >= left, basket >= right) == (has_left, has_right) for basket in baskets)

    assert explanation.table == ((cell(True, True), cell(True, False)), (cell(False, True), cell(False, False)))
    interval = binomtest(cell(True, True), holding(baskets, left)).proportion_ci(method="wilson")
    whole = explanation.figures
    assert (whole["confidence_low"], whole["confidence_high"]) == pytest.approx(tuple(interval))
    assert explanation.items["item"].to_list() == sorted(left)
    for row in explanation.items.to_dicts():
        rest = left - {row["item"]}
        without = figures(baskets, rest, right)["confidence"]
        assert (row["confidence_without"], row["adds"]) == pytest.approx((without, whole["confidence"] - without))
        lacking = [basket for basket in baskets if basket >= rest and row["item"] not in basket]
        table = [explanation.table[0], [hits := holding(lacking, right), len(lacking) - hits]]
        assert row["p_value"] == pytest.approx(fisher_exact(table).pvalue)
    for frame, label in ((explanation.months, lambda o: o.time[:7]), (explanation.groups, lambda o: o.store)):
        assert set(frame[:, 0]) == set(map(label, orders))
        for row in frame.to_dicts():
            some = [order.items for order in orders if label(order) == row[frame.columns[0]]]
            expected = figures(some, left, right) | {"baskets": len(some)}
            assert {name: row[name] for name in expected} == pytest.approx(expected)


def test_an_unknown_item_gets_the_nearest_names(ask):
    with pytest.raises(InputError, match=r"No item is called 'I11'. Did you mean 'I1'"):
        ask.explain("I11", "I2", catalog=CATALOG)
    assert "No item is called 'i88'. Did you mean 'i8'?" in ask.mine(min_support=0.3, containing="i88").notes


def test_several_groups_mean_either(ask, orders):
    mined = ask.mine(min_count=3, in_group=["north", "south", "nowhere"])
    assert mined.counts == plain.frequent([order.items for order in orders if order.store in ("north", "south")], 3)
    assert "No group is called 'nowhere'." in " ".join(mined.notes)


@pytest.mark.parametrize("seed", range(8))
def test_across_and_categories_in_item_options(ask, orders, seed):
    chance = random.Random(seed)
    tests = {
        "containing": lambda left, right, aisle: (left | right) & aisle,
        "excluding": lambda left, right, aisle: not (left | right) & aisle,
        "antecedent": lambda left, right, aisle: left <= aisle,
        "consequent": lambda left, right, aisle: right <= aisle,
        "in_antecedent": lambda left, right, aisle: left & aisle,
        "in_consequent": lambda left, right, aisle: right & aisle,
        "not_in_antecedent": lambda left, right, aisle: not left & aisle,
        "not_in_consequent": lambda left, right, aisle: not right & aisle,
    }
    option, name = list(tests)[seed], chance.choice("XYZ")
    aisle = {item for item in AISLES if AISLES[item] == name}
    counts = plain.frequent([order.items for order in orders], 4)
    expected = {
        (left, right): counts[left | right]
        for left, right in plain.rules(counts, "0.1")
        if tests[option](left, right, aisle) and set(map(AISLES.get, left)).isdisjoint(map(AISLES.get, right))
    }
    options = {option: chance.choice([name, f"aisle={name}"]), "catalog": CATALOG, "across": "aisle", "ids": True}
    rules = ask.mine(min_count=4, min_confidence=0.1, **options).rules.to_dicts()
    assert {(frozenset(r["antecedent_ids"]), frozenset(r["consequent_ids"])): r["count"] for r in rules} == expected
    assert expected and all([name.lower() for name in r["antecedents"]] == r["antecedent_ids"] for r in rules)
    # With no support given, the search must go on until enough rules have passed the categories.
    top = ask.mine(top=5, min_confidence=0.1, **options).rules["count"].sort(descending=True).to_list()
    assert top == sorted(expected.values(), reverse=True)[:5]


def test_our_own_outputs_serve_as_candidates_by_their_display_names(ask, tmp_path):
    mined = ask.mine(min_count=5, min_confidence=0.3, catalog=CATALOG)
    mined.write(tmp_path / "sets.csv", tmp_path / "rules.parquet")
    for candidates in (tmp_path / "sets.csv", list(mined.counts)):
        assert ask.mine(candidates=candidates, catalog=CATALOG).counts == mined.counts
    again = ask.mine(candidates=tmp_path / "rules.parquet", min_confidence=0.3, catalog=CATALOG)
    assert by_sides(again.rules).keys() == by_sides(mined.rules).keys()
    assert "No item is called 'I1'. Did you mean 'i1'?" in ask.mine(candidates=[["I1", "i2"]]).notes


def test_recommend(ask, orders):
    baskets = [sorted(order.items) for order in orders]
    check_offers(ask.mine(min_count=3, min_confidence=0.2), baskets, 3, "0.2", 0)


@pytest.mark.parametrize("seed", range(3))
def test_attributes(deployment, seed):
    chance = random.Random(seed)
    rows = [
        {"adults": chance.randint(1, 3), "children": chance.choice([1, 2, None]), "age": chance.randint(10, 90)}
        for _ in range(150)
    ]
    options = {"layout": "attributes", "bins": {"age": [18, 65]}}
    deployment.owner.send(pl.DataFrame(rows), **options)
    here = bloomtally.mine(pl.DataFrame(rows), min_count=1, **options).counts
    # A range's name is the product's choice, so each is known here by how many rows it has.
    by_size = {count: name for (name, *more), count in here.items() if not more and name.startswith("age=")}
    ranges = [(row["age"] >= 18) + (row["age"] >= 65) for row in rows]
    baskets = [
        [by_size[ranges.count(age)], *(f"{name}={row[name]}" for name in ("adults", "children") if row[name])]
        for row, age in zip(rows, ranges, strict=True)
    ]
    assert here == deployment.owner.ask(min_count=1).counts == plain.frequent(baskets, 1)


def test_a_rule_holds_up_unless_it_fades():
    earlier = plain.sets("ab*60 a*40 cd*60 c*40 ef*90 e*10 z*300")
    later = plain.sets("ab*48 a*52 c*100 d*60 ef*30 e*70 z*240")
    frame = pl.DataFrame({"items": earlier + later, "time": ["2024-01-01"] * 600 + ["2024-02-01"] * 600})
    options = {"item": "items", "time": "time", "until": "2024-02", "versus_since": "2024-02"}
    rules = bloomtally.compare(frame, min_support=0.05, antecedent=list("ace"), **options).rules
    assert dict(zip(rules["antecedents"].list.first(), rules["holds_up"], strict=True)) == {
        "a": True,  # Under the threshold now, but only by chance.
        "c": False,
        "e": False,
    }


def test_two_random_halves_differ_in_at_most_5_of_100_trials():
    baskets = plain.random_baskets(1, 1000, items=15, longest=7)
    alarms = 0
    for trial in range(100):
        halves = random.Random(trial).sample(["a", "b"], len(baskets), counts=[500, 500])
        frame = pl.DataFrame({"items": baskets, "half": halves})
        options = {"item": "items", "group": "half", "in_group": "a", "versus_rest": True}
        rules = bloomtally.compare(frame, min_support=Fraction(1, 100), min_confidence=0.3, **options).rules
        assert len(rules) > 100
        alarms += rules["p_adjusted"].min() < 0.05
    assert alarms <= 5
