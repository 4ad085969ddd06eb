"""The alerts and the dashboard, against a real Prometheus that scrapes a live worker and relay."""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

import pytest
import yaml

from bloomtally.transport.log import Topic
from tests.deploy.support import BASKETS, DEPLOY, ROOT, publish_release, run
from tests.support.processes import Service, free_port, http_get
from tests.support.site import Site
from tests.support.waiting import eventually

pytestmark = pytest.mark.tools

CASES = Path(__file__).with_name("alert_cases.yml")
RULES = yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())["groups"][0]["rules"]
DASHBOARD = json.loads((DEPLOY / "grafana/dashboard.json").read_text())
PANEL_QUERIES = [target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]]


@contextmanager
def prometheus(folder, targets):
    """As shipped but for its targets and intervals. It gives a function that calls the API."""
    config = yaml.safe_load((shutil.copytree(DEPLOY / "prometheus", folder) / "prometheus.yml").read_text())
    config["global"] = dict.fromkeys(config["global"], "1s")
    for job in config["scrape_configs"]:
        job["static_configs"] = [{"targets": [targets[job["job_name"]].url.removeprefix("http://")]}]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_port()}"

    def ask(path, **parameters):
        status, body = http_get(f"http://{address}/api/v1/{path}?{urlencode(parameters)}")
        assert status == 200, body
        return json.loads(body)["data"]

    options = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
    with subprocess.Popen(["prometheus", "--log.level=warn", *options], cwd=folder) as server:
        try:
            eventually(lambda: http_get(f"http://{address}/-/ready")[0] == 200)
            yield ask
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def live(tmp_path_factory, bootstrap):
    with Site(tmp_path_factory.mktemp("live"), bootstrap) as site:
        site.log().create({(orders := f"{site.prefix}-orders"): Topic(1, {})})
        relaying = ["relay", "--key", site.producer_key, *site.kafka, "--from-topic", orders]
        relay = site.enter_context(Service(relaying, site.folder / "relay.log"))
        site.services = {"bloomtally": site.worker().ready(), "bloomtally-relay": relay.ready()}
        site.ask = site.enter_context(prometheus(site.folder / "prometheus", site.services))
        publish_release(site)
        yield site


def values(live, query):
    return [float(series["value"][1]) for series in live.ask("query", query=query)["result"]]


def test_the_alerts_pass_their_cases():
    assert "SUCCESS" in run("promtool", "test", "rules", CASES)


def test_every_alert_has_a_case_and_a_paragraph():
    names = {rule["alert"] for rule in RULES}
    assert set(re.findall(r"alertname: (\w+)", CASES.read_text())) == names
    assert set(re.findall(r"^## (\w+)$", (ROOT / "docs/alerts.md").read_text(), re.MULTILINE)) == names


@pytest.mark.parametrize("job", ["bloomtally", "bloomtally-relay"])
def test_promtool_finds_no_fault_in_the_metrics(live, job):
    status, metrics = live.services[job].get("/metrics")
    assert status == 200
    run("promtool", "check", "metrics", input=metrics)


def test_prometheus_sees_the_baskets_and_no_cause_for_alarm(live):
    eventually(lambda: values(live, "sum(bloomtally_stored_baskets)") == [len(BASKETS)])
    eventually(lambda: values(live, "up") == [1, 1])

    def rules():
        return live.ask("rules")["groups"][0]["rules"]

    def alarms():  # But for the disk's, which is this machine's.
        return {rule["name"] for rule in rules() if rule["alerts"]} - {"BloomtallyDiskFilling"}

    eventually(lambda: [rule["health"] for rule in rules()] == ["ok"] * len(RULES), what=rules)
    eventually(lambda: not alarms(), what=alarms)


def test_every_metric_that_the_alerts_name_exists(live):
    named = {name for rule in RULES for name in re.findall(r"bloomtally_\w+", rule["expr"])}
    # Declared, that is: a counter of failures has no series before the first.
    exposed = "".join(service.get("/metrics")[1] for service in live.services.values())
    assert named <= set(re.findall(r"^# TYPE (\w+)", exposed, re.MULTILINE))


def test_every_query_of_the_dashboard_finds_data(live):
    variables = {"$job": "bloomtally", "$namespace": ".*", "$__rate_interval": "1m"}
    queries = [re.sub(r"\$\w+", lambda name: variables[name[0]], query) for query in PANEL_QUERIES]

    def empty():
        return [query for query in queries if not values(live, query)]

    eventually(lambda: not empty(), what=empty)


def test_kcat_finds_a_release_sealed(live):
    reading = ["kcat", "-C", "-b", live.bootstrap, "-t", f"{live.prefix}.results", "-p", "0", "-o", "beginning"]
    record = subprocess.check_output([*reading, "-c", "1", "-f", "%k%s"], timeout=90)
    assert record.startswith(b"BTS\x02\x05" + bytes.fromhex(json.loads(live.key.read_text())["id"]))
    assert b"itemsets" not in record
