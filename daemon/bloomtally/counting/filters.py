"""Baskets as Bloom filters, and items as the bit positions that they set.

A filter has 2^log_bits bits, and a position counts modulo that length, so one item's positions serve
filters of every length. Bit p is bit p % 64 of word p // 64. A row is one filter, with its order's tag if it has one.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from bloomtally.native.arrays import Indices, Mask, Positions, Records, Words, starts_of
from bloomtally.native.moving import gathered

MIN_LOG_BITS = 6
MAX_LOG_BITS = 20

# A run is consecutive rows that share all of these. The frame's three fields are zero until it is read.
RUN = np.dtype(
    [
        ("offset", "<i8"),
        ("batch", "<u8"),
        ("sequence", "<u8"),
        ("group", "<u8"),
        ("hour", "<i4"),
        ("rows", "<i4"),
        ("log_bits", "<i4"),
        ("flags", "<i4"),
    ]
)

# A run's flags. A blank row has a tag and an empty filter, and is no basket.
TAGGED = 1
CANCELS = 2  # Each row cancels its order.
VOID = 4  # Each row only supersedes earlier versions: nothing of it was bought, or retention took its basket.
BLANK = CANCELS | VOID

TAG_WORDS = 2


def item_id(positions: Positions) -> str:
    """The public name of an item's filter."""
    return hashlib.blake2b(positions.astype("<u4").tobytes(), digest_size=8).hexdigest()


def run_words(runs: Records) -> Indices:
    """How many words each run's filters take."""
    words: Indices = runs["rows"].astype(np.int64) << (runs["log_bits"] - MIN_LOG_BITS)
    return words


def run_tags(runs: Records) -> Indices:
    """How many tags each run has."""
    tags: Indices = runs["rows"].astype(np.int64) * (runs["flags"] & TAGGED)
    return tags


def _taken(source: Words, lengths: Indices, chosen: Mask | Indices) -> Words:
    return gathered(source, starts_of(lengths)[:-1][chosen], lengths[chosen])


def _no_tags() -> Words:
    return np.empty((0, TAG_WORDS), np.uint64)


@dataclass(frozen=True)
class Filters:
    """Runs of rows. Their words stand one after another, and so do the tags of the runs that have them."""

    runs: Records
    words: Words
    tags: Words = field(default_factory=_no_tags)

    def __len__(self) -> int:
        return int(self.runs["rows"].sum())

    @classmethod
    def join(cls, parts: Sequence[Filters]) -> Filters:
        if len(parts) == 1:
            return parts[0]
        runs = [np.empty(0, RUN), *(part.runs for part in parts)]
        words = [np.empty(0, np.uint64), *(part.words for part in parts)]
        tags = [_no_tags(), *(part.tags for part in parts)]
        return cls(np.concatenate(runs, dtype=RUN), np.concatenate(words), np.concatenate(tags))

    @classmethod
    def blank(cls, runs: Records, tags: Words, flag: int) -> Filters:
        """Runs that keep only their tags."""
        runs = runs.copy()
        runs["group"] = 0
        runs["log_bits"] = MIN_LOG_BITS
        runs["flags"] = TAGGED | flag
        return cls(runs, np.zeros(len(tags), np.uint64), tags)

    def take(self, chosen: Mask | Indices) -> Filters:
        """The chosen runs, in the order given."""
        if chosen.dtype == np.bool_ and chosen.all():
            return self
        words = _taken(self.words, run_words(self.runs), chosen)
        tags = _taken(self.tags.ravel(), TAG_WORDS * run_tags(self.runs), chosen)
        return Filters(self.runs[chosen], words, tags.reshape(-1, TAG_WORDS))

    def take_rows(self, kept: Mask) -> Filters:
        run_of_row = np.repeat(np.arange(len(self.runs)), self.runs["rows"])
        lengths = np.int64(1) << (self.runs["log_bits"][run_of_row] - MIN_LOG_BITS)
        is_tagged = (self.runs["flags"] & TAGGED != 0)[run_of_row]
        runs = self.runs.copy()
        runs["rows"] = np.bincount(run_of_row[kept], minlength=len(runs))
        return Filters(runs[runs["rows"] > 0], _taken(self.words, lengths, kept), self.tags[kept[is_tagged]])
