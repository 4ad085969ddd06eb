"""Whether an edited data set gives a published result. This is the proof, apart from the search.

The data set is the true one, cut down to the released items, less some sampled baskets, plus any others.
So a set's count is its true count, less its count in the removed baskets, plus its count in the added ones.

Every set is covered. A set outside the release holds a smallest such set, with no lower a count, which is
- an item, whose true count is in the border, or which only added baskets hold;
- a pair of released items, whose true count is in the border or else is zero;
- or a larger set. Those are listed here from the release alone; one that the border lacks fails the check.

Several results of the same baskets need one data set for them all. It keeps the items that any of them releases.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bloomtally.plugin import UNBOUNDED, Case, Counts, Indices, Items, Itemsets, Level, Mask, Sample
from bloomtally_audits.inverse.lattice import outside
from bloomtally_audits.inverse.published import Published, counts_in
from bloomtally_audits.witness.baskets import NO_BASKETS, count, keeping, pairs_in, size_of, take


@dataclass(frozen=True)
class Edit:
    removed: Indices  # Rows of the sample.
    added: Sample


NO_EDIT = Edit(np.empty(0, np.int64), NO_BASKETS)


@dataclass(frozen=True)
class Band:
    """Sets of one size, and by how much each one's count must change: by low at least, by high at most."""

    sets: Items
    low: Counts
    high: Counts

    def take(self, rows: Mask) -> Band:
        return Band(self.sets[rows], self.low[rows], self.high[rows])

    @property
    def met(self) -> bool:
        return bool(((self.low <= 0) & (self.high >= 0)).all())


@dataclass(frozen=True)
class Target:
    """A result to give, and the true data to start from."""

    published: Published
    exact: Itemsets  # The true counts of the released sets, hidden ones too.
    border: tuple[Level, ...]
    sample: Sample
    demands: tuple[Band, ...] = ()  # Further changes to make.
    beside: tuple[Target, ...] = ()  # Other results of the same baskets, which the data set must give too.

    @classmethod
    def of(cls, case: Case, published: Callable[[Case], Published] = Published.of) -> Target:
        beside = tuple(cls.of(other, published) for other in case.same_baskets)
        return cls(published(case), case.exact, case.border, case.sample, beside=beside)

    @classmethod
    def certificate(cls, case: Case) -> Target:
        """Each result must stay the same when any baskets, up to min_group - 1, are added."""
        return cls.of(case, lambda each: replace(Published.of(each), room=each.policy.min_group - 1))

    @property
    def total(self) -> tuple[int, int]:
        lows, highs = zip(*(target.published.total for target in (self, *self.beside)), strict=True)
        return max(lows), min(highs)

    @cached_property
    def items(self) -> Items:
        """Those that the data set keeps."""
        return np.unique(np.concatenate([target.exact.items for target in (self, *self.beside)]))

    @cached_property
    def baskets(self) -> Sample:
        """The sample, cut down to those items."""
        return keeping(self.sample, np.isin(self.sample.items, self.items))

    @cached_property
    def released(self) -> list[Band]:
        return [self._band(level.sets, level.counts) for level in self.exact.levels]

    @cached_property
    def _larger_border(self) -> list[Band]:
        longest = min(len(self.exact.levels) + 1, self.published.max_length or UNBOUNDED)
        if self.published.threshold is None:
            return []
        if self.published.watched is not None:
            return [self._band(level.sets, level.counts) for level in self.border[2:longest]]
        bands = []
        for size in range(3, longest + 1):
            for sets in outside(self.exact, size):
                counts = counts_in(self.border, sets)
                bands.append(self._band(sets, np.where(counts < 0, UNBOUNDED // 2, counts)))
        return bands

    def _items_and_pairs(self, kept: Items, added: Sample, margin: int) -> list[Band]:
        """Those outside the release that were near the threshold, or may have risen. No other can fail."""
        if self.published.threshold is None:
            return []
        items = np.setdiff1d(np.union1d(kept, added.items), self.exact.items)[:, None]
        counts = np.maximum(counts_in(self.border, items), 0) * np.isin(items[:, 0], kept)
        pairs = pairs_in(added)
        pairs = pairs[counts_in(self.exact.levels, pairs) < 0]
        risen = Level(pairs, np.zeros(len(pairs), np.int64))
        bands = [self._band(items, counts)]
        reach = self.published.room + self.published.slack + margin
        for known in self.border[1:2]:
            rows = risen.find(known.sets)
            risen.counts[rows[rows >= 0]] = known.counts[rows >= 0]
            near = known.take((rows < 0) & (known.counts + reach >= self.published.threshold))
            bands.append(self._band(near.sets, near.counts))
        return [*bands, self._band(risen.sets, risen.counts)]

    def _band(self, sets: Items, counts: Counts) -> Band:
        low, high = self.published.limits(sets)
        return Band(sets, low - counts, high - counts)

    def recount(self, edit: Edit, margin: int = 0) -> tuple[list[Band], list[Band]]:
        """What is left to change after the edit: first in the released and the demanded sets, then in
        the others that are too frequent or within `margin` of it."""
        removed = take(self.baskets, edit.removed)

        def after(band: Band) -> Band:
            change = count(edit.added, band.sets) - count(removed, band.sets)
            return Band(band.sets, band.low - change, band.high - change)

        def near(band: Band) -> Band:
            band = after(band.take(band.high - count(edit.added, band.sets) < margin))
            return band.take(band.high < margin)

        targets = (self, *self.beside)
        shown = [band for target in targets for band in target.released]
        others = [band for target in targets for band in target._items_and_pairs(self.items, edit.added, margin)]
        others += [band for target in targets for band in target._larger_border]
        return [after(band) for band in (*shown, *self.demands)], [near(band) for band in others]

    def _leaves_room(self) -> bool:
        """Whether a set that no basket holds stays out of the result, whatever baskets are added."""
        published = self.published
        if published.threshold is not None and published.threshold <= published.room:
            return False
        return all((published.limits(level.sets)[1] >= 0).all() for level in published.previous)

    def accepts(self, edit: Edit) -> bool:
        removed, (low, high) = edit.removed, self.total
        if len(np.intersect1d(removed, np.arange(size_of(self.sample)))) != len(removed):
            return False  # A basket is removed twice, or is not there.
        if not low <= self.exact.baskets - len(removed) + size_of(edit.added) <= high:
            return False
        if not all(target._leaves_room() for target in (self, *self.beside)):
            return False
        shown, others = self.recount(edit)
        return all(band.met for band in shown + others)
