"""Folders of partitions that are held elsewhere now: deleted if Kafka could rebuild them, and otherwise kept tidy."""

import shutil
from collections.abc import Callable

from bloomtally.store.partition import PartitionStore
from bloomtally.wire.view import View
from bloomtally.worker.ingest.partition import source_of
from bloomtally.worker.ingest.upkeep import Terms, Upkeep
from bloomtally.worker.setting import Setting

_GRACE_SECONDS = 3600.0  # In case the partition comes back.


class Dormant:
    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._since: dict[int, float] = {}
        self._looked: object = None

    def tidy(self, partitions: set[int], view: View, terms: Terms, open_store: Callable[[int], PartitionStore]) -> None:
        now = self._setting.clock.steady()
        self._since = {partition: self._since.get(partition, now) for partition in partitions}
        expired = {partition for partition, since in self._since.items() if now - since > _GRACE_SECONDS}
        if self._looked == (state := (partitions, expired, terms)):
            return
        channel = self._setting.channel
        for partition, end in channel.log.ends(channel.topic("transactions"), partitions).items():
            store = open_store(partition)
            source = source_of(self._setting, view, partition, end)
            if partition in expired and source.can_rebuild(store) and not source.gap(store):
                shutil.rmtree(store.folder)
                continue
            upkeep = Upkeep(store)
            while upkeep.step(terms):
                pass
        self._looked = state
