"""How sure a share is, and whether two shares differ."""

import numpy as np

from bloomtally.native.arrays import Counts, Floats
from bloomtally.native.kernel import kernel

LEVEL = 0.05  # The accepted chance of a false alarm.
_Z = 1.959963984540054  # The normal quantile of 1 - LEVEL / 2.
_NEGLIGIBLE = 1e-290


def share(hits: np.ndarray, trials: np.ndarray) -> Floats:
    """NaN where there were no trials."""
    return np.divide(hits, trials, out=np.full(np.shape(hits), np.nan), where=trials > 0)


def interval(hits: Counts, trials: Counts) -> tuple[Floats, Floats]:
    """Wilson's score interval, which stays sound near 0 and 1 and for few trials."""
    spread = _Z * np.sqrt(share(hits * (trials - hits).astype(float), trials) + _Z**2 / 4)
    centre = hits + _Z**2 / 2
    return np.clip((centre - spread) / (trials + _Z**2), 0, 1), np.clip((centre + spread) / (trials + _Z**2), 0, 1)


@kernel
def _next_weight(weight: float, x: float, step: int, trials: float, other_trials: float, hits: float) -> float:
    """From the weight of x of all hits falling on the first side, that of x + step."""
    if step > 0:
        return weight * (trials - x) * (hits - x) / ((x + 1) * (other_trials - hits + x + 1))
    return weight * x * (other_trials - hits + x) / ((trials - x + 1) * (hits - x + 1))


@kernel
def _fisher(tables: Floats, p_values: Floats) -> None:
    """Weights are relative to the likeliest table's, and only shrink on the way out from it."""
    for row in range(len(tables)):
        seen, trials, other_seen, other_trials = tables[row]
        hits = seen + other_seen
        mode = np.floor((hits + 1) * (trials + 1) / (trials + other_trials + 2))
        observed = 1.0
        x = mode
        while x != seen and observed > _NEGLIGIBLE:
            step = 1 if seen > x else -1
            observed = _next_weight(observed, x, step, trials, other_trials, hits)
            x += step
        if observed <= _NEGLIGIBLE:
            p_values[row] = 0.0
            continue
        observed *= 1 + 1e-9  # Tables that are equally likely must not be parted by rounding.
        total = 1.0
        tail = 1.0 if observed >= 1 else 0.0
        for step in (-1, 1):
            weight = 1.0
            x = mode
            while weight > observed * 1e-16:
                weight = _next_weight(weight, x, step, trials, other_trials, hits)
                x += step
                total += weight
                tail += weight if weight <= observed else 0.0
        p_values[row] = tail / total


def difference_p_value(hits: Counts, trials: Counts, other_hits: Counts, other_trials: Counts) -> Floats:
    """Fisher's exact test, two-sided, that both sides have one chance of a hit."""
    p_values = np.empty(len(hits))
    _fisher(np.column_stack([hits, trials, other_hits, other_trials]).astype(float), p_values)
    return p_values
