"""Plaintext mining, written to be obviously right. It shares no code with the product."""

import math
import random
from collections import defaultdict
from fractions import Fraction
from itertools import combinations


def frequent(baskets, min_count, max_length=None):
    """Eclat, with Python's integers as bitsets."""
    rows = defaultdict(list)
    for row, basket in enumerate(baskets):
        for item in set(basket):
            rows[item].append(row)

    def bitset(members):
        bits = bytearray(len(baskets) // 8 + 1)
        for row in members:
            bits[row >> 3] |= 1 << (row & 7)
        return int.from_bytes(bits, "little")

    def extend(prefix, tails):
        for place, (item, bits) in enumerate(tails):
            found[itemset := prefix | {item}] = bits.bit_count()
            if len(itemset) != max_length:
                joined = ((other, bits & others) for other, others in tails[place + 1 :])
                extend(itemset, [tail for tail in joined if tail[1].bit_count() >= min_count])

    found = {}
    by_rarity = sorted(rows.items(), key=lambda entry: len(entry[1]))
    extend(frozenset(), [(item, bitset(members)) for item, members in by_rarity if len(members) >= min_count])
    return found


def condensed(counts, kind):
    """The closed or the maximal ones among frequent sets."""
    covered = {
        itemset - {item}
        for itemset, count in counts.items()
        for item in itemset
        if kind == "maximal" or counts.get(itemset - {item}) == count
    }
    return {itemset: count for itemset, count in counts.items() if itemset not in covered}


def at_support(baskets, support):
    return frequent(baskets, max(1, math.ceil(Fraction(support) * len(baskets))))


def released(baskets, support, base=10):
    """What a standing job should publish for these baskets."""
    needed = math.ceil(Fraction(support) * (len(baskets) // base * base))
    exact = frequent(baskets, max(1, math.ceil(needed / base)) * base)
    return {itemset: count // base * base for itemset, count in exact.items()}


def rules(counts, confidence):
    """(antecedent, consequent) to confidence."""
    return {
        (left, whole - left): Fraction(count, counts[left])
        for whole, count in counts.items()
        for size in range(1, len(whole))
        for left in map(frozenset, combinations(whole, size))
        if Fraction(count, counts[left]) >= Fraction(confidence)
    }


def random_baskets(seed, count, items=12, longest=5, prefix="i"):
    rng = random.Random(seed)
    names, weights = [f"{prefix}{n}" for n in range(items)], [1 / (n + 2) for n in range(items)]
    return [sorted(set(rng.choices(names, weights, k=rng.randint(1, longest)))) for _ in range(count)]


def sets(text):
    """Baskets in the cases' notation: "pq*7 r" is seven of {p, q} and one of {r}."""
    parts = (word.partition("*") for word in text.split())
    return [list(items) for items, _, times in parts for _ in range(int(times or 1))]
