"""Through a broker and worker processes, by the command line."""

import base64
import csv
import json
import secrets
import shutil
import subprocess
from datetime import datetime
from itertools import pairwise

import pytest

from bloomtally import Producer
from bloomtally.encoding.key_files import load_key
from bloomtally.encoding.keys import Key
from bloomtally.transport.log import Topic
from bloomtally.wire import frames
from bloomtally.wire.seals import FrameSealer
from tests.support import plain
from tests.support.cli import cli, read_counts, succeed
from tests.support.deployment import Deployment
from tests.support.processes import BLOOMTALLY, free_port
from tests.support.shared import SHARED, digest, needs_shared, shared_json
from tests.support.waiting import eventually

DIGESTS = {(row["file"], row["min_support"]): row["digest"] for row in shared_json("data/expected.json")}
BASKETS = plain.random_baskets(1, 1000)


@needs_shared
@pytest.mark.parametrize("name", ["bms-webview-2", "retail", "completejourney-types"])
def test_real_data_gives_the_same_answers_with_one_two_and_three_workers(site, name):
    file, workers = f"{name}.dat.gz", [site.worker("w0")]
    site.succeed("send", SHARED / "data" / file)
    workers[0].ready()
    for rounds in ("worker", "owner"):
        assert digest(site.counts("--min-support", "0.01", "--rounds", rounds).items()) == DIGESTS[file, "0.01"]

    exact = site.counts("--min-support", "0.001")
    listed = site.write("listed.txt", [itemset for itemset in exact if len(itemset) > 2][:2000])
    subsets = site.counts("--candidates", listed)
    assert digest(exact.items()) == DIGESTS[file, "0.001"] and len(subsets) > 2000 and subsets.items() <= exact.items()
    # Baskets from long ago, which a window must leave out.
    (old := site.folder / "old.csv").write_text(
        "id,item,at\n" + "".join(f"{n},bygone,2001-01-01\n" for n in range(500))
    )
    site.succeed("send", old, "--basket", "id", "--item", "item", "--time", "at")
    for count in (1, 2, 3):
        workers += [site.worker(f"w{count - 1}")] if count > 1 else []
        site.balanced(workers)
        assert site.counts("--min-support", "0.001", "--window", "7d") == exact
        assert site.counts("--candidates", listed, "--window", "7d") == subsets
        assert site.counts("--min-count", min(exact.values())) == exact | {frozenset(["bygone"]): 500}


def test_items_announced_again_and_control_compacted(tmp_path):
    with Deployment(tmp_path) as deployment:
        deployment.owner.send(BASKETS[:500])
        deployment.owner.add_job("j", candidates=[["i0", "i1"]], every="0s")
        deployment.owner.add_job("gone", min_support=0.1)
        deployment.owner.jobs.remove("gone")
        for _ in range(3):  # A live producer announces its items without looking.
            with Producer(deployment.key.producer(), log=deployment.log, name="again") as producer:
                producer.send_many(BASKETS[:500])
        deployment.owner.batches.retract("again", every=True)
        deployment.owner.send(BASKETS[500:])
        assert deployment.owner.ask(min_count=1).counts == plain.frequent(BASKETS, 1)

        def kinds():
            deployment.log.compact("bloomtally.control")
            return [message["type"] for message in deployment.messages("control")]

        eventually(lambda: kinds().count("announcement") == 1 and "question" not in kinds(), what=kinds)
        deployment.restart()
        deployment.settled("j")
        assert deployment.owner.ask(min_count=1).counts == plain.frequent(BASKETS, 1)
        assert deployment.reader.latest("j").counts.items() <= plain.released(BASKETS, "0.01").items()
        assert deployment.reader.latest("j").baskets == 1000 and deployment.report("gone") is None


def test_no_name_and_no_key_material_reaches_the_workers_side(site):
    names = {f"i{n}": secrets.token_hex(10) for n in range(12)}
    shop, file, worker = secrets.token_hex(10), secrets.token_hex(10), site.worker()
    rows = [f"{order},{names[item]},{shop}\n" for order, basket in enumerate(BASKETS) for item in basket]
    (path := site.folder / f"{file}.csv").write_text("order,item,shop\n" + "".join(rows))
    site.succeed("send", path, "--basket", "order", "--item", "item", "--group", "shop")
    worker.ready()
    site.balanced([worker, second := site.worker("w1")])
    listed = site.write("listed.txt", [[names["i0"], names["i1"]]])
    for options in (
        ["--in-group", shop, "--containing", names["i0"]],
        ["--rounds", "owner"],
        ["--candidates", listed],
    ):
        assert site.counts("--min-count", 20, *options)
    site.succeed(
        "jobs",
        "add",
        "j",
        "--min-support",
        0.05,
        "--hide",
        f"{names['i0']},{names['i1']}",
        "--excluding",
        names["i2"],
    )
    assert names["i0"] in site.succeed("watch", "j", "--once", "--timeout", "2m").out
    site.succeed("findings")
    site.log().append(f"{site.prefix}.transactions", 0, None, b"stray")()
    eventually(lambda: site.records("rejects"))

    seen = [
        page.encode()
        for service in (worker, second)
        for page in (service.get("/metrics")[1], service.get("/readyz")[1])
    ]
    assert (worker.stop(), second.stop()) == (0, 0)
    for role in ("transactions", "control", "replies", "results", "rejects", "ledger", "exchange"):
        records = site.records(role)
        assert records, role
        seen += [(record.key or b"") + (record.value or b"") for record in records]
    seen += [json.dumps(site.messages(role)).encode() for role in ("control", "replies", "ledger", "exchange")]
    seen.append(site.worker_key.read_bytes())
    seen += [
        path.read_bytes() for path in [*site.folder.glob("w?/**/*"), *site.folder.glob("w?.log")] if path.is_file()
    ]
    key, everything = load_key(site.key), b"\n".join(seen)
    material = [key.parts["secret"], *map(key.__getitem__, ("label", "item", "group", "order", "batch", "batch name"))]
    for secret in [*material, *(name.encode() for name in (*names.values(), shop, file))]:
        # Base64 spells the same bytes in three ways, by where they start.
        spellings = [
            secret,
            secret.hex().encode(),
            *(base64.b64encode(secret[start:][:15]) for start in range(3)),
        ]
        assert not any(spelling in everything for spelling in spellings)
    assert key.id.encode() in everything


def test_unreadable_records_go_to_rejects_and_the_worker_goes_on(site):
    worker, log, stranger = site.worker(), site.log(), Key.generate()
    foreign = FrameSealer(stranger, f"{site.prefix}.transactions").seal(0, frames.header(0, 0, 0, 0))
    for value in (
        foreign,
        b"plain words",
        None,
    ):  # Before the prefix has a key, so they must wait to be judged.
        log.append(f"{site.prefix}.transactions", 0, b"key", value)()
    log.append(f"{site.prefix}.control", 0, b"junk", b"{not json")()
    site.succeed("send", site.write("baskets.txt", BASKETS))
    worker.ready()
    assert site.counts("--min-count", 1) == plain.frequent(BASKETS, 1)
    eventually(lambda: worker.metric("bloomtally_rejects_total") == 4)

    def rejects():
        rows = map(json.loads, succeed("rejects", "--json", *site.operating).out.splitlines())
        return sorted((row["topic"], row["first"], row["records"], row["reason"]) for row in rows)

    expected = [("control", 0, 1, "format"), ("transactions", 0, 1, "key"), ("transactions", 1, 2, "format")]
    eventually(lambda: rejects() == expected, what=rejects)
    assert (worker.get("/healthz")[0], worker.get("/nothing")[0], worker.stop()) == (200, 404, 0)


def test_each_mistake_gets_one_line_with_its_remedy(site):
    baskets, absent = site.write("baskets.txt", BASKETS), ["--bootstrap", f"127.0.0.1:{free_port()}"]
    site.succeed("send", baskets)
    succeed("keygen", other := site.folder / "other.key")
    mistakes = {
        "absent.txt": ["send", site.folder / "absent.txt", *site.keyed],
        "keygen": ["send", baskets, "--key", site.folder / "absent.key", *site.kafka],
        "new --prefix": ["send", baskets, "--key", other, *site.kafka],
        "use that key": ["watch", "j", "--once", "--key", other, *site.kafka],
        "topics create": ["mine", *site.keyed, "--prefix", "unheard-of"],
        "--bootstrap HOST:PORT": ["mine", "--key", site.key],
        "check that the broker runs": ["send", baskets, "--key", site.key, *absent],
        "cannot reach Kafka": ["run", "--key", site.worker_key, *absent, "--state-dir", site.folder / "state"],
        "bloomtally run": ["mine", *site.keyed],
        "--state-dir": ["run", *site.operating],
        "bloomtally upgrade": ["run", *site.kafka, "--state-dir", site.folder / "state"],
        "--worker-of": ["run", *site.keyed, "--state-dir", site.folder / "state"],
    }
    # As processes side by side, since several must wait for what is absent.
    started = {
        remedy: subprocess.Popen([*BLOOMTALLY, *map(str, words)], stderr=subprocess.PIPE, text=True)
        for remedy, words in mistakes.items()
    }
    for remedy, process in started.items():
        said = process.communicate()[1]
        assert process.returncode in (1, 2) and said.count("\n") == 1 and remedy in said, said


@pytest.mark.parametrize("count", [1, 3])
def test_a_retraction_survives_the_loss_of_every_state_folder(site, count):
    workers, second = [site.worker(f"w{n}") for n in range(count)], plain.random_baskets(2, 500, items=20)
    site.succeed("send", site.write("a.txt", BASKETS * 150), site.write("b.txt", second))
    site.balanced(workers)
    site.succeed("batches", "retract", "a.txt")
    assert site.counts("--min-count", 2) == plain.frequent(second, 2)
    for n, worker in enumerate(workers):
        worker.kill()
        shutil.rmtree(site.folder / f"w{n}")
        worker.start()
    site.balanced(workers)
    assert site.counts("--min-count", 2) == plain.frequent(second, 2)
    assert sum(worker.metric("bloomtally_stored_baskets") for worker in workers) == 500
    listed = [json.loads(line) for line in site.succeed("batches", "list", "--json").out.splitlines()]
    assert [(row["name"], row["baskets"], row["state"]) for row in listed] == [
        ("a.txt", 150_000, "retracted"),
        ("b.txt", 500, "sent"),
    ]


def test_a_missing_partition_fails_a_question_by_its_number(site):
    workers = [site.worker("w0"), site.worker("w1")]
    site.succeed("send", site.write("baskets.txt", BASKETS))
    site.balanced(workers)
    leader, other = sorted(workers, key=lambda worker: not worker.readiness()["leader"])
    lost = ", ".join(str(held["partition"]) for held in other.readiness()["partitions"])
    other.kill()
    assert f"partition {lost} has no worker" in site.run("mine", "--min-count", 1, "--timeout", "4s").err
    assert f"partition {lost} has no worker" in cli("status", *site.operating).err
    other.start().ready()
    leader.kill()
    assert "partition 0, " in site.run("mine", "--min-count", 1, "--timeout", "2s").err


def grouped(path, basket_of, item, group_of):
    groups = {}
    with path.open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if float(row.get("Quantity", 1)) > 0:
                groups.setdefault(group_of(row), {}).setdefault(basket_of(row), set()).add(row[item].strip())
    return {group: list(baskets.values()) for group, baskets in groups.items()}


@needs_shared
def test_groups_and_periods_equal_plaintext_mining_of_their_rows(site):
    def check(path, read, selections, common):
        site.succeed("send", path, *read)
        for options, baskets in selections:
            expected = plain.frequent(baskets, common, 2)
            options = [*options, "--min-count", common, "--max-length", 2]
            succeed("mine", path, *read, *options, "--itemsets", local := site.folder / "local.jsonl")
            assert site.counts(*options) == read_counts(local) == expected
            for name in ("answer.jsonl", "local.jsonl") if expected else ():
                row = json.loads((site.folder / name).read_text().partition("\n")[0])
                assert row["support"] == row["count"] / len(baskets)

    site.worker().ready()
    countries = grouped(
        path := SHARED / "files/online_retail_2010-12-01.csv",
        lambda row: row["InvoiceNo"],
        "StockCode",
        lambda row: row["Country"],
    )
    read = ["--basket", "InvoiceNo", "--item", "StockCode", "--quantity", "Quantity", "--group", "Country"]
    check(
        path,
        read,
        [(["--in-group", country], baskets) for country, baskets in countries.items() if len(baskets) > 9],
        4,
    )
    check(
        path,
        read,
        [(["--in-group", country], baskets) for country, baskets in countries.items() if len(baskets) <= 9],
        1,
    )

    month_of = lambda row: datetime.strptime(row["Date"], "%d-%m-%Y").replace(day=1)  # noqa: E731
    months = grouped(
        path := SHARED / "files/Groceries_dataset.csv",
        lambda row: (row["Member_number"], row["Date"]),
        "itemDescription",
        month_of,
    )
    firsts = [*sorted(months), datetime(2016, 1, 1)]
    selections = [
        (["--since", f"{first:%Y-%m}", "--until", f"{after:%Y-%m-%d}"], months[first])
        for first, after in pairwise(firsts)
    ]
    assert len(selections) == 24 and len(countries) > 5
    check(
        path,
        ["--basket", "Member_number", "--basket", "Date", "--item", "itemDescription", "--time", "Date"],
        selections,
        2,
    )


def test_moving_to_a_new_key(site):
    path, new = (
        site.write("history.txt", BASKETS),
        ["--key", site.folder / "new.key", *site.kafka, "--prefix", f"{site.prefix}-2"],
    )
    site.succeed("send", path)
    site.succeed("jobs", "add", "j", "--min-support", "2%", "--hide", "i0, i1", "--excluding", "i2", "--window", "7d")
    succeed("keygen", new[1])
    succeed("topics", "create", *new[2:])
    succeed("send", path, *new)
    site.succeed("jobs", "copy", "--to-key", new[1], "--to-prefix", new[-1])
    site.worker_key.unlink()
    succeed("keygen", site.worker_key, "--worker-of", new[1])
    site.worker("new", *new[-2:]).ready()
    succeed("watch", "j", "--once", "--timeout", "2m", *new, "--itemsets", out := site.folder / "release.jsonl")
    expected = plain.released([set(basket) - {"i2"} for basket in BASKETS], "0.02")
    assert read_counts(out) == {itemset: n for itemset, n in expected.items() if not itemset >= {"i0", "i1"}}
    assert "--min-support 2% --excluding i2 --hide i0,i1 --every 60s --window 168h" in succeed("jobs", "list", *new).out
    site.succeed("jobs", "remove", "j")
    assert site.succeed("jobs", "list", "--json").out == ""


def test_doctor_names_each_remedy(site):
    site.succeed("send", site.write("baskets.txt", BASKETS))
    site.worker().ready()
    assert "FAIL" not in site.succeed("doctor").out
    succeed("keygen", other := site.folder / "other.key")
    assert "use that key, or a new --prefix" in cli("doctor", "--key", other, *site.kafka).out

    wrong = {"cleanup.policy": "delete", "retention.ms": "604800000", "max.message.bytes": "1000"}
    site.log().create({f"{site.prefix}-x.{role}": Topic(1, wrong) for role in ("transactions", "control")})
    ran = cli("doctor", *site.operating, "--prefix", f"{site.prefix}-x")
    assert ran.code == 1
    for remedy in ("set it to compact", "set it to -1", "max.message.bytes", "topics create"):
        assert remedy in ran.out


@pytest.mark.parametrize("own_broker", [False, True])
def test_the_demo(bootstrap, own_broker):
    shown = succeed("demo", *["--bootstrap", bootstrap] * own_broker).out
    answer, later = shown.partition("Planted")[0], shown.partition("heat wave")[2]
    assert all(planted in answer for planted in ("tonic", "parmesan", "bacon")) and "sausages" in later
