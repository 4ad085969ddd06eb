"""The `ledger` topic, which decides what is published. A worker acts only on what it reads back from there.

Decisions carry one serial number across all jobs, and the first whole one with the next number is confirmed. So
releases keep their numbers and contents through a lost folder, a change of leader, and a stale leader that wakes up.
"""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from bloomtally.transport.channel import Channel
from bloomtally.transport.tail import OnReject, Tail, key_of
from bloomtally.wire.envelope import Received
from bloomtally.wire.releases import Confirmation, Decision

_RECENT = 4


@dataclass(frozen=True)
class History:
    """The confirmed decisions that are still kept: each job's newest, and the last few. It never changes."""

    serial: int = 0  # The highest that is taken.
    decisions: tuple[Decision, ...] = ()  # Oldest first.
    latest: Mapping[str, Decision] = field(default_factory=dict)

    def number(self, job: str) -> int:
        return self.latest[job].number if job in self.latest else 0


class Ledger:
    """Threads may share it. Each call holds the lock, and waits for Kafka."""

    def __init__(self, channel: Channel, on_reject: OnReject = lambda *_: None) -> None:
        self._channel = channel
        self._lock = threading.Lock()
        self._tail: Tail[Decision | Confirmation] = Tail(channel, "ledger", Decision | Confirmation, on_reject)
        self._entries: dict[str, Received[Decision | Confirmation]] = {}  # By first record key, in the order read.
        self._history = History()

    def read(self) -> History:
        with self._lock:
            return self._settled()

    def decide(self, decision_after: Callable[[History], Decision]) -> bool:
        """Append the decision that is made from the present history. False if another leader's came first."""
        with self._lock:
            decision = decision_after(self._settled())
            self._channel.send("ledger", decision)
            history = self._settled()
            self._delete_outdated(history)
            return any(kept.id == decision.id for kept in history.decisions)

    def _settled(self) -> History:
        """Read on, and confirm the first decision with the next number, if its writer has not done so yet."""
        self._catch_up()
        for entry in [entry.message for entry in self._entries.values()]:
            if isinstance(entry, Decision) and entry.serial == self._history.serial + 1:
                self._channel.send("ledger", Confirmation(serial=entry.serial, decision=entry.id))
                self._catch_up()
        return self._history

    def _catch_up(self) -> None:
        for record in self._tail.records():
            if record.value is None:
                self._entries.pop(key_of(record), None)
            elif received := self._tail.assemble(record, self._tail.open(record)):
                self._entries.setdefault(received.record_keys[0], received)
        messages = [entry.message for entry in self._entries.values()]
        confirmed = {message.decision: message.serial for message in messages if isinstance(message, Confirmation)}
        # What this worker once saw confirmed stays so, since a tombstone proves nothing.
        known = {decision.id: decision for decision in self._history.decisions}
        known |= {
            message.id: message for message in messages if isinstance(message, Decision) and message.id in confirmed
        }
        decisions = sorted(known.values(), key=lambda decision: decision.serial)
        latest = {decision.job: decision for decision in decisions}
        kept = [decision for decision in decisions[:-_RECENT] if decision is latest[decision.job]] + decisions[
            -_RECENT:
        ]
        self._history = History(max([self._history.serial, *confirmed.values()]), tuple(kept), latest)

    def _delete_outdated(self, history: History) -> None:
        """Releases are large, so compaction may have every decision that lost or is no longer kept."""
        kept = {decision.id for decision in history.decisions}
        outdated = [
            key
            for entry in self._entries.values()
            if entry.message.serial <= history.serial and _decision_id(entry.message) not in kept
            for key in entry.record_keys
        ]
        self._channel.delete("ledger", outdated)

    def close(self) -> None:
        self._tail.close()


def _decision_id(message: Decision | Confirmation) -> str:
    return message.id if isinstance(message, Decision) else message.decision
