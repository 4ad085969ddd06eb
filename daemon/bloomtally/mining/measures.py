"""Rule measures, under mlxtend's names and with its values, plus a significance test.

A rounded count stands for a range of true counts, so a measure of a released rule has a range too.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bloomtally.mining.query import MEASURES
from bloomtally.mining.result import Rules
from bloomtally.native.arrays import Floats
from bloomtally.native.kernel import kernel


@kernel
def _fisher(both: Floats, left: Floats, right: Floats, totals: Floats, p_values: Floats) -> None:
    """The chance of at least `both` baskets with both sides, were the sides independent."""
    for rule in range(len(both)):
        a, c, total = left[rule], right[rule], totals[rule]
        if both[rule] > min(a, c):  # Only the far end of a range of counts can be so.
            p_values[rule] = 0.0
            continue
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


@dataclass(frozen=True)
class _Counts:
    """For each rule, the baskets with both sides, with its antecedent, with its consequent, and in all."""

    both: Floats
    a: Floats
    c: Floats
    n: Floats
    tested: int
    exact: bool

    @classmethod
    def of(cls, rules: Rules, baskets: int, base: int) -> _Counts:
        both, a, c = (x.astype(float) for x in (rules.counts, rules.antecedent_counts, rules.consequent_counts))
        return cls(both, a, c, np.broadcast_to(float(baskets), len(a)), rules.tested, base == 1)

    def moved(self, both: int, sides: int, total: int) -> _Counts:
        return replace(self, both=self.both + both, a=self.a + sides, c=self.c + sides, n=self.n + total)

    @property
    def excess(self) -> Floats:
        return self.both * self.n - self.a * self.c

    def ratio(self, above: Floats, below: Floats, at_zero: float) -> Floats:
        # With rounded counts a zero below is the rounding's doing, and says nothing about the baskets.
        undefined = np.full(len(below), at_zero if self.exact else np.nan, float)
        return np.divide(above, below, out=undefined, where=below > 0)

    @cached_property
    def p_values(self) -> Floats:
        p_values = np.empty(len(self.both))
        _fisher(self.both, self.a, self.c, np.array(self.n), p_values)
        return p_values


# Every ratio is one division of whole numbers, so a value that is exactly 0.8 compares equal to 0.8.
_FORMULAS: dict[str, Callable[[_Counts], Floats]] = {
    "count": lambda x: x.both,
    "antecedent support": lambda x: x.a / x.n,
    "consequent support": lambda x: x.c / x.n,
    "support": lambda x: x.both / x.n,
    "confidence": lambda x: np.minimum(x.both / x.a, 1),
    "lift": lambda x: np.minimum(x.both, np.minimum(x.a, x.c)) * x.n / (x.a * x.c),
    "representativity": lambda x: np.ones(len(x.a)),
    "leverage": lambda x: x.excess / (x.n * x.n),
    "conviction": lambda x: x.ratio((x.n - x.c) * x.a, (x.a - x.both) * x.n, np.inf),
    "zhangs_metric": lambda x: x.ratio(x.excess, np.maximum(x.both * (x.n - x.a), x.a * (x.c - x.both)), 0),
    "jaccard": lambda x: x.ratio(x.both, x.a + x.c - x.both, 0),
    "certainty": lambda x: x.ratio(x.excess, x.a * (x.n - x.c), 0),
    "kulczynski": lambda x: x.both * (x.a + x.c) / (2 * x.a * x.c),
    "p_value": lambda x: x.p_values,
    "p_adjusted": lambda x: np.minimum(x.p_values * float(x.tested), 1),
}
_LEAST, _MOST = 0, 1
_RANGE_COLUMNS = {
    "confidence_at_least": ("confidence", _LEAST),
    "confidence_at_most": ("confidence", _MOST),
    "lift_at_least": ("lift", _LEAST),
    "lift_at_most": ("lift", _MOST),
}
_ENDS = _RANGE_COLUMNS | {name: (name, _MOST) for name in ("p_value", "p_adjusted")}


def measures(rules: Rules, baskets: int, base: int = 1, only: str | None = None) -> dict[str, Floats]:
    """Each measure's column, in the order to show them, or `only` one. Undefined values are NaN.

    Rounded counts add the ends of the ranges of confidence and lift, and give the highest p-value that they allow.
    """

    shown = _Counts.of(rules, baskets, base)

    def column(name: str) -> Floats:
        if name in _RANGE_COLUMNS or (name in _ENDS and not shown.exact):
            measure, end = _ENDS[name]
            return measure_range(rules, baskets, base, measure)[end]
        return _FORMULAS[name](shown)

    if only:
        return {only: column(only)}
    return {name: column(name) for name in MEASURES if name != "count" and (base > 1 or name not in _RANGE_COLUMNS)}


def measure_range(rules: Rules, baskets: int, base: int, name: str) -> tuple[Floats, Floats]:
    """Two values between which a measure of the true counts must lie. Both are NaN where it may be undefined."""
    if name in _RANGE_COLUMNS:
        end = measures(rules, baskets, base, only=name)[name]
        return end, end
    shown, formula = _Counts.of(rules, baskets, base), _FORMULAS[name]
    if shown.exact:
        return (values := formula(shown)), values
    # A measure moves one way with the count of both sides, and the other way with the count of each.
    down, up = -rules.slack, base - 1
    corners = [shown.moved(both, sides, total) for both, sides in ((down, up), (up, down)) for total in (down, up)]
    if name == "leverage":  # It alone can peak between the least total and the greatest.
        strongest = corners[-1]
        peak = np.clip(2 * strongest.a * strongest.c / strongest.both, baskets + down, baskets + up)
        corners.append(replace(strongest, n=peak))
    every = np.array([formula(corner) for corner in corners])
    return every.min(axis=0), every.max(axis=0)
