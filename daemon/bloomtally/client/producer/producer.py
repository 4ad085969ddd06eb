"""Sending baskets as they happen, from an application."""

import atexit
import threading
import time as clock
from collections.abc import Iterable
from datetime import date
from os import PathLike
from typing import Self, TypeAlias

from bloomtally.baskets.times import hour_of
from bloomtally.baskets.vocabulary import Vocabulary
from bloomtally.client.connection import ConfigSource
from bloomtally.client.owner.batches import Batches
from bloomtally.client.producer.orders import Pile, checked_basket, checked_name
from bloomtally.client.session import Session, Stream
from bloomtally.encoding.keys import ReaderKey
from bloomtally.errors import BrokerError, InputError
from bloomtally.transport.log import Log

Moment: TypeAlias = date | str | int | float

_MOST_WAITING = 500_000  # Baskets and their items, together. Past this, send() waits.
_LOOK_SECONDS = 1.0  # How often `control` is read for a retraction.


class Producer:
    """Baskets leave in the background after a short linger, and each counts once. Threads may share it.

    While Kafka is away they are kept and sent again. Once there is no more room, send() raises BrokerError
    and does not take its basket. flush() and close() return only when the broker has everything.
    """

    def __init__(
        self,
        key: ReaderKey | str | PathLike[str],
        bootstrap: str | None = None,
        *,
        name: str = "live",
        linger: float = 0.05,
        prefix: str | None = None,
        config: ConfigSource = None,
        log: Log | None = None,
    ) -> None:
        self._session = Session(key, bootstrap, prefix=prefix, config=config, log=log)
        self._batch, self._linger = Batches(self._session).new(name), linger
        self._name, self._look_at, self._retracted = name, 0.0, 0
        self._changed = threading.Condition()
        self._waiting = Pile()
        self._taken = self._acknowledged = self._failures = self._hurried = 0
        self._error: Exception | None = None
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="bloomtally-producer", daemon=True)
        self._thread.start()
        atexit.register(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def send(self, basket: Iterable[str], *, time: Moment | None = None, group: str | None = None) -> None:
        hour = int(clock.time() // 3600) if time is None else hour_of(time)
        entry = checked_basket(basket), hour, "" if group is None else checked_name(group)
        with self._changed:
            while self._waiting.size >= _MOST_WAITING and not self._error and not self._closed:
                self._changed.wait()
            if self._error and (self._waiting.size >= _MOST_WAITING or not isinstance(self._error, BrokerError)):
                raise self._error
            if self._closed:
                raise InputError("this producer is closed: make a new one")
            self._waiting.add(*entry)
            self._taken += 1
            if self._waiting.baskets == 1 or self._waiting.size >= _MOST_WAITING:
                self._changed.notify_all()

    def send_many(
        self, baskets: Iterable[Iterable[str]], *, time: Moment | None = None, group: str | None = None
    ) -> None:
        for basket in baskets:
            self.send(basket, time=time, group=group)

    def flush(self) -> None:
        """If it raises BrokerError the baskets are still held, and it may be called again."""
        with self._changed:
            self._hurried, failures = self._taken, self._failures
            wanted = self._taken
            self._changed.notify_all()
            while self._acknowledged < wanted:
                if self._error and (
                    self._failures > failures or self._closed or not isinstance(self._error, BrokerError)
                ):
                    raise self._error
                self._changed.wait()

    def close(self) -> None:
        if self._closed:
            return
        atexit.unregister(self.close)
        try:
            self.flush()
            if self._taken:
                self._batch.baskets = self._taken - self._retracted
                self._session.channel.send("control", self._batch)
        finally:
            with self._changed:
                self._closed = True
                self._changed.notify_all()
            self._thread.join(1)
            self._session.close()

    def _run(self) -> None:
        stream, vocabulary, sequence = Stream(self._session), Vocabulary(), 0
        while pile := self._next_pile():
            chunk = pile.chunk(vocabulary)
            while not self._closed:
                try:
                    self._open_batch()
                    following = stream.write(chunk, self._batch.id, sequence)
                    stream.flush()
                except Exception as error:
                    self._settle(0, error)
                    if not isinstance(error, BrokerError):
                        return
                    clock.sleep(0.5)
                else:
                    sequence = following
                    self._settle(pile.baskets, None)
                    break

    def _open_batch(self) -> None:
        """List the batch. Once it is retracted, later baskets need another, or the worker would drop them too."""
        control = self._session.control
        if clock.monotonic() > self._look_at:
            control.catch_up()
            if self._batch.id in control.retracted:
                self._batch, self._retracted = Batches(self._session).new(self._name), self._acknowledged
            if self._batch.id not in control.batches:
                self._session.channel.send("control", self._batch)
            self._look_at = clock.monotonic() + _LOOK_SECONDS

    def _next_pile(self) -> Pile | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting.baskets or self._closed)
            self._changed.wait_for(
                lambda: self._hurried > self._acknowledged or self._waiting.size >= _MOST_WAITING, self._linger
            )
            pile, self._waiting = self._waiting, Pile()
            self._changed.notify_all()
            return None if self._closed else pile

    def _settle(self, acknowledged: int, error: Exception | None) -> None:
        with self._changed:
            self._acknowledged += acknowledged
            self._error = error
            self._failures += error is not None
            self._changed.notify_all()
