"""An owner's key on a prefix: claiming it, announcing items, and writing frames."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

from bloomtally.baskets.chunk import Baskets
from bloomtally.client.connection import ConfigSource, Connection
from bloomtally.counting.filters import item_id
from bloomtally.encoding.encoder import Encoder, positions_of
from bloomtally.encoding.keys import ReaderKey, load_key, require_owner
from bloomtally.encoding.labels import Sealer
from bloomtally.errors import InputError, LimitError
from bloomtally.native.arrays import Positions
from bloomtally.transport.channel import Outbox
from bloomtally.transport.control import Control
from bloomtally.transport.log import Log
from bloomtally.wire import frames
from bloomtally.wire.control import Claim, Item
from bloomtally.wire.envelope import new_id


def key_from(key: ReaderKey | str | PathLike[str]) -> ReaderKey:
    return key if isinstance(key, ReaderKey) else load_key(Path(key))


class Session(Connection):
    def __init__(
        self,
        key: ReaderKey | str | PathLike[str],
        bootstrap: str | None = None,
        *,
        prefix: str | None = None,
        config: ConfigSource = None,
        log: Log | None = None,
    ) -> None:
        self.key = require_owner(key_from(key))
        super().__init__(bootstrap, prefix=prefix, config=config, log=log)
        self.labels, self.batch_names = Sealer(self.key.label_key), Sealer(self.key.subkey("batch name"))
        self.control = Control(self.channel, self.config.limits.items)
        self._announced: set[str] = set()
        try:
            self.claim = self._claim()
        except BaseException:
            self.close()
            raise

    def _claim(self) -> Claim:
        channel, key = self.channel, self.key
        channel.require("control", "transactions")
        self.control.catch_up(until_claimed=True)
        if self.control.claim is None:
            partitions = channel.log.partitions(channel.topic("transactions"))
            channel.send("control", Claim(key=key.id, id=new_id(), hashes=key.hashes, partitions=partitions))
            self.control.catch_up(until_claimed=True)
        claim = self.control.claim
        if claim is None or claim.key != key.id:
            raise InputError(
                f"the prefix {channel.prefix} belongs to the key {claim and claim.key}, and this is the key {key.id}: "
                "use that key, or a new --prefix"
            )
        return claim

    def close(self) -> None:
        self.control.close()
        super().close()

    def id_of(self, name: str) -> str:
        return item_id(positions_of(self.key, [name])[0])

    def announce(self, names: Sequence[str], positions: Positions | None = None) -> list[str]:
        """Make sure that the broker has these items, and return their ids."""
        positions = positions_of(self.key, names) if positions is None else positions
        ids = list(map(item_id, positions))
        if not self._announced.issuperset(ids):
            self.control.catch_up()
        new = [at for at, name in enumerate(ids) if name not in self._announced and name not in self.control.numbers]
        if new and len(self.control.ids) + len(new) > self.config.limits.items:
            raise LimitError(
                f"the prefix would have over {self.config.limits.items:,} items: check which column --item names, "
                "or raise limits.items for owners and workers"
            )
        if new:
            items = (
                Item(key=self.key.id, positions=positions[at].tolist(), label=self.labels.seal(names[at])) for at in new
            )
            self.channel.send("control", *items)
        self._announced.update(ids)
        return ids

    def ids_of(self, sets: Iterable[Sequence[str]] | None) -> list[list[str]] | None:
        """Listed candidates as unions of announced filters."""
        if sets is None:
            return None
        sets = list(sets)
        names = sorted({name for itemset in sets for name in itemset})
        ids = dict(zip(names, self.announce(names), strict=True))
        return [[ids[name] for name in itemset] for itemset in sets]


class Stream:
    """Frames from one source of chunks, whose names only grow. Writing a chunk again is harmless."""

    def __init__(self, session: Session) -> None:
        self._session, self._encoder = session, Encoder(session.key)
        self._outbox = Outbox(session.channel.log)
        self._announced = 0

    def write(self, chunk: Baskets, batch: str, sequence: int, hour: int = 0) -> int:
        """Start sending, and return the next sequence number. No frame goes before its items are acknowledged."""
        session, filters = self._session, self._encoder.encode(chunk, hour)
        if (known := len(chunk.names)) > self._announced:
            session.announce(chunk.names[self._announced : known], self._encoder.positions[self._announced : known])
            self._announced = known
        topic, number = session.channel.topic("transactions"), int(batch, 16)
        for frame in frames.pack(filters, session.key.id, number, sequence):
            self._outbox.append(topic, frames.partition_of(number, sequence, session.claim.partitions), None, frame)
            sequence += 1
        return sequence

    def flush(self) -> None:
        self._outbox.flush()
