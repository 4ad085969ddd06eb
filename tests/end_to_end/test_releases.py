"""Audits and watching, through a worker process."""

import json
import re
import subprocess
import time

import duckdb
import pytest

from bloomtally.client.reader.sinks import TopicSink
from bloomtally.transport.log import Topic
from tests.support import plain
from tests.support.cli import cli, read_counts, succeed
from tests.support.processes import BLOOMTALLY, Service
from tests.support.shared import SHARED, needs_shared, shared_baskets
from tests.support.site import Site
from tests.support.waiting import eventually

BASKETS = plain.random_baskets(1, 1000)

PLUGIN = """
import os, time
from bloomtally.plugin import Verdict, hookimpl

@hookimpl
def bloomtally_audit(case):
    match case.job:
        case "raises": raise RuntimeError("out of order")
        case "exits": os._exit(1)
        case "hangs": time.sleep(600)
        case "babbles": return "fine"
        case "fibs": return Verdict("splendid")
    return Verdict("passed")
"""


def job_row(site, name):
    rows = map(json.loads, site.succeed("jobs", "list", "--json").out.splitlines())
    return next(row for row in rows if row["job"] == name)


def test_a_failing_plugin_holds_its_release_while_counting_goes_on(tmp_path, bootstrap):
    (info := tmp_path / "plugin/moody-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: moody\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[bloomtally]\nmoody = moody\n")
    (info.parent / "moody.py").write_text(PLUGIN)
    audits = {
        "budget": "2s",
        "timeout": "8s",
        "disabled": ["consistency", "differencing", "small_cells", "reconstruction"],
    }
    with Site(tmp_path, bootstrap, audits=audits) as site:
        worker, options = (
            site.worker(env={"PYTHONPATH": str(info.parent)}),
            ["--min-support", 0.1, "--uncertified"],
        )
        site.succeed("send", site.write("first.txt", BASKETS))
        worker.ready()
        site.succeed("jobs", "add", "hangs", *options)
        eventually(lambda: worker.metric("bloomtally_count_seconds_count"))
        site.succeed("send", site.write("second.txt", BASKETS))
        assert site.counts("--min-count", 2) == plain.frequent(BASKETS * 2, 2) and worker.get("/healthz")[0] == 200

        reasons = {
            "hangs": "within 8 s",
            "raises": "out of order",
            "exits": "ended its process",
            "babbles": "not a Verdict",
            "fibs": "malformed",
        }
        for job in (*list(reasons)[1:], "fine"):
            site.succeed("jobs", "add", job, *options)
        assert "NOT CERTIFIED" in site.succeed("watch", "fine", "--once").err
        for job, reason in reasons.items():
            eventually(lambda job=job: job_row(site, job)["state"] == "held")
            assert reason in site.succeed("findings", job).out
        failures = [
            worker.metric("bloomtally_audit_failures_total", audit="moody", kind=kind)
            for kind in ("timeout", "crash", "error")
        ]
        assert failures == [1, 1, 3] and {release["job"] for release in site.messages("results")} == {"fine"}

        site.succeed("jobs", "add", "certain", "--min-support", 0.1)  # Disabling an audit must not pass for one.
        eventually(lambda: "--min-group" in job_row(site, "certain")["detail"])


@needs_shared
def test_a_disclosing_release_is_withheld_and_the_owner_is_told_why(site):
    site.succeed(
        "send",
        site.write("chess.txt", [[f"square-{item}" for item in row] for row in shared_baskets("chess")]),
    )
    site.succeed("jobs", "add", "chess", "--min-support", "80%", "--strict")
    worker = site.worker().ready()
    eventually(lambda: job_row(site, "chess")["state"] == "held")
    findings, watched = site.succeed("findings").out, site.run("watch", "chess", "--once", "--timeout", "0s")
    assert "disclosing" in findings and "square-" in findings and "--min-support" in findings
    assert (watched.code, site.records("results"), worker.metric("bloomtally_job_held")) == (3, [], 1)
    assert cli("mine", SHARED / "data/chess.dat.gz", "--min-support", "80%", "--release", "--strict").code == 3


def test_a_local_release_is_what_a_job_publishes(site):
    site.succeed("send", path := site.write("baskets.txt", BASKETS))
    site.succeed("jobs", "add", "j", "--min-support", "2%", "--min-confidence", 0.3)
    site.worker()
    succeed("keygen", reader := site.folder / "reader.key", "--reader-of", site.key)
    outputs = [
        [f"--{kind}={site.folder / kind}-{who}.jsonl" for kind in ("itemsets", "rules")]
        for who in ("job", "local", "dry")
    ]
    assert "proves no group" in succeed("watch", "j", "--once", "--key", reader, *site.kafka, *outputs[0]).err
    succeed("mine", path, "--min-support", "2%", "--min-confidence", 0.3, "--release", *outputs[1])
    dry = site.succeed(
        "mine", "--min-support", "2%", "--min-confidence", 0.3, "--release", "--hide", "i00", *outputs[2]
    )
    assert "dry run" in dry.err and "Did you mean 'i0'" in dry.err and "too low" not in dry.err
    assert read_counts(site.folder / "itemsets-job.jsonl") == plain.released(BASKETS, "0.02")
    for kind in ("itemsets", "rules"):
        job, local, dry = (
            sorted((site.folder / f"{kind}-{who}.jsonl").read_text().splitlines()) for who in ("job", "local", "dry")
        )
        assert job == local == dry != []
    assert len(site.records("results")) == 1
    time.sleep(1)
    assert [site.run("watch", "j", "--once", "--max-age", age).code for age in ("1h", "0.5s")] == [0, 4]


def test_nothing_for_the_owner_goes_into_what_is_passed_on(tmp_path):
    (path := tmp_path / "baskets.txt").write_text("".join(" ".join(row) + "\n" for row in BASKETS[:987]))
    outputs = "--report", tmp_path / "page.html", "--rules", tmp_path / "rules.csv"
    assert "reconstruction:" in succeed("mine", path, "--min-support", "2%", "--release", *outputs).err
    for name in ("page.html", "rules.csv.about.json"):
        text = (tmp_path / name).read_text()
        assert "980" in text and not re.search(r"(?<![\d.])987(?!\d)|reconstruction|too low", text)


def test_jobs_change_keeps_what_is_not_given(site):
    site.succeed(
        "jobs", "add", "j", "--min-support", "2%", "--base", 50, "--hide", "a,b", "--window", "7d", "--reader", "ann"
    )
    site.succeed("jobs", "change", "j", "--min-group", 20, "--hide", "c", "--strict", "--reset", "window", "--no-rules")
    assert site.owner().jobs.get("j").terms.hide == (("a", "b"), ("c",))
    said = site.succeed("jobs", "change", "j", "--unhide", "b,a", "--every", "5m").err
    assert "--min-support 2% --no-rules --base 50 --min-group 20 --strict --hide c --every 300s --reader ann" in said
    refused = site.run("jobs", "add", "j", "--min-support", "2%", "--reader", "ann")
    assert refused.code == 2 and "--unhide 'c'" in refused.err


def test_a_watch_that_is_killed_writes_each_release_once(site):
    worker, owner, log, folder, topic = (
        site.worker(),
        site.owner(),
        site.log(),
        site.folder / "out",
        f"rows-{site.prefix}",
    )
    log.create({topic: Topic(1, {})})
    owner.add_job("j", min_support=0.02, min_confidence=0.2, every="0s")
    watch = ["watch", "j", "--out-dir", folder, "--to-topic", topic]
    for number in range(1, 7):
        with subprocess.Popen([*BLOOMTALLY, *map(str, watch + site.keyed)]) as watcher:
            owner.send(BASKETS)
            eventually(lambda number=number: f"published release {number} " in worker.log.read_text())
            if number % 2:
                eventually(lambda number=number: len(list(folder.glob("*.parquet"))) == number)
            watcher.kill()
        if number == 3:  # A new leader publishes the newest release again.
            worker.kill()
            worker.start()
    site.succeed(*watch, "--once")

    columns = "job, number, baskets, count(*) FILTER (kind = 'itemset'), count(*)"
    query = f"SELECT {columns} FROM '{folder}/*.parquet' GROUP BY ALL ORDER BY number"
    table = duckdb.sql(query).fetchall()
    assert [row[:4] for row in table] == [
        ("j", n, 1000 * n, len(plain.released(BASKETS * n, "0.02"))) for n in range(1, 7)
    ]
    written = [record.key.decode() for record in site.records_of(topic)]
    assert written == [f"j/{number}/{row}/{rows}" for _, number, _, _, rows in table for row in range(1, rows + 1)]
    assert json.loads(site.records_of(topic)[0].value)["itemsets"] == ["i0"]


def test_watch_shows_what_changed(site):
    site.worker()
    site.owner().add_job("j", min_support=0.1, every="0s")
    site.owner().send([["tea", "rum"]] * 200 + [["fig"]] * 200)
    watcher = site.enter_context(Service(["watch", "j", *site.keyed], site.folder / "watch.log", listen=False))
    eventually(lambda: "Release 1" in watcher.log.read_text())
    site.owner().send([["gin", "tonic"]] * 2000)
    eventually(lambda: "Lost rules" in watcher.log.read_text(), what=watcher.log.read_text)
    assert "tonic" in watcher.log.read_text().partition("New rules")[2].partition("Lost rules")[0]

    site.owner().change_job("j", max_length=1)
    eventually(lambda: "shown whole" in watcher.log.read_text())
    site.owner().send([["gin", "tonic"]] * 2000, name="wrong")
    eventually(lambda: "Release 4" in watcher.log.read_text())
    site.owner().send([["gin", "tonic"]] * 1999, name="wrong", replace=True)
    eventually(lambda: "withdraws release 4" in watcher.log.read_text())
    assert watcher.log.read_text().count("Lost") == 1
    assert site.run("watch", "j", "--once").code == 4 and job_row(site, "j")["waits_for"] > 100


def test_a_topic_sink_resumes_inside_a_release(deployment):
    deployment.owner.add_job("j", min_support=0.1, every="0s")
    deployment.owner.send(BASKETS)
    log, released = deployment.log, deployment.reader.latest("j")
    log.create(dict.fromkeys(("whole", "halted"), Topic(1, {})))
    TopicSink(log, "whole", "j", released.key).write(released)
    whole = [record[2:] for record in log.fetch("whole", 0, 0).records]
    for record in whole[:3]:
        log.append("halted", 0, *record)
    for _ in range(2):
        TopicSink(log, "halted", "j", released.key).write(released)
    assert [record[2:] for record in log.fetch("halted", 0, 0).records] == whole and len(whole) > 3


@needs_shared
@pytest.mark.parametrize(("name", "support"), [("retail", "0.001"), ("bms-webview-2", "0.01")])
def test_a_default_job_on_real_data_is_certified_and_keeps_most_sets(deployment, name, support):
    deployment.owner.send(SHARED / f"data/{name}.dat.gz")
    deployment.owner.add_job("j", min_support=support)
    assert deployment.settled("j").state == "released"
    released, exact = (
        deployment.reader.latest("j"),
        deployment.owner.ask(min_support=support, rules=False).counts,
    )
    assert released.certified and len(released.counts.keys() & exact) >= 0.9 * len(exact)
