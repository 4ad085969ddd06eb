"""The `ledger` topic, which decides what is published. A worker acts only on what it reads back from there.

Decisions carry one serial number across all jobs, and the first whole one with the next number is confirmed. So
releases keep their numbers and contents through a lost folder, a change of leader, and a stale leader that wakes up.
"""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from bloomtally.counting.selection import Cut
from bloomtally.release.memory import MAX_TABLES, Memory
from bloomtally.transport.channel import Channel
from bloomtally.transport.tail import OnReject, Tail, key_of
from bloomtally.wire.control import Job
from bloomtally.wire.envelope import Received
from bloomtally.wire.releases import Confirmation, Decision
from bloomtally.wire.traces import Trace, TracedTable

type Entry = Decision | Confirmation | Trace | TracedTable


@dataclass(frozen=True)
class History:
    """What the confirmed decisions add up to. It never changes."""

    serial: int = 0  # The highest that is taken.
    latest: Mapping[str, Decision] = field(default_factory=dict)  # By job.
    memory: Memory[Cut] = field(default_factory=Memory)
    upgraded: tuple[Decision, ...] = ()  # Those of format 1, which have no trace and so must be kept whole.

    def next_number(self, job: Job) -> int:
        return 1 + max((last.number for last in (self.latest.get(job.name), job.continues) if last), default=0)


class Ledger:
    """Threads may share it. Each call holds the lock, and waits for Kafka."""

    def __init__(self, channel: Channel, on_reject: OnReject = lambda *_: None) -> None:
        self._channel = channel
        self._lock = threading.Lock()
        self._tail: Tail[Entry] = Tail(channel, "ledger", Entry, on_reject)
        self._entries: dict[str, Received[Entry]] = {}  # By first record key, in the order read.
        self._history = History()
        self._unsettled = False  # Records were read that the history does not reflect yet.

    def read(self) -> History:
        with self._lock:
            return self._settled()

    def decide(self, entries_after: Callable[[History], Sequence[Entry]]) -> bool:
        """Append the entries that are made from the present history, the last of them a decision.

        False if there are none, or if another leader's decision came first.
        """
        with self._lock:
            if not (entries := entries_after(self._settled())):
                return False
            self._channel.send("ledger", *entries)
            history = self._settled()
            self._delete_outdated(history)
            return any(decision.id == _decision_id(entries[-1]) for decision in history.latest.values())

    def _settled(self) -> History:
        """Read on, and confirm the first decision with the next number, if its writer has not done so yet."""
        self._catch_up()
        while self._unsettled:
            self._history = self._with_confirmed(self._history)
            decisions = (entry for entry in self._messages() if isinstance(entry, Decision))
            if first := next((entry for entry in decisions if entry.serial == self._history.serial + 1), None):
                self._channel.send("ledger", Confirmation(serial=first.serial, decision=first.id))
            self._unsettled = False
            if first:
                self._catch_up()
        return self._history

    def _catch_up(self) -> None:
        for record in self._tail.records():
            if record.value is None:
                self._entries.pop(key_of(record), None)
            elif received := self._tail.assemble(record, self._tail.open(record)):
                self._entries.setdefault(received.record_keys[0], received)
                self._unsettled = True

    def _messages(self) -> list[Entry]:
        return [entry.message for entry in self._entries.values()]

    def _with_confirmed(self, history: History) -> History:
        """It only ever adds. What this worker once saw confirmed stays so, since a tombstone proves nothing."""
        new = sorted((entry for entry in self._messages() if entry.serial > history.serial), key=lambda e: e.serial)
        confirmed = {entry.decision: entry.serial for entry in new if isinstance(entry, Confirmation)}
        new = [entry for entry in new if _decision_id(entry) in confirmed]
        tables = {entry.decision: entry for entry in new if isinstance(entry, TracedTable)}
        traces = [entry for entry in new if isinstance(entry, Trace)]
        memory = history.memory.plus_older(*(trace.mark() for trace in traces if trace.decision not in tables))
        for trace in traces:
            if trace.decision in tables:
                memory = memory.plus(tables[trace.decision].footprint(trace))
        latest = {**history.latest, **{entry.job: entry for entry in new if isinstance(entry, Decision)}}
        serial = max([history.serial, *confirmed.values()])
        upgraded = (*history.upgraded, *(entry for entry in new if isinstance(entry, Decision) and entry.is_format_1))
        remembered = (old for old in upgraded if serial - old.serial < MAX_TABLES or latest[old.job] is old)
        return History(serial, latest, memory, tuple(remembered))

    def _delete_outdated(self, history: History) -> None:
        """Compaction may have every decision but each job's newest, and every trace that is no longer remembered."""
        marks = {(mark.job, mark.number) for mark in history.memory.marks}
        tables = {(past.mark.job, past.mark.number) for past in history.memory.footprints}
        confirmed = {entry.decision for entry in self._messages() if isinstance(entry, Confirmation)}
        traces = [entry for entry in self._messages() if isinstance(entry, Trace) and entry.decision in confirmed]
        kept: dict[type, set[str]] = {
            Decision: {decision.id for decision in (*history.latest.values(), *history.upgraded)},
            Trace: {trace.decision for trace in traces if (trace.job, trace.number) in marks},
            TracedTable: {trace.decision for trace in traces if (trace.job, trace.number) in tables},
        }
        kept[Confirmation] = kept[Decision] | kept[Trace]
        outdated = [
            key
            for entry in self._entries.values()
            if entry.message.serial <= history.serial and _decision_id(entry.message) not in kept[type(entry.message)]
            for key in entry.record_keys
        ]
        self._channel.delete("ledger", outdated)

    def close(self) -> None:
        self._tail.close()


def _decision_id(message: Entry) -> str:
    return message.id if isinstance(message, Decision) else message.decision
