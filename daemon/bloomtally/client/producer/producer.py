"""Sending baskets as they happen, from an application."""

import atexit
import os
import time as clock
import weakref
from collections.abc import Iterable
from datetime import date
from functools import partial
from itertools import repeat
from typing import Self

from bloomtally.baskets.ids import order_id_of
from bloomtally.baskets.times import hour_of
from bloomtally.client.connection import ConfigSource
from bloomtally.client.producer.orders import checked_basket, checked_name
from bloomtally.client.producer.run import ENCODING, Run
from bloomtally.client.producer.session import Session
from bloomtally.encoding.key_files import KeySource, load_key
from bloomtally.errors import InputError
from bloomtally.transport.log import Log

type Moment = date | str | int | float
type OrderId = str | int


class Producer:
    """Baskets leave in the background after a short linger, and each counts once. Threads and forks may share it.

    While Kafka is away they are kept and sent again. Once there is no more room, send() raises BrokerError
    and does not take its basket. flush() and close() return only when the broker has everything.
    """

    def __init__(
        self,
        key: KeySource,
        bootstrap: str | None = None,
        *,
        name: str = "live",
        linger: float = 0.05,
        prefix: str | None = None,
        config: ConfigSource = None,
        log: Log | None = None,
    ) -> None:
        connect = partial(Session, load_key(key), bootstrap, prefix=prefix, config=config, log=log)
        self._run = Run(connect, name, linger)
        self._run.start()
        _open.add(self)
        atexit.register(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def send(
        self,
        basket: Iterable[str],
        *,
        time: Moment | None = None,
        group: str | None = None,
        order_id: OrderId | None = None,
    ) -> None:
        """Of the baskets with one order id, the last one sent counts."""
        self._run.add(
            checked_basket(basket),
            int(clock.time() // 3600) if time is None else hour_of(time),
            "" if group is None else checked_name(group),
            "" if order_id is None else order_id_of(order_id),
        )

    def send_many(
        self,
        baskets: Iterable[Iterable[str]],
        *,
        time: Moment | None = None,
        group: str | None = None,
        order_id: Iterable[OrderId | None] | None = None,
    ) -> None:
        """`order_id` has an id for each basket."""
        ids: Iterable[OrderId | None] = repeat(None)
        if isinstance(order_id, str | bytes | int):
            raise InputError("send_many takes an order id for each basket, such as order_id=['a1', 'a2']")
        if order_id is not None:
            baskets, ids = list(baskets), list(order_id)
            if len(baskets) != len(ids):
                raise InputError(f"there are {len(baskets):,} baskets but {len(ids):,} order ids")
        for basket, order in zip(baskets, ids, strict=False):
            self.send(basket, time=time, group=group, order_id=order)

    def cancel(self, order_id: OrderId) -> None:
        """The order never counts again, not even if a version of it comes later."""
        if not (order := order_id_of(order_id)):
            raise InputError("cancel needs an order's id, and this is blank or a placeholder")
        self._run.cancel(order)

    def flush(self) -> None:
        """If it raises BrokerError the baskets are still held, and it may be called again."""
        self._run.flush()

    def close(self) -> None:
        atexit.unregister(self.close)
        self._run.close()


_open: weakref.WeakSet[Producer] = weakref.WeakSet()
_inherited: list[Run] = []  # Their connections are the parent's. Closing or collecting them here would break those.


def _after_fork() -> None:
    """What was waiting is the parent's to send. The child starts a run of its own, with a new batch and session key."""
    ENCODING.release()
    for producer in _open:
        _inherited.append(producer._run)
        producer._run = producer._run.forked()


os.register_at_fork(before=ENCODING.acquire, after_in_parent=ENCODING.release, after_in_child=_after_fork)
