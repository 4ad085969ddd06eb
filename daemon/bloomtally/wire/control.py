"""The lasting messages of the `control` topic: the claim, items, batches, jobs and readers."""

import hashlib
from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal

import msgspec
from msgspec import Meta, field
from msgspec.structs import replace

from bloomtally.counting.filters import MAX_LOG_BITS
from bloomtally.limits import READERS
from bloomtally.mining.query import Query
from bloomtally.release.hiding import Audience, Sets, hidden_from, uncovered
from bloomtally.release.terms import Terms
from bloomtally.wire.envelope import Id, Message, Natural, new_id
from bloomtally.wire.seals import Seal

JOB_NAME = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}\Z"

_ANNOUNCED = 64
_RETRACTED = 20_000

JobName = Annotated[str, Meta(pattern=JOB_NAME)]
Hour = Annotated[int, Meta(ge=-(1 << 31), le=(1 << 31) - 1)]
Hours = Annotated[int, Meta(ge=1, le=1_000_000)]
Label = Annotated[str, Meta(pattern=r"^[A-Za-z0-9+/=]*\Z", max_length=2048)]
Filter = Annotated[list[Annotated[int, Meta(ge=0, lt=1 << MAX_LOG_BITS)]], Meta(min_length=1, max_length=4096)]
Listed = list[Annotated[list[Id], Meta(min_length=1, max_length=64)]]
Address = Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z")]


class Copied(msgspec.Struct, frozen=True):
    """Where an upgrade found one partition's frames of format 1, and where it put their sealed copies."""

    beginning: Natural = 0
    end: Natural = 0  # Also where the copies start.
    copies_end: Natural = 0
    checksum: Natural = 0  # The CRC-32C of the last copy, to know the log by.


class Claim(Message, kw_only=True):
    """It gives the prefix to the key that sealed it, and fixes its partitions for good."""

    seal: ClassVar[Seal] = Seal.CLAIM
    partitions: Annotated[int, Meta(ge=1, le=10_000)]

    @property
    def record_name(self) -> str:
        return f"claim/{self.partitions}"


class UpgradeBegun(Message, kw_only=True):
    """Only what lay below these offsets is carried over from format 1."""

    id: Id = field(default_factory=new_id)
    time: float
    beginnings: tuple[Natural, ...]  # Of `transactions`.
    ends: dict[str, tuple[Natural, ...]]  # Of every topic, by its role.

    @property
    def record_name(self) -> str:
        return f"upgrade/{self.id}"


class Upgraded(Message, kw_only=True):
    """All of it has been copied. Should two runs have overlapped, the one whose copies end first holds."""

    id: Id = field(default_factory=new_id)
    claim: Id  # The prefix's in format 1, which its segments name.
    partitions: tuple[Copied, ...]
    ends: dict[str, tuple[Natural, ...]]  # The marker's.

    @property
    def record_name(self) -> str:
        return f"upgraded/{self.id}"


class Item(msgspec.Struct):
    positions: Filter
    label: Label


class Announcement(Message, kw_only=True):
    """Its name is random: one that followed from an item would show anyone which senders have that item."""

    seal: ClassVar[Seal] = Seal.SHARED
    id: Id = field(default_factory=new_id)
    items: list[Item] = []
    groups: dict[Id, Label] = {}  # By their tags.

    @property
    def record_name(self) -> str:
        return f"announcement/{self.id}"


def announcements(items: list[Item], groups: dict[str, str]) -> Iterator[Announcement]:
    """Workers delete an announcement only if all of it was known, so each is kept short."""
    for first in range(0, len(items), _ANNOUNCED):
        yield Announcement(items=items[first : first + _ANNOUNCED])
    labels = list(groups.items())
    for first in range(0, len(labels), _ANNOUNCED):
        yield Announcement(groups=dict(labels[first : first + _ANNOUNCED]))


class Batch(Message, kw_only=True):
    """Written before the batch's frames. A file counts once it is complete, and a stream as it comes."""

    seal: ClassVar[Seal] = Seal.SHARED
    id: Id
    kind: Literal["file", "stream"]
    name: Label
    time: Annotated[float, Meta(ge=0, le=1e11)]
    content: Id | None = None  # Keyed digests of a file's name and bytes, and of how it was read.
    reading: Id | None = None
    format: Literal[1, 2] = 2  # Of those digests.

    @property
    def record_name(self) -> str:
        return f"batch/{self.id}/{self.kind}"


class Delivery(Message, kw_only=True):
    """Each partition has at least this many of the batch's frames below that offset. `baskets` completes the batch."""

    seal: ClassVar[Seal] = Seal.SHARED
    batch: Id
    frames: tuple[Natural, ...]
    ends: tuple[Natural, ...]
    baskets: Natural | None = None

    @property
    def record_name(self) -> str:
        return f"delivery/{self.batch}/{'some' if self.baskets is None else 'all'}"


class Abandonment(Message, kw_only=True):
    """A file that was refused halfway will never be complete. This does nothing to any other batch."""

    seal: ClassVar[Seal] = Seal.SHARED
    batch: Id

    @property
    def record_name(self) -> str:
        return f"abandonment/{self.batch}"


class Retraction(Message, kw_only=True):
    """With a delivery, it completes one batch in the same moment as it takes the others back."""

    seal: ClassVar[Seal] = Seal.OWNER
    id: Id = field(default_factory=new_id)
    batches: list[Id]
    delivery: Delivery | None = None

    @property
    def record_name(self) -> str:
        return f"retraction/{self.id}"


def retractions(batches: list[str], delivery: Delivery | None = None) -> Iterator[Retraction]:
    """As few as fit a record each. The first carries the delivery."""
    for first in range(0, len(batches), _RETRACTED):
        yield Retraction(batches=batches[first : first + _RETRACTED], delivery=None if first else delivery)


class Recipient(msgspec.Struct, frozen=True):
    """A reader, as the worker knows it."""

    address: Address
    name: Label


class JobChange(Message, kw_only=True):
    """Of one job's changes the highest number holds, so neither a replay nor compaction brings an older one back."""

    name: JobName
    number: Natural
    id: Id = field(default_factory=new_id)  # It settles a tie.

    @property
    def record_name(self) -> str:
        return f"job/{self.name}/{self.number}/{self.id}"


class Continued(msgspec.Struct, frozen=True):
    """A job's last release under an earlier key."""

    number: Natural
    since: Hour | None
    until: Hour | None
    at_least: Natural  # Baskets.
    at_most: Natural
    step: Natural


class Job(JobChange, kw_only=True):
    query: Query
    terms: Terms = Terms()
    every: Annotated[float, Meta(ge=0)] = 60.0
    window: Hours | None = None
    candidates: Listed | None = None
    readers: Annotated[tuple[Recipient, ...], Meta(max_length=READERS)] = ()
    labels: dict[Id, Label] = {}  # Of the items that its options name, which no basket need hold.
    continues: Continued | None = None
    also_hidden: Sets = ()  # What other jobs hide from its readers. The view fills it in, whatever was sent.

    @property
    def definition(self) -> str:
        """A digest, which stays the same if the job is added again as it was."""
        essence = replace(self, number=0, id="", labels={}, continues=None)
        return hashlib.blake2b(msgspec.json.encode(essence), digest_size=8).hexdigest()

    @property
    def audience(self) -> Audience:
        return Audience([reader.address for reader in self.readers], self.terms.hide)


def with_shared_hiding(jobs: dict[str, Job]) -> dict[str, Job]:
    hiding = [job.audience for job in jobs.values() if job.terms.hide]
    return {
        name: replace(job, also_hidden=uncovered(hidden_from(job.audience.readers, hiding), job.terms.hide))
        for name, job in jobs.items()
    }


class JobRemoved(JobChange, kw_only=True):
    pass


class ReaderRemoved(Message, kw_only=True):
    """For good, and from every job, also those defined later."""

    reader: Recipient

    @property
    def record_name(self) -> str:
        return f"reader/{self.reader.address}"
