"""What only a worker's answers and releases have to get right."""

import json

import bloomtally
from bloomtally.analysis.part import Part
from bloomtally.analysis.source import EVERY_BASKET
from bloomtally.client.owner.source import WorkerSource
from bloomtally.client.reader.sinks import FolderSink
from tests.analysis.test_questions import CATALOG
from tests.support import plain
from tests.support.cli import succeed


def test_all_parts_of_a_question_are_of_one_moment(deployment):
    deployment.owner.send([["tea"]] * 3)
    source = WorkerSource(deployment.owner, 60)
    assert source.count(Part(), (), EVERY_BASKET).tolist() == [3]
    deployment.owner.send([["tea"]] * 4)
    assert source.by_group(Part(("north",), other_groups=True), ["tea"]) == {"": 3}
    assert deployment.owner.ask(min_count=1).baskets == 7


def test_a_worker_is_not_told_the_categories(deployment, monkeypatch):
    owner, asked = deployment.owner, []
    owner.send(plain.random_baskets(0, 200, items=9))
    request = owner.request
    monkeypatch.setattr(owner, "request", lambda message: request(asked.append(message) or message))
    assert len(owner.ask(catalog=CATALOG, across="aisle", consequent="X", in_antecedent="Y", min_confidence=0.1).rules)
    queries = [message.query for message in asked if hasattr(message, "query")]
    assert queries and all(query == type(query)(min_count=query.min_count) for query in queries)


def test_a_release_recommends_and_opens_from_the_warehouse_with_its_ranges(deployment, tmp_path):
    deployment.owner.send(plain.sets("ab*2534 a*473 c*2003"))
    deployment.owner.add_job("shop", min_support="10%", every="0s")
    release = deployment.reader.latest("shop", timeout=120)
    FolderSink(folder := tmp_path / "releases", "shop", release.key).write(release)
    release.write(tmp_path / "sets.csv", report=tmp_path / "page.html")
    (offer,) = release.recommend(["a"])
    assert offer.confidence < 2534 / 3007 < offer.confidence_at_most
    for saved in (*folder.glob("*.parquet"), tmp_path / "sets.csv"):
        assert bloomtally.load(saved).recommend(["a"]) == [offer]
    page = (tmp_path / "page.html").read_text()
    assert "Release 1 of shop" in page and "2534" not in page and "3007" not in page


def test_the_commands_give_the_same_with_a_key(site, shop_file):
    reading = shop_file, "--item", "items", "--time", "time", "--group", "store"
    site.worker().ready()
    site.succeed("send", *reading)
    for command, *options in (
        ("compare", "--in-group", "north", "--in-group", "east", "--versus-rest"),
        ("explain", "--if", "i0", "i1", "--then", "i8", "--json"),
    ):
        printed = site.succeed(command, *options).out
        assert printed == succeed(command, *reading, *options).out
    assert [row["group"] for row in json.loads(printed)["groups"]] == [None, "east", "north", "south"]
