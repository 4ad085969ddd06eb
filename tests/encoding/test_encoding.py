import hashlib
import stat

import mmh3
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bloomtally.baskets.vocabulary import Vocabulary
from bloomtally.encoding.encoder import Encoder, positions_of
from bloomtally.encoding.keys import OwnerKey, load_key
from bloomtally.encoding.labels import Sealer
from bloomtally.errors import InputError, LimitError
from tests.support.cli import cli, succeed
from tests.support.filters import as_integers

KEY = OwnerKey.of(bytes(32))


def plain_positions(key, name):
    subkey = hashlib.blake2b(b"item", key=key.secret, digest_size=32).digest()
    token = hashlib.blake2b(name.encode(), key=subkey, digest_size=32).digest()
    hashes = [mmh3.hash128(token, seed) >> shift for seed in range(16) for shift in (0, 32, 64, 96)]
    return [value % 2**20 for value in hashes[: key.hashes]]


@pytest.mark.parametrize("hashes", [4, 25, 40, 64])
@pytest.mark.parametrize("size", [0, 1, 2, 7, 25, 26, 35, 36, 37, 140, 1110, 10_000])
def test_a_filter_is_the_shortest_that_fits_and_exactly_half_full(hashes, size):
    key, names = OwnerKey.of(bytes(32), hashes), [f"item {n}" for n in range(size)]
    ((bits, filter_),) = as_integers(Encoder(key).encode(Vocabulary().chunk([names])))
    positions = {position for name in names for position in plain_positions(key, name)}
    assert bits == next(2**b for b in range(6, 21) if 2 * len({p % 2**b for p in positions}) <= 2**b)
    ones = np.unpackbits(np.frombuffer(filter_.to_bytes(bits // 8, "little"), np.uint8), bitorder="little")
    assert ones.sum() == bits // 2
    assert ones[[position % bits for position in positions]].all()


def test_padding_favours_no_free_bit():
    filters = as_integers(Encoder(KEY).encode(Vocabulary().chunk([["a", "b", "c"]] * 20_000)))
    bits = filters[0][0]
    taken = {position % bits for name in "abc" for position in plain_positions(KEY, name)}
    shares = [np.mean([value >> bit & 1 for _, value in filters]) for bit in range(bits) if bit not in taken]
    assert np.abs(np.array(shares) - (bits / 2 - len(taken)) / len(shares)).max() < 0.02  # Over 6 deviations.


def test_runs_keep_each_basket_with_its_hour_and_group():
    baskets, hours, groups = [["a"], list("bcdefgh"), ["a"], ["b"]], [5, -1, 5, 7], ["x", "", "y", "x"]
    runs = Encoder(KEY).encode(Vocabulary().chunk(baskets, hours, groups)).runs
    found = sorted(runs[["hour", "group", "rows"]].tolist())
    assert found == sorted((hour, KEY.group_tag(group), 1) for hour, group in zip(hours, groups, strict=True))


def test_limits_count_distinct_items_and_bytes():
    assert len(Encoder(KEY).encode(Vocabulary().chunk([["a"] * 50_000]))) == 1
    with pytest.raises(LimitError, match="10,001 items"):
        Encoder(KEY).encode(Vocabulary().chunk([list(map(str, range(10_001)))]))
    with pytest.raises(LimitError, match="1,026 bytes"):
        positions_of(KEY, ["é" * 513])


@given(st.text(max_size=200))
def test_a_label_opens_only_under_its_key_and_hides_the_length(name):
    label = Sealer(KEY.label_key).seal(name)
    assert Sealer(KEY.reader().label_key).open(label) == name
    assert len(label) == len(Sealer(KEY.label_key).seal("x" * (len(name.encode()) // 64 * 64)))
    with pytest.raises(InputError):
        Sealer(OwnerKey.generate().label_key).open(label)


def test_keygen_is_private_and_never_overwrites(tmp_path):
    succeed("keygen", path := tmp_path / "owner.key", "--hashes", 25)
    before, again = path.read_bytes(), cli("keygen", path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert (again.code, path.read_bytes(), load_key(path).hashes) == (2, before, 25)


def test_a_reader_key_holds_nothing_to_encode_with(tmp_path):
    succeed("keygen", owner := tmp_path / "owner.key")
    succeed("keygen", reader := tmp_path / "reader.key", "--reader-of", owner)
    key = load_key(owner)
    assert load_key(reader) == key.reader()
    assert not any(secret.hex() in reader.read_text() for secret in (key.secret, key.subkey("item")))
    (baskets := tmp_path / "baskets.txt").write_text("a b\n")
    for command in (["send", baskets], ["mine"], ["jobs", "add", "j"]):
        assert "reader key" in cli(*command, "--key", reader, "--bootstrap", "127.0.0.1:1").err


def test_a_damaged_key_file_is_never_taken_for_another_key(tmp_path):
    succeed("keygen", path := tmp_path / "owner.key")
    secret = load_key(path).secret.hex()
    path.write_text(path.read_text().replace(secret, secret[::-1]))
    with pytest.raises(InputError, match="damaged"):
        load_key(path)
