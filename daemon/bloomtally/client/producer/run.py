"""One process's run of a Producer: the baskets that wait, and the thread that sends them."""

import multiprocessing.util
import threading
import time
from collections import Counter
from collections.abc import Callable

from bloomtally.baskets.vocabulary import Vocabulary
from bloomtally.client.producer.orders import Pile
from bloomtally.client.producer.session import Session
from bloomtally.client.producer.stream import Stream, delivery_of, new_batch
from bloomtally.errors import BrokerError, InputError

ENCODING = threading.Lock()
"""Held while kernels may be loaded. A fork waits for it, or the child would inherit the compiler's lock, taken."""

_MOST_WAITING = 500_000  # Baskets and their items, together. Past this, send() waits.
_LOOK_SECONDS = 1.0  # How often `control` is read for a retraction.


class Run:
    """Every field that two threads use is under the condition's lock."""

    def __init__(self, connect: Callable[[], Session], name: str, linger: float) -> None:
        self._connect = connect
        self._name = name
        self._linger = linger
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self._waiting = Pile()
        self._taken = 0  # Baskets and cancellations.
        self._acknowledged = 0
        self._hurried = 0  # A flush waits for this many.
        self._failures = 0
        self._error: Exception | None = None
        self._closing = False  # It takes nothing more.
        self._closed = False

    def forked(self) -> Run:
        run = Run(self._connect, self._name, self._linger)
        run._closing = self._closing
        return run

    def start(self) -> None:
        self._sender = _Sender(self._connect(), self._name)
        self._thread = threading.Thread(target=self._send_piles, name="bloomtally-producer", daemon=True)
        self._thread.start()
        if multiprocessing.parent_process():  # Such a process ends without running atexit's handlers.
            multiprocessing.util.Finalize(None, self.close, exitpriority=0)

    def add(self, basket: list[str], hour: int, group: str, order: str) -> None:
        with self._changed:
            self._take_one()
            self._waiting.add(basket, hour, group, order)

    def cancel(self, order: str) -> None:
        with self._changed:
            self._take_one()
            self._waiting.cancel(order)

    def _take_one(self) -> None:
        while self._waiting.size >= _MOST_WAITING and not self._error and not self._closing:
            self._changed.notify_all()
            self._changed.wait()
        if self._closing:
            raise InputError("this producer is closed: make a new one")
        if self._error and (self._waiting.size >= _MOST_WAITING or not isinstance(self._error, BrokerError)):
            raise self._error
        if self._thread is None:
            self.start()
        if not self._waiting.size:
            self._changed.notify_all()
        self._taken += 1

    def flush(self) -> None:
        with self._changed:
            wanted = self._hurried = self._taken
            failures = self._failures
            self._changed.notify_all()
            while self._acknowledged < wanted:
                if self._error and (
                    self._failures > failures or self._closed or not isinstance(self._error, BrokerError)
                ):
                    raise self._error
                self._changed.wait()

    def close(self) -> None:
        with self._changed:
            closed_before = self._closing
            self._closing = True
            self._changed.notify_all()
        if closed_before or self._thread is None:
            return
        try:
            self.flush()
            self._sender.complete()
        finally:
            with self._changed:
                self._closed = True
                self._changed.notify_all()
            self._thread.join(1)
            self._sender.close()

    def _send_piles(self) -> None:
        while pile := self._next_pile():
            while not self._closed:
                try:
                    self._sender.send(pile)
                except Exception as error:
                    self._settle(0, error)
                    if not isinstance(error, BrokerError):
                        return
                    time.sleep(0.5)
                else:
                    self._settle(pile.baskets + len(pile.cancelled), None)
                    break

    def _next_pile(self) -> Pile | None:
        def urgent() -> bool:
            return self._hurried > self._acknowledged or self._waiting.size >= _MOST_WAITING or self._closed

        with self._changed:
            self._changed.wait_for(lambda: self._waiting.size or self._closed)
            self._changed.wait_for(urgent, self._linger)
            pile = self._waiting
            self._waiting = Pile()
            self._changed.notify_all()
            return None if self._closed else pile

    def _settle(self, acknowledged: int, error: Exception | None) -> None:
        with self._changed:
            self._acknowledged += acknowledged
            self._error = error
            self._failures += error is not None
            self._changed.notify_all()


class _Sender:
    """A stream's batch. Once that is retracted, later baskets need another, or workers would drop them too."""

    def __init__(self, session: Session, name: str) -> None:
        session.control.skip()  # So that the first basket does not wait for all that was ever announced.
        self._session = session
        self._name = name
        self._stream = Stream(session)
        self._vocabulary = Vocabulary()
        self._look_at = 0.0
        self._begin()

    def _begin(self) -> None:
        self._batch = new_batch(self._session, "stream", self._name)
        self._listed = False
        self._noted = False
        self._delivered: Counter[int] = Counter()
        self._baskets = 0

    def send(self, pile: Pile) -> None:
        """If it fails, it may be called again with the same pile."""
        session, stream = self._session, self._stream
        if time.monotonic() > self._look_at:
            if session.control.catch_up().is_retracted(self._batch.id):
                self._begin()
            self._look_at = time.monotonic() + _LOOK_SECONDS
        with ENCODING:
            chunk = pile.chunk(self._vocabulary)
            packed = stream.pack(chunk, self._batch.id, self._delivered.total(), cancelled=pile.cancelled)
        if pile.baskets and not self._listed:
            session.channel.send("control", self._batch)
            self._listed = True
        stream.announce(chunk)
        stream.send(packed)
        stream.flush()
        delivered = self._delivered + Counter(frame.partition for frame in packed)
        if not self._noted:  # So that a worker can tell that the batch has frames, even if it is never complete.
            session.channel.send("control", delivery_of(session, self._batch.id, delivered))
            self._noted = True
        self._delivered = delivered
        self._baskets += pile.baskets

    def complete(self) -> None:
        if self._delivered:
            delivery = delivery_of(self._session, self._batch.id, self._delivered, self._baskets)
            self._session.channel.send("control", delivery)

    def close(self) -> None:
        self._session.close()
