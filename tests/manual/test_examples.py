"""Every command and example of the manual is run, unless the line before it says what it needs."""

import json
import re
import shlex
from contextlib import ExitStack, closing

import pytest

from bloomtally.client.connection import connect
from bloomtally.config.settings import load_config
from bloomtally.demo.shop import shop_baskets
from bloomtally.transport.log import Topic
from tests.support.cli import cli
from tests.support.processes import Broker, Service
from tests.support.shared import ROOT
from tests.support.waiting import eventually

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Pages that are followed one after another, as one user would.
WALKS = {
    "readme": ["README.md"],
    "manual": ["docs/keys.md", "docs/operating.md", "docs/owners.md", "docs/relay.md", "docs/audits.md"],
}


def blocks(page, language):
    found = re.findall(rf"([^\n]*)\n```{language}\n(.*?)```", (ROOT / page).read_text(), re.S)
    return [code for before, code in found if not before.startswith("<!-- needs:")]


class Desk(ExitStack):
    """An empty folder with the files that the manual names, and a broker in place of localhost:9092."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.address = folder, self.enter_context(Broker(folder / "broker")).address
        self.log = self.enter_context(closing(connect(load_config(None, kafka={"bootstrap": self.address}))))
        self.log.create({"orders": Topic(1, {}), "rules": Topic(1, {})})
        baskets = shop_baskets(5000, seed=1)
        (folder / "baskets.csv").write_text("".join(",".join(basket) + "\n" for basket in baskets))
        rows = [
            f"{n},{item},2024-03-{n % 28 + 1:02} 10:00,{'north' if n % 2 else 'south'}\n"
            for n in range(500)
            for item in baskets[n]
        ]
        (folder / "erased.txt").write_text("17\n204\n")
        (folder / "orders.csv").write_text("order,item,time,store\n" + "".join(rows))

    def run(self, line):
        program, *words = shlex.split(line.replace("localhost:9092", self.address), comments=True)
        if program == "make":
            assert f"\nmake {words[0]}\n" in (ROOT / ".ci/run").read_text()
        elif words[-1] == "&":
            self.enter_context(Service(words[:-1], self.folder / f"{words[0]}.log")).ready()
        else:
            ran = cli(*words)
            assert program == "bloomtally" and ran.code in ((0, 1) if words[0] == "audit" else (0,)), (line, ran)

    def follow(self, page):
        for line in filter(None, "".join(blocks(page, "sh")).splitlines()):
            self.run(line)


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Desk(tmp_path) as desk:
        yield desk


@pytest.mark.parametrize("walk", WALKS)
def test_the_commands_run(desk, walk):
    for page in WALKS[walk]:
        desk.follow(page)
    if walk == "manual":
        order = re.search(r"JSON orders such as `(.*?)`", (ROOT / "docs/relay.md").read_text())[1]
        desk.log.append("orders", 0, None, json.dumps(json.loads(order)).encode())()
        asking = "mine", "--in-group", 7, "--min-count", 1, "--key", "owner.key", "--bootstrap", desk.address
        eventually(lambda: "tea" in cli(*asking).out)


def test_the_python_examples_run(desk):
    desk.follow("docs/keys.md")
    desk.follow("docs/operating.md")
    exec("".join(blocks("docs/python.md", "python")).replace("localhost:9092", desk.address), names := {})
    assert names["release"].baskets == 5000


def test_no_page_has_commands_that_nothing_runs():
    followed = {ROOT / page for pages in WALKS.values() for page in pages}
    followed.add(ROOT / "docs/analysis.md")  # By tests/analysis, which also checks what it prints.
    assert {page for page in PAGES if blocks(page, "(?:sh|bash|console)")} == followed
