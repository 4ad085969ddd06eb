"""An HTTP CONNECT proxy on loopback, in front of one test broker. It can end TLS, and it can misbehave."""

import contextlib
import selectors
import socket
import threading

PRODUCE = b"\0\0"  # The API key that follows a request's length.


class Proxy:
    def __init__(self, broker_port, tls=None):
        self._broker_port, self._tls = broker_port, tls
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._clients = set()
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.acknowledgements_to_drop = self.dropped = 0
        self.refusing = False
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=[self._listener.accept()[0]], daemon=True).start()

    def _serve(self, client):
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            stack.enter_context(client)
            request = b""
            while not request.endswith(b"\r\n\r\n") and (byte := client.recv(1)):
                request += byte
            if self.refusing:
                return
            # Whatever was asked for, it only ever connects to its own broker.
            broker = stack.enter_context(socket.create_connection(("127.0.0.1", self._broker_port)))
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            if self._tls:
                client = stack.enter_context(self._tls.wrap_socket(client, server_side=True))
            self._clients.add(client)
            stack.callback(self._clients.discard, client)
            self._pump(client, broker, stack.enter_context(selectors.DefaultSelector()))

    def _pump(self, client, broker, selector):
        for end, other in ((client, broker), (broker, client)):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            selector.register(end, selectors.EVENT_READ, other)
        producing = False
        while True:
            for key, _ in selector.select():
                if not (data := key.fileobj.recv(1 << 16)):
                    return
                if key.fileobj is client:
                    producing = producing or data[4:6] == PRODUCE
                elif producing and self.acknowledgements_to_drop > 0:
                    self.acknowledgements_to_drop -= 1
                    self.dropped += 1
                    return
                key.data.sendall(data)

    def cut(self):
        for client in self._clients.copy():
            with contextlib.suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()
