"""Offers, against every rule tried by hand."""

import json
import random
from fractions import Fraction

import pytest

import bloomtally
from tests.reports.support import result_of
from tests.support import plain
from tests.support.cli import succeed


def check_offers(mined, baskets, min_count, confidence, seed):
    counts = plain.frequent(baskets, min_count)
    rules = plain.rules(counts, confidence)
    chance = random.Random(seed)
    for basket in [[], ["unheard of"], *chance.sample(baskets, 20)]:
        best = {}
        for (left, right), value in rules.items():
            for item in right - set(basket) if left <= set(basket) else ():
                best[item] = max(best.get(item, 0), value)
        top = chance.randint(1, 8)
        offers = mined.recommend(basket, top)
        assert [offer.confidence for offer in offers] == sorted(map(float, best.values()), reverse=True)[:top]
        assert len({offer.item for offer in offers}) == len(offers)
        for offer in offers:
            left, right = frozenset(offer.antecedents), frozenset(offer.consequents)
            assert left <= set(basket) and offer.item in right and rules[left, right] == best[offer.item]
            assert offer.count == counts[left | right]
            assert offer.lift == pytest.approx(rules[left, right] / Fraction(counts[right], len(baskets)))


@pytest.mark.parametrize("seed", range(10))
def test_each_item_is_offered_by_its_best_rule(seed):
    baskets = plain.random_baskets(seed, 150, items=9)
    check_offers(bloomtally.mine(baskets, min_count=2, min_confidence=0.1), baskets, 2, "0.1", seed)


def test_a_releases_offers_go_by_the_low_end():
    # As rounded, gin has 10 of 10 and rum 180 of 200. But gin may have had 10 of 19.
    baskets = [{"fig", "gin"}] * 10 + [{"tea", "rum"}] * 180 + [{"tea"}] * 20
    rum, gin = bloomtally.Mined(result_of(baskets, 10, base=10)).recommend(["fig", "tea"])
    assert (rum.item, rum.confidence, rum.confidence_at_most) == ("rum", 180 / 209, 189 / 200)
    assert (gin.item, gin.confidence, gin.confidence_at_most) == ("gin", 10 / 19, 1)


def test_the_command(tmp_path):
    baskets = [["1", "2"]] * 3 + [["1", "3"]] * 2
    bloomtally.mine(baskets, min_count=1).write(saved := tmp_path / "sets.csv")
    (catalog := tmp_path / "catalog.csv").write_text("sku,name\n1,Tea\n2,Rum\n3,Fig\n")
    ran = succeed("recommend", saved, "Tea", "Rumm", "--catalog", catalog, "--min-confidence", 0.1, "--json")
    offers = [json.loads(line) for line in ran.out.splitlines()]
    assert [(offer["item"], offer["id"], offer["antecedents"], offer["confidence"]) for offer in offers] == [
        ("Rum", "2", ["Tea"], 0.6),
        ("Fig", "3", ["Tea"], 0.4),
    ]
    assert "Did you mean 'Rum'?" in ran.err
    assert succeed("recommend", saved, "1", "--top", 1).out.splitlines()[-1].split() == ["2", "1", "3", "60.0%", "1.00"]
