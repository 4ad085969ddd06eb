"""The `ledger` topic: the first whole record with a number wins, and a worker acts only on what it reads back.

So release numbers and blocks survive a lost folder, a change of leader, and a stale leader that wakes up.
"""

from collections import deque

from bloomtally.release.blocks import Blocks
from bloomtally.transport.channel import Channel, Tail
from bloomtally.wire.releases import BlocksClosed, Decision

_RECENT = 4


class Ledger:
    def __init__(self, channel: Channel) -> None:
        self.blocks = Blocks()
        self.latest: dict[str, Decision] = {}
        self.recent: deque[Decision] = deque(maxlen=_RECENT)
        self._channel = channel
        self._tail: Tail[BlocksClosed | Decision] = Tail(channel, "ledger", BlocksClosed | Decision)
        self._record_keys: dict[str, set[str]] = {}  # By entry, for all but the closings.
        self._outdated: set[str] = set()

    def catch_up(self) -> None:
        for record in self._tail.records():
            key = (record.key or b"").decode(errors="replace")
            keys = self._record_keys.setdefault(entry_key := key.partition("#")[0], set())
            if record.value is None:
                keys.discard(key)
            else:
                keys.add(key)
                self._apply(self._tail.decode(record.value), keys)
            if not keys:
                del self._record_keys[entry_key]
                self._outdated.discard(entry_key)

    def _apply(self, entry: BlocksClosed | Decision | None, keys: set[str]) -> None:
        if isinstance(entry, BlocksClosed):
            self.blocks.apply(entry.closing)
            keys.clear()
        elif isinstance(entry, Decision):
            self._outdated.add(entry.record_key)
            if entry.number > self.number(entry.job):
                self.latest[entry.job] = entry
                self.recent.append(entry)

    def number(self, job: str) -> int:
        return self.latest[job].number if job in self.latest else 0

    def append(self, entry: BlocksClosed | Decision) -> None:
        """Offer an entry, and read on past it. It may have lost."""
        self._channel.send("ledger", entry)
        self.catch_up()
        # Releases are large. Once one is neither its job's newest nor recent, compaction may have it.
        dropped = self._outdated - {kept.record_key for kept in (*self.latest.values(), *self.recent)}
        self._channel.delete("ledger", [key for name in dropped for key in self._record_keys[name]])

    def close(self) -> None:
        self._tail.close()
