"""The peers thread: tasks come from the leader on `exchange`, and partial counts go back there."""

from dataclasses import dataclass, field

import numpy as np

from bloomtally.errors import BrokerError, WorkerError
from bloomtally.transport.tail import Tail
from bloomtally.wire.exchange import Counted, Packed, Partial, Task
from bloomtally.worker.count.here import Here, Holdings
from bloomtally.worker.count.work import GIVING_ITEMS, Work
from bloomtally.worker.follower import Follower
from bloomtally.worker.membership import Assignment
from bloomtally.worker.refusals import refusal
from bloomtally.worker.setting import Setting

_FORGET_SECONDS = 20.0  # The leader repeats a task for as long as it waits.


@dataclass
class _Open:
    task: Task | None  # None once all that was held here is answered.
    heard: float
    answered: set[int] = field(default_factory=set)


class ForLeader:
    def __init__(self, setting: Setting, follower: Follower, holdings: Holdings) -> None:
        self._setting = setting
        self._follower = follower
        self._holdings = holdings
        self._tasks: Tail[Task] = Tail(setting.channel, "exchange", Task, setting.rejects.add)
        self._open: dict[str, _Open] = {}
        self._following = False
        self._here: Here | None = None

    def step(self, assignment: Assignment) -> bool:
        if not assignment.partitions or assignment.leading:
            self._following = False
            self._open = {}
        else:
            self._listen()
        if not self._open:
            self._here = None
        return sum(map(self._answer, self._open.values())) > 0

    def _listen(self) -> None:
        if not self._following:
            self._tasks.skip()
        self._following = False  # Should the read fail, start from the end again.
        now = self._setting.clock.steady()
        for task in self._tasks.messages("task/"):
            known = self._open.get(task.id)
            answered = known.answered if known else set()
            # Once another worker has answered for one of those partitions, the leader cannot use that count.
            self._open[task.id] = _Open(task, now, answered if answered <= set(task.partitions) else set())
        self._following = True
        self._open = {name: entry for name, entry in self._open.items() if now - entry.heard < _FORGET_SECONDS}

    def _answer(self, entry: _Open) -> bool:
        task = entry.task
        if task is None or not (partitions := self._holdings.held(task.partitions) - entry.answered):
            return False
        partial = Partial(task=task.id, partitions=sorted(partitions))
        try:
            partial.counted = self._perform(task, partitions)
        except BrokerError:
            raise
        except Exception as error:
            partial.refusal = refusal(task.id, error)
        if not partial.counted and not partial.refusal:
            return False
        self._setting.channel.send("exchange", partial)
        entry.answered |= partitions
        entry.task = None
        entry.heard = self._setting.clock.steady()
        return True

    def _perform(self, task: Task, partitions: set[int]) -> Counted | None:
        items = self._follower.view.items
        # A task that asks which items there are names none, so nothing in it shows that this view is behind.
        if task.operation in GIVING_ITEMS or not all(name in items for name in task.ids):
            items = self._follower.at_end().items
        try:
            numbers = np.array(list(map(items.number, task.ids)), np.int32)
        except KeyError:
            raise WorkerError("the workers know different items: give them all the same limits.items") from None
        if self._here is None or self._here.items is not items:
            self._here = Here(self._holdings, items)
        work = Work(task.operation, task.selection, task.before, numbers[task.items.array()], task.detail.array())
        if (outcome := self._here.perform(work, partitions)) is None:
            return None
        ids = []
        if task.operation in GIVING_ITEMS:
            numbers = np.flatnonzero(np.bincount(outcome.keys)).astype(np.int32)
            ids = list(map(items.id, numbers.tolist()))
        places = np.zeros(numbers.max(initial=0) + 1, np.int32)
        places[numbers] = np.arange(len(numbers))
        outcome = outcome.renumbered(task.operation, places)
        counts, keys = Packed.of(outcome.counts), Packed.of(outcome.keys)
        return Counted(outcome.now, outcome.before, outcome.kept_since, counts, keys, ids)

    def close(self) -> None:
        self._tasks.close()
