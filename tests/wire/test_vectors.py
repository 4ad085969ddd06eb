"""The vectors of docs/wire-format.md."""

import base64
import json
import re
from dataclasses import replace

import numpy as np
import pytest

from bloomtally.baskets.vocabulary import Vocabulary
from bloomtally.counting.filters import item_id
from bloomtally.encoding.encoder import Encoder, positions_of
from bloomtally.encoding.keys import Key, keyed_hash
from bloomtally.encoding.labels import Sealer
from bloomtally.encoding.portions import portions
from bloomtally.wire import frames, seals
from bloomtally.wire.envelope import Part
from tests.support.deployment import Deployment
from tests.support.shared import ROOT

VECTORS = json.loads(re.search(r"```json\n(.*)```", (ROOT / "docs/wire-format.md").read_text(), re.S)[1])
KEY = Key.of(bytes.fromhex(VECTORS["secret"]), VECTORS["hashes"])
READER = KEY.reader(VECTORS["reader"]["name"])


def test_keys(tmp_path):
    assert (KEY.id, {name: KEY[name].hex() for name in VECTORS["parts"]}) == (VECTORS["key_id"], VECTORS["parts"])
    assert READER["release opening"].hex() == VECTORS["reader"]["release opening"]
    assert KEY.reader_address(READER.name).hex() == VECTORS["reader"]["address"]
    with Deployment(tmp_path, workers=0, key=KEY) as deployment:
        assert deployment.owner.digest(*VECTORS["digest"]["texts"]) == VECTORS["digest"]["value"]


@pytest.mark.parametrize("item", VECTORS["items"], ids=lambda item: item["id"])
def test_items(item):
    (positions,) = positions_of(KEY, [item["name"]])
    assert item == {
        "name": item["name"],
        "token": keyed_hash(KEY["item"], item["name"].encode()).hex(),
        "positions": positions.tolist(),
        "id": item_id(positions),
        "label": Sealer(KEY["label"]).seal(item["name"]),
    }


def test_the_frame():
    basket, frame = VECTORS["basket"], VECTORS["frame"]
    chunk = replace(
        Vocabulary().chunk([basket["items"]], [basket["hour"]], [basket["group"]]), orders=[basket["order"]]
    )
    (portion,) = portions(chunk, Encoder(KEY).encode(chunk), frame["partitions"])
    ids = np.frombuffer(bytes.fromhex("".join(item["id"] for item in VECTORS["items"])), "<u8")
    filters = portion.filters
    assert frames.pack(filters, ids[portion.items], int(frame["batch"], 16), frame["sequence"]).hex() == frame["bytes"]
    assert (filters.words.tobytes().hex(), filters.tags.tobytes().hex()) == (basket["filter"], basket["order_tag"])
    assert (portion.partition, filters.runs["group"][0]) == (frame["partition"], int(basket["group_tag"], 16))


@pytest.mark.parametrize("record", VECTORS["records"], ids=lambda record: record["seal"])
def test_sealed_records(record):
    topic, value = f"bloomtally.{record['topic']}", base64.b64decode(record["value"])
    if record["seal"] == "frame":
        (opened,), _ = seals.FrameOpener(KEY.worker(), topic).open(record["partition"], [value])
        assert opened == bytes.fromhex(VECTORS["frame"]["bytes"]).ljust(512, b"\0")
        return
    key = READER if record["seal"] == "release" else KEY.producer()
    part = Part.parse(*seals.open_message(key, seals.place_of(topic, 0, (record["key"] or "").encode()), value))
    assert (part.seal.name.lower(), part.name, part.text.decode()) == (record["seal"], record["name"], record["text"])
    assert record["key"] is None or record["key"] == seals.record_key(key, part.seal, topic, part.name)
