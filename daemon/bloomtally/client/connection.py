"""A client's hold on one prefix."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from os import PathLike
from typing import Self

from msgspec.structs import replace

from bloomtally.config.settings import Config, load_config
from bloomtally.encoding.key_files import KeySource, load_key
from bloomtally.encoding.keys import Kind
from bloomtally.errors import BrokerError, WorkerError
from bloomtally.transport.channel import Channel
from bloomtally.transport.log import Log
from bloomtally.transport.tail import Tail
from bloomtally.wire.replies import Reply, ReplyMessage, Status
from bloomtally.wire.requests import Gap, Request, StatusRequest

type ConfigSource = Config | str | PathLike[str] | None

WORKER_SECONDS = 8.0  # Any running worker acknowledges a request well within this.
_STRAGGLER_SECONDS = 0.6


def connect(config: Config) -> Log:
    from bloomtally.transport.kafka import KafkaLog

    return KafkaLog(config.kafka)


class Connection:
    """`config` is a YAML file; `log` stands in for Kafka, as a MemoryLog does in tests."""

    KINDS: tuple[Kind, ...] = ("worker", "owner")  # The keys that will do.

    def __init__(
        self,
        key: KeySource,
        bootstrap: str | None = None,
        *,
        prefix: str | None = None,
        config: ConfigSource = None,
        log: Log | None = None,
    ) -> None:
        self.key = load_key(key).require(*self.KINDS)
        if not isinstance(config, Config):
            config = load_config(config, kafka={"bootstrap": bootstrap, "prefix": prefix})
        elif bootstrap or prefix:
            kafka = config.kafka
            config = replace(
                config,
                kafka=replace(kafka, bootstrap=bootstrap or kafka.bootstrap, prefix=prefix or kafka.prefix),
            )
        self.config = config
        self.channel = Channel(log or connect(config), config.kafka.prefix, self.key)
        self._owns_log = log is None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._owns_log:
            self.channel.log.close()

    @contextmanager
    def request(self, request: Request) -> Iterator[Iterator[Reply | None]]:
        """Its replies as they come, with None while there is none. The request is deleted afterwards."""
        with closing(Tail[ReplyMessage](self.channel, "replies", ReplyMessage)) as tail:
            tail.skip()
            keys = self.channel.send("control", replace(request, after=self.channel.end("control")))
            try:
                yield _replies(tail, request)
            finally:
                with suppress(BrokerError):
                    self.channel.delete("control", keys)

    def no_worker(self) -> WorkerError:
        return WorkerError(
            f"no worker answered on {self.channel.prefix}: start one with `bloomtally run`, or check --prefix and --key"
        )

    def status(self, accept: list[Gap] | None = None, patience: float = WORKER_SECONDS) -> list[Status]:
        """From every worker that answers. It stops waiting soon after all partitions are spoken for."""
        self.channel.require("control", "replies")
        request = StatusRequest(timeout=60, accept=accept or [])
        found: dict[str, Status] = {}
        with self.request(request) as replies:
            until = time.monotonic() + patience
            for reply in replies:
                if isinstance(reply, Status):
                    found[reply.worker] = reply
                    held = {held.partition for status in found.values() for held in status.partitions}
                    whole = len(held) >= reply.claimed
                    until = time.monotonic() + (_STRAGGLER_SECONDS if whole else 2.0)
                if time.monotonic() > until:
                    break
        if not found:
            raise self.no_worker()
        return [found[worker] for worker in sorted(found)]


def _replies(tail: Tail[ReplyMessage], request: Request) -> Iterator[Reply | None]:
    started = time.monotonic()
    while True:
        yield from tail.messages(f"reply/{request.id}")
        yield None
        time.sleep(min(0.1, 0.002 + (time.monotonic() - started) / 30))
