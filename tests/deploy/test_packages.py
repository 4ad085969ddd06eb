"""The wheel and the sdist, and installs in clean environments outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile

import pytest

from tests.deploy.support import BASKETS, ROOT, run
from tests.support import plain
from tests.support.cli import read_counts

pytestmark = [pytest.mark.tools, pytest.mark.timeout(900)]

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
# A key file can have any name.
STRAY_KEYS = ["owner.key", "secret", "config/key.json", "daemon/bloomtally/key.json", "plugins/shop.key"]
STRAY_SECRET = b"a secret that must stay at home"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The working tree as a repository of its own, with key files left lying about."""
    source = tmp_path_factory.mktemp("source")
    unwanted = shutil.ignore_patterns(".*", "__pycache__", "node_modules", "build", "dist")
    shutil.copytree(ROOT, source, ignore=unwanted, dirs_exist_ok=True)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], [*author, "commit", "--message", "All"]):
        run("git", *command, cwd=source)
    for name in STRAY_KEYS:
        (source / name).write_bytes(STRAY_SECRET)
    return source


@pytest.fixture(scope="module")
def dist(source, tmp_path_factory):
    """The wheel is built from the sdist, so what the wheel has, both have."""
    run(sys.executable, "-m", "build", "--outdir", dist := tmp_path_factory.mktemp("dist"), source)
    return {path.suffix: path for path in dist.iterdir()}


def test_the_sdist_has_no_stray_key(dist):
    with tarfile.open(dist[".gz"]) as sdist:
        assert [file.name for file in sdist if sdist.extractfile(file).read() == STRAY_SECRET] == []


def test_the_wheel_has_every_file_of_both_packages_and_the_licence(source, dist):
    tracked = run("git", "ls-files", "daemon", "plugins", cwd=source).split()
    with zipfile.ZipFile(dist[".whl"]) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
        licence = wheel.read(f"bloomtally-{PROJECT['version']}.dist-info/licenses/LICENSE")
    assert shipped == {name.partition("/")[2] for name in tracked}
    assert {"bloomtally/py.typed", "bloomtally/reports/page/page.html"} <= shipped
    assert licence == (ROOT / "LICENSE").read_bytes()


class Install:
    def __init__(self, folder, requirement, kernels):
        self.folder, self.program = folder, folder / "venv/bin/bloomtally"
        self.env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        self.env["NUMBA_CACHE_DIR"] = str(kernels)
        run(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
        pip = [sys.executable, "-m", "pip", "--python", folder / "venv"]
        run(
            *pip,
            "install",
            "--no-compile",
            "--constraint",
            ROOT / "constraints.txt",
            requirement,
            env=self.env,
        )

    def run(self, *arguments, **env):
        return run(self.program, *arguments, cwd=self.folder, env=self.env | env)


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    return tmp_path_factory.mktemp("kernels")


@pytest.fixture(scope="module", params=["wheel", "git"])
def install(request, source, dist, kernels, tmp_path_factory):
    """The first compiles from nothing, as a new user's does, and hands its kernels on to the second."""
    url = dist[".whl"].as_uri() if request.param == "wheel" else f"git+{source.as_uri()}"
    yield (install := Install(tmp_path_factory.mktemp(request.param), f"bloomtally[demo] @ {url}", kernels))
    for kernel in install.folder.rglob("*.kernel"):
        shutil.copy(kernel, kernels)
    shutil.rmtree(install.folder)


def test_the_demo_runs_to_its_end(install):
    printed = install.run("demo")
    assert "Release 1 of shop" in printed
    assert "Next:" in printed


def test_it_mines_a_file(install):
    (install.folder / "baskets.txt").write_text("".join(" ".join(basket) + "\n" for basket in BASKETS))
    install.run("mine", "baskets.txt", "--min-support", "0.01", "--itemsets", "itemsets.jsonl")
    assert read_counts(install.folder / "itemsets.jsonl") == plain.at_support(BASKETS, "0.01")


def test_the_built_in_audits_load(install):
    rows = map(json.loads, install.run("plugins", "--json").splitlines())
    assert {row["audit"]: row["state"] for row in rows} == dict.fromkeys(
        PROJECT["entry-points"]["bloomtally"], "loaded"
    )


def test_it_knows_its_version(install):
    assert install.run("--version") == f"bloomtally {PROJECT['version']}\n"


def test_a_shell_can_complete_its_commands(install):
    asked = {"_BLOOMTALLY_COMPLETE": "complete_bash", "COMP_WORDS": "bloomtally do", "COMP_CWORD": "1"}
    assert install.run(**asked).split() == ["doctor"]


def test_a_missing_extra_gives_the_install_command(install):
    with zipfile.ZipFile(workbook := install.folder / "orders.xlsx", "w") as archive:
        archive.writestr("xl/workbook.xml", "")
    command = [install.program, "mine", workbook, "--min-support", "0.01"]
    refused = subprocess.run(command, capture_output=True, text=True, env=install.env)
    assert refused.returncode == 2
    assert "pip install '.[excel]'" in refused.stderr
