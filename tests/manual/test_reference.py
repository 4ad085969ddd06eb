"""The reference says what the code does."""

import dataclasses
import re
import subprocess
import sys

import msgspec
import pytest
import typer.main

from bloomtally import limits
from bloomtally.baskets.options import ReadOptions
from bloomtally.cli.app import build_app
from bloomtally.client import keywords
from bloomtally.client.period import Period
from bloomtally.client.relay.orders import OrderFormat
from bloomtally.client.relay.relay import Relay
from bloomtally.client.relay.route import Route
from bloomtally.config import settings as config
from bloomtally.mining.query import Query
from bloomtally.release.terms import Terms
from bloomtally.transport.log import Topic
from tests.manual.test_examples import PAGES
from tests.support.shared import ROOT

REFERENCE = (ROOT / "docs/reference.md").read_text()
EXAMPLE = ROOT / "config/bloomtally.yaml"


def test_the_example_configuration_shows_every_setting_and_its_default(tmp_path):
    assert config.load_config(EXAMPLE) == config.load_config(None, kafka={"bootstrap": "localhost:9092"})
    names = [field.name for section in config.Section.__subclasses__() for field in msgspec.structs.fields(section)]
    assert all(re.search(rf"\b{name}:", EXAMPLE.read_text()) for name in [*names, *vars(limits.Limits())])
    (secured := tmp_path / "secured.yaml").write_text(re.sub(r"# (?= *\w+:( |$))", "", EXAMPLE.read_text(), flags=re.M))
    kafka = config.load_config(secured).kafka
    assert kafka.tls.key_password and kafka.sasl.password


def test_every_limit_is_listed():
    listed = {
        name: int(value.replace(",", "")) for name, value in re.findall(r"\| `([\w.]+)` \| ([\d,]+) \|", REFERENCE)
    }
    fixed = {name: value for name, value in vars(limits).items() if isinstance(value, int)}
    assert listed == fixed | {f"limits.{name}": value for name, value in vars(limits.Limits()).items()}


def test_every_metric_is_listed(deployment):
    deployment.owner.send([["tea"]] * 200)
    deployment.owner.add_job("j", min_count=10, every="0s")
    deployment.settled("j")
    deployment.log.create({"orders": Topic(1, {})})
    relay = Relay(deployment.owner, deployment.log, Route("orders", OrderFormat("items")))
    served = {
        (
            family.name.removeprefix("bloomtally_") + "_total" * (family.type == "counter"),
            ", ".join(sorted({label for sample in family.samples for label in sample.labels} - {"le"})),
            family.documentation,
        )
        for service in (deployment.workers["w0"], relay)
        for family in service.registry.collect()
        if family.name.startswith("bloomtally_")
    }
    assert set(re.findall(r"\| `(\w+)` \| ?(.*?) \| (.*) \|", REFERENCE.partition("## Metrics")[2])) == served


@pytest.mark.parametrize(
    ("typed", "groups"),
    [(keywords.MineKeywords, [Query, Period, ReadOptions]), (keywords.JobKeywords, [Query, Terms])],
)
def test_the_apis_keywords_are_the_command_lines_options(typed, groups):
    assert set(typed.__annotations__) == {field.name for group in groups for field in dataclasses.fields(group)}


def test_every_option_that_a_message_or_a_page_names_exists():
    def options(command):
        own = {name for parameter in command.params for name in (*parameter.opts, *parameter.secondary_opts)}
        return own.union(*map(options, getattr(command, "commands", {}).values()))

    sources = [path for folder in ("daemon", "plugins") for path in (ROOT / folder).rglob("*.py")]
    pages = [page for page in PAGES if page.name not in ("deploying.md", "performance.md")]
    named = {
        name for path in sources + pages for name in re.findall(r"(?<![\w|-])--[a-z][a-z-]+[a-z]", path.read_text())
    }
    assert named - options(typer.main.get_command(build_app())) == {"--help"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_map_names_files_that_exist():
    paths = re.findall(r"`(\w+/(?:\w+\.py)?)`", (ROOT / "docs/contributing.md").read_text().partition("## The way")[2])
    assert len(paths) > 25 and all((ROOT / "daemon/bloomtally" / path).exists() for path in paths)


def test_importing_the_package_loads_nothing_heavy():
    loaded = subprocess.check_output([sys.executable, "-c", "import bloomtally, sys; print(*sys.modules)"], text=True)
    assert {"numpy", "numba", "polars", "kafka"}.isdisjoint(loaded.split())
