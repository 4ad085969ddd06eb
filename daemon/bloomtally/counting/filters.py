"""Baskets as Bloom filters, and items as the bit positions that they set.

A filter has 2^log_bits bits, and a position counts modulo that length, so one item's positions serve
filters of every length. Bit p is bit p % 64 of word p // 64.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bloomtally.native.arrays import Indices, Mask, Positions, Records, Words, starts_of
from bloomtally.native.kernel import kernel

MIN_LOG_BITS = 6
MAX_LOG_BITS = 20

# Consecutive filters that share everything but their bits. The frame's fields are zero until it is read.
RUN = np.dtype(
    [
        ("offset", "<i8"),
        ("batch", "<u8"),
        ("sequence", "<u8"),
        ("group", "<u8"),
        ("hour", "<i4"),
        ("rows", "<i4"),
        ("log_bits", "<i8"),
    ]
)


def item_id(positions: Positions) -> str:
    """The public name of an item's filter."""
    return hashlib.blake2b(positions.astype("<u4").tobytes(), digest_size=8).hexdigest()


def run_words(runs: Records) -> Indices:
    """How many words each run's filters take."""
    words: Indices = runs["rows"].astype(np.int64) << (runs["log_bits"] - MIN_LOG_BITS)
    return words


@kernel
def gather(source: Words, starts: Indices, lengths: Indices, target: Words) -> None:
    """Copy pieces of the source, one after another, to the target."""
    at = 0
    for piece in range(len(starts)):
        words = source[starts[piece] :]
        into = target[at:]
        for word in range(lengths[piece]):
            into[word] = words[word]
        at += lengths[piece]


@dataclass(frozen=True)
class Filters:
    """Runs of filters, and their words one after another."""

    runs: Records
    words: Words

    def __len__(self) -> int:
        return int(self.runs["rows"].sum())

    @classmethod
    def join(cls, parts: Sequence["Filters"]) -> "Filters":
        if len(parts) == 1:
            return parts[0]
        runs = [np.empty(0, RUN), *(part.runs for part in parts)]
        words = [np.empty(0, np.uint64), *(part.words for part in parts)]
        return cls(np.concatenate(runs, dtype=RUN), np.concatenate(words))

    def take(self, chosen: Mask | Indices) -> "Filters":
        """The chosen runs, in the order given."""
        if chosen.dtype == np.bool_ and chosen.all():
            return self
        lengths = run_words(self.runs)
        words = np.empty(lengths[chosen].sum(), np.uint64)
        gather(self.words, starts_of(lengths)[:-1][chosen], lengths[chosen], words)
        return Filters(self.runs[chosen], words)
