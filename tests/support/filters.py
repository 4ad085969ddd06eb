"""Filters as plain integers, and back."""

import numpy as np

from bloomtally.counting.filters import RUN, Filters


def as_integers(filters):
    """Each filter's length and bits."""
    data, found = filters.words.tobytes(), []
    at = 0
    for rows, log_bits in filters.runs[["rows", "log_bits"]].tolist():
        for _ in range(rows):
            found.append((2**log_bits, int.from_bytes(data[at : (at := at + 2**log_bits // 8)], "little")))
    return found


def random_filters(rng, shapes, density=0.5, **fields):
    """A run for each (rows, log_bits)."""
    runs = np.zeros(len(shapes), RUN)
    runs["rows"], runs["log_bits"] = np.array(shapes).reshape(-1, 2).T
    for name, values in fields.items():
        runs[name] = values
    bits = rng.random(sum(rows << log_bits for rows, log_bits in shapes)) < density
    return Filters(runs, np.packbits(bits).view(np.uint64))
