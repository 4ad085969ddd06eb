"""The prefix's baskets as the planner looks at them, during one attempt."""

from dataclasses import replace
from functools import cache

from bloomtally.counting.selection import Cut, Scope, Selection
from bloomtally.release.marks import EARLIEST, LATEST, MIN_STEP, Census
from bloomtally.worker.count.attempt import Attempt


class Baskets:
    """A release.planner.Baskets. Its cuts name no retractions, since the present ones hold for all of them."""

    def __init__(self, attempt: Attempt, ends: tuple[int, ...]) -> None:
        self.present = replace(attempt.cut, retracted=())
        self.scope = cache(self._scope)
        self.census = cache(self._census)
        self._attempt = attempt
        self._ends = ends  # Of the topic, which an attempt that waits for a lagging partition is behind.
        self._floor = attempt.floor()

    @property
    def floor(self) -> int:
        return EARLIEST if self._floor is None else self._floor

    def _scope(self, cut: Cut, since: int, until: int) -> Scope:
        cut = replace(cut, retracted=self._attempt.cut.retracted)
        return self._attempt.scope(Selection(cut, bound(max(since, self.floor)), bound(until)))

    def _census(self, cut: Cut) -> Census:
        by_hour = self._attempt.census(self.scope(cut, EARLIEST, LATEST), "hour")
        return Census(by_hour.keys, by_hour.counts)

    def digest(self, cut: Cut, since: int, until: int) -> str:
        if not self.reaches(cut):
            return ""
        scope = self.scope(cut, since, until)
        return f"{scope.baskets}/{scope.digest:x}"

    def reaches(self, cut: Cut) -> bool:
        """False for a cut of a topic that has since been made anew."""
        ends = self._ends
        return len(cut.offsets) == len(ends) and all(map(int.__le__, cut.offsets, ends, strict=True))

    def large_batches(self, within: Scope) -> list[str]:
        """Those with 100 baskets or more at a scope's cut, of which the scope has some."""
        every = self.scope(replace(within.selection.cut, retracted=()), EARLIEST, LATEST)
        sizes = self._attempt.census(every, "batch")
        covered = sizes if within.baskets == every.baskets else self._attempt.census(within, "batch")
        large = set(sizes.keys[sizes.counts >= MIN_STEP].tolist()).intersection(covered.keys.tolist())
        return [f"{batch % (1 << 64):016x}" for batch in large]


def position_of(cut: Cut) -> int:
    return sum(cut.offsets)


def bound(hour: int) -> int | None:
    return None if hour in (EARLIEST, LATEST) else hour
