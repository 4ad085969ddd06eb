"""The leader's source of counts. An attempt captures one assignment, one view and one cut, and counts under them.

Every sum takes each partition exactly once. If what was captured stops holding, the attempt is stale, and
`Attempts.run`, the one retry loop, makes another.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from operator import add
from typing import Literal

import numpy as np

from bloomtally.counting.selection import DIGEST_MODULUS, Cut, Scope, Selection
from bloomtally.errors import WorkerError
from bloomtally.mining.pairs import Pairs
from bloomtally.native.arrays import Counts, Indices, Items, Mask, Positions
from bloomtally.transport.tail import Tail
from bloomtally.wire.exchange import Partial
from bloomtally.wire.view import View
from bloomtally.worker.count.from_peers import FromPeers
from bloomtally.worker.count.here import Here, Holdings
from bloomtally.worker.count.work import Outcome, Work
from bloomtally.worker.follower import Follower
from bloomtally.worker.membership import Assignment, Membership
from bloomtally.worker.setting import Setting

_ATTEMPTS = 10


class _Stale(Exception):
    pass


class Missing(WorkerError):
    """A partition's count did not come in time."""


class Attempts:
    """For one thread."""

    def __init__(self, setting: Setting, membership: Membership, follower: Follower, holdings: Holdings) -> None:
        self.setting = setting
        self.membership = membership
        self.follower = follower
        self.holdings = holdings
        self.partials: Tail[Partial] = Tail(setting.channel, "exchange", Partial)
        self.kept_since: int | None = None  # The latest hour before which some worker has deleted baskets.

    def run[Value](
        self,
        work: Callable[[Attempt], Value],
        deadline: Callable[[], float],
        wanted: Callable[[], bool],
        cut: Cut | None = None,
    ) -> Value | None:
        """What `work` returns, or None once it is not wanted or another worker leads.

        Each count waits for missing partitions until deadline(), on the steady clock. The first attempt is at `cut`,
        if that is given and still holds.
        """
        for _ in range(_ATTEMPTS):
            assignment = self.membership.assignment
            if not assignment.leading or not wanted() or self.setting.stopping.is_set():
                return None
            try:
                return work(Attempt(self, assignment, *self._capture(cut), deadline, wanted))
            except _Stale:
                cut = None
        raise WorkerError("baskets kept being deleted while they were counted: ask again")

    def _capture(self, earlier: Cut | None) -> tuple[View, Cut]:
        # A file's frames come before its completion, and a stream's items and batch before its frames. So the first
        # view says what is complete, and the second has everything that the baskets below the offsets need.
        first = self.follower.at_end()
        assert first.claim, "nothing is counted before the prefix has its claim"
        offsets = self.setting.channel.offsets(first.claim.partitions)
        view = self.follower.at_end()
        if earlier and set(earlier.retracted) == view.retracted and _lies_within(earlier.offsets, offsets):
            return view, earlier
        newer = (
            int(name, 16) for name in view.batches.keys() - first.batches.keys() if view.batches[name].kind == "file"
        )
        return view, Cut(offsets, tuple(sorted(first.retracted)), tuple(sorted({*first.incomplete, *newer})))

    def close(self) -> None:
        self.partials.close()


class Attempt:
    """A counting.tally.Source."""

    def __init__(
        self,
        attempts: Attempts,
        assignment: Assignment,
        view: View,
        cut: Cut,
        deadline: Callable[[], float],
        wanted: Callable[[], bool],
    ) -> None:
        self.view = view
        self.cut = cut
        self.announced = len(view.items)
        self._attempts = attempts
        self._assignment = assignment
        self._deadline = deadline
        self._wanted = wanted
        self._here = Here(attempts.holdings, view.items)

    def require(self, holds: bool) -> None:
        """End this attempt unless something that it relies on still holds."""
        if not holds:
            raise _Stale

    def heed(self) -> None:
        """End this attempt if it is no longer wanted, or the partitions have moved."""
        self.require(self._is_current())

    def confirm(self) -> View:
        """The view at the present end, provided that this worker still leads and nothing more was retracted."""
        view = self._attempts.follower.at_end()
        self.require(self._is_current() and view.retracted == set(self.cut.retracted))
        return view

    def _is_current(self) -> bool:
        attempts = self._attempts
        unmoved = attempts.membership.assignment is self._assignment
        return unmoved and self._wanted() and not attempts.setting.stopping.is_set()

    def reaches(self, cut: Cut) -> bool:
        return _lies_within(cut.offsets, self.cut.offsets)

    def floor(self, since: int | None = None) -> int | None:
        """`since`, raised to the first hour that every worker still has."""
        floors = (since, self._attempts.kept_since, self._attempts.holdings.ingest.calendar.first_hour())
        return max((floor for floor in floors if floor is not None), default=None)

    def scope(self, selection: Selection) -> Scope:
        outcomes = self._gather(Work("total", selection))
        self.confirm()  # A worker that knew of a newer retraction may have deleted its share of that batch.
        floors = [outcome.kept_since for outcome in outcomes if outcome.kept_since is not None]
        if floors and max(floors) != self._attempts.kept_since:
            self._attempts.kept_since = max(floors)
            self.require(selection.since is not None and selection.since >= max(floors))
        return Scope(selection, *_total([outcome.now for outcome in outcomes]))

    def items(self, scope: Scope, before: Scope | None) -> Items:
        outcomes = self._over(scope, before, Work("items", scope.selection))
        items = np.unique(np.concatenate([outcome.keys for outcome in outcomes])).astype(np.int32)
        return items[(items >= 0) & (items < self.announced)]

    def count(self, sets: Items, scope: Scope, before: Scope | None) -> Counts:
        return _summed(self._over(scope, before, Work("sets", scope.selection, items=sets)))

    def pairs(self, items: Items, fresh: Mask, scope: Scope, before: Scope | None) -> Pairs:
        return _summed_sparse(self._over(scope, before, Work("pairs", scope.selection, items=items, detail=fresh)))

    def literal(self, filters: Positions, scope: Scope) -> Counts:
        return _summed(self._over(scope, None, Work("literal", scope.selection, detail=filters)))

    def census(self, scope: Scope, by: Literal["hour", "group", "batch"], holding: Items | None = None) -> Pairs:
        items = np.empty(0, np.int32) if holding is None else holding
        return _summed_sparse(self._over(scope, None, Work(by, scope.selection, items=items)))

    def sample(self, scope: Scope, one_in: int) -> tuple[Indices, Items]:
        outcomes = self._over(scope, None, Work("sample", scope.selection, detail=np.array([one_in])))
        items = np.concatenate([outcome.keys for outcome in outcomes]).astype(np.int32)
        return np.concatenate([outcome.counts for outcome in outcomes]), items

    def _over(self, scope: Scope, before: Scope | None, work: Work) -> list[Outcome]:
        outcomes = self._gather(replace(work, before=before.selection) if before else work)
        self.require(_total([outcome.now for outcome in outcomes]) == (scope.baskets, scope.digest))
        if before:
            self.require(_total([outcome.before for outcome in outcomes]) == (before.baskets, before.digest))
        return outcomes

    def _gather(self, work: Work) -> list[Outcome]:
        setting, holdings = self._attempts.setting, self._attempts.holdings
        peers = FromPeers(setting, self._attempts.partials, self.view.items, work)
        missing = set(range(len(self.cut.offsets)))
        outcomes = []
        deadline = self._deadline()
        started = setting.clock.steady()
        while True:
            self.heed()
            peers.ask(missing - self._assignment.partitions)
            own = holdings.held(missing & self._assignment.partitions)
            if own and (outcome := self._here.perform(work, own)):
                outcomes.append(outcome)
                missing -= own
            for partitions, outcome in peers.answers() if missing else ():
                if partitions <= missing:
                    outcomes.append(outcome)
                    missing -= partitions
            if not missing:
                return outcomes
            if setting.clock.steady() > deadline:
                raise Missing(
                    f"partition {', '.join(map(str, sorted(missing)))} has no worker, or its worker is still "
                    "catching up: see `bloomtally status`"
                )
            setting.stopping.wait(min(0.1, 0.001 + (setting.clock.steady() - started) / 20))


def _lies_within(offsets: tuple[int, ...], ends: tuple[int, ...]) -> bool:
    return len(offsets) == len(ends) and all(offset <= end for offset, end in zip(offsets, ends, strict=True))


def _total(sizes: list[tuple[int, int]]) -> tuple[int, int]:
    return sum(baskets for baskets, _ in sizes), sum(digest for _, digest in sizes) % DIGEST_MODULUS


def _summed(outcomes: list[Outcome]) -> Counts:
    return reduce(add, (outcome.counts for outcome in outcomes))


def _summed_sparse(outcomes: list[Outcome]) -> Pairs:
    return reduce(add, (Pairs(outcome.keys.astype(np.int64, copy=False), outcome.counts) for outcome in outcomes))
