"""The manifests: valid, consistent, and with arguments and configuration that really start the services."""

import re
import shutil

import kubernetes_validate
import pytest
import yaml

from bloomtally.transport.log import Topic
from bloomtally.transport.topics import topics
from tests.deploy.support import BASKETS, RUNBOOK, key_given, kind_of, kustomized, of_kind, place_orders
from tests.deploy.tls_front import tls_front
from tests.support import plain
from tests.support.processes import Service
from tests.support.waiting import eventually

pytestmark = pytest.mark.tools

WORKLOADS = {"base": "StatefulSet", "relay": "Deployment"}


def template_of(name):
    (workload,) = of_kind(kustomized(name), WORKLOADS[name]).values()
    return workload["spec"]["template"]


@pytest.mark.parametrize("version", ["1.30", "1.37"])
@pytest.mark.parametrize("name", WORKLOADS)
def test_built_in_kinds_fit_the_schemas(name, version):
    resources = [r for r in kustomized(name) if r["kind"] not in ("PodMonitor", "KafkaUser")]
    assert {kubernetes_validate.validate(r, version, strict=True) for r in resources} == {version}


@pytest.mark.parametrize("name", WORKLOADS)
def test_the_pod_monitor_finds_the_pods(name):
    (monitor,), template = of_kind(kustomized(name), "PodMonitor").values(), template_of(name)
    spec, labels = monitor["spec"], template["metadata"]["labels"]
    assert spec["selector"]["matchLabels"].items() <= labels.items()
    assert labels[spec["jobLabel"]].startswith("bloomtally")
    assert spec["podMetricsEndpoints"][0]["port"] == template["spec"]["containers"][0]["ports"][0]["name"]


def test_the_policies_select_the_workers_and_open_their_ports():
    specs, template = {r["kind"]: r.get("spec") or r["data"] for r in kustomized("base")}, template_of("base")
    policy, config = specs["NetworkPolicy"], yaml.safe_load(specs["ConfigMap"]["worker.yaml"])
    assert (
        template["metadata"]["labels"]
        == policy["podSelector"]["matchLabels"]
        == specs["PodDisruptionBudget"]["selector"]["matchLabels"]
        == specs["Service"]["selector"]
    )
    assert config["worker"]["listen"].endswith(f":{policy['ingress'][0]['ports'][0]['port']}")
    assert config["kafka"]["bootstrap"].endswith(f":{policy['egress'][0]['ports'][0]['port']}")


def test_strimzi_s_topics_are_those_of_topics_create():
    specs = {name: topic["spec"] for name, topic in of_kind(kustomized("strimzi"), "KafkaTopic").items()}
    assert {
        name: Topic(spec["partitions"], {setting: str(value) for setting, value in spec["config"].items()})
        for name, spec in specs.items()
    } == {f"bloomtally.{role}": topic for role, topic in topics().items()}


class Node:
    """Does a kubelet's part, changing only paths, the broker and its prefix, and where to listen."""

    def __init__(self, site):
        self._site = site
        self._proxy = site.enter_context(tls_front(site.bootstrap, site.folder))
        users = of_kind(kustomized("strimzi") + kustomized("relay"), "KafkaUser")
        # What Strimzi makes, and what the runbook does.
        self._secrets = dict.fromkeys(users, ("user.crt", "user.key"))
        for user in users.values():
            self._secrets[f"{user['metadata']['labels']['strimzi.io/cluster']}-cluster-ca-cert"] = ("ca.crt",)
        for secret, files in re.findall(r"create secret generic (\S+) --from-file=(\S+)", RUNBOOK):
            self._secrets[secret] = files.split(",")

    def start(self, name):
        """The service, once its probes pass."""
        pod, root = template_of(name)["spec"], self._site.folder / name
        (container,) = pod["containers"]
        volumes = {volume["name"]: volume for volume in pod["volumes"]}
        mounts = {mount["mountPath"]: volumes.get(mount["name"], {}) for mount in container["volumeMounts"]}

        def localized(text):
            def mounted(path):
                assert path[0].startswith(tuple(mounts)), f"no volume holds {path[0]}"
                return f"{root}{path[0]}"

            text = text.replace(f"0.0.0.0:{container['ports'][0]['containerPort']}", "127.0.0.1:0")
            assert "0.0.0.0" not in text, "it listens on a port that the pod does not declare"
            return re.sub(r"(?<=[= ])/\S+", mounted, text)

        for path, volume in mounts.items():
            (folder := root / path.lstrip("/")).mkdir(parents=True)
            if "secret" in volume:
                for file in self._secrets[volume["secret"]["secretName"]]:
                    shutil.copy(self._site.folder / file, folder)
            if "configMap" in volume:
                files = of_kind(kustomized(name), "ConfigMap")[volume["configMap"]["name"]]["data"]
                for file, text in files.items():
                    (folder / file).write_text(self._at_test_broker(localized(text)))

        arguments = list(map(localized, container["args"]))
        for variable in container.get("env", ()):
            assert variable["valueFrom"] == {"fieldRef": {"fieldPath": "metadata.name"}}
            arguments = [word.replace(f"$({variable['name']})", "bloomtally-0") for word in arguments]
        service = self._site.enter_context(Service(arguments, root / "log", listen=False))
        paths = [container[f"{probe}Probe"]["httpGet"]["path"] for probe in ("startup", "liveness", "readiness")]
        eventually(lambda: all(service.get(path)[0] == 200 for path in paths), what=service.log.read_text)
        return service

    def _at_test_broker(self, text):
        config, site = yaml.safe_load(text), self._site
        config["kafka"] |= {
            "bootstrap": site.bootstrap,
            "prefix": site.prefix,
            "client": {"proxy_url": self._proxy},
        }
        return yaml.safe_dump(config)


def test_the_pods_as_written_relay_and_count_over_mutual_tls(site):
    node, log = Node(site), site.log()
    log.create({"orders": Topic(1, {})})
    place_orders(log, "orders", BASKETS)

    worker, relay = node.start("base"), node.start("relay")
    eventually(lambda: relay.metric("bloomtally_relay_orders_total") == len(BASKETS))
    assert relay.stop() == 0

    assert site.counts("--min-support", "0.05") == plain.at_support(BASKETS, "0.05")
    assert worker.readiness()["worker"] == "bloomtally-0"
    assert [kind_of(key_given(service.command)) for service in (worker, relay)] == ["worker", "producer"]
    mounted = [path for name in WORKLOADS for path in (site.folder / name / "run/secrets").glob("*/*")]
    assert mounted
    assert site.key.read_bytes() not in [path.read_bytes() for path in mounted]
