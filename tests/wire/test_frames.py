import struct
import tracemalloc
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from bloomtally.baskets.vocabulary import Vocabulary
from bloomtally.counting.slices import Slices
from bloomtally.encoding.encoder import Encoder, positions_of, tags_of
from bloomtally.encoding.keys import Key
from bloomtally.encoding.portions import cancellations, portions
from bloomtally.limits import FRAME_BYTES
from bloomtally.wire import frames
from bloomtally.wire.seals import FrameSealer
from tests.support.filters import as_integers
from tests.support.plain import random_baskets

KEY = Key.of(bytes(32))


def unpack(*values, partition=0, partitions=1):
    return frames.unpack(values, range(len(values)), partition, partitions)


def handmade(runs=((0, 0, 1, 6, 0),), body=bytes(8), count=None, listed=0):
    head = struct.pack("<QQIIq", 0, 0, len(runs) if count is None else count, listed, -1)
    return head + b"".join(struct.pack("<QiHBB", *run) for run in runs) + body


SHAPES = {
    "many short baskets": [["a"]] * 70_000,
    "a long list": [[f"item {n}", f"item {n + 1}"] for n in range(50_000)],
    "the longest baskets": [[f"{row} {n}" for n in range(10_000)] for row in range(6)],
    "mixed": [[], *random_baskets(1, 3000, items=200, longest=60)],
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("tagged", [False, True])
def test_frames_fit_and_keep_every_basket_with_its_items_and_its_tag(shape, tagged):
    baskets = SHAPES[shape]
    orders = [str(n) if tagged and n % 3 else "" for n in range(len(baskets))]
    chunk = replace(Vocabulary().chunk(baskets, [n % 5 - 2 for n in range(len(baskets))]), orders=orders)
    encoded, positions = Encoder(KEY).encode(chunk), positions_of(KEY, chunk.names)
    filters, tags = Counter(), set()
    for portion in portions(chunk, encoded, 2):
        frame = frames.pack(portion.filters, portion.items.astype(np.uint64), 2**64 - 1, 7)
        unpacked = unpack(frame, partition=portion.partition or 0, partitions=2)
        assert len(frame) <= FRAME_BYTES and not unpacked.reasons
        assert set(unpacked.filters.runs[["batch", "sequence"]].tolist()) == {(2**64 - 1, 7)}
        filters.update(own := as_integers(unpacked.filters))
        tags.update(map(bytes, unpacked.filters.tags))
        bits, last = own[-1]  # The listed items account for all of a basket's bits.
        drawn = np.zeros(bits, bool)
        drawn[positions[unpacked.listed] % bits] = True
        assert not last & ~int.from_bytes(np.packbits(drawn, bitorder="little").tobytes(), "little")
    assert filters == Counter(as_integers(encoded.all_filters())) and filters.total() == len(baskets)
    assert tags == set(map(bytes, tags_of(KEY, list(filter(None, orders)))))


def test_many_cancellations_fit_their_frames():
    tags = tags_of(KEY, list(map(str, range(80_000))))
    packed = [frames.pack(portion.filters, None, 0, 0) for portion in cancellations(tags, 1)]
    assert max(map(len, packed)) <= FRAME_BYTES and (unpack(*packed).filters.tags == tags).all()


def test_the_length_of_a_small_frame_does_not_show_its_baskets_size():
    def length(items):
        chunk = Vocabulary().chunk([list(map(str, range(items)))])
        (portion,) = portions(chunk, Encoder(KEY).encode(chunk), 1)
        return len(FrameSealer(KEY, "topic").seal(0, frames.pack(portion.filters, portion.items.astype("u8"), 0, 0)))

    assert len({length(items) for items in range(25)}) == 1 and len({length(items) for items in range(0, 300, 7)}) == 3


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (b"", "format"),
        (handmade()[:-1], "format"),
        (handmade(body=bytes(FRAME_BYTES)), "size"),
        (handmade([(0, 0, 1, 6, 1)], struct.pack("<QQQ", 0, 1, 0)), "partition"),
        (handmade(count=2**32 - 1), "runs"),
        (handmade(listed=2**32 - 2), "runs"),
        (handmade([(0, 0, 65535, 20, 0)]), "runs"),
        (handmade([(0, 0, 65535, 6, 1)]), "runs"),
        (handmade([(0, 0, 1, 5, 0)]), "runs"),
        (handmade([(0, 0, 1, 6, 2)]), "runs"),
        (handmade([(0, 0, 1, 6, 4)]), "runs"),
        (handmade([(0, 0, 1, 6, 7)], bytes(24)), "runs"),
        (handmade([(0, 0, 0, 6, 0), (0, 0, 1, 6, 0)]), "runs"),
        (handmade(body=b"\xff\xff\xff\xff\x01\0\0\0"), "overfull"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_frame_is_refused_alone(value, reason):
    unpacked = unpack(handmade(), value, handmade(), partitions=2)
    assert (unpacked.reasons, unpacked.filters.runs["offset"].tolist()) == ({1: reason}, [0, 2])


@pytest.mark.parametrize(
    "value",
    [
        handmade([(0, 0, 1, 6, 0)] * 37_000, bytes(8 * 37_000)),
        handmade([(0, 0, 1, 6, 1)] * 22_000, bytes(24 * 22_000)),
        handmade([(0, 0, 1, bits, 0) for bits in range(6, 21)], bytes(sum(2**bits for bits in range(3, 18)))),
    ],
    ids=["most runs", "most tags", "most tiles"],
)
def test_the_worst_headers_take_a_bounded_multiple_of_their_size(value):
    Slices.of(unpack(value).filters)
    tracemalloc.start()
    unpacked = unpack(value)
    parsing = tracemalloc.get_traced_memory()[1]
    Slices.of(unpacked.filters)
    storing = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert not unpacked.reasons and parsing < 8 * len(value) and storing < 10 * len(value)
