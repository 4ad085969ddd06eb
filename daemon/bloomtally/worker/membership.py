"""The group's thread: it takes part in the consumer group, and publishes which partitions are held here."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from bloomtally.errors import BrokerError
from bloomtally.transport.log import Fenced
from bloomtally.worker.setting import Setting

_COMMIT_SECONDS = 5.0


@dataclass(frozen=True)
class Assignment:
    partitions: frozenset[int] = frozenset()
    settled: bool = False  # Not until the group has shared the partitions out.

    @property
    def leading(self) -> bool:
        """Whoever holds partition 0 answers and publishes."""
        return 0 in self.partitions


class Membership:
    def __init__(self, setting: Setting) -> None:
        self.assignment = Assignment()
        self._setting = setting
        self._committed: Mapping[int, int] = {}
        self._commit_at = 0.0
        channel = setting.channel
        self._member = channel.log.join(channel.topic("transactions"), f"{channel.prefix}.workers", setting.name)

    def step(self, progress: Mapping[int, int], on_change: Callable[[], None]) -> bool:
        held = self._member.poll(0.3)
        assignment = Assignment() if held is None else Assignment(held, settled=True)
        if assignment != self.assignment:
            self.assignment = assignment
            on_change()
        self._show(progress)
        return True

    def _show(self, progress: Mapping[int, int]) -> None:
        """Only for the tools that watch a group's lag: the manifest is what a restart trusts."""
        now = self._setting.clock.steady()
        if not progress or progress == self._committed or now < self._commit_at:
            return
        self._commit_at = now + _COMMIT_SECONDS
        try:
            self._member.commit({partition: (offset, "") for partition, offset in progress.items()})
        except Fenced:
            raise
        except BrokerError:
            return
        self._committed = progress

    def close(self, leave: bool) -> None:
        with suppress(BrokerError):
            self._member.close(leave)
