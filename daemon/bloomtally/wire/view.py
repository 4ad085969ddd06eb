"""What the `control` topic adds up to. Neither compaction nor a record that is played again changes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np

from bloomtally.counting.announced import Announced
from bloomtally.errors import LimitError
from bloomtally.wire.control import (
    Abandonment,
    Announcement,
    Batch,
    Claim,
    Copied,
    Delivery,
    Job,
    JobChange,
    JobRemoved,
    ReaderRemoved,
    Recipient,
    Retraction,
    UpgradeBegun,
    Upgraded,
    with_shared_hiding,
)
from bloomtally.wire.envelope import Received
from bloomtally.wire.reasons import Unreadable
from bloomtally.wire.requests import Census, DryRun, Question, Request, Round, StatusRequest

type _Lasting = (
    Claim | UpgradeBegun | Upgraded | Batch | Delivery | Abandonment | Retraction | Job | JobRemoved | ReaderRemoved
)
type ControlMessage = _Lasting | Announcement | Question | DryRun | Round | Census | StatusRequest


def _later[Change: JobChange](one: Change, other: Change) -> Change:
    return max(one, other, key=lambda change: (change.number, change.id))


@dataclass(frozen=True)
class Asked:
    request: Request
    deadline: float  # On this process's own steady clock.
    record_keys: tuple[str, ...]


@dataclass(frozen=True)
class View:
    """`control` as it stood at one offset. It never changes, so any thread may read it."""

    claim: Claim | None = None  # None too while an upgrade is unfinished.
    upgrade: UpgradeBegun | None = None
    upgraded: Upgraded | None = None
    items: Announced = field(default_factory=Announced)
    items_past: int | None = None  # The limit, once more items than that were announced.
    groups: Mapping[str, str] = field(default_factory=dict)  # Labels, by tag.
    batches: Mapping[str, Batch] = field(default_factory=dict)
    deliveries: Mapping[str, Delivery] = field(default_factory=dict)
    incomplete: frozenset[int] = frozenset()  # Batches, as numbers.
    retracted: frozenset[int] = frozenset()
    jobs: Mapping[str, Job] = field(default_factory=dict)  # Without the readers that were removed.
    removed_jobs: Mapping[str, Job] = field(default_factory=dict)  # As they were last defined.
    job_numbers: Mapping[str, int] = field(default_factory=dict)  # Of each job's last change, even a removal.
    removed_readers: Mapping[str, Recipient] = field(default_factory=dict)  # By address.
    requests: Mapping[str, Asked] = field(default_factory=dict)
    needless: frozenset[str] = frozenset()  # The record keys of announcements that brought nothing new.

    def all_items(self) -> Announced:
        if self.items_past is not None:
            raise LimitError(f"over {self.items_past:,} items are announced: raise limits.items")
        return self.items

    def copied(self, partition: int) -> Copied:
        partitions = self.upgraded.partitions if self.upgraded else ()
        return partitions[partition] if partition < len(partitions) else Copied()

    def is_retracted(self, batch: str) -> bool:
        return int(batch, 16) in self.retracted

    def baskets_of(self, batch: str) -> int | None:
        """None until the batch is complete."""
        return self.deliveries[batch].baskets if batch in self.deliveries else None


class ViewBuilder:
    """Takes the topic's records in order. For one thread."""

    def __init__(self, hashes: int, item_limit: int) -> None:
        self._hashes = hashes
        self._item_limit = item_limit
        self._view = View()
        self._outdated = False  # A lasting message has come since the view was made.
        self._claim: Claim | None = None
        self._groups: dict[str, str] = {}
        self._batches: dict[str, Batch] = {}
        self._deliveries: dict[str, Delivery] = {}
        self._retracted: set[str] = set()
        self._abandoned: set[str] = set()
        self._changes: dict[str, JobChange] = {}
        self._definitions: dict[str, Job] = {}
        self._removed: dict[str, Recipient] = {}
        self._requests: dict[str, Asked] = {}  # By their first record key.
        self._needed: set[str] = set()
        self._needless: set[str] = set()
        self._tidying = True

    @property
    def claim(self) -> Claim | None:
        return None if self._view.upgrade and not self._view.upgraded else self._claim

    def add(self, received: Received[ControlMessage], now: float) -> None:
        message, key = received.message, received.record_keys[0]
        if isinstance(message, Request):
            self._requests.setdefault(key, Asked(message, now + message.timeout, received.record_keys))
        elif not isinstance(message, Announcement):
            self._apply(message)
            self._outdated = True
        elif self._announce(message):
            self._needed.add(key)
        elif self._tidying and key not in self._needed:
            self._needless.add(key)

    def delete(self, record_key: str) -> None:
        """A tombstone proves nothing, so it removes nothing that lasts."""
        self._requests.pop(record_key, None)
        self._needless.discard(record_key)
        if record_key in self._needed:  # Another worker saw them in another order, and kept its twin.
            self._tidying = False
            self._needless.clear()

    def _apply(self, message: _Lasting) -> None:
        match message:
            case Claim():
                self._claim = max(self._claim or message, message, key=lambda claim: claim.partitions)
            case UpgradeBegun():
                self._view = replace(self._view, upgrade=self._view.upgrade or message)
            case Upgraded():
                both = self._view.upgraded or message, message
                first = min(both, key=lambda upgraded: [copied.copies_end for copied in upgraded.partitions])
                self._view = replace(self._view, upgraded=first)
            case Batch() if message.id not in self._batches or message.kind == "stream":
                self._batches[message.id] = message
            case Delivery() if not self._is_complete(message.batch):
                self._deliveries[message.batch] = message
            case Abandonment():
                self._abandoned.add(message.batch)
            case Retraction():
                self._retracted.update(message.batches)
                if message.delivery:
                    self._apply(message.delivery)
            case JobChange():
                self._changes[message.name] = _later(self._changes.get(message.name, message), message)
                if isinstance(message, Job):
                    self._definitions[message.name] = _later(self._definitions.get(message.name, message), message)
            case ReaderRemoved():
                self._removed[message.reader.address] = message.reader

    def _is_complete(self, batch: str) -> bool:
        return batch in self._deliveries and self._deliveries[batch].baskets is not None

    def _announce(self, announcement: Announcement) -> bool:
        """Says whether it had anything that no earlier one had."""
        if any(len(item.positions) != self._hashes for item in announcement.items):
            raise Unreadable("format")
        view = self._view
        if view.items_past is not None:
            return True
        positions = np.array([item.positions for item in announcement.items], np.uint32).reshape(-1, self._hashes)
        items = view.items.extended(positions, [item.label for item in announcement.items])
        self._view = replace(view, items=items, items_past=self._item_limit if len(items) > self._item_limit else None)
        groups = {tag: label for tag, label in announcement.groups.items() if tag not in self._groups}
        if groups and len(self._groups) < self._item_limit:
            self._groups |= groups
            self._outdated = True
        return items is not view.items or bool(groups)

    def view(self) -> View:
        if self._outdated:
            self._view = self._with_lasting()
            self._outdated = False
        requests = {asked.request.id: asked for asked in self._requests.values()}
        return replace(self._view, requests=requests, needless=frozenset(self._needless))

    def _with_lasting(self) -> View:
        """Wherever a producer's messages disagree, the baskets count. So no producer can take any back."""
        files = (batch.id for batch in self._batches.values() if batch.kind == "file")
        unfinished = {batch for batch in files if not self._is_complete(batch)}
        retracted = self._retracted | (self._abandoned & unfinished)
        jobs = {name: self._for_readers_left(job) for name, job in self._changes.items() if isinstance(job, Job)}
        return replace(
            self._view,
            claim=self.claim,
            groups=dict(self._groups),
            batches=dict(self._batches),
            deliveries=dict(self._deliveries),
            incomplete=frozenset(int(batch, 16) for batch in unfinished - retracted),
            retracted=frozenset(int(batch, 16) for batch in retracted),
            jobs=with_shared_hiding(jobs),
            removed_jobs={name: job for name, job in self._definitions.items() if name not in jobs},
            job_numbers={name: change.number for name, change in self._changes.items()},
            removed_readers=dict(self._removed),
        )

    def _for_readers_left(self, job: Job) -> Job:
        readers = tuple(reader for reader in job.readers if reader.address not in self._removed)
        return msgspec.structs.replace(job, readers=readers)
