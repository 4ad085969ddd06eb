"""Counting for the leader: tasks come on `exchange`, and partial counts go back there."""

import time
from dataclasses import dataclass, field

import numpy as np

from bloomtally.errors import BrokerError, WorkerError
from bloomtally.transport.channel import Tail
from bloomtally.wire.exchange import Packed, Partial, Task
from bloomtally.worker.context import Context
from bloomtally.worker.refusals import refusal
from bloomtally.worker.work import Counting, Shifted, Work

_FORGET_SECONDS = 20.0  # The leader repeats a task for as long as it waits.


@dataclass
class _Open:
    task: Task | None
    heard: float
    answered: set[int] = field(default_factory=set)


class Helper:
    def __init__(self, context: Context, counting: Counting) -> None:
        self._context, self._counting = context, counting
        self._tasks: Tail[Task] = Tail(context.channel, "exchange", Task)
        self._open: dict[str, _Open] = {}
        self._following = False

    def step(self) -> bool:
        context = self._context
        if not context.assigned or context.leading or context.control.claim is None:
            self._following, self._open = False, {}
            return False
        if not self._following:
            self._tasks.skip()
        self._following = False  # Should the read fail, start from the end again.
        for task in self._tasks.messages("task/"):
            entry = self._open.setdefault(task.id, _Open(task, 0.0))
            entry.task, entry.heard = task, time.monotonic()
        self._following = True
        self._open = {id: e for id, e in self._open.items() if time.monotonic() - e.heard < _FORGET_SECONDS}
        return sum(map(self._answer, self._open.values())) > 0

    def _answer(self, entry: _Open) -> bool:
        task = entry.task
        if task is None or time.time() > task.deadline:
            return False
        if not (partitions := self._counting.held(task.partitions) - entry.answered):
            return False
        partial = Partial(task=task.id, partitions=sorted(partitions))
        try:
            if (outcome := self._perform(task, partitions)) is None:
                return False
            partial.outcome = outcome
        except Shifted:
            pass  # Neither an outcome nor a refusal tells the leader to start again.
        except BrokerError:
            raise
        except Exception as error:
            partial.refusal = refusal(task.id, error)
        self._context.channel.send("exchange", partial)
        entry.answered |= partitions
        entry.task, entry.heard = None, time.monotonic()
        return True

    def _perform(self, task: Task, partitions: set[int]) -> tuple[int, int, int | None, Packed, Packed] | None:
        control = self._context.control
        if not all(map(control.numbers.__contains__, task.ids)):
            control.catch_up()
        try:
            numbers = np.array([control.numbers[name] for name in task.ids], np.int32)
        except KeyError:
            raise WorkerError("the workers know different items: give them all the same limits.items") from None
        work = Work(task.operation, task.selection, task.before, numbers[task.items.array()], task.detail.array())
        if (outcome := self._counting.perform(work, partitions)) is None:
            return None
        places = np.full(len(control.ids) + 1, len(numbers), np.int32)
        places[numbers] = np.arange(len(numbers))
        outcome = outcome.renumbered(task.operation, places)
        counts, keys = Packed.of(outcome.counts), Packed.of(outcome.keys)
        return outcome.baskets, outcome.baskets_before, outcome.kept_since, counts, keys

    def close(self) -> None:
        self._tasks.close()
