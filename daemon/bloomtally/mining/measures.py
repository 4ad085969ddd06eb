"""Rule measures, under mlxtend's names and with its values, plus a significance test."""

import math
from collections.abc import Callable

import numpy as np

from bloomtally.mining.result import Rules
from bloomtally.native.arrays import Floats
from bloomtally.native.kernel import kernel


@kernel
def _fisher(both: Floats, left: Floats, right: Floats, total: float, p_values: Floats) -> None:
    """The chance of at least `both` baskets with both sides, were the sides independent."""
    for rule in range(len(both)):
        a, c = left[rule], right[rule]
        # Sum the tail that lies away from the mean: its terms only shrink.
        upper = both[rule] * total > a * c
        x = both[rule] if upper else both[rule] - 1
        if x < max(0.0, a + c - total):
            p_values[rule] = 1.0
            continue
        log_first = -math.lgamma(total + 1)
        for margin in (a, total - a, c, total - c):
            log_first += math.lgamma(margin + 1)
        for cell in (x, a - x, c - x, total - a - c + x):
            log_first -= math.lgamma(cell + 1)
        term = tail = 1.0
        while term > tail * 1e-16:
            if upper:
                term *= (a - x) * (c - x) / ((x + 1) * (total - a - c + x + 1))
                x += 1
            else:
                term *= x * (total - a - c + x) / ((a - x + 1) * (c - x + 1))
                x -= 1
            tail += term
        tail *= math.exp(log_first)
        p_values[rule] = tail if upper else 1 - tail


def measures(rules: Rules, baskets: int, base: int = 1, only: str | None = None) -> dict[str, Floats]:
    """Each measure's column, in the order to show them, or `only` one. Undefined values are NaN.

    Every ratio is one division of whole numbers, so a value that is exactly 0.8 compares equal to 0.8.
    """
    both, a, c = (x.astype(float) for x in (rules.counts, rules.antecedent_counts, rules.consequent_counts))
    n = float(baskets)
    excess = both * n - a * c

    def ratio(above: Floats, below: Floats, at_zero: float) -> Floats:
        # With rounded counts a zero below is the rounding's doing, and says nothing about the baskets.
        return np.divide(above, below, out=np.full(len(a), at_zero if base == 1 else np.nan, float), where=below != 0)

    def p_value() -> Floats:
        p_values = np.empty(len(a))
        _fisher(both, a, c, n, p_values)
        return np.where(a + c - both > n, np.nan, p_values)

    formulas: dict[str, Callable[[], Floats]] = {
        "antecedent support": lambda: a / n,
        "consequent support": lambda: c / n,
        "support": lambda: both / n,
        "confidence": lambda: both / a,
        "confidence_at_least": lambda: both / (a + base - 1),
        "lift": lambda: both * n / (a * c),
        "representativity": lambda: np.ones(len(a)),
        "leverage": lambda: excess / (n * n),
        "conviction": lambda: ratio((n - c) * a, (a - both) * n, np.inf),
        "zhangs_metric": lambda: ratio(excess, np.maximum(both * (n - a), a * (c - both)), 0),
        "jaccard": lambda: both / (a + c - both),
        "certainty": lambda: ratio(excess, a * (n - c), 0),
        "kulczynski": lambda: both * (a + c) / (2 * a * c),
        "p_value": p_value,
        "p_adjusted": lambda: np.minimum(p_value() * float(rules.tested), 1),
    }
    if only:
        return {only: both if only == "count" else formulas[only]()}
    if base == 1:
        del formulas["confidence_at_least"]
    return {name: formula() for name, formula in formulas.items()}
