"""Baskets to keyed Bloom filters, after Qiu, Ong and Lui (2006).

Secrecy rests on BLAKE2b alone: mmh3 only spreads an already secret token. Whoever holds the items'
filters can still split a basket into pseudonyms.
"""

import hashlib
import threading
from collections.abc import Sequence
from dataclasses import dataclass

import mmh3
import numpy as np

from bloomtally import limits
from bloomtally.baskets.chunk import Baskets
from bloomtally.counting.filters import MAX_LOG_BITS, MIN_LOG_BITS, RUN, TAG_WORDS, TAGGED, VOID, Filters
from bloomtally.counting.tags import in_order
from bloomtally.encoding import kernels
from bloomtally.encoding.keys import Key
from bloomtally.errors import LimitError
from bloomtally.native.arrays import Indices, Mask, Positions, Words, aligned_zeros
from bloomtally.native.moving import gathered


def positions_of(key: Key, names: Sequence[str]) -> Positions:
    """Each canonical name's k bit positions, at the longest filter length."""
    keyed = hashlib.blake2b(key=key["item"], digest_size=32)
    seeds = range(-(-key.hashes // 4))
    digests = []
    for name in names:
        if len(spelled := name.encode()) > limits.NAME_BYTES:
            raise LimitError(
                f"an item's name has {len(spelled):,} bytes and the limit is {limits.NAME_BYTES:,}: "
                f"check --separator (it starts {name[:30]!r})"
            )
        hasher = keyed.copy()
        hasher.update(spelled)
        token = hasher.digest()
        digests += [mmh3.mmh3_x64_128_digest(token, seed) for seed in seeds]
    hashes = np.frombuffer(b"".join(digests), "<u4").reshape(len(names), 4 * len(seeds))
    return hashes[:, : key.hashes] & np.uint32((1 << MAX_LOG_BITS) - 1)


def check_sizes(baskets: Baskets) -> None:
    lengths = np.diff(baskets.starts)
    for basket in np.flatnonzero(lengths > limits.BASKET_ITEMS):
        size = len(np.unique(baskets.items[baskets.starts[basket] : baskets.starts[basket + 1]]))
        if size > limits.BASKET_ITEMS:
            raise LimitError(
                f"a basket has {size:,} items and the limit is {limits.BASKET_ITEMS:,}: "
                "check the options that say where a basket ends, such as --basket"
            )


def tags_of(key: Key, orders: Sequence[str]) -> Words:
    """The tag of each canonical order id."""
    fresh = hashlib.blake2b(key=key["order"], digest_size=8 * TAG_WORDS).copy
    digests = bytearray()
    for order in orders:
        hasher = fresh()
        hasher.update(order.encode())
        digests += hasher.digest()
    return np.frombuffer(digests, "<u8").reshape(-1, TAG_WORDS)


@dataclass(frozen=True)
class Encoded:
    """A chunk's filters, still in the order of its baskets."""

    words: Words
    starts: Indices  # Of each basket's words.
    columns: dict[str, np.ndarray]  # Those fields of a run in which the baskets may differ.
    hour: int  # For baskets without a time of their own.
    tags: Words | None  # A row for each basket, which means nothing where the basket is not tagged.

    @property
    def tagged(self) -> Mask:
        return self.columns["flags"] != 0 if "flags" in self.columns else np.zeros(len(self.starts), np.bool_)

    def standing(self) -> Indices:
        """Every basket but those that a later one of this chunk amends: a frame does not keep their order."""
        stands = np.ones(len(self.starts), np.bool_)
        if self.tags is not None:
            baskets = np.flatnonzero(self.tagged)
            baskets = baskets[in_order(self.tags[baskets], baskets)]
            tags = self.tags[baskets]
            stands[baskets[:-1]] = (tags[:-1, 0] != tags[1:, 0]) | (tags[:-1, 1] != tags[1:, 1])
        return np.flatnonzero(stands)

    def arranged(self, baskets: Indices) -> Indices:
        """These baskets, in the order that makes the fewest runs."""
        return baskets[np.lexsort([column[baskets] for column in self.columns.values()])]

    def opens_run(self, baskets: Indices) -> Mask:
        opens = np.arange(len(baskets)) == 0
        for column in self.columns.values():
            opens[1:] |= np.diff(column[baskets]) != 0
        return opens

    def lengths(self, baskets: Indices) -> Indices:
        """Of their filters, in words."""
        return np.int64(1) << (self.columns["log_bits"][baskets].astype(np.int64) - MIN_LOG_BITS)

    def filters(self, baskets: Indices) -> Filters:
        firsts = np.flatnonzero(self.opens_run(baskets))
        runs = np.zeros(len(firsts), RUN)
        runs["hour"] = self.hour
        runs["rows"] = np.diff(firsts, append=len(baskets))
        for name, column in self.columns.items():
            runs[name] = column[baskets[firsts]]
        words = gathered(self.words, self.starts[baskets], self.lengths(baskets))
        if self.tags is None:
            return Filters(runs, words)
        return Filters(runs, words, self.tags[baskets[self.columns["flags"][baskets] != 0]])

    def all_filters(self) -> Filters:
        """By length, as a segment has them."""
        standing = self.standing()
        return self.filters(standing[np.argsort(self.columns["log_bits"][standing], kind="stable")])


def _with_rows(table: np.ndarray, rows: int) -> np.ndarray:
    longer = aligned_zeros(rows * table.shape[1], table.dtype).reshape(rows, -1)
    longer[: len(table)] = table
    return longer


class Encoder:
    """Encodes the chunks of one source, whose names only grow. Threads may share it."""

    def __init__(self, key: Key) -> None:
        self._key = key
        self._lock = threading.Lock()
        self._known = 0
        self._positions = np.empty((0, key.hashes), np.uint32)
        self._patterns = np.empty((0, kernels.PATTERN_WORDS), np.uint64)
        self._groups: list[int] = []

    @property
    def positions(self) -> Positions:
        """Those of every name seen so far, by its index."""
        return self._positions[: self._known]

    def learn(self, names: Sequence[str]) -> None:
        with self._lock:
            known, total = self._known, len(names)
            if total <= known:
                return
            if total > len(self._positions):
                self._positions = _with_rows(self._positions[:known], 2 * total)
                self._patterns = _with_rows(self._patterns[:known], 2 * total)
            self._positions[known:total] = positions_of(self._key, names[known:total])
            kernels.draw_patterns(self._positions[known:total], self._patterns[known:total])
            self._known = total

    def encode(self, baskets: Baskets, hour: int = 0) -> Encoded:
        """`hour` serves for baskets without a time of their own."""
        check_sizes(baskets)
        self.learn(baskets.names)
        # No filter is longer than the first power of two from twice its hashes on.
        most = np.minimum(np.diff(baskets.starts), limits.BASKET_ITEMS) * self._key.hashes // 16 + 1
        words = np.empty(most.sum() + (1 << MAX_LOG_BITS) // 64, np.uint64)
        log_bits = np.empty(len(baskets), np.uint8)
        starts = np.empty(len(baskets), np.int64)
        kernels.encode(baskets.starts, baskets.items, self._positions, self._patterns, words, starts, log_bits)

        columns: dict[str, np.ndarray] = {"log_bits": log_bits}
        if baskets.groups is not None:
            columns["group"] = self._group_tags(baskets.group_names)[baskets.groups]
        if baskets.hours is not None:
            columns["hour"] = baskets.hours
        if baskets.orders is None:
            return Encoded(words, starts, columns, hour, None)
        columns["flags"] = np.fromiter(map(bool, baskets.orders), np.uint8, len(baskets)) * np.uint8(TAGGED)
        if baskets.void is not None:
            columns["flags"][baskets.void] |= VOID
        return Encoded(words, starts, columns, hour, tags_of(self._key, baskets.orders))

    def _group_tags(self, names: Sequence[str]) -> Words:
        with self._lock:
            self._groups += map(self._key.group_tag, names[len(self._groups) :])
            return np.array(self._groups, np.uint64)
