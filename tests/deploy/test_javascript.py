"""The example producer, which shares nothing with bloomtally but docs/wire-format.md."""

import json
import re
import subprocess
import unicodedata

import pytest

from tests.deploy.support import ROOT, run
from tests.support import plain
from tests.support.cli import succeed

pytestmark = pytest.mark.tools

EXAMPLE = ROOT / "examples/javascript"

RECOMPUTE_VECTORS = """
import * as wire from "./wire.js";

const { secret, hashes, items, basket, frame } = JSON.parse(process.argv[1]);
const key = new wire.Key({ v: 1, type: "owner", secret, hashes });
const folded = wire.fold(basket.items.map((name) => key.item(name)));
const [batch, sequence] = [BigInt(`0x${frame.batch}`), BigInt(frame.sequence)];
const filters = [Buffer.from(frame.bytes, "hex").subarray(-folded.length / 8)];  // Its padding is random.
const groupTag = key.groupTag(basket.group);
const bytes = wire.frameOf({ keyId: key.id, batch, sequence, hour: basket.hour, filters, groupTag });
console.log(JSON.stringify({
  key_id: key.id,
  items: items.map(({ name }) => key.item(name)),
  unpadded: wire.pack(folded).toString("hex"),
  partition: wire.partitionOf(batch, sequence, frame.partitions),
  frame: bytes.toString("hex"),
}));
"""


def produce(site, key, baskets):
    text = "".join(" ".join(basket) + "\n" for basket in baskets)
    command = ["node", EXAMPLE / "producer.js", key, site.bootstrap, site.prefix]
    return subprocess.run(command, input=text, capture_output=True, encoding="utf-8")


def test_it_matches_the_vectors():
    page = (ROOT / "docs/wire-format.md").read_text(encoding="utf-8")
    vectors = json.loads(re.search(r"```json\n(.*?)```", page, re.DOTALL)[1])
    printed = run("node", "--input-type=module", "--eval", RECOMPUTE_VECTORS, json.dumps(vectors), cwd=EXAMPLE)
    assert json.loads(printed) == {
        "key_id": vectors["key_id"],
        "items": [{field: item[field] for field in ("id", "positions", "label")} for item in vectors["items"]],
        "unpadded": vectors["basket"]["unpadded"],
        "partition": vectors["frame"]["partition"],
        "frame": vectors["frame"]["bytes"],
    }


def test_a_worker_counts_its_baskets_together_with_those_of_send(site):
    theirs = plain.random_baskets(1, 10_500, prefix="café")  # More than one frame.
    theirs += [["crème", "抹茶", "é" * 32]] * 300 + [[f"rare{n}" for n in range(600)]]
    ours = plain.random_baskets(2, 500, prefix="café")
    decomposed = [[unicodedata.normalize("NFD", name) for name in basket] for basket in theirs]
    site.worker().ready()
    succeed("status", *site.kafka)  # So that control has records, but no claim among them.

    produced = produce(site, site.key, decomposed)  # It goes first, so the claim is its own.
    assert (produced.returncode, produced.stdout) == (0, f"Sent {len(theirs)} baskets.\n"), produced.stderr
    site.succeed("send", site.write("ours.txt", ours))

    assert site.counts("--min-support", "0.01") == plain.at_support(theirs + ours, "0.01")
    assert site.records("rejects") == []


def test_it_refuses_a_key_that_is_not_the_prefix_s(site):
    site.succeed("send", site.write("ours.txt", [["tea"]]))
    succeed("keygen", other := site.folder / "other.key")
    before = site.records("control"), site.records("transactions")

    produced = produce(site, other, [["tea", "milk"]])

    assert produced.returncode == 1
    assert f"belongs to the key {json.loads(site.key.read_text())['id']}" in produced.stderr
    assert (site.records("control"), site.records("transactions")) == before
