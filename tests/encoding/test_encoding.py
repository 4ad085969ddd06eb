import hashlib
import json
import stat

import mmh3
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bloomtally.baskets.vocabulary import Vocabulary
from bloomtally.encoding.encoder import Encoder, positions_of
from bloomtally.encoding.key_files import load_key, save_key
from bloomtally.encoding.keys import Key
from bloomtally.encoding.labels import Sealer
from bloomtally.errors import InputError, LimitError
from tests.support.cli import cli, succeed
from tests.support.filters import as_integers

KEY = Key.of(bytes(32))


def plain_positions(key, name):
    subkey = hashlib.blake2b(b"item", key=key.parts["secret"], digest_size=32).digest()
    token = hashlib.blake2b(name.encode(), key=subkey, digest_size=32).digest()
    hashes = [mmh3.hash128(token, seed) >> shift for seed in range(16) for shift in (0, 32, 64, 96)]
    return [value % 2**20 for value in hashes[: key.hashes]]


@pytest.mark.parametrize("hashes", [4, 25, 40, 64])
@pytest.mark.parametrize("size", [0, 1, 2, 7, 25, 26, 35, 36, 37, 140, 1110, 10_000])
def test_a_filter_is_the_shortest_that_fits_and_has_only_its_items_bits(hashes, size):
    key, names = Key.of(bytes(32), hashes), [f"item {n}" for n in range(size)]
    ((bits, filter_),) = as_integers(Encoder(key).encode(Vocabulary().chunk([names])).all_filters())
    positions = {position for name in names for position in plain_positions(key, name)}
    assert bits == next(2**b for b in range(6, 21) if 2 * len({p % 2**b for p in positions}) <= 2**b)
    ones = np.unpackbits(np.frombuffer(filter_.to_bytes(bits // 8, "little"), np.uint8), bitorder="little")
    assert set(np.flatnonzero(ones).tolist()) == {position % bits for position in positions}


def test_runs_keep_each_basket_with_its_hour_and_group():
    baskets, hours, groups = [["a"], list("bcdefgh"), ["a"], ["b"]], [5, -1, 5, 7], ["x", "", "y", "x"]
    runs = Encoder(KEY).encode(Vocabulary().chunk(baskets, hours, groups)).all_filters().runs
    found = sorted(runs[["hour", "group", "rows"]].tolist())
    assert found == sorted((hour, KEY.group_tag(group), 1) for hour, group in zip(hours, groups, strict=True))


def test_limits_count_distinct_items_and_bytes():
    assert len(Encoder(KEY).encode(Vocabulary().chunk([["a"] * 50_000])).all_filters()) == 1
    with pytest.raises(LimitError, match="10,001 items"):
        Encoder(KEY).encode(Vocabulary().chunk([list(map(str, range(10_001)))]))
    with pytest.raises(LimitError, match="1,026 bytes"):
        positions_of(KEY, ["é" * 513])


@given(st.text(max_size=200))
def test_a_label_opens_only_under_its_key_and_hides_the_length(name):
    label = Sealer(KEY["label"]).seal(name)
    assert Sealer(KEY.reader()["label"]).open(label) == name
    assert len(label) == len(Sealer(KEY["label"]).seal("x" * (len(name.encode()) // 64 * 64)))
    assert Sealer(Key.generate()["label"]).open(label).startswith("(unreadable ")


def test_keygen_is_private_and_never_overwrites(tmp_path):
    succeed("keygen", path := tmp_path / "owner.key", "--hashes", 25)
    before, again = path.read_bytes(), cli("keygen", path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert (again.code, path.read_bytes(), load_key(path).hashes) == (2, before, 25)


@pytest.mark.parametrize("kind", ["owner", "worker", "producer", "reader"])
def test_a_key_file_opens_as_saved_and_a_damaged_one_is_never_taken_for_another(tmp_path, kind):
    succeed("keygen", path := tmp_path / "owner.key")
    key = load_key(path)
    if kind != "owner":
        succeed("keygen", path := tmp_path / "derived.key", f"--{kind}-of", tmp_path / "owner.key")
        assert load_key(path) == getattr(key, kind)() and key.parts["secret"].hex() not in path.read_text()
    text = path.read_text()
    for part in load_key(path).parts.values():
        path.write_text(text.replace(part.hex(), part.hex()[::-1]))
        with pytest.raises(InputError, match="damaged"):
            load_key(path)


@pytest.mark.parametrize(
    ("command", "wrong", "right"),
    [
        (["send", __file__], ["worker", "reader"], "a producer key or the owner's key"),
        (["relay", "--from-topic", "orders"], ["worker", "reader"], "a producer key or the owner's key"),
        (["run", "--state-dir", "unmade"], ["owner", "producer", "reader"], "a worker key"),
        (["status"], ["producer", "reader"], "a worker key or the owner's key"),
        (["doctor"], ["producer", "reader"], "a worker key or the owner's key"),
        (["gaps", "accept"], ["producer", "reader"], "a worker key or the owner's key"),
        (["watch", "j"], ["worker", "producer"], "a reader key or the owner's key"),
        *(
            (words, ["worker", "producer", "reader"], "the owner's key")
            for words in (["mine"], ["jobs", "add", "j"], ["batches", "retract", "b"], ["readers", "list"], ["upgrade"])
        ),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_the_wrong_kind_of_key_gets_one_line_that_names_the_right_kind(tmp_path, command, wrong, right):
    for kind in wrong:
        save_key(KEY if kind == "owner" else getattr(KEY, kind)(), path := tmp_path / f"{kind}.key")
        ran = cli(*command, "--key", path, "--bootstrap", "127.0.0.1:1")
        assert (ran.code, ran.err.count("\n")) == (2, 1) and f"here {right} is needed" in ran.err


def test_a_reader_key_of_format_1_says_how_to_get_a_new_one(tmp_path):
    old = {"v": 1, "type": "reader", "id": KEY.id, "hashes": 40, "secret": KEY["label"].hex()}
    (path := tmp_path / "reader.key").write_text(json.dumps(old))
    with pytest.raises(InputError, match="--reader-of"):
        load_key(path)
