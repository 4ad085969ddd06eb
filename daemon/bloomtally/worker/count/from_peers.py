"""One task for the other workers, and the partial counts that come back."""

from collections.abc import Iterator

import numpy as np

from bloomtally.counting.announced import Announced
from bloomtally.native.arrays import Items
from bloomtally.transport.tail import Tail
from bloomtally.wire.envelope import new_id
from bloomtally.wire.exchange import Packed, Partial, Task
from bloomtally.worker.count.work import Outcome, Work
from bloomtally.worker.setting import Setting

_LONGEST_PAUSE_SECONDS = 8.0


class FromPeers:
    """The task is repeated, ever more rarely, for workers that start or gain a partition."""

    def __init__(self, setting: Setting, partials: Tail[Partial], items: Announced, work: Work) -> None:
        self._setting = setting
        self._partials = partials
        self._items = items
        self._work = work
        self._id = new_id()
        self._again_at = 0.0
        self._pause = 1.0
        self._numbers: Items | None = None  # Of the items that the task names. None until it is first sent.

    def ask(self, partitions: set[int]) -> None:
        clock, work = self._setting.clock, self._work
        if not partitions or clock.steady() < self._again_at:
            return
        if self._numbers is None:
            self._partials.skip()
            self._numbers = np.flatnonzero(np.bincount(work.items.ravel())).astype(np.int32)
        places = np.zeros(self._numbers.max(initial=0) + 1, np.int32)
        places[self._numbers] = np.arange(len(self._numbers))
        task = Task(
            id=self._id,
            partitions=sorted(partitions),
            operation=work.operation,
            selection=work.selection,
            before=work.before,
            ids=list(map(self._items.id, self._numbers.tolist())),
            items=Packed.of(places[work.items]),
            detail=Packed.of(work.detail),
        )
        self._setting.channel.send("exchange", task)
        self._again_at = clock.steady() + self._pause
        self._pause = min(2 * self._pause, _LONGEST_PAUSE_SECONDS)

    def answers(self) -> Iterator[tuple[set[int], Outcome]]:
        if self._numbers is None:
            return
        for partial in self._partials.messages(f"partial/{self._id}/"):
            if partial.refusal:
                raise partial.refusal.error()
            if got := partial.counted:
                outcome = Outcome(got.now, got.before, got.kept_since, got.counts.array(), got.keys.array())
                numbers = self._numbers_of(got.ids) if got.ids else self._numbers
                yield set(partial.partitions), outcome.renumbered(self._work.operation, numbers)

    def _numbers_of(self, ids: list[str]) -> Items:
        """-1 for an item that was announced after this attempt began."""
        return np.array([self._items.number(name) if name in self._items else -1 for name in ids], np.int32)
