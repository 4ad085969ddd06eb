"""A producer's or the owner's key on a prefix: claiming it, and announcing items."""

from collections.abc import Iterable, Sequence

from bloomtally.client.connection import ConfigSource, Connection
from bloomtally.counting.filters import item_id
from bloomtally.encoding.encoder import positions_of
from bloomtally.encoding.key_files import KeySource
from bloomtally.encoding.keys import Kind, keyed_hash
from bloomtally.encoding.labels import Sealer
from bloomtally.errors import LimitError
from bloomtally.native.arrays import Positions
from bloomtally.transport.control import Control
from bloomtally.transport.log import Log
from bloomtally.wire.control import Item, announcements


class Session(Connection):
    KINDS: tuple[Kind, ...] = ("producer", "owner")

    def __init__(
        self,
        key: KeySource,
        bootstrap: str | None = None,
        *,
        prefix: str | None = None,
        config: ConfigSource = None,
        log: Log | None = None,
    ) -> None:
        super().__init__(key, bootstrap, prefix=prefix, config=config, log=log)
        self.labels = Sealer(self.key["label"])
        self.names = Sealer(self.key["batch name"])  # Of batches, groups and readers, which no reader needs.
        self.control = Control(self.channel, self.config.limits.items)
        self._announced: set[str] = set()
        self._groups: set[str] = {""}
        try:
            self.channel.require("control", "transactions")
            self.claim = self.control.claim()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.control.close()
        super().close()

    def digest(self, *parts: str) -> str:
        """A keyed id for some texts. Each has its length in front, so no two lists give the same bytes."""
        data = b"".join(
            len(text).to_bytes(4, "little") + text for text in (part.encode(errors="replace") for part in parts)
        )
        return keyed_hash(self.key["batch"], data, 8).hex()

    def id_of(self, name: str) -> str:
        return item_id(positions_of(self.key, [name])[0])

    def check_items(self, items: int) -> None:
        if items > self.config.limits.items:
            raise LimitError(
                f"the prefix would have over {self.config.limits.items:,} items: check which column --item names, "
                "or raise limits.items for owners and workers"
            )

    def announce(self, names: Sequence[str], positions: Positions | None = None) -> list[str]:
        """Make sure that the broker has these items, and return their ids."""
        positions = positions_of(self.key, names) if positions is None else positions
        ids = list(map(item_id, positions))
        if new := [at for at, name in enumerate(ids) if name not in self._announced]:
            known = self.control.catch_up().items
            new = [at for at in new if ids[at] not in known]
            self.check_items(len(known) + len(new) if new else 0)
            items = [Item(positions[at].tolist(), self.labels.seal(names[at])) for at in new]
            self.channel.send("control", *announcements(items, {}))
            self._announced.update(ids)
        return ids

    def announce_groups(self, names: Sequence[str]) -> None:
        """So that the owner can read back which groups there are."""
        if new := {f"{self.key.group_tag(name):016x}": name for name in names if name not in self._groups}:
            known = self.control.catch_up().groups
            labels = {tag: self.names.seal(name) for tag, name in new.items() if tag not in known}
            self.channel.send("control", *announcements([], labels))
            self._groups.update(names)

    def ids_of(self, sets: Iterable[Sequence[str]] | None) -> list[list[str]] | None:
        """Listed candidates as unions of announced filters."""
        if sets is None:
            return None
        sets = list(sets)
        names = sorted({name for itemset in sets for name in itemset})
        ids = dict(zip(names, self.announce(names), strict=True))
        return [[ids[name] for name in itemset] for itemset in sets]
