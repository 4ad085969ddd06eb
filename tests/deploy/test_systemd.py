"""The units, by systemd's own analysis, and their commands against a notify socket."""

import re
import shlex
import shutil
import socket
import subprocess
import sys

import pytest

from bloomtally.transport.log import Topic
from tests.deploy.support import DEPLOY, installed_keys, key_given, kind_of, run
from tests.support.processes import Service

KEY_KINDS = {"bloomtally": "worker", "bloomtally-relay": "producer"}

pytestmark = [pytest.mark.tools, pytest.mark.parametrize("name", KEY_KINDS)]


def unit_text(name):
    """With this environment in place of the install that it expects."""
    return (DEPLOY / f"systemd/{name}.service").read_text().replace("/opt/bloomtally", sys.prefix)


def settings(name, setting):
    return re.findall(rf"^{setting}=(.*)", unit_text(name).replace("\\\n", " "), re.MULTILINE)


def test_it_verifies_without_a_warning(name, tmp_path):
    (unit := tmp_path / f"{name}.service").write_text(unit_text(name))
    verified = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert verified.returncode == 0, verified.stderr
    assert unit.name not in verified.stderr  # A misspelt setting is only a warning.


def test_its_exposure_is_at_most_2(name):
    report = run("systemd-analyze", "security", "--offline=true", DEPLOY / f"systemd/{name}.service")
    assert float(re.search(r"Overall exposure level for \S+ ([\d.]+)", report)[1]) <= 2.0


def test_its_command_reports_ready_then_feeds_the_watchdog(name, site):
    (command,) = settings(name, "ExecStart")
    for variable, _, value in (shlex.split(line)[0].partition("=") for line in settings(name, "Environment")):
        command = command.replace(f"${variable}", value)
    command = command.replace("--from-topic=", f"--from-topic={site.prefix}-")
    site.log().create({f"{site.prefix}-orders": Topic(1, {})})
    for config in re.findall(r"/etc/bloomtally/(\S+)", command):
        shutil.copy(site.config, site.folder / config)
    for credential in settings(name, "LoadCredential"):
        if key := installed_keys().get(f"/etc/credstore/{credential}"):
            shutil.copy(site.folder / key, site.folder / credential)
    arguments = shlex.split(re.sub("/etc/bloomtally|%S|%d", str(site.folder), command))
    assert kind_of(key_given(arguments)) == KEY_KINDS[name]

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(address := str(site.folder / "notify"))
        manager.settimeout(90)
        env = {"NOTIFY_SOCKET": address, "WATCHDOG_USEC": "300000"}
        service = site.enter_context(Service(arguments, site.folder / "log", launcher=[], env=env))
        assert [manager.recv(64) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
        service.process.terminate()
        while (state := manager.recv(64)) == b"WATCHDOG=1":
            pass
        assert (state, service.process.wait()) == (b"STOPPING=1", 0)
