"""What to offer beside a basket: each item by the best rule that applies."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from bloomtally.errors import InputError
from bloomtally.mining.measures import measure_range
from bloomtally.mining.result import Result, Rules
from bloomtally.native.arrays import Indices, Items, Mask
from bloomtally.native.kernel import kernel


@dataclass(frozen=True)
class Offer:
    """An item, and the rule behind it. Of a release, `confidence` and `lift` are the low ends of their ranges."""

    item: str
    antecedents: tuple[str, ...]
    consequents: tuple[str, ...]
    count: int
    confidence: float
    lift: float
    confidence_at_most: float
    lift_at_most: float
    id: str | None = None  # The item as the baskets spell it, if the result has ids.


@kernel
def _scan(pivots: Items, antecedents: Items, consequents: Items, held: Mask, taken: Mask, offers: Indices) -> int:
    """Fill `offers` with (item, rule) from the first rules that apply. Returns how many there are."""
    found = 0
    for rule in range(len(pivots)):
        if not held[np.uint32(pivots[rule])]:
            continue
        applies = True
        for column in range(antecedents.shape[1]):
            applies &= held[antecedents[rule, column]]
        if not applies:
            continue
        for column in range(consequents.shape[1]):
            item = consequents[rule, column]
            if not taken[item]:
                taken[item] = True
                offers[found, 0] = item
                offers[found, 1] = rule
                found += 1
                if found == len(offers):
                    return found
    return found


class Recommender:
    """Rules are ranked once, by confidence and then by lift, so that a basket needs only a scan."""

    def __init__(self, result: Result, rules: Rules) -> None:
        self._names = result.names
        self._ids = result.ids
        self._numbers = {name: item for names in (result.ids or (), result.names) for item, name in enumerate(names)}

        confidence, lift = (measure_range(rules, result.baskets, result.base, name) for name in ("confidence", "lift"))
        figures = np.column_stack([confidence[0], lift[0], confidence[1], lift[1]])
        lengths = [(side >= 0).sum(axis=1) for side in (rules.antecedents, rules.consequents)]
        order = np.lexsort([lengths[0], -rules.counts, -figures[:, 1], lengths[1], -figures[:, 0]])
        self._rules = rules.take(order)
        self._figures = figures[order]

        # Most rules are ruled out by one item: that of the antecedent which the fewest rules name.
        left = self._rules.antecedents
        uses = np.r_[np.bincount(left[left >= 0], minlength=len(self._names)), np.iinfo(np.int64).max]
        self._pivots = left[np.arange(len(left)), uses[left].argmin(axis=1)]

    def offers(self, basket: Iterable[str], top: int) -> list[Offer]:
        if top < 1:
            raise InputError(f"--top must be a whole number from 1, not {top}")
        held = np.zeros(len(self._names) + 1, np.bool_)
        held[[-1, *(self._numbers[name] for name in basket if name in self._numbers)]] = True  # -1 is the padding.
        offers = np.empty((min(top, len(held)), 2), np.int64)
        found = _scan(self._pivots, self._rules.antecedents, self._rules.consequents, held, held.copy(), offers)
        return [self._offer(item, rule) for item, rule in offers[:found].tolist()]

    def _offer(self, item: int, rule: int) -> Offer:
        left, right = (
            tuple(sorted(self._names[member] for member in side[rule].tolist() if member >= 0))
            for side in (self._rules.antecedents, self._rules.consequents)
        )
        confidence, lift, confidence_at_most, lift_at_most = self._figures[rule].tolist()
        count = int(self._rules.counts[rule])
        spelled = None if self._ids is None else self._ids[item]
        return Offer(self._names[item], left, right, count, confidence, lift, confidence_at_most, lift_at_most, spelled)
