"""Writes that wait as long as a quota holds them back, and no longer than they must for a broker that is gone."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from kafka import KafkaProducer, TopicPartition, errors

from bloomtally.errors import BrokerError
from bloomtally.transport.kafka.causes import Leaderless
from bloomtally.transport.kafka.network import Network

# The library times a write from when it was queued, however well the queue moves. `Writer` does the timing instead.
_NEVER_MS = 10**12


class _ProducerNetwork(Network):
    throttled = 0.0  # When a broker was last seen to hold writes back for a quota. The sender's thread writes it.

    def connection_delay(self, node_id: int) -> float:
        """The milliseconds that the sender idles for a broker that is not ready. The library's 0 spins a core."""
        if self.throttle_delay(node_id):
            self.throttled = time.monotonic()
        return 20


class Writer:
    """One idempotent producer, which threads may share. Its first failure ends it, and every write still queued."""

    def __init__(self, options: Mapping[str, Any], first_topic: str) -> None:
        self.failure: BrokerError | None = None
        self._patience = options["delivery_timeout_ms"] / 1000
        # A throttling broker reads nothing more for a while, so a second request would time out unread.
        self._network = _ProducerNetwork({"max_in_flight_requests_per_connection": 1, **options}, first_topic)
        self._producer = self._network.client(KafkaProducer, delivery_timeout_ms=_NEVER_MS)
        # Its own handler would close it at exit before a bloomtally.Producer has sent what is still waiting.
        self._producer._unregister_cleanup()

    def append(self, topic: str, partition: int, key: bytes | None, value: bytes | None) -> Callable[[], int]:
        try:
            future = self._producer.send(topic, value, key, partition=partition)
        except ValueError as error:
            raise BrokerError(f"{topic} has no partition {partition}: run `bloomtally doctor`") from error
        except errors.KafkaError as error:
            raise self._fail(topic, error) from error

        def acknowledged() -> int:
            try:
                return self._await(future, TopicPartition(topic, partition))
            except errors.KafkaError as error:
                raise self._fail(topic, error) from error

        return acknowledged

    def _await(self, future: Any, place: Any) -> int:
        began = time.monotonic()
        while not future.is_done:
            if time.monotonic() > max(began, self._network.throttled) + self._patience:
                raise self._timed_out(place)
            with suppress(errors.KafkaError):
                future.get(0.2)
        return int(future.get().offset)

    def _timed_out(self, place: Any) -> Exception:
        if self._network.cluster.leader_for_partition(place) == -1:
            return Leaderless(place.partition)
        return errors.KafkaTimeoutError(
            f"partition {place.partition} took no write for {self._patience:g} s, "
            "so its leader is away or too few of its copies are in step"
        )

    def _fail(self, topic: str, error: Exception) -> BrokerError:
        """Writes that the first failure ends are told of that one."""
        failure = self.failure = self.failure or self._network.explained(f"write to {topic}", error)
        self.close()
        return BrokerError(str(failure))

    def close(self) -> None:
        # The library's close() raises while writes are queued, and would go on to send them after newer ones.
        self._producer._sender.force_close()
        with suppress(errors.KafkaError):
            self._producer.close(timeout=0)
