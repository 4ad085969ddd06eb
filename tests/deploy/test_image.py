"""The Dockerfile's steps, run without Docker under a folder that stands for /, and the Compose file."""

import json
import os
import re
import shlex
import shutil
import sys
import sysconfig
import tomllib
from pathlib import Path
from platform import machine
from string import Template

import pytest
import yaml

from tests.deploy.support import BASKETS, DEPLOY, ROOT, installed_keys, kustomized, of_kind, publish_release, run
from tests.support import plain
from tests.support.processes import Service

pytestmark = [pytest.mark.tools, pytest.mark.timeout(900)]


def copy_context(target):
    """What .dockerignore lets through."""
    first, *allowed = (line for line in (ROOT / ".dockerignore").read_text().splitlines() if line[0] != "#")
    assert first == "*"
    for path in (path for pattern in allowed for path in ROOT.glob(pattern.removeprefix("!"))):
        (copy := target / path.relative_to(ROOT)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)


def instructions(architecture):
    """Those of the architecture's stage, and of the last one, which is built on it."""
    *bases, last = re.split(r"^(?=FROM )", (DEPLOY / "Dockerfile").read_text(), flags=re.MULTILINE)
    assert last.startswith("FROM $TARGETARCH\n")
    (base,) = (stage for stage in bases if f" AS {architecture}\n" in stage)
    return re.findall(r"^([A-Z]+) (.*)", base + last.partition("\n")[2], re.MULTILINE)


@pytest.mark.parametrize(("architecture", "cpu"), [("amd64", "x86-64-v3"), ("arm64", "generic")])
def test_each_architecture_names_a_cpu_of_its_own(architecture, cpu):
    assert [step for step in instructions(architecture) if "CPU=" in step[1] or "CPU_NAME" in step[1]] == [
        ("ARG", f"CPU={cpu}"),
        ("ENV", "NUMBA_CPU_NAME=$CPU"),
    ]


def build_image(root):
    """The image's environment and entry point."""
    env, folder = dict(os.environ), root
    arguments = {}
    for instruction, rest in instructions("amd64" if machine() == "x86_64" else "arm64"):
        rest = re.sub(r"(?<![^ =])/", f"{root}/", rest)
        match instruction, shlex.split(Template(rest).substitute(env | arguments)):
            case "ARG", words:
                arguments = dict(word.split("=", 1) for word in words) | arguments
            case "ENV", words:
                env |= dict(word.split("=", 1) for word in words)
            case "COPY", [".", target]:
                copy_context(Path(target))
            case "WORKDIR", [path]:
                (folder := Path(path)).mkdir(parents=True, exist_ok=True)
            case "FROM", [image, *_]:  # This Python stands in for the base image's.
                assert image == f"python:{sysconfig.get_python_version()}-slim"
                env["PATH"] = f"{Path(sys.executable).parent}:{env['PATH']}"
            case ("USER" | "EXPOSE", _) | ("RUN", ["chown", *_]):
                pass  # These need an engine, or root.
            case "RUN", words:
                run(*words, env=env, cwd=folder)
            case "ENTRYPOINT", _:
                return env, json.loads(rest)
            case _:
                pytest.fail(f"cannot follow {instruction} {rest}")
    pytest.fail("the image has no entry point")


@pytest.fixture(scope="module")
def compose(tmp_path_factory):
    no_engine = os.environ | {"DOCKER_HOST": f"unix://{tmp_path_factory.mktemp('docker')}/none"}
    resolved = run("docker-compose", "--file", DEPLOY / "compose.yaml", "config", env=no_engine)
    return yaml.safe_load(resolved)


@pytest.fixture
def services(compose):
    return compose["services"]


def test_compose_publishes_ports_on_loopback_only(services):
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", ())} == {"127.0.0.1"}


def test_the_manifests_name_this_version_s_image():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    workloads = of_kind(kustomized("base"), "StatefulSet") | of_kind(kustomized("relay"), "Deployment")
    images = {workload["spec"]["template"]["spec"]["containers"][0]["image"] for workload in workloads.values()}
    assert images == {f"bloomtally:{version}"}


def test_the_image_runs_compose_s_commands_and_compiles_nothing_more(compose, services, site):
    env, entry_point = build_image(root := site.folder / "image")
    assert shutil.which(entry_point[0], path=env["PATH"]).startswith(str(root))
    compiled = set(root.rglob("*.kernel"))
    assert compiled
    for secret in services["worker"]["secrets"]:
        file = Path(compose["secrets"][secret["source"]]["file"]).relative_to(ROOT)
        (mounted := root / secret["target"].lstrip("/")).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(site.folder / installed_keys()[str(file)], mounted)

    def command(service):
        line = shlex.join(services[service]["command"]).replace("=/", f"={root}/")
        line = line.replace("kafka:19092", site.bootstrap).replace("--listen=0.0.0.0:9464", "--listen=127.0.0.1:0")
        assert "0.0.0.0" not in line
        return [*shlex.split(line), f"--prefix={site.prefix}"]

    run(*entry_point, *command("topics"), env=env)
    site.enter_context(Service(command("worker"), site.folder / "log", entry_point, env, listen=False)).ready()
    publish_release(site)

    assert site.counts("--min-support", "0.01") == plain.at_support(BASKETS, "0.01")
    assert {path.name for path in set(root.rglob("*.kernel")) - compiled} == set()
