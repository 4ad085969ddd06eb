"""Running a service until SIGTERM, with /metrics, /healthz and /readyz, and systemd's notifications."""

import contextlib
import ctypes
import json
import logging
import os
import resource
import signal
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Protocol

from prometheus_client import CollectorRegistry
from prometheus_client.exposition import choose_encoder

from bloomtally.errors import InputError
from bloomtally.service.loops import Loops

_M_ARENA_MAX = -8

logger = logging.getLogger(__name__)


class Service(Protocol):
    loops: Loops
    registry: CollectorRegistry

    def start(self) -> None: ...

    def readiness(self) -> tuple[list[str], dict[str, Any]]:
        """Why it is not ready, if it is not, and what else /readyz should show."""

    def stop(self) -> None: ...


def _listen(service: Service, address: str) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            path, kind = self.path.partition("?")[0], "application/json"
            if path == "/metrics":
                encode, kind = choose_encoder(self.headers.get("Accept", ""))
                status, body = 200, encode(service.registry)
            elif path in ("/healthz", "/readyz"):
                hung = [f"the {name} loop hangs" for name in service.loops.hung()]
                problems, shown = service.readiness() if path == "/readyz" else ([], {})
                status = 503 if (problems := hung + problems) else 200
                body = json.dumps({"ok": not problems, "problems": problems, **shown}).encode() + b"\n"
            else:
                return self.send_error(404, "Try /metrics, /healthz or /readyz")
            with contextlib.suppress(ConnectionError):
                self.send_response(status)
                self.send_header("Content-Type", kind)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)
            return None

        def log_message(self, *_: Any) -> None:
            pass

    host, _, port = address.rpartition(":")
    host = host.strip("[]") or "127.0.0.1"
    if not port.isdigit() or int(port) > 65535:
        raise InputError(f"--listen takes HOST:PORT, such as 127.0.0.1:9464, not {address!r}")

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

    try:
        return Server((host, int(port)), Handler)
    except OSError as error:
        raise InputError(f"cannot listen on {address}: {error.strerror}; choose another --listen") from error


def _notify(state: str) -> None:
    """sd_notify(3)."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager, contextlib.suppress(OSError):
            manager.sendto(state.encode(), socket.MSG_DONTWAIT, "\0" + address[1:] if address[0] == "@" else address)


def serve(service: Service, address: str) -> None:
    """Call from the main thread."""
    loops, server = service.loops, _listen(service, address)
    with contextlib.suppress(ValueError):  # Each mapped segment holds a descriptor.
        resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    if hasattr(libc := ctypes.CDLL(None), "mallopt"):
        libc.mallopt(_M_ARENA_MAX, 1)  # Or glibc keeps each thread's freed arrays, and memory creeps up.
    for number in (signal.SIGTERM, signal.SIGINT):
        # On a thread, since the handler may interrupt the main one while it holds the event's lock.
        signal.signal(number, lambda *_: threading.Thread(target=loops.stopping.set).start())
    service.start()
    threading.Thread(target=server.serve_forever, args=[60], name="http", daemon=True).start()
    logger.info("listening on http://%s:%s", *server.server_address[:2])
    _notify("READY=1")
    while not loops.stopping.wait(min(5.0, int(os.environ.get("WATCHDOG_USEC", 10**9)) / 3e6)):
        if not loops.hung():
            _notify("WATCHDOG=1")
    _notify("STOPPING=1")
    service.stop()
    if loops.failure:
        raise loops.failure
    logger.info("stopped")
