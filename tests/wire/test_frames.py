import json
import re
import struct
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bloomtally.baskets.vocabulary import Vocabulary
from bloomtally.counting.filters import item_id
from bloomtally.counting.slices import Slices
from bloomtally.encoding.encoder import Encoder, positions_of
from bloomtally.encoding.keys import Key, keyed_hash
from bloomtally.encoding.labels import Sealer
from bloomtally.limits import FRAME_BYTES
from bloomtally.wire import frames
from tests.support.filters import as_integers, random_filters
from tests.support.shared import ROOT

KEY_ID = "0123456789abcdef"


def unpack(*values, partition=0, partitions=1):
    return frames.unpack(values, range(len(values)), KEY_ID, partition, partitions)


def handmade(runs=((0, 0, 1, 6),), body=bytes(8), magic=b"BTF", version=1, key=KEY_ID, sequence=0, count=None):
    head = magic + struct.pack("<BI", version, len(runs) if count is None else count) + bytes.fromhex(key)
    return head + struct.pack("<QQ", 0, sequence) + b"".join(struct.pack("<QiHBx", *run) for run in runs) + body


def test_the_documented_vectors():
    vectors = json.loads(re.search(r"```json\n(.*)```", (ROOT / "docs/wire-format.md").read_text(), re.S)[1])
    key, basket, frame = (
        Key.of(bytes.fromhex(vectors["secret"]), vectors["hashes"]),
        vectors["basket"],
        vectors["frame"],
    )
    assert (key.id, key.subkey("item").hex(), key.label_key.hex()) == (
        vectors["key_id"],
        vectors["item_subkey"],
        vectors["label_subkey"],
    )
    for item in vectors["items"]:
        (positions,) = positions_of(key, [item["name"]])
        token, label = (
            keyed_hash(key.subkey("item"), item["name"].encode()).hex(),
            Sealer(key.label_key).seal(item["name"]),
        )
        assert item == {
            "name": item["name"],
            "token": token,
            "positions": positions.tolist(),
            "id": item_id(positions),
            "label": label,
        }

    stored = frames.unpack(
        [bytes.fromhex(frame["bytes"])], [0], key.id, frame["partition"], frame["partitions"]
    ).filters
    fresh = Encoder(key).encode(Vocabulary().chunk([basket["items"]], [basket["hour"]], [basket["group"]]))
    (repacked,) = frames.pack(fresh, key.id, int(frame["batch"], 16), frame["sequence"])
    assert repacked[:48].hex() == frame["bytes"][:96] and stored.runs["group"] == int(basket["group_tag"], 16)
    unpadded = int.from_bytes(bytes.fromhex(basket["unpadded"]), "little")
    for bits, value in as_integers(stored) + as_integers(fresh):
        assert (bits, value & unpadded) == (2 ** basket["log_bits"], unpadded)


@given(
    st.integers(0, 2**64 - 1),
    st.lists(st.sampled_from([(1, 6), (70_000, 6), (3, 9), (9, 20), (4000, 11)]), min_size=1, max_size=2),
)
def test_filters_survive_framing(batch, shapes):
    filters = random_filters(np.random.default_rng(0), [(1, 6)], 0.1)
    runs = np.repeat(filters.runs, len(shapes))
    runs["rows"], runs["log_bits"], runs["hour"], runs["group"] = *np.array(shapes).T, -5, 2**64 - 1
    words = np.arange(sum(rows << bits for rows, bits in shapes) // 64, dtype=np.uint64)
    packed = list(frames.pack(type(filters)(runs, words), KEY_ID, batch, 7))
    parts = [unpack(frame, partition=(batch + n) % 6, partitions=6) for n, frame in enumerate(packed, 7)]
    assert max(map(len, packed)) <= FRAME_BYTES and not any(part.rejects for part in parts)
    joined = type(filters).join([part.filters for part in parts])
    assert (joined.words == words).all()
    assert (np.repeat(joined.runs["log_bits"], joined.runs["rows"]) == np.repeat(runs["log_bits"], runs["rows"])).all()
    assert set(joined.runs[["batch", "hour", "group"]].tolist()) == {(batch, -5, 2**64 - 1)}


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (b"", "format"),
        (b'{"items": ["milk", "tea", "plain"]}     ', "format"),
        (handmade()[:-1], "format"),
        (handmade(version=2), "version"),
        (handmade(body=bytes(FRAME_BYTES)), "size"),
        (handmade(key="f" * 16), "key"),
        (handmade(sequence=1), "partition"),
        (handmade(count=2**32 - 1), "runs"),
        (handmade(runs=[(0, 0, 65535, 20)]), "runs"),
        (handmade(runs=[(0, 0, 1, 5)]), "runs"),
        (handmade(runs=[(0, 0, 0, 6), (0, 0, 1, 6)]), "runs"),
        (handmade(runs=[], body=b""), "runs"),
        (handmade(body=bytes(16)), "runs"),
        (handmade(body=b"\xff\xff\xff\xff\x01\0\0\0"), "overfull"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_record_is_refused_alone(value, reason):
    unpacked = unpack(handmade(), value, handmade(sequence=2), partitions=2)
    assert (unpacked.rejects, unpacked.filters.runs["offset"].tolist()) == ([(1, reason)], [0, 2])


@pytest.mark.parametrize(
    "value",
    [
        handmade([(0, 0, 1, 6)] * 37_000, bytes(8 * 37_000)),
        handmade([(0, 0, 1, bits) for bits in range(6, 21)], bytes(sum(2**bits for bits in range(3, 18)))),
    ],
    ids=["most runs", "most tiles"],
)
def test_the_worst_headers_take_a_bounded_multiple_of_their_size(value):
    Slices.of(unpack(value).filters)
    tracemalloc.start()
    unpacked = unpack(value)
    parsing = tracemalloc.get_traced_memory()[1]
    Slices.of(unpacked.filters)
    storing = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert not unpacked.rejects and parsing < 8 * len(value) and storing < 10 * len(value)
