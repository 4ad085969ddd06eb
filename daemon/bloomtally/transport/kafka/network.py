"""One client's connections, which know why they failed. The library itself only logs that, and times out."""

import random
import socket
import ssl
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from kafka import errors
from kafka.net.compat import KafkaNetClient
from kafka.net.manager import KafkaConnectionManager
from kafka.net.selector import NetworkSelector

from bloomtally.errors import BrokerError
from bloomtally.transport.kafka import causes
from bloomtally.transport.kafka.causes import Cause
from bloomtally.transport.log import OutOfRange

_PIECE_BYTES = 1 << 18  # More than a TLS record, so that nothing stays behind where epoll cannot see it.
_PIECES = 16
_UNREACHED = (
    errors.IllegalSaslStateError,
    errors.KafkaConnectionError,
    errors.KafkaProtocolError,
    errors.KafkaTimeoutError,
    errors.NodeNotReadyError,
    errors.SaslAuthenticationFailedError,
    errors.UnsupportedSaslMechanismError,
)


def _address(broker: Any) -> str:
    return f"{broker.host}:{broker.port}"


def _receive(connection: socket.socket) -> tuple[bytes, Exception | None]:
    """In place of the library's reading, which waits for the GIL after every 4 kB.

    That also drops an answer that comes together with a hang-up, which is how Kafka refuses a password.
    """
    pieces: list[bytes] = []
    error: Exception | None = errors.KafkaConnectionError("socket disconnected")
    try:
        while len(pieces) < _PIECES and (piece := connection.recv(_PIECE_BYTES)):
            pieces.append(piece)
    except BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError:
        error = None
    except OSError as failure:
        error = errors.KafkaConnectionError(failure)
    return b"".join(pieces), None if pieces else error  # The next read finds the hang-up again.


class _Connections(KafkaConnectionManager):  # type: ignore[misc]
    """Only the client's I/O thread writes here."""

    def __init__(self, loop: Any, options: Mapping[str, Any]) -> None:
        super().__init__(loop, **options)
        self.failures: dict[str, Cause] = {}  # By address, until a connection to it opens.
        # The library drops this option on the way, and would make a deleted topic anew just by asking for it.
        self.cluster.config["allow_auto_create_topics"] = False

    def get_connection(self, node_id: Any, **how: Any) -> Any:
        if not self.bootstrapped:
            failures = [self.failures.get(_address(broker)) for broker in self.cluster.bootstrap_brokers()]
            if all(cause and cause.is_final for cause in failures):
                raise errors.KafkaConnectionError
        return super().get_connection(node_id, **how)

    def least_loaded_node(self) -> Any:
        """When every known broker is away or throttled, ask where the client first asked."""
        node = super().least_loaded_node()
        return random.choice(self.cluster.bootstrap_brokers()).node_id if node is None else node

    async def _build_transport(self, node: Any, **how: Any) -> Any:
        transport = await super()._build_transport(node, **how)
        transport._sock_recv = lambda: _receive(transport._sock)
        return transport

    async def _connect(self, node: Any, conn: Any, timeout_at: float, **how: Any) -> None:
        address = _address(node)

        def failed(error: BaseException) -> None:
            # The last try is cut short by the deadline, and must not hide what earlier ones found.
            if address not in self.failures or time.monotonic() < timeout_at:
                self.failures[address] = causes.of_connecting(error, self.config, reached=conn.parser is not None)

        def lost(error: BaseException) -> None:
            hung_up = isinstance(error, errors.KafkaConnectionError)
            if hung_up and not self.bootstrapped and not conn.sasl_enabled:
                self.failures[address] = causes.WANTS_SASL

        def opened(_: object) -> None:
            self.failures.pop(address, None)
            conn.close_future.add_errback(lost)

        # The library's TLS handshake has no time limit.
        limit = self._net.call_at(timeout_at, lambda: conn.close(errors.KafkaTimeoutError()))
        conn.init_future.add_callback(opened).add_errback(failed).add_both(lambda _: self._net.cancel(limit))
        await super()._connect(node, conn, timeout_at=timeout_at, **how)


class Network(KafkaNetClient):  # type: ignore[misc]
    """Making one reaches Kafka, or raises a BrokerError that says why not."""

    def __init__(self, options: Mapping[str, Any], topic: str | None = None) -> None:
        """It learns where `topic` is as it connects. Asking for a topic just afterwards costs a pause of 0.1 s."""
        self._options = options
        self.loop = NetworkSelector(**options)
        self._connections = _Connections(self.loop, options)
        super().__init__(self.loop, self._connections)
        if topic:
            self.cluster._topics.add(topic)
        try:
            with self.translated("reach Kafka"):
                self._connections.bootstrap(options["bootstrap_timeout_ms"])
        except BaseException:
            self.close()
            raise

    def client(self, kind: Any, **extra: Any) -> Any:
        """One of the library's three clients. It takes these connections over, and closes them with itself."""
        options = {name: value for name, value in self._options.items() if name in kind.DEFAULT_CONFIG}
        try:
            with self.translated("start a Kafka client"):
                return kind(**options | extra, kafka_client=lambda **_: self)
        except BaseException:
            self.close()
            raise

    @contextmanager
    def translated(self, doing: str) -> Iterator[None]:
        try:
            yield
        except (errors.KafkaError, OSError) as error:
            raise self.explained(doing, error) from error

    def explained(self, doing: str, error: Exception) -> BrokerError:
        if isinstance(error, errors.OffsetOutOfRangeError):
            return OutOfRange(f"Kafka does not have the records needed to {doing}")
        if causes.is_denial(error):
            return BrokerError(f"Kafka does not allow this user to {doing}: see the ACLs in docs/operating.md")
        cause = self._why_unreached(error) if isinstance(error, _UNREACHED) else causes.of_refusal(error)
        return BrokerError(f"cannot {doing}: {cause}")

    def _why_unreached(self, error: Exception) -> str:
        addresses: dict[str, list[str]] = {}
        for address, cause in sorted(self._connections.failures.copy().items()):
            addresses.setdefault(cause.text, []).append(address)
        found = "; ".join(f"at {','.join(places)} {text}" for text, places in addresses.items())
        return found or f"{causes.detail(error)}: check the brokers, or raise kafka.timeout"
