"""Faults that other miners have had, and those of the paper's own algorithm."""

import json
from fractions import Fraction

import numpy as np
import pytest

import bloomtally
from bloomtally.counting.filters import RUN, Filters
from bloomtally.counting.matching import Matches, match
from bloomtally.counting.runs import RunTable
from bloomtally.counting.selection import Cut, Selection
from bloomtally.counting.shard import Piece, Shard
from bloomtally.counting.slices import Slices
from bloomtally.counting.tally import Tally
from bloomtally.errors import InputError, LimitError
from bloomtally.limits import Limits
from bloomtally.mining import search
from bloomtally.mining.choice import choose
from bloomtally.mining.names import Names
from bloomtally.mining.query import Query
from bloomtally.mining.thresholds import find
from bloomtally.reports.frames import rules_frame
from tests.support.cli import cli, read_counts, read_jsonl, succeed
from tests.support.plain import sets
from tests.support.shared import needs_shared, shared_json


def counts(mined):
    return {"".join(sorted(itemset)): count for itemset, count in mined.counts.items()}


def arrows(frame):
    return {
        f"{''.join(row['antecedents'])}>{''.join(row['consequents'])}": row["confidence"] for row in frame.to_dicts()
    }


@pytest.fixture
def file_of(tmp_path):
    def write(baskets):
        (path := tmp_path / "baskets.txt").write_text("".join(" ".join(basket) + "\n" for basket in baskets))
        return path

    return write


@pytest.mark.parametrize("support", [0.07, "0.07", "7%", "7/100", Fraction(7, 100), "7e-2"])
def test_support_exactly_on_the_threshold(support):
    assert counts(bloomtally.mine(sets("pq*7 r*93"), min_support=support)) == {
        "p": 7,
        "q": 7,
        "pq": 7,
        "r": 93,
    }


@pytest.mark.parametrize("option", [{"min_confidence": 0.8}, {"min_confidence": 0, "where": "confidence>=0.8"}])
def test_confidence_exactly_on_the_threshold(option):
    assert arrows(bloomtally.mine(sets("pq*4 p r"), min_support=0.1, **option).rules) == {
        "p>q": 0.8,
        "q>p": 1,
    }


def test_an_item_in_every_basket():
    assert counts(bloomtally.mine(sets("pq p pr"), min_support=1)) == {"p": 3}


def test_repeats_in_a_basket():
    assert counts(bloomtally.mine(sets("ppq p qr"), min_count=1)) == {
        "p": 2,
        "q": 2,
        "r": 1,
        "pq": 1,
        "qr": 1,
    }


def test_nothing_is_frequent(file_of, tmp_path):
    ran = succeed(
        "mine",
        file_of(sets("p q r s")),
        "--min-support",
        0.5,
        "--itemsets",
        out := tmp_path / "o.csv",
        "--rules",
        tmp_path / "r.csv",
    )
    assert out.read_text() == "itemsets,count,support\n"
    assert "2 baskets were needed and the best item had 1" in ran.err


def test_an_explosion_is_refused_and_a_cap_is_named(file_of, tmp_path):
    path = file_of([[f"i{n}" for n in range(40)]] * 2)
    capped = succeed("mine", path, "--min-support", 1, "--max-length", 2, "--itemsets", out := tmp_path / "o.jsonl")
    assert len(read_counts(out)) == 820 and "stop at 2 items" in capped.err
    refused = cli("mine", path, "--min-support", 1)
    assert refused.code == 1 and "--max-length" in refused.err and "--min-support" in refused.err


@pytest.mark.parametrize("limit", ["pairs", "candidates", "itemsets", "rules"])
def test_no_limit_cuts_a_result(limit):
    with pytest.raises(LimitError, match="--min-support"):
        bloomtally.mine(sets("abcdefg*2"), min_support=1, limits=Limits(**{limit: 20}))


def test_no_hidden_caps():
    mined = bloomtally.mine(sets("abcdefghijk*2"), min_support=1)
    assert (len(mined.counts), len(mined.rules)) == (2047, 3**11 - 2**12 + 1)


def test_json_has_no_bare_infinity(file_of, tmp_path):
    succeed("mine", file_of(sets("pq*2 p pr")), "--min-support", 0.5, "--rules", out := tmp_path / "r.jsonl")
    for line in out.read_text().splitlines():
        json.loads(line, parse_constant=pytest.fail)
    assert [row["confidence"] for row in read_jsonl(out) if row["antecedents"] == ["q"]] == [1]


def test_consequents_of_several_items():
    def mine(**options):
        return arrows(bloomtally.mine(sets("pqr*2 pr q"), min_support=0.5, min_confidence=0.6, **options).rules)

    assert len(mine()) == 12
    assert mine(consequent="r").keys() == {"p>r", "q>r", "pq>r"}
    assert mine(consequent="r", non_redundant=True).keys() == {"p>r", "q>r"}


def test_a_candidate_gets_its_subsets():
    mined = bloomtally.mine(sets("pq*2 p r"), candidates=[["p", "q"], ["absent"]])
    assert (counts(mined), arrows(mined.rules).keys()) == ({"pq": 2, "p": 3, "q": 2}, {"p>q", "q>p"})


@pytest.mark.parametrize("support", ["10", "0", "101%"])
def test_a_count_given_as_a_share(file_of, support):
    ran = cli("mine", file_of(sets("p")), "--min-support", support)
    assert ran.code == 2 and "--min-count" in ran.err and "10%" in ran.err


@pytest.mark.parametrize(
    "options",
    [
        {"min_support": "nan"},
        {"min_support": -0.1},
        {"min_support": "0,01"},
        {"min_confidence": 80},
        {"min_count": 0},
        {"min_count": 1.5},
        {"top": -1},
        {"where": "lifts>1"},
        {"where": "lift"},
        {"sort": "best"},
        {"min_suport": 0.1},
        {"min_support": 0.1, "min_count": 2},
        {"since": "2024-01-01T09:30"},
        {"since": "2024-01-01"},
        {"in_group": "north"},
        {"candidates": []},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(InputError, match=list(options)[-1].replace("_", "[-_]") + "|--time"):
        bloomtally.mine(sets("pq"), **options)


def mine_chosen_bits(case, confidence):
    """The product's counters, on filters whose bits the case chose."""
    names, bits = list(case["item_bits"]), case["item_bits"]
    words = [sum(1 << bit for bit in {bit for name in row for bit in bits[name]}) for row in case["rows"]]
    runs = np.zeros(1, RUN)
    runs["rows"], runs["log_bits"] = len(words), 6
    slices = Slices.of(Filters(runs, np.array(words, np.uint64)))
    matches = Matches.of(*match(slices, np.array(list(bits.values()), np.uint32)), len(words))
    shard, query = (
        Shard([Piece(RunTable(0, runs, slices.tags), lambda: matches)], Limits()),
        Query(min_count=1, min_confidence=confidence),
    )
    found = find(query, Tally(shard, shard.scope(Selection(Cut((1,)))), Limits().memory), Names.of(names), Limits())
    return bloomtally.Mined(choose(query, found.search.frequent, names, 1, Limits()))


@needs_shared
@pytest.mark.parametrize("case", shared_json("cases/bloom.json"), ids=lambda case: case["name"])
def test_chosen_bit_positions(case):
    mined = mine_chosen_bits(case, "0.6")
    by_default = bloomtally.mine(case["rows"], min_count=1, min_confidence=0.6)
    for support in case["supports"]:
        assert mined.counts[frozenset(support["items"])] == support["bloom"]
        assert by_default.counts.get(frozenset(support["items"]), 0) == support["true"]
    rules = arrows(rules_frame(mined.result))
    if case["name"] == "rule_false_negative":  # A false match can lose a rule; k = 40 makes that unlikely.
        assert "a>b" not in rules and arrows(by_default.rules)["a>b"] == 1
    elif case["name"] == "alg2_misfire":  # B(a) lies inside B(cd), which does not make a a subset of cd.
        assert "a>cd" not in rules and arrows(by_default.rules).keys() == {"c>d", "d>c"}
    else:  # AND-NOT would leave bits that also match c.
        assert rules == {"a>b": 1, "b>a": 1}


@pytest.mark.parametrize(("items", "max_length"), [(40, None), (1000, 3), (3000, 2)])
@pytest.mark.parametrize("others", [0, 50], ids=["alone", "among others"])
def test_an_explosion_is_foreseen_before_its_candidates_are_made(monkeypatch, items, max_length, others):
    monkeypatch.setattr(search, "candidates", pytest.fail)
    baskets = [list(map(str, range(items)))] * 2 + [["x"]] * others
    with pytest.raises(LimitError, match="--max-length"):
        bloomtally.mine(baskets, min_count=2, max_length=max_length)


def test_top_rules_stop_early_and_filters_do_not_run_for_ever():
    baskets, limits = sets("abcdefghijklmn*2"), Limits(rules=1000)  # They form 4.7 million rules.
    assert len(bloomtally.mine(baskets, min_count=2, top=5, limits=limits).rules) == 5
    with pytest.raises(LimitError, match="to filter"):
        bloomtally.mine(baskets, min_count=2, where="lift>9", limits=limits)


@pytest.mark.parametrize("given", [{"data": [["a\ud800"]]}, {"data": [["a"]], "containing": "\udcff"}])
def test_a_name_that_is_not_text(given):
    with pytest.raises(InputError, match="not valid text"):
        bloomtally.mine(**given)
