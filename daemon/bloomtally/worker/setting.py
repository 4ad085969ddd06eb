"""What a worker is given at its start. None of it changes afterwards."""

import threading
from dataclasses import dataclass

from bloomtally.config.settings import Config
from bloomtally.service.clock import Clock
from bloomtally.transport.channel import Channel
from bloomtally.worker.metrics import Metrics
from bloomtally.worker.rejects import Rejects


@dataclass(frozen=True)
class Setting:
    name: str
    config: Config
    channel: Channel
    clock: Clock
    metrics: Metrics
    rejects: Rejects
    stopping: threading.Event
