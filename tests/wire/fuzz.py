"""`python -m tests.wire.fuzz COUNT`: mutated frames and control messages, under a cap on memory."""

import json
import random
import resource
import sys
from collections import Counter

import msgspec

from bloomtally.baskets.vocabulary import Vocabulary
from bloomtally.counting.slices import Slices
from bloomtally.encoding.encoder import Encoder
from bloomtally.encoding.keys import Key
from bloomtally.mining.query import Query
from bloomtally.release.terms import Terms
from bloomtally.wire import control, frames
from bloomtally.wire.envelope import Assembler, Part, Unreadable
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


def frame_outcomes(rng, count):
    chunks = (Vocabulary().chunk(random_baskets(n, n + 1, items=90, longest=40)) for n in range(8))
    seeds = [next(frames.pack(Encoder(KEY).encode(chunk), KEY.id, 0, 0)) for chunk in chunks]
    for _ in range(count // 1000):
        unpacked = frames.unpack([mutated(rng, rng.choice(seeds)) for _ in range(1000)], range(1000), KEY.id, 0, 2)
        assert len(Slices.of(unpacked.filters).filters()) == len(unpacked.filters)
        yield from ["accepted"] * len(set(unpacked.filters.runs["offset"].tolist()))
        yield from (reason for _, reason in unpacked.rejects)


def control_outcomes(rng, count):
    claim, request = control.Claim(key=KEY.id, id=ID, hashes=4, partitions=2), {"id": ID, "deadline": 1.0}
    query = Query(min_support="1%", min_confidence="0.5", top=3, where=("lift>1",), containing=(ID,))
    messages = [
        claim,
        control.Item(key=KEY.id, positions=[1, 2, 3, 4], label="AAAA"),
        control.Job(key=KEY.id, name="j", query=query, terms=Terms(hide=((ID,),)), window=5, candidates=[[ID]]),
        control.JobRemoved(key=KEY.id, name="j"),
        control.Batch(key=KEY.id, id=ID, name="AAAA", time=1.0),
        control.Retraction(key=KEY.id, batch=ID),
        control.Question(key=KEY.id, query=query, view=control.View(cut=(1, 2), since=1, group=ID), **request),
        control.Round(key=KEY.id, items=[ID], sets=[0], filters=[[1, 2]], **request),
        control.StatusRequest(accept=[control.Gap(0, 0, 5)], **request),
        Part(message=ID, index=0, of=1, text=msgspec.json.encode(claim).decode()),
    ]
    seeds, assembler, state = (
        list(map(msgspec.json.encode, messages)),
        Assembler(control.ControlMessage),
        control.ControlState(1000),
    )
    state.apply(claim)
    for _ in range(count):
        try:
            if message := assembler.add(rng.choice([mutated, reshaped])(rng, rng.choice(seeds))):
                state.apply(message)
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
