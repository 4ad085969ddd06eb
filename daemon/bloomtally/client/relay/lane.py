"""One partition's way from records to the next range of orders."""

from collections.abc import Callable

from bloomtally.client.producer.orders import Pile
from bloomtally.client.relay.notes import Mark
from bloomtally.client.relay.orders import Order
from bloomtally.client.relay.rejects import Reject, UnreadableOrder
from bloomtally.transport.log import Fetched, Record

LONGEST_UNREADABLE = 1000


class Lane:
    """The next range runs from `mark.start` to `stop`, and `pile` has its orders.

    Unreadable orders join a range only once a readable one follows, so the newest are never committed past.
    """

    def __init__(self, topic: str, partition: int, mark: Mark, read: Callable[[bytes | None, int], Order]) -> None:
        self.partition = partition
        self.mark = mark
        self.is_replay = mark.is_under_way  # It reads just the range that was committed, and is then dropped.
        self.position = mark.start
        self.stop = mark.start
        self.pile = Pile()
        self.without_ids = 0  # Of the pile's baskets.
        self.left_out = 0  # Orders of the range that have no id, and may have been sent before.
        self.unreadable: list[Reject] = []  # Those after `stop`.
        self.unreported: list[Reject] = []
        self._topic = topic
        self._read = read

    @property
    def has_range(self) -> bool:
        return self.position == self.mark.note.stop if self.is_replay else self.stop > self.mark.start

    @property
    def is_blocked(self) -> bool:
        return len(self.unreadable) >= LONGEST_UNREADABLE

    def take(self, fetched: Fetched) -> None:
        self.position = min(fetched.next, self.mark.note.stop) if self.is_replay else fetched.next
        for record in fetched.records:
            if record.offset >= self.position:
                break
            if self.mark.note.waiting and not self._has_come(record):
                continue
            try:
                self._add(self._read(record.value, record.timestamp), record.offset)
            except UnreadableOrder as error:
                self._reject(record, error)
                if self.is_blocked:
                    return
        if not self.unreadable:
            self.stop = self.position

    def _has_come(self, record: Record) -> bool:
        if record.timestamp < (self.mark.note.since or 0):
            return False
        self.mark = self.mark.on_at(record.offset).noting(waiting=False)
        self.stop = record.offset
        return True

    def _add(self, order: Order, offset: int) -> None:
        self.stop = offset + 1
        self.unreadable.clear()
        if order.cancelled:
            self.pile.cancel(order.id)
        elif order.basket is None:
            if order.id:
                self.pile.void(order.id)
        elif order.id or offset >= self.mark.note.reached:
            self.pile.add(order.basket, order.hour, order.group, order.id)
            self.without_ids += not order.id
        else:
            self.left_out += 1

    def _reject(self, record: Record, error: UnreadableOrder) -> None:
        reject = Reject(self._topic, self.partition, record.offset, error.reason, str(error))
        self.unreported.append(reject)
        if record.value is not None and not self.is_replay:  # A tombstone is no sign of a wrong option.
            self.unreadable.append(reject)

    def promise(self, format: str) -> None:
        self.mark = self.mark.noting(stop=self.stop, format=format)

    def sent(self) -> None:
        self.mark = self.mark.on_at(self.stop)
        self.pile = Pile()
        self.without_ids = 0
        self.left_out = 0
