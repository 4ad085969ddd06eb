"""Which baskets a job's next release may cover.

The rule holds between any two releases of a prefix, with the smaller of their steps:

- At the new end, they cover the same baskets, or their numbers differ by a step. The difference is net, since
  what was taken back may have been sent again.
- At the old end, one has none or a step of baskets from before the other's first hour. Where removals
  shrink that step, a job of all history keeps its start all the same, but does not end where the other does.
- A first hour leaves none or at least 100 baskets between itself and the other's cut.

Two releases with no hour of baskets in common are bound only by the last of these.
A job meets the rule by its choice of an end, which is a cut and a last hour, and then of a first hour.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Protocol

import numpy as np

from bloomtally.native.arrays import Counts, Indices, Mask
from bloomtally.release.marks import EARLIEST, FEW, LATEST, MIN_STEP, Census, Cover, Mark

_NOTHING = Census(np.empty(0, np.int64), np.empty(0, np.int64))
_CUTS_TRIED = 8  # Earlier ones, in the search for one whose baskets are all still there.


class Baskets[Cut: Hashable](Protocol):
    """The baskets of a cut, as far as they are still there."""

    def census(self, cut: Cut) -> Census: ...

    def digest(self, cut: Cut, since: int, until: int) -> str:
        """Empty for a cut that is out of reach."""


@dataclass(frozen=True)
class Wish:
    """What a job would cover if no other release stood in its way."""

    few: int  # The secret few beyond a step.
    since: int = EARLIEST
    until: int = LATEST  # Only a window has one.
    floor: int = EARLIEST  # Baskets from before this hour have expired.
    beside_history: bool = False  # Another job covers all of history, and must be left room for that.
    step: int | None = None  # None where it is not known yet.
    least: int = 0  # The baskets that a window reaches back for. A step that follows from its size asks for none.


@dataclass(frozen=True)
class _End[Cut: Hashable]:
    cut: Cut
    until: int
    census: Census  # From the floor up to `until`.
    few: int  # 0 for the cut of an earlier release, whose moment has passed.

    @property
    def least(self) -> int:
        """The baskets that a release needs."""
        return MIN_STEP + min(self.few, FEW)


class Planner[Cut: Hashable]:
    def __init__(self, baskets: Baskets[Cut], present: Cut, marks: Sequence[Mark[Cut]], wish: Wish) -> None:
        self._census = cache(baskets.census)
        self._digest = cache(baskets.digest)
        self._marks = sorted(marks, key=lambda mark: mark.position)[::-1]  # The likeliest obstacle first.
        self._wish = wish
        self._present = self._end(present, wish.until, wish.few)

    def plan(self, own: Mark[Cut] | None = None) -> Cover[Cut] | None:
        """The newest baskets that may go out, none older than those of the job's `own` release that stands."""
        whole = own and self._wish.until == LATEST and not own.cover.census.before(self._wish.floor)
        kept = own.cover.census if own and whole else _NOTHING
        for end in self._ends(own):
            for since in self._first_hours(end, kept):
                census = end.census.within(since, end.until)
                return Cover(end.cut, since, end.until, census, self._digest(end.cut, since, end.until))
        return None

    def allows(self, cover: Cover[Cut]) -> bool:
        """Whether baskets that were planned earlier still keep their distance from these marks."""
        assert cover.cut is not None
        end = self._end(cover.cut, cover.until, 0)
        return len(self._fitting(end, np.array([cover.since]), _NOTHING)) > 0 and self._is_clear(end, cover.since)

    def wanted(self) -> int:
        """How many more baskets would let the present cut go out."""
        end = self._present
        since = self._wished_hour(end)
        more = max(0, end.least - int(end.census.baskets - end.census.before(since)))
        distances = [(self._net(end, since, mark), self._step(mark) + end.few) for mark in self._overlapping(since)]
        for net, step in sorted(distances, key=lambda distance: -distance[0] - distance[1]):
            if abs(net + more) < step:
                more = int(step - net)
        return more

    def has_moved_from(self, mark: Mark[Cut]) -> bool:
        """Whether either end is a step from this release's. That takes only a look at the present."""
        dropped = int(mark.cover.census.before(max(self._wish.since, self._wish.floor)))
        return max(dropped, abs(self.news(mark))) >= self._step(mark)

    def news(self, mark: Mark[Cut]) -> int:
        """The net number of baskets that have come since this release."""
        return int(self._net(self._present, self._wished_hour(self._present), mark))

    def _end(self, cut: Cut, until: int, few: int) -> _End[Cut]:
        return _End(cut, until, self._census(cut).within(self._wish.floor, until), few)

    def _step(self, mark: Mark[Cut]) -> int:
        return min(mark.step, self._wish.step or mark.step)

    def _ends(self, own: Mark[Cut] | None) -> Iterator[_End[Cut]]:
        """The present; then the newest earlier end, if it is within a step of the present; then the job's own."""
        yield self._present
        newer = (mark for mark in self._marks if own is None or mark.position >= own.position)
        newest = next((mark for mark in islice(newer, _CUTS_TRIED) if self._is_intact(mark.cover)), None)
        if newest and abs(self.news(newest)) < self._step(newest) + self._wish.few:
            yield from self._ends_at(newest.cover)
        if own and own is not newest and self._is_intact(own.cover):
            yield from self._ends_at(own.cover)

    def _ends_at(self, cover: Cover[Cut]) -> Iterator[_End[Cut]]:
        assert cover.cut is not None
        ours, theirs = self._wish.until, cover.until
        for until in dict.fromkeys([ours if ours == LATEST else min(ours, theirs), theirs]):
            yield self._end(cover.cut, until, 0)

    def _is_intact(self, cover: Cover[Cut]) -> bool:
        """Whether its baskets are all still there, but for those that have expired."""
        if cover.cut is None or not (digest := self._digest(cover.cut, cover.since, cover.until)):
            return False
        if cover.census.before(floor := self._wish.floor) == 0:
            return digest == cover.digest
        then, now = (census.within(floor, cover.until) for census in (cover.census, self._census(cover.cut)))
        return np.array_equal(then.counts, now.counts)

    def _wished_hour(self, end: _End[Cut]) -> int:
        """A window that holds under a step reaches further back."""
        wish, census = self._wish, end.census
        since = max(wish.since, wish.floor)
        held = census.baskets - census.before(census.hours)
        enough = census.hours[held >= min(max(wish.least, end.least), census.baskets)]
        return min(since, int(enough[-1])) if len(enough) else since

    def _first_hours(self, end: _End[Cut], kept: Census) -> Iterator[int]:
        """Those that the rule allows, best first: the wished one, then earlier ones, then later ones.

        `kept` are the baskets that a job of all history has released. To drop any would make its counts fall.
        """
        wish, wished = self._wish, self._wished_hour(end)
        if end.census.baskets < end.least or not self._is_clear(end, wished):
            return
        firsts = [mark.cover.census.hours[:1] for mark in self._marks]
        others = np.unique(np.concatenate([end.census.hours, *firsts]))
        others = others[others >= wish.floor]
        later = others[(others > wished) & (kept.before(others) == 0)]
        held = end.census.baskets - end.census.before(later)
        later = later[held >= (MIN_STEP if wish.until == LATEST else wish.step or MIN_STEP)]
        for hours in (np.array([wished]), others[others < wished][::-1], later):
            if wish.beside_history:
                hours = hours[_none_or(end.census.before(hours), wish.step or MIN_STEP)]
            yield from (since for since in self._fitting(end, hours, kept).tolist() if self._is_clear(end, since))

    def _fitting(self, end: _End[Cut], hours: Indices, kept: Census) -> Indices:
        """Those of these first hours that keep the rule at the old end."""
        for mark in self._marks:
            if not len(hours):
                break
            cover = mark.cover
            dropped = cover.census.before(hours)
            overlap = cover.baskets - dropped
            # Positive where the first hour is the earlier of the two.
            reach = end.census.before(cover.since) - end.census.before(hours)
            since_its_cut = np.maximum(-reach - dropped, 0)
            fits = _none_or(dropped + np.maximum(reach, 0), self._step(mark)) | (overlap == 0)
            # They were a step when either release went out, and only removals can have made them fewer.
            fits |= bool(kept.before(cover.since) and self._net(end, cover.since, mark))
            hours = hours[fits & _none_or(overlap + since_its_cut, MIN_STEP)]
        return hours

    def _overlapping(self, since: int) -> Iterator[Mark[Cut]]:
        return (mark for mark in self._marks if mark.cover.census.before(since) < mark.cover.baskets)

    def _net(self, end: _End[Cut], since: int, mark: Mark[Cut]) -> Counts:
        """By how many baskets the new end is ahead of this release's."""
        cover = mark.cover
        shared = max(since, cover.since)
        return (end.census.baskets - end.census.before(shared)) - (cover.baskets - cover.census.before(shared))

    def _is_clear(self, end: _End[Cut], since: int) -> bool:
        """Whether the rule holds at the new end."""
        for mark in self._overlapping(since):
            net = self._net(end, since, mark)
            if abs(net) < self._step(mark) + end.few and (net or not self._ends_alike(end, since, mark.cover)):
                return False
        return True

    def _ends_alike(self, end: _End[Cut], since: int, cover: Cover[Cut]) -> bool:
        shared = max(since, cover.since)
        ours = self._digest(end.cut, shared, end.until)
        if ours == cover.digest:
            return True
        return cover.cut is not None and self._is_intact(cover) and ours == self._digest(cover.cut, shared, cover.until)


def _none_or(baskets: Counts, least: int) -> Mask:
    return (baskets == 0) | (baskets >= least)
