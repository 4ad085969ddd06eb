"""Finding an edit that a target accepts. Nothing here is trusted: `check` has the last word."""

import numpy as np

from bloomtally.plugin import Indices, Items, Sample, Words, starts_of
from bloomtally_audits.inverse.answers import Budget
from bloomtally_audits.witness.baskets import size_of, take
from bloomtally_audits.witness.check import Band, Edit, Target
from bloomtally_audits.witness.flips import HIGH, LOW, QUEUED, WEIGHT, Bits, Table, fill_slots, improve

MAX_BITS = 1 << 31  # Baskets times items. Past it, fewer baskets are edited.
MARGIN = 10  # An unreleased set is followed once it is this close to too frequent.
FAR = 1 << 30
PATIENCE = 40  # The search gives up when this many slices of effort fail to cut the error by a tenth,
FAR_OFF, HOPELESS = 20, 20_000_000  # or, while the error is above the first, when the second in effort does.


def find(target: Target, budget: Budget, seed: int = 0) -> Edit | None:
    """An edit to put to `Target.accepts`, or None, which proves nothing."""
    low, high = target.total
    if low > high:
        return None
    random = np.random.default_rng(seed)
    draft = _Draft(target, random)
    while True:  # A recount may show that sets which the search did not follow have become too frequent.
        edit = draft.edit()
        shown, others = target.recount(edit, MARGIN)
        if all(band.met for band in shown + others):
            return edit
        table = draft.table(shown + others)
        if (table.state[:, LOW] > table.state[:, HIGH]).any():  # Two results leave some count no value in common.
            return None
        if not budget.left or not _settle(draft, table, budget, random):
            return None


def _settle(draft: _Draft, table: Table, budget: Budget, random: np.random.Generator) -> bool:
    """Flip until every set in the table is in range. False where that stalls or time runs out."""
    state = table.state
    queued = int(state[:, QUEUED].sum())
    effort = min(5000 + 200 * len(state) + 10 * _error(table), 2_000_000)
    lowest, stalled = np.inf, 0
    while queued and stalled < PATIENCE and budget.left:
        queued = improve(table, draft.bits, draft.flipped, queued, effort, int(random.integers(1 << 31)))
        error = _error(table)
        lowest, stalled = (error, 0) if error < 0.9 * lowest else (lowest, stalled + 1)
        if error > FAR_OFF and stalled * effort > HOPELESS:
            break
    return not queued


def _error(table: Table) -> int:
    return int(np.maximum(table.state[:, LOW], 0).sum() - np.minimum(table.state[:, HIGH], 0).sum())


class _Draft:
    """The baskets under edit. Their number is the most that the target allows: an empty one does no harm."""

    def __init__(self, target: Target, random: np.random.Generator) -> None:
        demanded = [band.sets.ravel() for band in target.demands]
        self._items: Items = np.unique(np.concatenate([target.items, *demanded]))
        self._codes = random.integers(1 << 56, size=len(self._items))
        rows = random.permutation(size_of(target.baskets))[: MAX_BITS // max(1, len(self._items))]
        rows = rows[np.argsort(np.diff(target.baskets.starts)[rows], kind="stable")]
        spare = target.total[1] - target.exact.baskets
        self._dropped, self._rows = np.split(rows, [max(0, -spare)])
        self._new = max(0, spare)
        baskets = take(target.baskets, self._rows)
        basket = np.repeat(np.arange(len(self._rows)) + self._new, np.diff(baskets.starts))
        item = self._columns(baskets.items)
        total = self._new + len(self._rows)
        self.bits = Bits(_matrix(item, basket, len(self._items), total), _matrix(basket, item, total, len(self._items)))
        self.flipped = np.zeros(total, np.int64)
        self.flipped[: self._new] = 1

    def _columns(self, items: Items) -> Indices:
        column = np.zeros(self._items.max(initial=0) + 1, np.int64)
        column[self._items] = np.arange(len(self._items))
        return column[items]

    def edit(self) -> Edit:
        changed = np.flatnonzero(self.flipped)
        words = self.bits.by_basket[changed]
        basket, word = np.nonzero(words)
        octets = words[basket, word].astype("<u8").view(np.uint8)
        place, bit = np.divmod(np.flatnonzero(np.unpackbits(octets, bitorder="little")), 64)
        lengths = np.bincount(basket[place], minlength=len(changed))
        added = Sample(starts_of(lengths), self._items[64 * word[place] + bit])
        return Edit(np.concatenate([self._dropped, self._rows[changed[self._new :] - self._new]]), added)

    def table(self, bands: list[Band]) -> Table:
        bands = [band for band in bands if len(band.sets)]
        columns = [self._columns(band.sets) for band in bands]
        width = max(sets.shape[1] for sets in columns)
        padded = np.vstack([np.pad(s, ((0, 0), (0, width - s.shape[1])), constant_values=-1) for s in columns])
        every = np.concatenate([self._codes[sets].sum(axis=1) for sets in columns])
        keys, first, row = np.unique(every, return_index=True, return_inverse=True)
        low, high = np.full(len(keys), -FAR), np.full(len(keys), FAR)
        np.maximum.at(low, row, np.concatenate([band.low for band in bands]))  # A set may be in two bands.
        np.minimum.at(high, row, np.concatenate([band.high for band in bands]))
        state = np.empty((len(keys), 4), np.int32)
        state[:, LOW], state[:, HIGH] = np.minimum(low, FAR), np.maximum(high, -FAR)
        state[:, WEIGHT], state[:, QUEUED] = 1, (low > 0) | (high < 0)
        slots = np.full((2 << len(keys).bit_length(), 2), -1)
        fill_slots(slots, keys)
        queue = np.argsort(-state[:, QUEUED], kind="stable")
        return Table(self._codes, slots, padded[first].astype(np.int32), state, queue)


def _matrix(rows: Indices, columns: Indices, height: int, width: int) -> Words:
    matrix = np.zeros((height, (width + 63) // 64), np.uint64)
    places = rows * matrix.shape[1] + (columns >> 6)
    np.bitwise_or.at(matrix.reshape(-1), places, np.uint64(1) << (columns & 63).astype(np.uint64))
    return matrix
