import json
import re
import subprocess
from functools import cache
from pathlib import Path

import yaml

from tests.support import plain

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
RUNBOOK = (ROOT / "docs/deploying.md").read_text()
BASKETS = plain.random_baskets(1, 2000)


def run(*command, **options):
    """A program's standard output. It must succeed."""
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def installed_keys():
    """The key file that the runbook installs at each path."""
    return {target: key for key, target in re.findall(r"install .* (\w+\.key) (\S+)$", RUNBOOK, re.MULTILINE)}


def kind_of(key_file):
    return json.loads(Path(key_file).read_text())["type"]


def key_given(arguments):
    (path,) = (word.removeprefix("--key=") for word in arguments if word.startswith("--key="))
    return path


@cache
def kustomized(name):
    return list(yaml.safe_load_all(run("kustomize", "build", DEPLOY / "kubernetes" / name)))


def of_kind(resources, kind):
    return {resource["metadata"]["name"]: resource for resource in resources if resource["kind"] == kind}


def place_orders(log, topic, baskets):
    """As a shop would, for a relay to read."""
    writes = [log.append(topic, 0, None, json.dumps({"items": basket}).encode()) for basket in baskets]
    for acknowledged in writes:
        acknowledged()


def publish_release(site):
    """Send BASKETS, and wait until a running worker has released them for the job `shop`."""
    site.succeed("send", site.write("baskets.txt", BASKETS))
    site.succeed("jobs", "add", "shop", "--min-support", "0.05", "--min-confidence", "0.3", "--every", "0s")
    site.succeed("watch", "shop", "--once", "--timeout", "200s")
