"""Baskets to keyed Bloom filters, after Qiu, Ong and Lui (2006).

Secrecy rests on BLAKE2b alone: mmh3 only spreads an already secret token. Whoever holds the items'
filters can still split a basket into pseudonyms.
"""

import hashlib
import threading
from collections.abc import Sequence

import mmh3
import numpy as np

from bloomtally import limits
from bloomtally.baskets.chunk import Baskets
from bloomtally.counting.filters import MAX_LOG_BITS, RUN, Filters
from bloomtally.encoding import kernels
from bloomtally.encoding.keys import OwnerKey
from bloomtally.encoding.padding import pad
from bloomtally.errors import LimitError
from bloomtally.native.arrays import Indices, Positions, Words


def positions_of(key: OwnerKey, names: Sequence[str]) -> Positions:
    """Each canonical name's k bit positions, at the longest filter length."""
    keyed = hashlib.blake2b(key=key.subkey("item"), digest_size=32)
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


class Encoder:
    """Encodes the chunks of one source, whose names only grow. Threads may share it."""

    def __init__(self, key: OwnerKey) -> None:
        self._key = key
        self._lock = threading.Lock()
        self._known = 0
        self._positions = np.empty((0, key.hashes), np.uint32)
        self._patterns = np.empty((0, kernels.PATTERN_WORDS), np.uint64)
        self._tags: list[int] = []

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
                room = ((0, 2 * total - known), (0, 0))
                self._positions = np.pad(self._positions[:known], room)
                self._patterns = np.pad(self._patterns[:known], room)
            self._positions[known:total] = positions_of(self._key, names[known:total])
            kernels.draw_patterns(self._positions[known:total], self._patterns[known:total])
            self._known = total

    def encode(self, baskets: Baskets, hour: int = 0) -> Filters:
        """The baskets' filters, in runs. `hour` serves for baskets without a time of their own."""
        check_sizes(baskets)
        self.learn(baskets.names)
        log_bits, words, starts = self._unpadded(baskets)
        columns = {"log_bits": log_bits}
        if baskets.groups is not None:
            columns["group"] = self._group_tags(baskets.group_names)[baskets.groups]
        if baskets.hours is not None:
            columns["hour"] = baskets.hours
        order = np.lexsort(list(columns.values()))

        padded = pad(words, starts[order], log_bits[order])

        opens_run = np.arange(len(order)) == 0
        for column in columns.values():
            opens_run[1:] |= np.diff(column[order]) != 0
        firsts = np.flatnonzero(opens_run)
        runs = np.zeros(len(firsts), RUN)
        runs["hour"] = hour
        runs["rows"] = np.diff(firsts, append=len(order))
        for name, column in columns.items():
            runs[name] = column[order[firsts]]
        return Filters(runs, padded)

    def _unpadded(self, baskets: Baskets) -> tuple[np.ndarray, Words, Indices]:
        # No filter is longer than the first power of two from twice its hashes on.
        most = np.minimum(np.diff(baskets.starts), limits.BASKET_ITEMS) * self._key.hashes // 16 + 1
        words = np.empty(most.sum() + (1 << MAX_LOG_BITS) // 64, np.uint64)
        log_bits = np.empty(len(baskets), np.uint8)
        starts = np.empty(len(baskets), np.int64)
        kernels.encode(baskets.starts, baskets.items, self._positions, self._patterns, words, starts, log_bits)
        return log_bits, words, starts

    def _group_tags(self, names: Sequence[str]) -> Words:
        with self._lock:
            self._tags += map(self._key.group_tag, names[len(self._tags) :])
            return np.array(self._tags, np.uint64)
