"""Threads that repeat one step each, so that slow work in one never stalls another."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from bloomtally.errors import BrokerError
from bloomtally.transport.log import Fenced

_RETRY_SECONDS = 1.0

logger = logging.getLogger(__name__)


@dataclass
class Loop:
    name: str
    step: Callable[[], bool]  # Says whether it found work.
    wake: threading.Event = field(default_factory=threading.Event)
    stuck_after: float | None = None  # Seconds in one step that mean a hang.
    longest_nap: float = 1.0
    trouble: str | None = None  # Why its last step could not reach Kafka.
    stepped: float = field(default_factory=time.monotonic)


class Loops:
    """A broker's failure is waited out. Any other ends them all, for the supervisor to start afresh."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.failure: Exception | None = None
        self._running: list[tuple[Loop, threading.Thread]] = []

    def start(self, *loops: Loop) -> None:
        for loop in loops:
            thread = threading.Thread(target=self._run, args=[loop], name=loop.name, daemon=True)
            self._running.append((loop, thread))
            thread.start()

    def _run(self, loop: Loop) -> None:
        worked = time.monotonic()
        while not self.stopping.is_set():
            loop.stepped = time.monotonic()
            try:
                busy, loop.trouble = loop.step(), None
            except Exception as error:
                if self.stopping.is_set():
                    return
                if isinstance(error, Fenced) or not isinstance(error, BrokerError):
                    self.failure = error
                    self.stopping.set()
                    return
                if loop.trouble != str(error):
                    logger.warning("%s: %s", loop.name, error)
                loop.trouble = str(error)
                self.stopping.wait(_RETRY_SECONDS)
                continue
            # Naps grow with the time idle: quick in a conversation, and nearly free overnight.
            if busy or loop.wake.wait(min(loop.longest_nap, 0.002 + (time.monotonic() - worked) / 8)):
                loop.wake.clear()
                worked = time.monotonic()

    def hung(self) -> list[str]:
        now = time.monotonic()
        return [loop.name for loop, _ in self._running if loop.stuck_after and now - loop.stepped > loop.stuck_after]

    def troubles(self) -> list[str]:
        return list(dict.fromkeys(loop.trouble for loop, _ in self._running if loop.trouble))

    def stop(self, seconds: float = 3.0) -> bool:
        """Whether all ended in time. One that has not is safe to abandon: every step survives a crash."""
        self.stopping.set()
        deadline = time.monotonic() + seconds
        for loop, _ in self._running:
            loop.wake.set()
        for _, thread in self._running:
            thread.join(max(0.0, deadline - time.monotonic()))
        return not any(thread.is_alive() for _, thread in self._running)
