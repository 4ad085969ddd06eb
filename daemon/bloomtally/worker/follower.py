"""The control thread: it alone reads `control`, and publishes the view."""

import queue
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future

from bloomtally.errors import BrokerError
from bloomtally.transport.control import Control
from bloomtally.wire.view import View
from bloomtally.worker.setting import Setting


def drained[Entry](entries: queue.SimpleQueue[Entry]) -> Iterator[Entry]:
    """What a queue holds now. For its one reader."""
    return (entries.get() for _ in range(entries.qsize()))


class Follower:
    def __init__(self, setting: Setting) -> None:
        self.wake = threading.Event()
        self._setting = setting
        self._asked: queue.SimpleQueue[Future[View]] = queue.SimpleQueue()
        self._control = Control(setting.channel, setting.config.limits.items, setting.rejects.add, setting.clock.steady)
        self.view = self._control.catch_up()
        self._control.find_claim()  # The wrong key, or a prefix of format 1, stops the worker here.

    def step(self, on_change: Callable[[], None]) -> bool:
        askers = list(drained(self._asked))
        try:
            view = self._control.catch_up()
        except BrokerError as error:
            for asker in askers:
                asker.set_exception(error)
            raise
        changed = view is not self.view
        self.view = view
        for asker in askers:
            asker.set_result(view)
        if changed:
            on_change()
        return changed

    def at_end(self) -> View:
        """For other threads: a view with everything that was acknowledged before the call. It waits for Kafka."""
        answer: Future[View] = Future()
        self._asked.put(answer)
        self.wake.set()
        while not self._setting.stopping.is_set():
            try:
                return answer.result(0.2)
            except TimeoutError:
                continue
        raise BrokerError("the worker is stopping")

    def close(self) -> None:
        self._control.close()
