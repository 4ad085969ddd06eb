"""The tutorial's plugin, installed as a user would, but into a folder of its own."""

import os
import subprocess
import sys

from tests.support.shared import ROOT

EXAMPLE = ROOT / "examples" / "audit-plugin"


def test_the_tutorial_shows_the_example_as_it_is():
    assert (EXAMPLE / "near_certain.py").read_text() in (ROOT / "docs" / "plugins.md").read_text()


def test_the_installed_example_is_listed_and_called(tmp_path):
    options = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--target", tmp_path / "site"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, EXAMPLE], check=True)
    (tmp_path / "baskets.txt").write_text("tea,rum\n" * 60 + "tea\n" * 60 + "milk\n" * 60)

    def bloomtally(*arguments):
        command = [sys.executable, "-c", "from bloomtally.cli import main; main()", *arguments]
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    assert "near_certain" in bloomtally("plugins").stdout
    mine = ["mine", "baskets.txt", "--min-support", "0.1", "--release"]
    held = bloomtally(*mine)
    assert held.returncode == 3
    assert "near_certain: 100% of baskets with rum have tea" in held.stderr
    assert bloomtally(*mine, "--hide", "rum,tea").returncode == 0
