"""Following a prefix's `control` topic, as owners, producers and workers all do."""

import time
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress

from bloomtally.errors import InputError
from bloomtally.transport.channel import Channel
from bloomtally.transport.log import Record
from bloomtally.transport.tail import OnReject, Tail, key_of
from bloomtally.wire.control import Claim
from bloomtally.wire.reasons import Unreadable
from bloomtally.wire.requests import Request
from bloomtally.wire.seals import Seal, header_of
from bloomtally.wire.view import ControlMessage, View, ViewBuilder

_REMEMBERED = 50_000


class _Replays:
    """A request is new if everything since it was made has been read here, and it was not among that."""

    def __init__(self) -> None:
        self._next = 0
        self._unbroken_from = 0
        self._seen: OrderedDict[str, int] = OrderedDict()

    def reach(self, offset: int) -> None:
        if offset > self._next:
            self._unbroken_from = offset
        self._next = offset + 1

    def includes(self, request: Request) -> bool:
        if request.after < self._unbroken_from or request.id in self._seen:
            return True
        self._seen[request.id] = self._next
        if len(self._seen) > _REMEMBERED:
            self._unbroken_from = max(self._unbroken_from, self._seen.popitem(last=False)[1])
        return False


class Control:
    """For one thread. The views that it gives may go to any."""

    def __init__(
        self,
        channel: Channel,
        item_limit: int,
        on_reject: OnReject = lambda *_: None,
        steady: Callable[[], float] = time.monotonic,
    ) -> None:
        self._channel = channel
        self._steady = steady
        self._tail: Tail[ControlMessage] = Tail(channel, "control", ControlMessage, on_reject)
        self._builder = ViewBuilder(channel.key.hashes, item_limit)
        self._view = View()
        self._viewed = 0  # The offset that the view stands at.
        self._replays = _Replays()
        self._obstacle: str | None = None  # An earlier claim that this key cannot open.

    def catch_up(self, until_claimed: bool = False) -> View:
        """The view at the topic's present end. It is the same object for as long as nothing comes."""
        for record in self._tail.records():
            self._take(record)
            if until_claimed and self._builder.claim:
                break
        if self._viewed != self._tail.position:
            self._view = self._builder.view()
            self._viewed = self._tail.position
        return self._view

    def skip(self) -> None:
        """Leave out all that was written so far."""
        self._tail.skip()

    def _take(self, record: Record) -> None:
        self._replays.reach(record.offset)
        if record.value is None:
            self._builder.delete(key_of(record))
        elif received := self._tail.assemble(record, self._tail.open(record)):
            if isinstance(received.message, Request) and self._replays.includes(received.message):
                return
            try:
                self._builder.add(received, self._steady())
            except Unreadable as error:
                self._tail.reject(record, error)
        elif not self._builder.claim and not self._obstacle:
            self._obstacle = self._obstacle_in(record)

    def _obstacle_in(self, record: Record) -> str | None:
        prefix, own = self._channel.prefix, self._channel.key.id
        if key_of(record).startswith("claim/"):
            return (
                f"the prefix {prefix} is still in format 1: stop its producers and workers, "
                "and have the owner run `bloomtally upgrade`"
            )
        with suppress(Unreadable):
            seal, other = header_of(record.value or b"")
            if seal is Seal.CLAIM and other != own:
                return (
                    f"the prefix {prefix} belongs to the key {other}, and this is the key {own}: "
                    "use that key, or a new --prefix"
                )
        return None

    def find_claim(self) -> Claim | None:
        """This key's claim, or None if the prefix is still free."""
        claim = self._builder.claim or self.catch_up(until_claimed=True).claim
        if claim is None and self._obstacle:
            raise InputError(self._obstacle)
        return claim

    def claim(self) -> Claim:
        """This key's claim, made now if the prefix is free."""
        if claim := self.find_claim():
            return claim
        channel = self._channel
        claim = Claim(partitions=channel.log.partitions(channel.topic("transactions")))
        keys = channel.send("control", claim)
        self.catch_up(until_claimed=True)
        if self._obstacle:  # Another key came a moment earlier.
            channel.delete("control", keys)
            raise InputError(self._obstacle)
        return claim

    def close(self) -> None:
        self._tail.close()
