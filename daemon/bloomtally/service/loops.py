"""Threads that repeat one step each, so that slow work in one never stalls another."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from bloomtally.errors import BrokerError
from bloomtally.service.clock import Clock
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

    # The loop's own thread writes these.
    trouble: str | None = None  # Why its last step could not reach Kafka.
    failure: Exception | None = None
    stepping_since: float | None = None


class Loops:
    """A broker's failure is waited out. Any other ends them all, for the supervisor to start afresh."""

    def __init__(self, clock: Clock | None = None) -> None:
        self.stopping = threading.Event()
        self._clock = clock or Clock()
        self._running: list[tuple[Loop, threading.Thread]] = []

    def start(self, *loops: Loop) -> None:
        for loop in loops:
            thread = threading.Thread(target=self._run, args=[loop], name=loop.name, daemon=True)
            self._running.append((loop, thread))
            thread.start()

    def _run(self, loop: Loop) -> None:
        worked = self._clock.steady()
        while not self.stopping.is_set():
            busy = self._step(loop)
            # Naps grow with the time idle: quick in a conversation, and nearly free overnight.
            if busy or loop.wake.wait(min(loop.longest_nap, 0.002 + (self._clock.steady() - worked) / 8)):
                loop.wake.clear()
                worked = self._clock.steady()

    def _step(self, loop: Loop) -> bool:
        loop.stepping_since = self._clock.steady()
        try:
            busy = loop.step()
        except Exception as error:
            self._failed(loop, error)
            return True
        finally:
            loop.stepping_since = None
        loop.trouble = None
        return busy

    def _failed(self, loop: Loop, error: Exception) -> None:
        if self.stopping.is_set():
            return
        if isinstance(error, Fenced) or not isinstance(error, BrokerError):
            loop.failure = error
            self.stopping.set()
            return
        if loop.trouble != str(error):
            logger.warning("%s: %s", loop.name, error)
        loop.trouble = str(error)
        self.stopping.wait(_RETRY_SECONDS)

    @property
    def failure(self) -> Exception | None:
        return next((loop.failure for loop, _ in self._running if loop.failure), None)

    def hung(self) -> list[str]:
        now = self._clock.steady()
        watched = [loop for loop, _ in self._running]
        return [
            loop.name for loop in watched if loop.stuck_after and now - (loop.stepping_since or now) > loop.stuck_after
        ]

    def troubles(self) -> list[str]:
        return list(dict.fromkeys(loop.trouble for loop, _ in self._running if loop.trouble))

    def stop(self, seconds: float = 3.0) -> bool:
        """Whether all ended in time. One that has not is safe to abandon: every step survives a crash."""
        self.stopping.set()
        deadline = self._clock.steady() + seconds
        for loop, _ in self._running:
            loop.wake.set()
        for _, thread in self._running:
            thread.join(max(0.0, deadline - self._clock.steady()))
        return not any(thread.is_alive() for _, thread in self._running)
