"""What each holder of a key can open and write, cell by cell.

The code's own checks of a key's kind are left out of it: a holder tries each of the secrets that it has in every role.
"""

import json
from contextlib import suppress

import numpy as np
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from bloomtally import Owner, Producer
from bloomtally.client.producer.files import Files
from bloomtally.client.producer.session import Session
from bloomtally.encoding.encoder import positions_of
from bloomtally.encoding.keys import PARTS, Key, keyed_hash
from bloomtally.encoding.labels import Sealer
from bloomtally.errors import InputError
from bloomtally.transport.channel import Topics
from bloomtally.wire import seals
from bloomtally.wire.envelope import Assembler, Part
from bloomtally.wire.exchange import Partial, Task
from bloomtally.wire.reasons import Unreadable
from bloomtally.wire.releases import Confirmation, Decision, Release
from bloomtally.wire.replies import Reject, ReplyMessage
from bloomtally.wire.seals import Seal
from bloomtally.wire.view import ControlMessage
from tests.keys import world as worlds
from tests.support.memory import MemoryLog

KINDS = {
    "control": ControlMessage,
    "replies": ReplyMessage,
    "results": Release,
    "rejects": Reject,
    "ledger": Decision | Confirmation,
    "exchange": Task | Partial,
}
OF_PRODUCERS = {"claim", "announcement", "batch", "delivery", "abandonment"}
OF_OWNER_AND_WORKER = {
    *("job", "job_removed", "reader_removed", "question", "round", "census", "status_request"),
    *("accepted", "answer", "supports", "tallies", "status", "reject", "decision", "confirmation", "task", "partial"),
}
EVERYTHING = {"frame", "retraction", "release", *OF_PRODUCERS, *OF_OWNER_AND_WORKER}

OPENS = {
    "owner": EVERYTHING,
    "worker": EVERYTHING - {"release"},  # It has its own copy in the ledger.
    "producer": {"retraction", *OF_PRODUCERS},
    "reader": {"release"},
    "stranger": set(),
    "nobody": set(),
}
WRITES = {
    "owner": EVERYTHING,
    "worker": EVERYTHING - {"retraction"},
    "producer": {"frame", *OF_PRODUCERS},
    "reader": set(),
    "stranger": set(),
    "nobody": set(),
}
ALL_PARTS = {part for kind in ("worker", "producer", "reader") for part in PARTS[kind]} | {"owner signing"}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    with worlds.world(tmp_path_factory.mktemp("world")) as deployment:
        deployment.dump = [entry for entry in worlds.dump(deployment) if entry[2].value not in (None, b"stray")]
    return deployment


def secrets_of(world, holder):
    """All that the holder has, and all that follows from that as it would from the owner's secret."""
    key = {
        "owner": world.key,
        "worker": world.key.worker(),
        "producer": world.key.producer(),
        "reader": world.key.reader("acme"),
        "stranger": Key.generate(),
    }.get(holder)
    held = list(key.parts.values()) if key else [bytes(32), bytes.fromhex(world.key.id) * 4]
    return held + [keyed_hash(secret, part.encode()) for secret in held[:1] for part in sorted(ALL_PARTS)]


def posing(world, secret, signing=None):
    """A key that uses these secrets for everything. It also has every public part, which it may well have learnt."""
    public = {part: world.key[part] for part in ALL_PARTS if part.endswith(("address", "verifying"))}
    parts = dict.fromkeys(ALL_PARTS, secret) | public
    return Key(
        "worker", world.key.id, 40, parts | dict.fromkeys(["owner signing", "release signing"], signing or secret)
    )


def read(key, role, partition, record_key, value):
    """The kind of message that this key finds in a record, and its content; or None."""
    topic = f"bloomtally.{role}"
    if role == "transactions":
        (frame,), _ = seals.FrameOpener(key, topic).open(partition, [value])
        return ("frame", frame) if frame else None
    with suppress(Unreadable):
        part = Part.parse(*seals.open_message(key, seals.place_of(topic, 0, record_key), value))
        Assembler(KINDS[role]).add(part, "")
        return json.loads(part.text)["type"], part
    return None


def one_of_each(world):
    found = {}
    for role, partition, record in world.dump:
        if opened := read(world.key, role, partition, record.key, record.value):
            found.setdefault(opened[0], (role, partition, record, opened[1]))
    assert found.keys() == EVERYTHING
    return found


@pytest.mark.parametrize("holder", OPENS)
def test_what_each_holder_opens(world, holder):
    secrets = secrets_of(world, holder)
    keys = [posing(world, secret) for secret in secrets]
    opened = {
        found[0]
        for key in keys
        for role, partition, record in world.dump
        if role != "transactions" and (found := read(key, role, partition, record.key, record.value))
    }
    # A frame takes two secrets.
    pairs = [Key("worker", world.key.id, 40, {"shared": a, "frame opening": b}) for a in secrets for b in secrets]
    role, partition, record, _ = one_of_each(world)["frame"]
    opened |= {"frame" for key in pairs if read(key, role, partition, None, record.value)}
    assert opened == OPENS[holder]


@pytest.mark.parametrize("holder", WRITES)
def test_what_each_holder_can_write(world, holder):
    secrets = secrets_of(world, holder)
    signers = {world.key["owner verifying"], world.key["release verifying"]}
    signing = [s for s in secrets if Ed25519PrivateKey.from_private_bytes(s).public_key().public_bytes_raw() in signers]
    keys = [posing(world, secret, signer) for secret in secrets for signer in signing or [None]]
    written = set()
    for kind, (role, partition, record, content) in one_of_each(world).items():
        topic = f"bloomtally.{role}"
        if kind == "frame":
            forged = [seals.FrameSealer(key, topic).seal(partition, content) for key in keys]
        else:
            place = seals.place_of(topic, 0, record.key)
            kinds = [seal for seal in Seal if seal is not Seal.FRAME]
            forged = [seals.seal_message(key, seal, place, content.plaintext()) for key in keys for seal in kinds]
            forged.append(content.text)
        if any(read(world.key, role, partition, record.key, value) for value in forged):
            written.add(kind)
    assert written == WRITES[holder]


def test_no_changed_byte_and_no_other_place_opens(world):
    for role, partition, record, _ in one_of_each(world).values():
        value = record.value
        for at in [*range(0, 160, 3), len(value) // 2, len(value) - 70, len(value) - 1]:
            changed = value[:at] + bytes([value[at] ^ 1]) + value[at + 1 :]
            assert not read(world.key, role, partition, record.key, changed)
        elsewhere = [(other, partition, record.key) for other in [*KINDS, "transactions"] if other != role]
        elsewhere.append((role, 1 - partition, None) if role == "transactions" else (role, 0, b"another key"))
        assert not any(read(world.key, *place, value) for place in elsewhere)
        if role != "transactions":
            with pytest.raises(Unreadable):
                seals.open_message(world.key, seals.place_of(f"other.{role}", 0, record.key), value)


@pytest.mark.parametrize(
    ("holder", "names", "guesses"),
    [
        ("owner", True, True),
        ("producer", True, True),
        ("reader", True, False),
        ("worker", False, False),
        ("nobody", False, False),
    ],
)
def test_who_can_open_a_name_and_who_can_encode_a_guess(world, holder, names, guesses):
    items, opened, encoded = world.owner.control.catch_up().items, set(), set()
    for secret in secrets_of(world, holder):
        opened |= {Sealer(secret).open(label) for label in items.labels} & {"i0"}
        guess = positions_of(posing(world, secret), ["i0"])
        encoded.add(bool(np.all(items.positions == guess, axis=1).any()))
    assert (bool(opened), any(encoded)) == (names, guesses)


def test_a_reader_opens_only_the_releases_of_its_jobs_and_none_after_its_removal(world):
    every = worlds.numbers_for(world, "acme")
    assert every[0] == 1 and len(every) > 1 and worlds.numbers_for(world, "bolt") == [1]
    assert worlds.numbers_for(world, "acme", "own") and worlds.numbers_for(world, "", "gone") == [1]
    for name, job in (("bolt", "own"), ("", "both"), ("acme", "gone"), ("Acme", "both")):
        assert not worlds.numbers_for(world, name, job)
    bolt = world.key.reader("bolt")
    addresses = {
        X25519PrivateKey.from_private_bytes(part).public_key().public_bytes_raw() for part in bolt.parts.values()
    }
    assert addresses.isdisjoint([world.key.reader_address("acme"), world.key["owner address"]])


def test_a_removed_name_is_retired_for_good(world):
    assert [(reader.name, reader.jobs, reader.removed) for reader in world.owner.readers.all()] == [
        ("acme", ("both", "own"), False),
        ("bolt", (), True),
    ]
    with pytest.raises(InputError, match="removed for good"):
        world.owner.add_job("again", reader="bolt", **worlds.JOB)
    with pytest.raises(InputError, match="no job goes to"):
        world.owner.readers.remove("acne")


def test_no_record_shows_a_name_an_id_or_a_link_between_senders(world):
    view = world.owner.control.catch_up()
    texts = [*view.jobs, *view.items.ids, *view.items.labels, *view.batches, "acme", "request", "release", "type"]
    seen = b"\n".join((record.key or b"") + record.value for *_, record in world.dump)
    assert not any(text.encode() in seen for text in texts if len(text) > 4)
    assert not any(bytes.fromhex(name) in seen for name in view.items.ids)
    keys = [record.key for role, _, record in world.dump if role == "control"]
    assert len(set(keys)) == len(keys)


def test_a_producer_claims_an_empty_prefix_for_the_owner_and_cannot_replace():
    log, key = MemoryLog(), Key.generate()
    Topics(log, "bloomtally").create_topics(2)
    log.append("bloomtally.control", 0, b"junk", b"BTS\x02\x01")
    with Producer(key.producer(), log=log) as producer:
        producer.send(["tea"])
    assert Owner(key, log=log).batches.all()[0].baskets == 1
    with pytest.raises(InputError, match="new --prefix"):
        Session(Key.generate().producer(), log=log)
    with pytest.raises(InputError, match="owner's key"):
        Files(Session(key.producer(), log=log), replacing=True)
