"""Counted pairs of items, kept sparse: most pairs of frequent items never meet."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bloomtally.mining.itemsets import Level
from bloomtally.native.arrays import Counts, Indices, Items, Mask


@dataclass(frozen=True)
class Pairs:
    """A key is the larger item times 2^32 plus the smaller. Keys ascend, and a pair left out counts 0."""

    keys: Indices
    counts: Counts

    @classmethod
    def of(cls, first: Items | Indices, second: Items | Indices, counts: Counts) -> Pairs:
        """From distinct pairs, in any order."""
        return cls._sorted(np.maximum(first, second).astype(np.int64) << 32 | np.minimum(first, second), counts)

    @classmethod
    def join(cls, parts: Sequence[Pairs] = ()) -> Pairs:
        """From parts that share no pair."""
        nothing = np.empty(0, np.int64)
        keys = np.concatenate([nothing, *(part.keys for part in parts)])
        return cls._sorted(keys, np.concatenate([nothing, *(part.counts for part in parts)]))

    @classmethod
    def _sorted(cls, keys: Indices, counts: Counts) -> Pairs:
        if (keys[1:] > keys[:-1]).all():
            return cls(keys, counts)
        order = np.argsort(keys, kind="stable")
        return cls(keys[order], counts[order])

    def __len__(self) -> int:
        return len(self.keys)

    def __add__(self, other: Pairs) -> Pairs:
        if len(other) > len(self):
            return other + self
        if not len(other):
            return self
        places = np.searchsorted(self.keys, other.keys)
        new = self.keys[np.minimum(places, len(self) - 1)] != other.keys
        counts = np.insert(self.counts, places[new], 0)
        counts[places + np.cumsum(new) - new] += other.counts
        return Pairs(np.insert(self.keys, places[new], other.keys[new]), counts)

    def take(self, chosen: Mask) -> Pairs:
        return Pairs(self.keys[chosen], self.counts[chosen])

    def level(self) -> Level:
        return Level(np.stack([self.keys & 0xFFFFFFFF, self.keys >> 32], axis=1).astype(np.int32), self.counts)

    def named(self, items: Items) -> Pairs:
        """With each item i replaced by items[i]."""
        return Pairs.of(items[self.keys >> 32], items[self.keys & 0xFFFFFFFF], self.counts)
