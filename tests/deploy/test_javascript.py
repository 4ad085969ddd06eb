"""The example producer, which shares nothing with bloomtally but docs/wire-format.md."""

import json
import re
import subprocess
import unicodedata
from pathlib import Path

import pytest

from bloomtally.encoding.key_files import save_key
from bloomtally.encoding.keys import Key
from bloomtally.wire import frames
from tests.deploy.support import ROOT, run
from tests.support import plain
from tests.support.waiting import eventually

pytestmark = pytest.mark.tools

EXAMPLE = ROOT / "examples/javascript"

# Takes lines of input, and prints the frames of the good ones and the complaints about the others.
FRAME_LINES = """
import { readFileSync } from "node:fs";
import { OrderReader } from "./orders.js";
import { frameOf, framesOf } from "./wire/frames.js";
import { ProducerKey } from "./wire/key.js";

const key = new ProducerKey(JSON.parse(readFileSync(process.argv[1])));
const reader = new OrderReader(key);
const complaints = [];
const rows = readFileSync(0, "utf8").trim().split("\\n").flatMap((line) => {
  try {
    return [reader.rowOf(line)];
  } catch (error) {
    complaints.push(error.message);
    return [];
  }
});
const hexOf = ({ rows }, sequence) => frameOf({ batch: "01", sequence, hashes: key.hashes, rows }).toString("hex");
console.log(JSON.stringify({ frames: [...framesOf(rows, 1, 0)].map(hexOf), complaints }));
"""


def command(site, key=None):
    return ["node", EXAMPLE / "producer.js", key or site.producer_key, site.bootstrap, site.prefix]


def lines(orders):
    return "".join(json.dumps(order, ensure_ascii=False) + "\n" for order in orders).encode()


def produce(site, text, key=None):
    """Its exit code, and all that it printed."""
    done = subprocess.run(command(site, key), input=text, capture_output=True)
    return done.returncode, (done.stdout + done.stderr).decode()


def framed(folder, orders, hashes=40):
    save_key(Key.of(bytes(32), hashes).producer(), key := folder / "producer.key")
    text = "\n".join(map(json.dumps, orders))
    return json.loads(run("node", "--input-type=module", "--eval", FRAME_LINES, key, input=text, cwd=EXAMPLE))


def picked(fields, *names):
    return {name: fields[name] for name in names}


def test_it_matches_the_vectors(tmp_path):
    page = (ROOT / "docs/wire-format.md").read_text(encoding="utf-8")
    text = re.search(r"## Test vectors.*?```json\n(.*?)```", page, re.DOTALL)[1]
    vectors = json.loads(text)
    (claim,) = (record for record in vectors["records"] if record["seal"] == "claim")
    save_key(Key.of(bytes.fromhex(vectors["secret"]), vectors["hashes"]).producer(), key := tmp_path / "producer.key")

    assert json.loads(run("node", Path(__file__).with_name("vectors.mjs"), key, input=text)) == {
        "items": [picked(item, "id", "positions", "label") for item in vectors["items"]],
        "basket": picked(vectors["basket"], "filter", "group_tag", "order_tag"),
        "partition": vectors["frame"]["partition"],
        "frame": vectors["frame"]["bytes"],
        "opened_frame": vectors["frame"]["bytes"].ljust(2 * 512, "0"),
        "claim_key": claim["key"],
        "opened_claim": json.loads(claim["text"]),
        "moved_claim": None,
    }


def test_a_large_write_is_split_into_frames_that_a_worker_takes(tmp_path):
    printed = framed(tmp_path, [{"items": []}] * 120_000, hashes=8)
    values = list(map(bytes.fromhex, printed["frames"]))
    unpacked = frames.unpack(values, range(len(values)), 0, 1)
    assert (unpacked.reasons, unpacked.listed, unpacked.filters.runs["rows"].sum()) == ({}, None, 120_000)


def test_it_names_what_is_wrong_with_an_order(tmp_path):
    bad = [
        ({"cancelled": True}, "needs an `id`"),
        ({"id": 1, "cancelled": "false"}, "true or false"),
        ({"id": " ", "items": []}, "`id` is empty"),
        ({"id": 2**53 + 1, "items": []}, "under 2^53"),
        ({"items": [None]}, "must be text"),
        ({"items": ["\ud800"]}, "surrogate"),
        ({"items": ["é" * 513]}, "over 1024 bytes"),
        ({"items": list(range(10_001))}, "over 10000 items"),
        ({"items": [], "time": "2024-01-31T09:30:00"}, "`time` must be"),
        ({"items": [], "time": "2024-02-30T09:30:00Z"}, "`time` must be"),
    ]
    complaints = framed(tmp_path, [order for order, _ in bad])["complaints"]
    for (_, cause), complaint in zip(bad, complaints, strict=True):
        assert cause in complaint


def test_a_worker_counts_its_orders_together_with_bloomtally_s_own(site):
    site.worker()
    unnumbered = plain.random_baskets(1, 1500, prefix="café")  # More than arrives at once.
    unnumbered += [["crème brûlée", "抹茶", "é" * 32]] * 100 + [[f"rare{n}" for n in range(200)], []]
    first, amended = (plain.random_baskets(seed, 400, prefix="café") for seed in (2, 3))
    in_north = {"group": "north", "time": "2024-01-31T10:30:00+01:00"}

    def untidy(basket):
        return [f" {unicodedata.normalize('NFD', name)}\x1f".replace(" ", "\N{NO-BREAK SPACE}") for name in basket]

    orders = [
        *({"id": n, "items": first[n], **in_north} for n in range(400)),
        *({"items": untidy(basket)} for basket in unnumbered),
        *({"id": f"{n}.0", "items": basket[n], **in_north} for n in range(100) for basket in (first, amended)),
        *(order for n in range(300, 350) for order in ({"id": n, "cancelled": True}, {"id": n, "items": ["late"]})),
    ]
    # It goes first, so the claim is its own.
    assert produce(site, b"\xef\xbb\xbf" + lines(orders)) == (0, f"Sent {len(orders)} orders.\n")
    site.succeed("forget", site.write("ids.txt", [[str(n)] for n in range(350, 400)]))
    site.succeed("send", site.write("ours.txt", ours := plain.random_baskets(4, 300, prefix="café")))

    north = amended[:100] + first[100:300]
    assert site.counts("--min-support", "0.01") == plain.at_support(unnumbered + north + ours, "0.01")
    that_hour = ["--in-group", "north", "--since", "2024-01-31T09:00", "--until", "2024-01-31T10:00"]
    assert site.counts("--min-support", "0.01", *that_hour) == plain.at_support(north, "0.01")
    owner = site.owner()
    assert list(map(owner.names.open, owner.control.catch_up().groups.values())) == ["north"]
    assert site.records("rejects") == []

    # A stream that is retracted goes on in a new batch. A bad line stops it, after the lines before.
    before = len(site.records("transactions"))
    with subprocess.Popen(command(site), stdin=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0) as stream:
        stream.stdin.write(lines([{"items": ["early"], "group": "south"}]))
        eventually(lambda: len(site.records("transactions")) > before)
        site.succeed("batches", "retract", list(owner.control.catch_up().batches)[-1])
        rest = [{"items": ["later"], "group": "south"}, {"items": "tea"}, {"items": ["never"], "group": "south"}]
        complaint = stream.communicate(lines(rest))[1].decode()
    assert stream.returncode == 1
    assert "line 3: `items` must be a list" in complaint
    assert site.counts("--min-support", "0.01", "--in-group", "south") == {frozenset(["later"]): 1}


def test_it_waits_for_every_replica():
    script = """
    import { Producer } from "@platformatic/kafka";
    import { Log } from "./log.js";
    Producer.prototype.send = ({ acks }) => console.log(acks);
    new Log("127.0.0.1:9092").append("topic", {});
    """
    assert run("node", "--input-type=module", "--eval", script, cwd=EXAMPLE) == "-1\n"


def test_it_refuses_every_key_but_the_prefix_s_producer_key(site):
    site.owner()  # Which claims the prefix.
    save_key(Key.generate().producer(), stranger := site.folder / "stranger.key")
    content = json.loads(site.producer_key.read_text())
    (damaged := site.folder / "damaged.key").write_text(json.dumps(content | {"hashes": 41}))
    before = site.records("control"), site.records("transactions")

    for key, complaint in [
        (site.key, "needs a producer key"),
        (damaged, "is damaged"),
        (stranger, f"belongs to the key {content['id']}"),
    ]:
        code, printed = produce(site, lines([{"items": ["tea"]}]), key)
        assert code == 1
        assert complaint in printed
    assert (site.records("control"), site.records("transactions")) == before
