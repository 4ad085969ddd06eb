"""`python -m tests.wire.fuzz COUNT`: mutated records, and mutations inside sound seals, under a cap on memory."""

import json
import random
import resource
import sys
from collections import Counter
from dataclasses import replace

import msgspec

from bloomtally.baskets.vocabulary import Vocabulary
from bloomtally.counting.runs import RunTable
from bloomtally.counting.selection import Cut, Scope, Selection
from bloomtally.counting.shard import Piece, Shard
from bloomtally.counting.slices import Slices
from bloomtally.encoding.encoder import Encoder, tags_of
from bloomtally.encoding.keys import Key
from bloomtally.encoding.portions import cancellations, portions
from bloomtally.limits import Limits
from bloomtally.mining.query import Query
from bloomtally.release.terms import Terms
from bloomtally.wire import control, frames, requests, seals
from bloomtally.wire.envelope import Assembler, Part
from bloomtally.wire.reasons import Unreadable
from bloomtally.wire.view import ControlMessage, ViewBuilder
from tests.support.plain import random_baskets

HEADROOM = 512 << 20
KEY, ID = Key.of(bytes(32), 4), "a" * 16
ODD = [
    None,
    True,
    -1,
    0,
    2**31,
    2**64,
    10**400,
    1e308,
    "",
    "\ud800",
    "1e999",
    "1/0",
    "0" * 16,
    [],
    [[]],
    {},
    [-1],
    [2**70],
]


def mutated(rng, value):
    data = bytearray(value)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(min(len(data), rng.choice([64, 10**6])) or 1)
        match rng.randrange(5):
            case 0 if data:
                data[at] ^= 1 << rng.randrange(8)
            case 1:
                data[at : at + 4] = rng.choice([b"\xff" * 4, bytes(4), rng.randbytes(4)])
            case 2:
                del data[at : at + rng.choice([1, 8, 16, 10**6])]
            case 3:
                data[at:at] = rng.randbytes(rng.choice([1, 8, 16]))
    return bytes(data)


def reshaped(rng, value):
    """Still JSON, with one value swapped for an odd one."""
    message = holder = json.loads(value)
    while True:
        place = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (holder[place] and isinstance(holder[place], dict | list) and rng.random() < 0.8):
            holder[place] = rng.choice(ODD)
            return json.dumps(message).encode()
        holder = holder[place]


def sound_frames():
    for size in range(8):
        chunk = Vocabulary().chunk(random_baskets(size, size + 1, items=90, longest=40))
        chunk = replace(chunk, orders=[str(n) if n % 2 else "" for n in range(size + 1)])
        for portion in [*portions(chunk, Encoder(KEY).encode(chunk), 2), *cancellations(tags_of(KEY, [str(size)]), 2)]:
            if not portion.partition:
                yield frames.pack(portion.filters, portion.items.astype("u8"), 0, 0)


def frame_outcomes(rng, count):
    """Each goes from the seal to a count of the orders that stand."""
    seeds, sealer, opener = list(sound_frames()), seals.FrameSealer(KEY, "t"), seals.FrameOpener(KEY.worker(), "t")
    for _ in range(count // 1000):
        inner = [sealer.seal(0, mutated(rng, rng.choice(seeds))) for _ in range(900)]
        opened, reasons = opener.open(0, inner + [mutated(rng, value) for value in inner[:100]])
        unpacked = frames.unpack(opened, range(1000), 0, 2)
        slices = Slices.of(unpacked.filters)
        shard = Shard([Piece(RunTable(0, slices.runs, slices.tags), None)], Limits())
        assert 0 < shard.scope(Selection(Cut((1000,)))).baskets <= len(slices.filters()) == len(unpacked.filters)
        reasons = unpacked.reasons | reasons
        yield from (reasons.get(at, "accepted") for at in range(1000))


def sound_messages():
    query = Query(min_support="1%", min_confidence="0.5", top=3, where=("lift>1",), containing=(ID,))
    wanted = requests.Wanted(since=1, groups=(ID,), scope=Scope(Selection(Cut((1, 2), (3,))), 5, 6))
    reader, delivery = (
        control.Recipient("a" * 64, "AAAA"),
        control.Delivery(batch=ID, frames=(1,), ends=(1,), baskets=1),
    )
    return [
        control.Claim(partitions=1),
        control.Upgraded(claim=ID, partitions=(control.Copied(),), ends={"control": (1,)}),
        control.Announcement(items=[control.Item([1, 2, 3, 4], "AAAA")], groups={ID: "AAAA"}),
        control.Job(name="j", number=1, query=query, terms=Terms(hide=((ID,),)), candidates=[[ID]], readers=(reader,)),
        control.JobRemoved(name="j", number=2),
        control.ReaderRemoved(reader=reader),
        control.Batch(id=ID, kind="file", name="AAAA", time=1.0),
        delivery,
        control.Abandonment(batch=ID),
        control.Retraction(batches=[ID], delivery=delivery),
        requests.Question(query=query, wanted=wanted, timeout=1),
        requests.Round(items=[ID], sets=[0], filters=[[1, 2]], timeout=1),
        requests.Census(by="hour", timeout=1),
        requests.StatusRequest(accept=[requests.Gap(0, "dropped", 0, 5)], timeout=1),
    ]


def spoilt(rng, message):
    """A record with its fault in the JSON, in the part around that, or in the seal around that."""
    layer, text = rng.choice("jjjjps"), msgspec.json.encode(message)
    text = rng.choice([mutated, reshaped])(rng, text) if layer == "j" else text
    plaintext = next(Part.split(message.seal, "name", text or b" ")).plaintext()
    value = seals.seal_message(KEY, message.seal, b"place", mutated(rng, plaintext) if layer == "p" else plaintext)
    return mutated(rng, value) if layer == "s" else value


def control_outcomes(rng, count):
    messages, assembler, worker = sound_messages(), Assembler(ControlMessage), KEY.worker()
    for turn in range(count):
        if turn % 100 == 0:
            builder = ViewBuilder(KEY.hashes, 1000)
        try:
            part = Part.parse(*seals.open_message(worker, b"place", spoilt(rng, rng.choice(messages))))
            if received := assembler.add(part, str(turn)):
                builder.add(received, 0.0)
                builder.view()
            yield "accepted"
        except Unreadable as error:
            yield error.reason


def main(count):
    list(frame_outcomes(random.Random(1), 1000))  # The compiler's memory is not under test.
    with open("/proc/self/statm") as status:
        cap = int(status.read().split()[0]) * resource.getpagesize() + HEADROOM
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    outcomes = {"frames": frame_outcomes, "control": control_outcomes}
    print(json.dumps({name: Counter(run(random.Random(0), count // 2)) for name, run in outcomes.items()}))


if __name__ == "__main__":
    main(int(sys.argv[1]))
