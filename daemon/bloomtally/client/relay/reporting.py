"""What a relay tells its operator: metrics, and each order that it could not read."""

import logging
from collections.abc import Callable, Iterable
from typing import Any

import msgspec
from prometheus_client import CollectorRegistry, Counter, Gauge, ProcessCollector

from bloomtally.client.relay.rejects import REASONS, Reject
from bloomtally.transport.channel import Outbox
from bloomtally.transport.log import Log

logger = logging.getLogger(__name__)


class Reporter:
    def __init__(self, source: Log, reject_topic: str | None, is_ready: Callable[[], bool]) -> None:
        self._source = source
        self._reject_topic = reject_topic
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        named: dict[str, Any] = {"namespace": "bloomtally_relay", "registry": self.registry}
        self.orders = Counter("orders_total", "Orders sent as filters.", **named)
        self.cancellations = Counter("cancellations_total", "Cancellations sent.", **named)
        self.lag = Gauge("lag_records", "Orders not sent yet.", **named)
        Gauge("ready", "1 while /readyz passes.", **named).set_function(is_ready)
        self._rejects = Counter("rejects_total", "Orders that could not be read.", ["reason"], **named)
        for reason in REASONS:
            self._rejects.labels(reason)

    def reject(self, rejects: Iterable[Reject]) -> None:
        outbox = Outbox(self._source)
        for reject in rejects:
            logger.warning("cannot read %s", reject)
            self._rejects.labels(reject.reason).inc()
            if self._reject_topic:
                outbox.append(self._reject_topic, 0, reject.record_key, msgspec.json.encode(reject))
        outbox.flush()
