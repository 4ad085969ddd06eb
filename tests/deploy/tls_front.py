"""Mutual TLS before the test broker, which has none: a CONNECT proxy on loopback that ends the TLS."""

import select
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer

from tests.deploy.support import run


def _self_signed(folder, name):
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    subject = ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
    run(
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "ed25519",
        "-nodes",
        *subject,
        "-out",
        certificate,
        "-keyout",
        key,
    )
    return certificate, key


def _shuttle(one, other):
    while True:
        for source in select.select([one, other], [], [])[0]:
            if not (data := source.recv(1 << 16)):  # Over a TLS record's size, so none waits unseen.
                return
            (other if source is one else one).sendall(data)


@contextmanager
def tls_front(broker, folder):
    """Its URL. It leaves ca.crt, user.crt and user.key in the folder, and lets in only that user."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*_self_signed(folder, "ca"))
    context.load_verify_locations(_self_signed(folder, "user")[0])
    context.verify_mode, context.num_tickets = ssl.CERT_REQUIRED, 0
    host, _, port = broker.rpartition(":")

    class Handler(StreamRequestHandler):
        def handle(self):
            while self.rfile.readline().strip():
                pass
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            with (
                suppress(OSError),
                context.wrap_socket(self.connection, server_side=True) as client,
                socket.create_connection((host, int(port))) as upstream,
            ):
                _shuttle(client, upstream)

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_address[1]}"
        server.shutdown()
