"""What the ingest thread shows of a partition, and what others may ask of it."""

import threading
from dataclasses import dataclass, field
from typing import Literal

from bloomtally.store.segment import Damaged, Segment
from bloomtally.wire.replies import PartitionStatus
from bloomtally.wire.requests import Gap

type State = Literal["opening", "live", "gap", "paused"]
"""A partition opens while the log is checked against its store. Then it is live, or has a gap until that is
mended or accepted. A failure of the disk pauses it. After a pause, damage, or a failure of Kafka, it opens again.
"""


@dataclass(frozen=True)
class Snapshot:
    partition: int
    state: State
    segments: tuple[Segment, ...]
    stored: int  # The segments cover every record before this offset.
    whole: bool  # They have no hole, so they can be counted up to there.
    read: int
    end: int
    rebuildable: bool
    gap: Gap | None
    problem: str | None  # Why it is paused.

    def covers(self, offset: int) -> bool:
        return self.state in ("live", "paused") and self.whole and self.stored >= offset

    def status(self) -> PartitionStatus:
        baskets = sum(segment.table.baskets for segment in self.segments)
        size = sum(len(segment.data) for segment in self.segments)
        lag = max(0, self.end - self.read)
        return PartitionStatus(self.partition, baskets, size, lag, self.rebuildable, self.gap, self.problem)


@dataclass(frozen=True)
class Hurry:
    """A count waits for the records before this offset."""

    partition: int
    offset: int


@dataclass(frozen=True)
class Discard:
    segment: Segment
    damage: Damaged


@dataclass(frozen=True)
class Inspect:
    """Bring the snapshots up to date, after giving up on these gaps."""

    accepted: tuple[Gap, ...]
    done: threading.Event = field(default_factory=threading.Event)


type IngestRequest = Hurry | Discard | Inspect
