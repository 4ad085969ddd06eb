"""Where a relay goes on in one partition. It stops rather than lose an order, or count one twice, unasked."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bloomtally.client.relay.notes import Mark
from bloomtally.errors import InputError
from bloomtally.transport.log import Log
from bloomtally.wire.control import Batch

logger = logging.getLogger(__name__)


class Found(NamedTuple):
    offset: int
    waiting: bool  # The partition has no record of that time yet, and the offset is its end.


def find_since(source: Log, topic: str, partitions: Collection[int], since_ms: int) -> dict[int, Found]:
    """Each partition's first record with that time or a later one."""
    ends = source.ends(topic, partitions)  # First, so that no record slips in between the two look-ups.
    firsts = source.offsets_at(topic, partitions, since_ms)
    return {number: Found(firsts.get(number, end), waiting=number not in firsts) for number, end in ends.items()}


@dataclass(frozen=True)
class Resumption:
    place: str  # The partition, in words.
    beginning: int
    end: int
    batches: Sequence[Batch]  # Those relayed from it that still count.
    ids: str | None  # As in a note, for this relay's options.
    since: int | None
    found: Found | None  # Where --since lies, unless it has been acted on.
    skip_lost: bool

    def mark(self, noted: Mark | None, offset: int | None) -> Mark:
        """`offset` is the committed one, which another tool may have set."""
        mark = noted or self._without_note(offset)
        if mark.reached > self.end:  # The topic was made anew.
            self._accept_loss(mark.reached)
            mark = Mark.at(self.beginning, since=mark.note.since)
        if self.found and mark.note.since != self.since:
            mark = self._at_since(mark, self.found, is_first=not noted)
        if mark.start < self.beginning:
            self._accept_loss(mark.start)
            mark = mark.anew_at(self.beginning)
        return mark if mark.is_under_way else self._counting_once(mark)

    def _without_note(self, offset: int | None) -> Mark:
        if not self.batches:
            return Mark.at(self.beginning if offset is None else offset)
        if self.found and self.ids and all(batch.reading == self.ids for batch in self.batches):
            return Mark.at(self.end, ids=self.ids)
        if not self.skip_lost:
            raise InputError(
                f"{self.place} was relayed before, but its group's offsets are gone: "
                f"retract {self._batch_ids} to relay it all again, or add --skip-lost to go on from its end"
            )
        return Mark.at(self.end, since=self.since)

    def _accept_loss(self, offset: int) -> None:
        if not self.skip_lost and not self.found:
            raise InputError(
                f"{self.place} no longer has offset {offset}, so orders are lost: add --skip-lost to go on"
            )
        logger.warning("%s no longer has offset %d: going on without the orders that it lost", self.place, offset)

    def _at_since(self, mark: Mark, found: Found, is_first: bool) -> Mark:
        if found.offset > mark.start and not is_first:
            logger.warning("--since leaves out offsets %d to %d of %s", mark.start, found.offset - 1, self.place)
        logger.info("starting at offset %d of %s", found.offset, self.place)
        if found.offset != mark.start:
            mark = mark.anew_at(found.offset)
        return mark.noting(since=self.since, waiting=found.waiting)

    def _counting_once(self, mark: Mark) -> Mark:
        """An order may be sent again only under the id that it had, or once its batch no longer counts."""
        if not self.batches:
            return mark.anew_at(mark.start).noting(ids=self.ids, ids_from=0, reached=0)
        if mark.note.ids != self.ids:
            mark = mark.anew_at(mark.start).noting(ids=self.ids, ids_from=mark.reached)
        if mark.start < (mark.note.ids_from if self.ids else mark.reached):
            raise InputError(
                f"orders from offset {mark.start} of {self.place} were relayed before, and without the same "
                f"--order-id both times they would count twice: retract {self._batch_ids} first, or start later"
            )
        is_live = any(batch.id == mark.note.batch for batch in self.batches)
        return mark.on_at(mark.start) if is_live else mark.anew_at(mark.start)

    @property
    def _batch_ids(self) -> str:
        ids = sorted(batch.id for batch in self.batches)
        return f"the batch{'es' * (len(ids) > 1)} {', '.join(ids)}"
