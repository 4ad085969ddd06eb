"""What the worker's loops share."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from bloomtally.config.settings import Config
from bloomtally.counting.selection import hours_between
from bloomtally.errors import InputError, LimitError
from bloomtally.transport.channel import Channel
from bloomtally.transport.control import Control
from bloomtally.wire.control import Claim
from bloomtally.worker.metrics import Metrics


@dataclass
class Context:
    name: str
    config: Config
    channel: Channel
    control: Control
    clock: Callable[[], float]
    stopping: threading.Event
    metrics: Metrics = field(default_factory=Metrics)
    assigned: frozenset[int] | None = None  # By the consumer group; None until it has settled.

    @property
    def leading(self) -> bool:
        """Whoever holds partition 0 answers and publishes."""
        return 0 in (self.assigned or ()) and self.control.claim is not None and not self.stopping.is_set()

    @property
    def claim(self) -> Claim:
        assert self.control.claim, "no loop counts before the prefix has its claim"
        return self.control.claim

    @property
    def retracted(self) -> tuple[int, ...]:
        return tuple(sorted(int(batch, 16) for batch in self.control.retracted))

    def retention_floor(self) -> int | None:
        """The first hour that this worker's retention keeps."""
        return hours_between(None, None, self.config.worker.retention_hours(), self.clock())[0]

    def check_window(self, window: int | None) -> None:
        if window and window > (self.config.worker.retention_hours() or window):
            raise InputError(
                f"the worker keeps baskets for {self.config.worker.retention}, less than the window of "
                f"{window} hours: shorten --window, or raise worker.retention"
            )

    def item_ids(self) -> list[str]:
        """All that are announced, by number."""
        if self.control.too_many_items:
            raise LimitError(f"over {self.config.limits.items:,} items are announced: raise limits.items")
        return self.control.ids.copy()
