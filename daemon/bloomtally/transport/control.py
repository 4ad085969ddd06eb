"""Following a prefix's `control` topic, as owners and workers both do."""

import threading

from bloomtally.transport.channel import Channel, Tail
from bloomtally.wire.control import ControlMessage, ControlState
from bloomtally.wire.envelope import Unreadable
from bloomtally.wire.replies import Reject


class Control(ControlState):
    def __init__(self, channel: Channel, item_limit: int, keep_rejects: bool = False) -> None:
        super().__init__(item_limit)
        self.rejects: list[Reject] = []
        self._keep_rejects = keep_rejects
        self._tail: Tail[ControlMessage] = Tail(channel, "control", ControlMessage)
        self._lock = threading.Lock()

    def catch_up(self, until_claimed: bool = False) -> bool:
        """Read to the topic's present end, and say whether there was anything. Threads may share this."""
        with self._lock:
            before = self._tail.position
            for record in self._tail.records():
                try:
                    if record.value is None:
                        self.withdraw((record.key or b"").decode(errors="replace"))
                    elif (message := self._tail.assembler.add(record.value)) is not None:
                        self.apply(message)
                except Unreadable as error:
                    if self._keep_rejects and len(self.rejects) < 10_000:
                        self.rejects.append(Reject("control", 0, record.offset, error.reason, str(error)))
                if until_claimed and self.claim:
                    break
            return self._tail.position != before

    def close(self) -> None:
        self._tail.close()
