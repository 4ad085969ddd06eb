"""A proxy that reads Kafka's protocol, to give the test broker what it lacks: SASL, ACLs, quotas and slow answers."""

import socket
import struct
from dataclasses import dataclass
from typing import Any

from kafka import errors
from kafka.protocol.api_header import ResponseClassRegistry
from kafka.protocol.metadata import ApiVersionsRequest
from kafka.protocol.sasl import SaslAuthenticateRequest, SaslHandshakeRequest

from tests.support.proxy import Proxy


def _receive(end):
    def exactly(size):
        data = b""
        while len(data) < size:
            if not (more := end.recv(size - len(data))):
                raise ConnectionError
            data += more
        return data

    return (head := exactly(4)) + exactly(int.from_bytes(head))


@dataclass
class Exchange:
    request: Any
    size: int
    broker: Any

    def __post_init__(self):
        self._kind = ResponseClassRegistry.get_response_class(self.request.header)

    def forward(self):
        """The broker's answer to the request, as it now stands."""
        self.broker.sendall(self.request.encode(header=True, framed=True))
        return self._kind.decode(_receive(self.broker), header=True, framed=True)

    def answer(self, **fields):
        return self._kind(**fields)


class Front(Proxy):
    """`handlers` maps a class of request to a function from its Exchange to the response."""

    def __init__(self, broker, tls=None):
        self.handlers = {}
        self.accepts = None  # With SASL: each mechanism's judge of a client's first message.
        super().__init__(broker.port, tls)
        self.address = broker.address
        self.client = {"proxy_url": self.url}

    def _pump(self, client, broker, _selector):
        session = _SaslSession(self.accepts)
        while True:
            frame = _receive(client)
            key, version, correlation = struct.unpack_from(">hhi", frame, 4)
            handlers = session.handlers() or self.handlers
            kind = next((kind for kind in handlers if key == kind.API_KEY), None)
            if kind:
                request = kind.decode(frame, version=version, header=True, framed=True)
                request.API_VERSION = version
                response = handlers[kind](Exchange(request, len(frame), broker))
                response.with_header(correlation)
                if session.is_refused:  # As from Kafka, the refusal and the hang-up come as one.
                    client.sendall(response.encode(header=True, framed=True), getattr(socket, "MSG_MORE", 0))
                    return
                client.sendall(response.encode(header=True, framed=True))
            elif session.is_open:
                broker.sendall(frame)
                client.sendall(_receive(broker))
            else:
                return  # As Kafka does.


class _SaslSession:
    def __init__(self, accepts):
        self._accepts = accepts
        self.is_open = not accepts
        self.is_refused = False

    def handlers(self):
        steps = {
            ApiVersionsRequest: self._versions,
            SaslHandshakeRequest: self._handshake,
            SaslAuthenticateRequest: self._authenticate,
        }
        return None if self.is_open else steps

    def _versions(self, exchange):
        response = exchange.forward()
        for kind in (SaslHandshakeRequest, SaslAuthenticateRequest):
            response.api_keys.append(response.ApiVersion(api_key=kind.API_KEY, min_version=0, max_version=1))
        return response

    def _handshake(self, exchange):
        self._judge = self._accepts.get(exchange.request.mechanism)
        self.is_refused = not self._judge
        code = errors.UnsupportedSaslMechanismError.errno if self.is_refused else 0
        return exchange.answer(error_code=code, mechanisms=list(self._accepts))

    def _authenticate(self, exchange):
        self.is_open = self._judge(bytes(exchange.request.auth_bytes).decode())
        if self.is_open:
            return exchange.answer(error_code=0, auth_bytes=b"")
        self.is_refused = True
        code = errors.SaslAuthenticationFailedError.errno
        return exchange.answer(error_code=code, error_message="Authentication failed", auth_bytes=b"")
