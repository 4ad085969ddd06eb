"""Records that were set aside. However many come, they take one entry for each partition and reason."""

import logging
import threading

from msgspec.structs import replace

from bloomtally.transport.channel import Channel
from bloomtally.transport.topics import Role
from bloomtally.wire.reasons import REASONS
from bloomtally.wire.replies import Reject
from bloomtally.worker.metrics import Metrics

logger = logging.getLogger(__name__)


class Rejects:
    """Any thread may add, under the lock."""

    def __init__(self, channel: Channel, metrics: Metrics) -> None:
        self._channel = channel
        self._metrics = metrics
        self._lock = threading.Lock()
        self._tally: dict[tuple[Role, int, str], Reject] = {}

    def add(self, role: Role, partition: int, offset: int, reason: str) -> None:
        self._metrics.rejects.labels(reason).inc()
        with self._lock:
            known = self._tally.get((role, partition, reason))
            self._tally[role, partition, reason] = (
                replace(known, last=offset, records=known.records + 1)
                if known
                else Reject(topic=role, partition=partition, reason=reason, first=offset, last=offset, records=1)
            )

    def report(self) -> None:
        """Log them, and write them to `rejects`."""
        with self._lock:
            rejects = list(self._tally.values())
            self._tally = {}
        for reject in rejects:
            place = f"{reject.topic} partition {reject.partition} offset {reject.first}"
            logger.warning("rejected %d records, the first at %s: %s", reject.records, place, REASONS[reject.reason])
        self._channel.send("rejects", *rejects)
