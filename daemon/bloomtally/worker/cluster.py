"""The leader's source of counts: its own partitions directly, the others' through the `exchange` topic.

Every sum takes each partition exactly once, or fails with the numbers of those that are missing.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import add
from typing import TypeVar

import numpy as np

from bloomtally.counting.selection import Cut, Selection
from bloomtally.counting.tally import Scope
from bloomtally.errors import WorkerError
from bloomtally.mining.pairs import Pairs
from bloomtally.native.arrays import Counts, Indices, Items, Mask, Positions
from bloomtally.transport.channel import Tail
from bloomtally.wire.envelope import new_id
from bloomtally.wire.exchange import Packed, Partial, Task
from bloomtally.worker.context import Context
from bloomtally.worker.work import Counting, Outcome, Shifted, Work

Value = TypeVar("Value")
_ATTEMPTS = 10


class Abandoned(Exception):
    """Nobody waits for this count any more, or another worker leads now."""


class Missing(WorkerError):
    """A partition's count did not come in time."""


class Cluster:
    """A counting.tally.Source, for one thread."""

    def __init__(self, context: Context, counting: Counting) -> None:
        self._context, self._counting = context, counting
        self._partials: Tail[Partial] = Tail(context.channel, "exchange", Partial)
        self._kept_since: int | None = None
        self._deadline: Callable[[], float] = time.time
        self._wanted: Callable[[], bool] = lambda: True

    def run(self, attempt: Callable[[], Value], deadline: Callable[[], float], wanted: Callable[[], bool]) -> Value:
        """Each count within `attempt` waits for missing partitions until deadline()."""
        self._deadline, self._wanted = deadline, wanted
        for _ in range(_ATTEMPTS):
            try:
                return attempt()
            except Shifted:
                self._context.control.catch_up()
        raise WorkerError("baskets kept being deleted while they were counted: ask again")

    def floor(self, since: int | None = None) -> int | None:
        """`since`, raised to the first hour that every worker still has."""
        floors = (since, self._kept_since, self._context.retention_floor())
        return max((floor for floor in floors if floor is not None), default=None)

    def scope(self, selection: Selection) -> Scope:
        baskets = sum(outcome.baskets for outcome in self._gather(Work("total", selection)))
        # A worker that knew of a newer retraction may have deleted its share of that batch.
        self._context.control.catch_up()
        if self._context.retracted != selection.retracted:
            raise Shifted
        return Scope(selection, baskets)

    def count(self, sets: Items, scope: Scope, before: Scope | None) -> Counts:
        return _summed(self._over(scope, before, Work("sets", scope.selection, items=sets)))

    def pairs(self, items: Items, fresh: Mask, scope: Scope, before: Scope | None) -> Pairs:
        work = Work("pairs", scope.selection, items=items, detail=fresh)
        return _summed_sparse(self._over(scope, before, work))

    def literal(self, filters: Positions, scope: Scope) -> Counts:
        return _summed(self._over(scope, None, Work("literal", scope.selection, detail=filters)))

    def census(self, scope: Scope, cuts: Sequence[Cut]) -> Pairs:
        return _summed_sparse(self._over(scope, None, Work("census", scope.selection, detail=np.array(cuts))))

    def sample(self, scope: Scope, one_in: int) -> tuple[Indices, Items]:
        outcomes = self._over(scope, None, Work("sample", scope.selection, detail=np.array([one_in])))
        items = np.concatenate([outcome.keys for outcome in outcomes]).astype(np.int32)
        return np.concatenate([outcome.counts for outcome in outcomes]), items

    def _over(self, scope: Scope, before: Scope | None, work: Work) -> list[Outcome]:
        outcomes = self._gather(replace(work, before=before.selection) if before else work)
        found = (
            sum(outcome.baskets for outcome in outcomes),
            sum(outcome.baskets_before for outcome in outcomes),
        )
        if found != (scope.baskets, before.baskets if before else 0):
            raise Shifted
        return outcomes

    def _gather(self, work: Work) -> list[Outcome]:
        missing, outcomes = set(range(self._context.claim.partitions)), []
        deadline, started, asking = (
            self._deadline(),
            time.monotonic(),
            _Asking(self._context, self._partials, work),
        )
        while missing:
            if not self._context.leading or not self._wanted():
                raise Abandoned
            own = self._counting.held(missing)
            asking.ask(missing - own - (self._context.assigned or set()), deadline)
            if own and (outcome := self._counting.perform(work, own)):
                outcomes.append(outcome)
                missing -= own
            for partitions, outcome in asking.answers() if missing else ():
                if partitions <= missing:
                    outcomes.append(outcome)
                    missing -= partitions
            if missing and time.time() > deadline:
                raise Missing(
                    f"partition {', '.join(map(str, sorted(missing)))} has no worker, or its worker is still "
                    "catching up: see `bloomtally status`"
                )
            if missing:
                time.sleep(min(0.1, 0.001 + (time.monotonic() - started) / 20))
        self._check_floor(work.selection, outcomes)
        return outcomes

    def _check_floor(self, selection: Selection, outcomes: list[Outcome]) -> None:
        if floors := [outcome.kept_since for outcome in outcomes if outcome.kept_since is not None]:
            self._kept_since = max(floors)
            if any(stretch.since is None or stretch.since < max(floors) for stretch in selection.stretches):
                raise Shifted

    def close(self) -> None:
        self._partials.close()


class _Asking:
    """One task for other workers. It is repeated, ever more rarely, for those that start or gain a partition."""

    def __init__(self, context: Context, partials: Tail[Partial], work: Work) -> None:
        self._context, self._partials, self._work = context, partials, work
        self._id, self._again_at, self._pause = new_id(), 0.0, 1.0
        self._numbers: Items | None = None

    def ask(self, partitions: set[int], deadline: float) -> None:
        if not partitions or time.monotonic() < self._again_at:
            return
        work, ids = self._work, self._context.control.ids
        if self._numbers is None:
            self._partials.skip()
            used = (
                np.arange(len(ids)) if work.operation == "sample" else np.flatnonzero(np.bincount(work.items.ravel()))
            )
            self._numbers = np.r_[used, -1].astype(np.int32)  # The last stands for any item unknown here.
        places = np.zeros(len(ids) + 1, np.int32)
        places[self._numbers] = np.arange(len(self._numbers))
        task = Task(
            id=self._id,
            deadline=deadline,
            partitions=sorted(partitions),
            operation=work.operation,
            selection=work.selection,
            before=work.before,
            ids=[ids[number] for number in self._numbers[:-1].tolist()],
            items=Packed.of(places[work.items]),
            detail=Packed.of(work.detail),
        )
        self._context.channel.send("exchange", task)
        self._again_at, self._pause = time.monotonic() + self._pause, min(2 * self._pause, 8.0)

    def answers(self) -> Iterator[tuple[set[int], Outcome]]:
        if self._numbers is None:
            return
        for partial in self._partials.messages(f"partial/{self._id}/"):
            if partial.refusal:
                raise partial.refusal.error()
            if partial.outcome is None:
                raise Shifted
            baskets, baskets_before, kept_since, counts, keys = partial.outcome
            outcome = Outcome(baskets, baskets_before, kept_since, counts.array(), keys.array())
            yield set(partial.partitions), outcome.renumbered(self._work.operation, self._numbers)


def _summed(outcomes: list[Outcome]) -> Counts:
    return reduce(add, (outcome.counts for outcome in outcomes))


def _summed_sparse(outcomes: list[Outcome]) -> Pairs:
    return reduce(add, (Pairs(outcome.keys.astype(np.int64, copy=False), outcome.counts) for outcome in outcomes))
