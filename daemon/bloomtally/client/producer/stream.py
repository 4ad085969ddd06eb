"""Chunks of one source, whose names only grow, as sealed frames on `transactions`."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np

from bloomtally import limits
from bloomtally.baskets.chunk import Baskets
from bloomtally.client.producer.session import Session
from bloomtally.counting.filters import item_id
from bloomtally.encoding.encoder import Encoder, tags_of
from bloomtally.encoding.portions import cancellations, portions
from bloomtally.errors import InputError
from bloomtally.transport.channel import Outbox
from bloomtally.wire import frames
from bloomtally.wire.control import Batch, Delivery
from bloomtally.wire.envelope import new_id
from bloomtally.wire.seals import FrameSealer

# A worker matches a segment against the items that its frames list. With fewer hashes than this, false matches would
# then depend on how frames fall into segments, and a counter could take off more than it had added.
_LISTING_HASHES = 32


class Frame(NamedTuple):
    partition: int
    plaintext: bytes


def new_batch(session: Session, kind: Literal["file", "stream"], name: str) -> Batch:
    if len(spelled := name.encode(errors="replace")) > limits.NAME_BYTES:
        raise InputError(f"a batch's name may have {limits.NAME_BYTES:,} bytes: give a shorter --name")
    return Batch(id=new_id(), kind=kind, name=session.names.seal(spelled.decode()), time=time.time())


def delivery_of(session: Session, batch: str, delivered: Counter[int], baskets: int | None = None) -> Delivery:
    """Once the broker has acknowledged that many frames on each partition."""
    ends = session.channel.offsets(session.claim.partitions)
    return Delivery(batch=batch, frames=tuple(delivered[at] for at in range(len(ends))), ends=ends, baskets=baskets)


class Stream:
    """Sending the same chunk with the same numbers again is harmless: workers drop the repeat."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._topic = session.channel.topic("transactions")
        self._encoder = Encoder(session.key)
        self._sealer = FrameSealer(session.key, self._topic)
        self._outbox = Outbox(session.channel.log)
        self._ids = bytearray()  # Of the names seen so far, by their index.
        self._announced = 0
        self._announced_groups = 0

    def pack(
        self, chunk: Baskets, batch: str, sequence: int, hour: int = 0, cancelled: Sequence[str] = ()
    ) -> list[Frame]:
        """Frames that are numbered on from `sequence`. There are never more of them than baskets and cancellations."""
        key, partitions = self._session.key, self._session.claim.partitions
        self._session.check_items(len(chunk.names))
        encoded = self._encoder.encode(chunk, hour)
        self._ids += bytes.fromhex("".join(map(item_id, self._encoder.positions[len(self._ids) // 8 :])))
        number = int(batch, 16)
        packed = []
        for portion in chain(portions(chunk, encoded, partitions), cancellations(tags_of(key, cancelled), partitions)):
            listed = np.frombuffer(self._ids, "<u8")[portion.items] if key.hashes >= _LISTING_HASHES else None
            partition = (number + sequence) % partitions if portion.partition is None else portion.partition
            packed.append(Frame(partition, frames.pack(portion.filters, listed, number, sequence)))
            sequence += 1
        return packed

    def announce(self, chunk: Baskets) -> None:
        """The items and groups of a packed chunk and of all before it. They must be there before its baskets count."""
        first, stop = self._announced, len(chunk.names)
        self._session.announce(chunk.names[first:stop], self._encoder.positions[first:stop])
        self._announced = stop
        self._session.announce_groups(chunk.group_names[self._announced_groups :])
        self._announced_groups = len(chunk.group_names)

    def send(self, packed: Iterable[Frame]) -> None:
        """Start sending."""
        for partition, plaintext in packed:
            self._outbox.append(self._topic, partition, None, self._sealer.seal(partition, plaintext))

    def flush(self) -> None:
        self._outbox.flush()
