"""The life of one held partition. snapshot.State has its states."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from bloomtally.counting.filters import Filters
from bloomtally.store.partition import PartitionStore
from bloomtally.store.tidying import union
from bloomtally.transport.log import Fetched
from bloomtally.wire.control import Claim
from bloomtally.wire.requests import Gap
from bloomtally.wire.seals import FrameOpener
from bloomtally.wire.view import View
from bloomtally.worker.ingest.deliveries import lacks_frames
from bloomtally.worker.ingest.intake import Intake
from bloomtally.worker.ingest.snapshot import Discard, Snapshot, State
from bloomtally.worker.ingest.source import Source
from bloomtally.worker.ingest.upkeep import Terms, Upkeep
from bloomtally.worker.setting import Setting

_CHECKPOINT_SECONDS = 5.0  # Kafka holds the records meanwhile, so this bounds only what a restart reads again.
_RETRY_SECONDS = 1.0

logger = logging.getLogger(__name__)


def source_of(setting: Setting, view: View, partition: int, end: int) -> Source:
    return Source(setting.channel.log, setting.channel.topic("transactions"), partition, end, view.copied(partition))


class Partition:
    def __init__(self, setting: Setting, opener: FrameOpener, claim: Claim, store: PartitionStore) -> None:
        self.store = store
        self._setting = setting
        self._opener = opener
        self._claim = claim
        self._upkeep = Upkeep(store)
        self._state: State = "opening"
        self._intake: Intake | None = None
        self._gap: Gap | None = None
        self._problem: str | None = None
        self._source: Source | None = None
        self._end = 0
        self._wanted: set[int] = set()  # Offsets that counts wait for.
        self._retry_at = 0.0
        self._verified: tuple[object, object] = None, None  # The deliveries and segments that were last found to agree.

    def snapshot(self) -> Snapshot:
        stored, limit = self.store.hole()
        return Snapshot(
            partition=self.store.partition,
            state=self._state,
            segments=self.store.segments,
            stored=stored,
            whole=limit is None and self._intake is not None,
            read=self._intake.next_offset if self._intake else stored,
            end=self._end,
            rebuildable=self._source is None or self._source.can_rebuild(self.store),
            gap=self._gap,
            problem=self._problem,
        )

    @property
    def next_offset(self) -> int | None:
        """Where to read on, if there is anything to read."""
        intake = self._intake
        return intake.next_offset if self._state == "live" and intake and intake.next_offset < self._end else None

    def hurry(self, offset: int) -> None:
        self._wanted.add(offset)

    def reopen(self) -> None:
        """The log may no longer continue the store."""
        if self._state == "live":
            self._state = "opening"

    def discard(self, request: Discard) -> None:
        with self._on_disk():
            self.store.discard(request.segment, request.damage)

    def take(self, fetched: Fetched, view: View) -> None:
        with self._on_disk():
            assert self._intake, "only a live partition is read"
            self._intake.take(fetched.records, fetched.next, view.retracted)
            self._verify(view)

    def advance(self, view: View, end: int, terms: Terms) -> bool:
        """Do what is due, other than reading. `end` is the log's, read after the view. Says whether there was any."""
        self._end = end
        self._drop_stale_intake()
        if self._state in ("gap", "paused") and self._setting.clock.steady() < self._retry_at:
            return False
        with self._on_disk():
            if self._state != "live" or self._intake is None or end < self._intake.next_offset:
                self._open(view)
                return self._state == "live"
            if due := self._is_due(self._intake):
                self.checkpoint(view)
            self._verify(view)
            return due or self._upkeep.step(terms)
        return False

    def _drop_stale_intake(self) -> None:
        """Damage makes a new hole, and a filled hole leads on to the next."""
        if self._intake and (self._intake.start, self._intake.limit) != self.store.hole():
            self._intake = None
            self.reopen()

    def _is_due(self, intake: Intake) -> bool:
        self._wanted = {offset for offset in self._wanted if offset > intake.start}
        awaited = any(offset <= intake.position for offset in self._wanted)
        waited = self._setting.clock.steady() - intake.waiting_since
        return intake.position > intake.start and (awaited or intake.is_full or waited > _CHECKPOINT_SECONDS)

    def checkpoint(self, view: View) -> None:
        self._drop_stale_intake()
        if intake := self._intake:
            fills_hole = intake.position == intake.limit
            intake.checkpoint(view.retracted)
            if fills_hole:
                self._intake = None
                self.reopen()

    def _open(self, view: View) -> None:
        self.checkpoint(view)
        self._intake = None
        self._source = source = source_of(self._setting, view, self.store.partition, self._end)
        if gap := source.gap(self.store):
            self._stop_at(gap)
        elif self._verify(view):
            if self._problem:
                logger.info("partition %d goes on", self.store.partition)
            self._intake = Intake(self._setting, self._opener, self.store, self._claim.partitions, source.copied)
            self._enter("live")

    def _verify(self, view: View) -> bool:
        deliveries, segments = self._verified
        if deliveries is not view.deliveries or segments is not self.store.segments:
            if lacks_frames(self.store, view, self._end):
                self._stop_at(Gap(self.store.partition, "frames", 0, 0))
                return False
            self._verified = view.deliveries, self.store.segments
        return True

    def _stop_at(self, gap: Gap) -> None:
        if self._gap and (self._gap.kind, self._gap.start) == (gap.kind, gap.start):
            gap = replace(gap, id=self._gap.id)
        else:
            logger.error("%s: restore the segments, or run `bloomtally gaps accept`", gap)
        self._enter("gap", gap=gap)

    def _enter(self, state: State, gap: Gap | None = None, problem: str | None = None) -> None:
        self._state = state
        self._gap = gap
        self._problem = problem
        self._retry_at = self._setting.clock.steady() + _RETRY_SECONDS

    def inspect(self, accepted: tuple[Gap, ...], view: View) -> None:
        """Give up on the present gap if it is among these. Either way, ask Kafka what it still has."""
        if self._source:
            self._source.refresh()
        self._retry_at = 0.0
        for gap in accepted:
            if self._gap and gap.id == self._gap.id:
                logger.warning("the operator accepts that %s", gap)
                with self._on_disk():
                    self._accept(replace(self._gap, stop=min(gap.stop, self._gap.stop)), view)

    def _accept(self, gap: Gap, view: View) -> None:
        self.checkpoint(view)
        self._intake = None
        if gap.kind == "anew":
            self.store.begin_anew()
        start = self.store.hole()[0]
        stop = gap.stop if gap.kind == "dropped" else start
        # Any batch known by now may have had frames in the gap.
        waived = frozenset(int(batch, 16) for batch in (*view.batches, *view.deliveries))
        self.store.append(Filters.join([]), union([]), start, stop, waived=waived)
        self._gap = None

    @contextmanager
    def _on_disk(self) -> Iterator[None]:
        """A full disk pauses the partition. Nothing is lost, and the write is tried again."""
        try:
            yield
        except OSError as error:
            if self._state != "paused":
                logger.error("partition %d is paused: %s", self.store.partition, error)
            problem = f"partition {self.store.partition} is paused: {error.strerror} in {self.store.folder}"
            self._enter("paused", problem=problem)
