"""What the ledger keeps of a release for the sake of later ones. Both are written just before its decision."""

import msgspec
import numpy as np

from bloomtally.counting.selection import Cut
from bloomtally.mining.itemsets import Itemsets, Level
from bloomtally.release.marks import Census, Cover, Mark
from bloomtally.release.rungs import Rung
from bloomtally.release.tables import Footprint, Table
from bloomtally.wire.envelope import Message
from bloomtally.wire.exchange import Packed


class Trace(Message, kw_only=True):
    """A release.marks.Mark, without its cut."""

    serial: int
    decision: str
    job: str
    number: int
    step: int
    position: int
    since: int
    until: int
    hours: Packed
    baskets: Packed  # Of each of those hours.

    @property
    def record_name(self) -> str:
        return f"trace/{self.decision}"

    def mark(self, cut: Cut | None = None, digest: str = "") -> Mark[Cut]:
        cover = Cover(cut, self.since, self.until, Census(self.hours.array(), self.baskets.array()), digest)
        return Mark(self.job, self.number, cover, self.step, self.position)


class PackedLevel(msgspec.Struct):
    sets: Packed
    counts: Packed


class TracedTable(Message, kw_only=True):
    """A release.tables.Table, with what it takes to count its baskets again. It is dropped long before its trace."""

    serial: int
    decision: str
    cut: Cut | None
    digest: str
    ids: list[str]
    baskets: int
    levels: list[PackedLevel]
    fallen: list[PackedLevel]
    rung: Rung
    threshold: int
    min_group: int
    certified: bool
    excluding: list[str]
    hidden: list[list[str]]
    candidates: list[list[str]] | None

    @property
    def record_name(self) -> str:
        return f"table/{self.decision}"

    def footprint(self, trace: Trace) -> Footprint[Cut]:
        table = Table(
            names=self.ids,
            itemsets=Itemsets(self.baskets, _unpacked(self.levels)),
            fallen=_unpacked(self.fallen),
            rung=self.rung,
            threshold=self.threshold,
            min_group=self.min_group,
            certified=self.certified,
            excluding=self.excluding,
            hidden=self.hidden,
            candidates=self.candidates,
        )
        return Footprint(trace.mark(self.cut, self.digest), table)


def traces_of(footprint: Footprint[Cut], serial: int, decision: str) -> tuple[Trace, TracedTable]:
    mark, table = footprint.mark, footprint.table
    cover = mark.cover
    trace = Trace(
        serial=serial,
        decision=decision,
        job=mark.job,
        number=mark.number,
        step=mark.step,
        position=mark.position,
        since=cover.since,
        until=cover.until,
        hours=Packed.of(cover.census.hours),
        baskets=Packed.of(cover.census.counts),
    )
    return trace, TracedTable(
        serial=serial,
        decision=decision,
        cut=cover.cut,
        digest=cover.digest,
        ids=list(table.names),
        baskets=table.itemsets.baskets,
        levels=_packed(table.itemsets.levels),
        fallen=_packed(table.fallen),
        rung=table.rung,
        threshold=table.threshold,
        min_group=table.min_group,
        certified=table.certified,
        excluding=list(table.excluding),
        hidden=list(map(list, table.hidden)),
        candidates=None if table.candidates is None else list(map(list, table.candidates)),
    )


def _packed(levels: tuple[Level, ...]) -> list[PackedLevel]:
    return [PackedLevel(Packed.of(level.sets), Packed.of(level.counts)) for level in levels]


def _unpacked(levels: list[PackedLevel]) -> tuple[Level, ...]:
    return tuple(Level(level.sets.array().astype(np.int32), level.counts.array()) for level in levels)
