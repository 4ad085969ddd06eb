"""A relay's side of the prefix: its batches, and its ranges as frames."""

import logging
from collections import Counter, deque
from collections.abc import Mapping, Sequence

from bloomtally.baskets.guards.ids import check_no_stand_in
from bloomtally.baskets.vocabulary import Vocabulary
from bloomtally.client.producer.session import Session
from bloomtally.client.producer.stream import Frame, Stream, delivery_of, new_batch
from bloomtally.client.relay import format_1
from bloomtally.client.relay.lane import Lane
from bloomtally.client.relay.route import Route
from bloomtally.errors import InputError
from bloomtally.service.clock import Clock
from bloomtally.wire.control import Batch

_ORDERS_TO_JUDGE = 20  # So many orders with no item of the catalogue are not just of new products.
_IDS_TO_JUDGE = 200

logger = logging.getLogger(__name__)


class Sender:
    def __init__(self, session: Session, route: Route, clock: Clock) -> None:
        format = route.format
        self.ids = (
            session.digest("relay ids", str(format.order_id), *sorted(format.missing)) if format.order_id else None
        )
        self.view = session.control.catch_up()
        self._session = session
        self._route = route
        self._clock = clock
        self._terms = session.digest("relay", *format.terms())
        self._stream = Stream(session)
        self._vocabulary = Vocabulary(format.categories, format.missing)
        self._recent_ids: deque[str] = deque(maxlen=_IDS_TO_JUDGE)
        self._packed = 0
        self._uncategorised = 0

    def catch_up(self) -> None:
        self.view = self._session.control.catch_up()

    def batches_of(self, partition: int) -> list[Batch]:
        """Those that still count."""
        name = self._new_batch(partition).name
        relayed = (batch for batch in self.view.batches.values() if batch.name == name and batch.content)
        return [batch for batch in relayed if not self.view.is_retracted(batch.id)]

    def _new_batch(self, partition: int) -> Batch:
        """Its content marks it as a relay's."""
        batch = new_batch(self._session, "stream", f"{self._route.topic}/{partition}")
        batch.time = self._clock.now()
        batch.content = self._session.digest("relay", self._route.topic, str(partition))
        batch.reading = self.ids
        return batch

    def digest(self, lane: Lane) -> str:
        """Of how its range was read. The sizes show when compaction, or a registry, has changed what it holds."""
        if lane.mark.note.v == 1:
            return format_1.digest(self._session.key, self._route.format)
        return self._session.digest("relay range", self._terms, str(lane.pile.baskets), str(lane.pile.size))

    def prepare(self, lane: Lane) -> list[Frame]:
        """Its range's frames, with their items announced. Whatever a range can be refused for is found here."""
        batch, start = lane.mark.note.batch, lane.mark.start
        if not lane.pile.size:
            return []
        if lane.mark.note.v == 1:
            chunk = lane.pile.chunk(Vocabulary())
            self._session.announce(chunk.names)
            self._session.announce_groups(chunk.group_names)
            return list(format_1.pack(self._session, chunk, batch, start))
        chunk = lane.pile.chunk(self._vocabulary)
        self._packed += lane.pile.baskets
        self._check_catalog()
        if chunk.orders and not lane.is_replay:
            self._check_ids(chunk.orders)
        # A range has no more frames than records, so numbering them from its first offset never collides.
        packed = self._stream.pack(chunk, batch, start, cancelled=lane.pile.cancelled)
        self._stream.announce(chunk)
        return packed

    def _check_ids(self, ids: Sequence[str]) -> None:
        """All orders under an id such as "guest" would be taken for versions of one. A live range is often tiny."""
        check_no_stand_in([*self._recent_ids, *ids], "order id")
        self._recent_ids += ids

    def _check_catalog(self) -> None:
        uncategorised = len(self._vocabulary.uncategorised)
        if uncategorised == len(self._vocabulary.names) > 0 and self._packed >= _ORDERS_TO_JUDGE:
            raise InputError(
                "the catalogue has none of the orders' items: pass --catalog-item with its column of items"
            )
        if uncategorised > self._uncategorised:
            logger.warning("items with no category in the catalogue, which keep their own names: %d", uncategorised)
            self._uncategorised = uncategorised

    def send(self, ranges: Mapping[Lane, list[Frame]]) -> None:
        """Return once the broker has them all."""
        ranges = {lane: packed for lane, packed in ranges.items() if packed}
        for lane, packed in ranges.items():
            if lane.mark.note.batch not in self.view.batches:
                batch = self._new_batch(lane.partition)
                batch.id = lane.mark.note.batch
                self._session.channel.send("control", batch)
                self.catch_up()
            self._stream.send(packed)
        self._stream.flush()
        for lane, packed in ranges.items():
            # One for each batch lets a worker tell that it has frames. Segments of format 1 do not count theirs.
            if lane.mark.note.batch not in self.view.deliveries and lane.mark.note.v > 1:
                delivered = Counter(frame.partition for frame in packed)
                self._session.channel.send("control", delivery_of(self._session, lane.mark.note.batch, delivered))
                self.catch_up()
