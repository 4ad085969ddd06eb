"""A real broker, and real bloomtally processes, all on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import urllib.error
import urllib.request
from importlib.util import find_spec
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.support.waiting import eventually

BLOOMTALLY = [sys.executable, "-m", "bloomtally"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def http_get(url):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(url, timeout=10) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()
    except OSError:
        return 0, ""


class Broker:
    """noida-db, which speaks Kafka's protocol."""

    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.start()

    def start(self):
        binary = Path(find_spec("noida_db").origin).with_name("noida-db")
        options = [
            "--only",
            "kafka",
            "--host",
            "127.0.0.1",
            "--kafka-port",
            self.port,
            "--data-dir",
            self.folder,
        ]
        command = [str(word) for word in (binary, "start", *options)]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        eventually(lambda: is_listening(self.port))

    def stop(self):
        self.process.terminate()  # SIGKILL would lose its last second of records.
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


class Service:
    """`bloomtally run` or `relay`, with its standard error in a file."""

    def __init__(self, arguments, log, launcher=BLOOMTALLY, env=None, listen=True):
        self.log, self.env = log, env or {}
        self.command = [str(word) for word in (*launcher, *arguments, *["--listen", "127.0.0.1:0"] * listen)]
        self.start()

    def start(self):
        with self.log.open("ab") as log:
            self._log_start = log.tell()
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, env=os.environ | self.env)
        return self

    @property
    def url(self):
        """It picks its own port, since one picked here could be taken by the time that it starts."""

        def announced():
            text = self.log.read_bytes()[self._log_start :].decode()
            assert self.process.poll() is None, text
            return text.partition("listening on ")[2].partition("\n")[0]

        return eventually(announced)

    def get(self, path):
        return http_get(self.url + path)

    def readiness(self):
        return json.loads(self.get("/readyz")[1] or "{}")

    def ready(self):
        eventually(lambda: self.get("/readyz")[0] == 200, what=self.log.read_text)
        return self

    def metric(self, name, **labels):
        """The sum over all series with these labels."""
        families = text_string_to_metric_families(self.get("/metrics")[1])
        samples = [sample for family in families for sample in family.samples]
        return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        self.process.send_signal(signal.SIGCONT)
        try:
            return self.process.wait(30)
        finally:
            self.kill()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
