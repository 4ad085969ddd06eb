"""`bloomtally upgrade`. It may be interrupted at any step and run again.

1. Seal a marker with every topic's end. Only what lies below those offsets is carried over, by any run.
2. Write sealed copies: of `control`, the frames, the ledger's decisions and the releases. Repeats are harmless.
3. Seal a note of where the copies lie. From then on they are the truth.
4. Seal the claim. No producer or worker uses the prefix before that.
5. Delete everything below the marker's offsets.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

import crc32c
import msgspec
from msgspec.structs import replace

from bloomtally.client.connection import Connection
from bloomtally.client.upgrade import format_1
from bloomtally.counting.selection import Cut, Scope, Selection
from bloomtally.encoding.keys import Kind
from bloomtally.encoding.labels import Sealer
from bloomtally.errors import BrokerError, InputError
from bloomtally.transport.channel import Outbox
from bloomtally.transport.control import Control
from bloomtally.transport.log import Record
from bloomtally.transport.tail import read_on
from bloomtally.transport.topics import Role, topics
from bloomtally.wire import frames
from bloomtally.wire.control import Claim, Copied, Recipient, UpgradeBegun, Upgraded, announcements, retractions
from bloomtally.wire.envelope import new_id
from bloomtally.wire.reasons import Unreadable
from bloomtally.wire.releases import Confirmation, Decision
from bloomtally.wire.seals import FrameOpener, FrameSealer

_WORKER_SECONDS = 2.0  # A running worker of format 1 replies within half a second.


@dataclass(frozen=True)
class Outcome:
    carried: bool  # By this run, rather than by an earlier one.
    leftovers: Sequence[str]  # Sentences on records that are still readable.


class Upgrade(Connection):
    KINDS: tuple[Kind, ...] = ("owner",)

    def run(self) -> Outcome:
        self.channel.require(*topics())
        with closing(Control(self.channel, self.config.limits.items)) as control:
            view = control.catch_up()
            if view.claim and not view.upgraded:
                return Outcome(False, ())
            if view.upgraded is None:
                self._carry_over(view.upgrade or self._begin())
            upgraded = control.catch_up().upgraded
        assert upgraded, "it was read back"
        if not view.claim:
            self.channel.send("control", Claim(partitions=len(upgraded.partitions)))
        return Outcome(not view.claim, [*self._delete(upgraded), *self._latecomers(upgraded)])

    def _ends(self, role: Role) -> tuple[int, ...]:
        log, topic = self.channel.log, self.channel.topic(role)
        return tuple(end for _, end in sorted(log.ends(topic, range(log.partitions(topic))).items()))

    def _records(self, role: Role, stop: int, partition: int = 0, start: int = 0) -> Iterator[Record]:
        log, topic = self.channel.log, self.channel.topic(role)
        position = max(start, log.beginnings(topic, [partition])[partition])
        with closing(log.cursor(topic)) as cursor:
            while position < stop:
                records, position = read_on(cursor, topic, partition, position)
                yield from (record for record in records if record.offset < stop)

    def _read_control(self, end: int) -> tuple[format_1.Control, format_1.Claim]:
        control = format_1.read_control(self._records("control", end), self.key)
        if control.claim is None:
            raise InputError(f"the prefix {self.channel.prefix} holds nothing of format 1: check --prefix and --key")
        if control.claim.key != self.key.id:
            raise InputError(
                f"the prefix {self.channel.prefix} belongs to the key {control.claim.key}, "
                f"and this is the key {self.key.id}: use that key"
            )
        return control, control.claim

    def _begin(self) -> UpgradeBegun:
        partitions = self._read_control(self.channel.end("control"))[1].partitions
        self._check_no_worker()
        beginnings = self.channel.log.beginnings(self.channel.topic("transactions"), range(partitions))
        marker = UpgradeBegun(
            time=time.time(),
            beginnings=tuple(beginnings[partition] for partition in range(partitions)),
            ends={role: self._ends(role) for role in topics()},
        )
        self.channel.send("control", marker)
        return marker

    def _check_no_worker(self) -> None:
        replies = self.channel.end("replies")
        outbox = Outbox(self.channel.log)
        outbox.append(self.channel.topic("control"), 0, *format_1.status_request(new_id(), time.time() + 3600))
        outbox.flush()
        time.sleep(_WORKER_SECONDS)
        if self.channel.end("replies") != replies:
            raise InputError(f"a worker still runs on {self.channel.prefix}: stop its workers, producers and relays")

    def _carry_over(self, marker: UpgradeBegun) -> None:
        control, claim = self._read_control(marker.ends["control"][0])
        unnamed = Recipient(self.key.reader_address("").hex(), Sealer(self.key["batch name"]).seal(""))
        control.jobs = {name: replace(job, readers=(unnamed,)) for name, job in control.jobs.items()}
        self.channel.send(
            "control",
            *announcements(list(control.items.values()), {}),
            *control.batches.values(),
            *control.deliveries.values(),
            *retractions(sorted(control.retracted)),
            *control.jobs.values(),
        )
        copies = [
            self._copy_frames(marker, number, claim.partitions, control.retracted) for number in range(claim.partitions)
        ]
        decisions = format_1.latest_decisions(self._records("ledger", marker.ends["ledger"][0]))
        self._copy_decisions(marker, decisions, control, unnamed.address)
        self._copy_releases(marker, {decision.job: decision.number for decision in decisions}, unnamed.address)
        self.channel.send("control", Upgraded(claim=claim.id, partitions=tuple(copies), ends=marker.ends))

    def _copy_frames(self, marker: UpgradeBegun, partition: int, partitions: int, retracted: set[str]) -> Copied:
        topic, end = self.channel.topic("transactions"), marker.ends["transactions"][partition]
        beginning = marker.beginnings[partition]
        resumed_at = max(beginning, self._last_copied(partition, end) + 1)
        sealer, outbox = FrameSealer(self.key, topic), Outbox(self.channel.log)
        for record in self._records("transactions", end, partition, resumed_at):
            if frame := format_1.frame_copy(record, self.key, partition, partitions, retracted):
                outbox.append(topic, partition, None, sealer.seal(partition, frame))
        outbox.flush()
        # Had Kafka dropped records meanwhile, the copies would have a hole that nothing shows.
        if (first := self.channel.log.beginnings(topic, [partition])[partition]) > resumed_at:
            beginning = min(first, end)
        last = sealer.seal(partition, frames.header(0, 0, 0, 0))  # It is empty, and the log is known by it.
        offset = self.channel.log.append(topic, partition, None, last)()
        return Copied(beginning, end, offset + 1, crc32c.crc32c(last))

    def _last_copied(self, partition: int, start: int) -> int:
        """The highest old offset that an earlier run has copied."""
        opener = FrameOpener(self.key, self.channel.topic("transactions"))
        records = self._records("transactions", self._ends("transactions")[partition], partition, start)
        copies = (opener.open(partition, [record.value])[0][0] for record in records)
        return max((frames.old_offset_of(frame) for frame in copies if frame), default=-1)

    def _copy_decisions(
        self, marker: UpgradeBegun, decisions: list[format_1.Decision], control: format_1.Control, reader: str
    ) -> None:
        retracted = tuple(sorted(int(batch, 16) for batch in control.retracted))
        for serial, old in enumerate(decisions, 1):
            if (release := format_1.release_copy(old.release, marker.time)) is None or release.job != old.job:
                continue
            unchanged = old.job in control.jobs and control.definitions[old.job] == old.definition
            decision = Decision(
                id=old.id,
                serial=serial,
                job=old.job,
                number=old.number,
                time=old.time,
                definition=control.jobs[old.job].definition if unchanged else old.definition,
                readers=(reader,),
                scope=Scope(Selection(Cut(old.cut, retracted), release.since, release.until), old.baskets, digest=0),
                release=msgspec.Raw(msgspec.json.encode(release)),
            )
            self.channel.send("ledger", decision, Confirmation(serial=serial, decision=old.id))

    def _copy_releases(self, marker: UpgradeBegun, decided: dict[str, int], reader: str) -> None:
        """Each once, and only up to the numbers that the ledger had decided."""
        numbers: dict[str, int] = {}
        for message, _ in format_1.messages(self._records("results", marker.ends["results"][0])):
            release = format_1.release_copy(message, marker.time) if message.get("key") == self.key.id else None
            if release and numbers.get(release.job, 0) < release.number <= decided.get(release.job, 0):
                self.channel.publish(release.job, release.number, msgspec.json.encode(release), [reader])
                numbers[release.job] = release.number

    def _latecomers(self, upgraded: Upgraded) -> Iterator[str]:
        """Records of format 1 that came after the marker. They lie among sealed ones, and so cannot be deleted."""
        for role in topics():
            late = sum(
                (record.value or b"").startswith(format_1.STARTS)
                for partition, (start, stop) in enumerate(zip(upgraded.ends[role], self._ends(role), strict=False))
                for record in self._records(role, stop, partition, start)
            )
            if late:
                yield (
                    f"Still readable on {self.channel.topic(role)}: {late:,} records of format 1 that came after the "
                    "upgrade had begun. They do not count. Stop their sender, and send them again with this release."
                )

    def _is_all_old(self, role: Role, partition: int, end: int) -> bool:
        """Whether there are records below that offset, and none is sealed. The topic may have been made anew."""
        ends, opener = self._ends(role), FrameOpener(self.key, self.channel.topic(role))
        if partition >= len(ends) or ends[partition] < end:
            return False
        found = False
        for record in self._records(role, end, partition):
            found = True
            with suppress(Unreadable):
                if opener.open(partition, [record.value])[0][0] or self.channel.open(role, record):
                    return False
        return found

    def _delete(self, upgraded: Upgraded) -> Iterator[str]:
        log = self.channel.log
        for role in topics():
            topic = self.channel.topic(role)
            ends = {at: end for at, end in enumerate(upgraded.ends[role]) if self._is_all_old(role, at, end)}
            if not ends:
                continue
            reason = "the broker kept them"
            try:
                log.truncate(topic, ends)
            except BrokerError as error:
                reason = str(error)
            if left := [at for at, beginning in log.beginnings(topic, ends).items() if beginning < ends[at]]:
                places = ", ".join(f"partition {partition} below offset {ends[partition]}" for partition in left)
                yield f"Still readable on {topic}: {places}. Delete exactly those records ({reason})."
