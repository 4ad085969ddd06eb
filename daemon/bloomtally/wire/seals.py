"""Every record is encrypted, and proves that it comes from a party that may write it.

The constructions are the `cryptography` package's, whole: HKDF-SHA256, AES-256-GCM, HPKE and Ed25519. Each seal
covers the record's header and its place, so a record opens nowhere but where it was written.
"""

import os
import struct
from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import lru_cache, partial

from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from bloomtally.encoding.keys import Key
from bloomtally.wire.reasons import Unreadable

VERSION = 2


class Seal(IntEnum):
    CLAIM = 1  # Like SHARED, but known from outside, so that a stranger's key learns that the prefix is taken.
    SHARED = 2  # Among the owner, producers and workers.
    OWNER = 3  # Like SHARED, and signed by the owner.
    PRIVATE = 4  # Between the owner and workers.
    RELEASE = 5  # Signed by a worker, for the owner and the readers that it is wrapped to.
    FRAME = 6  # From a producer to workers.


_HEADER = struct.Struct("<3sBB8s")
_MAGIC = b"BTS"
_SECRETS = {Seal.CLAIM: "shared", Seal.SHARED: "shared", Seal.OWNER: "shared", Seal.PRIVATE: "private"}
_SIGNERS = {Seal.OWNER: "owner", Seal.RELEASE: "release"}
_HPKE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)
_SALT, _NONCE, _TAG, _WRAPPED, _SIGNATURE = 32, 12, 16, 80, 64
_SESSION_END = _HEADER.size + _SALT + _WRAPPED + _TAG
_NONCE_END = _SESSION_END + _NONCE
_SESSIONS = 10_000  # That a worker keeps open. Opening one again costs a twentieth of a millisecond.

FRAME_OVERHEAD = _NONCE_END + _TAG


def place_of(topic: str, partition: int, record_key: bytes | None = None) -> bytes:
    """A topic's name holds its prefix."""
    return struct.pack("<HI", len(topic), partition) + topic.encode() + (record_key or b"")


def padded(plaintext: bytes) -> bytes:
    """Short records come in four lengths, or a length would show the size of a basket."""
    size = next((size for size in (512, 2048, 8192, 32_768) if size >= len(plaintext)), 0)
    return plaintext.ljust(size, b"\0")


def record_key(key: Key, seal: Seal, topic: str, name: str) -> str:
    """What compaction goes by. It stands for the name without showing it."""
    return HKDF(SHA256(), 16, None, f"bloomtally record key {topic} {name}".encode()).derive(key[_SECRETS[seal]]).hex()


def header_of(value: bytes) -> tuple[Seal, str]:
    """The seal and the key id that a record claims to have. Nothing is proved yet."""
    if len(value) < _HEADER.size or not value.startswith(_MAGIC):
        raise Unreadable("format")
    _, version, seal, key_id = _HEADER.unpack_from(value)
    if version != VERSION:
        raise Unreadable("version")
    if not Seal.CLAIM <= seal <= Seal.FRAME:
        raise Unreadable("format")
    return Seal(seal), key_id.hex()


def seal_message(key: Key, seal: Seal, place: bytes, plaintext: bytes, readers: Sequence[bytes] = ()) -> bytes:
    """`readers` are the addresses that a release goes to, besides the owner's."""
    header = _header(key, seal)
    if seal is Seal.RELEASE:
        secret = os.urandom(32)
        wraps = [_wrap(secret, address, header) for address in (key["owner address"], *readers)]
        body = b"".join([struct.pack("<H", len(wraps)), *wraps, _encrypt(secret, header + place, plaintext)])
    else:
        body = _encrypt(key[_SECRETS[seal]], header + place, plaintext)
    if seal in _SIGNERS:
        signer = Ed25519PrivateKey.from_private_bytes(key[f"{_SIGNERS[seal]} signing"])
        body += signer.sign(_signed_text(header, place, body))
    return header + body


def open_message(key: Key, place: bytes, value: bytes) -> tuple[Seal, bytes]:
    seal = _own_seal(key, value)
    header, body = value[: _HEADER.size], value[_HEADER.size :]
    if seal is Seal.FRAME or not key.has("release opening" if seal is Seal.RELEASE else _SECRETS[seal]):
        raise Unreadable("seal")
    try:
        if seal in _SIGNERS:
            body, signature = body[:-_SIGNATURE], body[-_SIGNATURE:]
            signer = Ed25519PublicKey.from_public_bytes(key[f"{_SIGNERS[seal]} verifying"])
            signer.verify(signature, _signed_text(header, place, body))
        secret, body = _unwrapped(key, header, body) if seal is Seal.RELEASE else (key[_SECRETS[seal]], body)
        return seal, _decrypt(secret, header + place, body)
    except InvalidSignature, InvalidTag:
        raise Unreadable("seal") from None


class FrameSealer:
    """A session: one run of one process. Its key is drawn at random, and only workers and the owner can unwrap it."""

    def __init__(self, key: Key, topic: str) -> None:
        secret = os.urandom(32)
        self._topic = topic
        self._cipher = AESGCM(secret)
        self._header = _header(key, Seal.FRAME)
        # HPKE does not prove a sender, so the wrapped key travels under the secret that producers share with workers.
        self._session = _encrypt(key["shared"], self._header, _wrap(secret, key["frame address"], self._header))

    def seal(self, partition: int, frame: bytes) -> bytes:
        nonce = os.urandom(_NONCE)
        sealed = self._cipher.encrypt(nonce, padded(frame), self._header + place_of(self._topic, partition))
        return b"".join([self._header, self._session, nonce, sealed])


class FrameOpener:
    def __init__(self, key: Key, topic: str) -> None:
        self._key = key
        self._topic = topic
        self._decrypter = lru_cache(_SESSIONS)(partial(_session_decrypter, key))

    def open(self, partition: int, values: Sequence[bytes | None]) -> tuple[list[bytes], dict[int, str]]:
        """Each record's frame, and the reasons why some did not open, by their places. Those give no bytes."""
        covered = _header(self._key, Seal.FRAME) + place_of(self._topic, partition)
        decrypter = self._decrypter
        frames: list[bytes] = []
        reasons: dict[int, str] = {}
        for value in values:
            value = value or b""
            try:
                frames.append(
                    decrypter(value[:_SESSION_END])(value[_SESSION_END:_NONCE_END], value[_NONCE_END:], covered)
                )
            except (Unreadable, InvalidTag, ValueError) as error:
                reasons[len(frames)] = error.reason if isinstance(error, Unreadable) else "seal"
                frames.append(b"")
        return frames, reasons


def _session_decrypter(key: Key, start: bytes) -> Callable[[bytes, bytes, bytes], bytes]:
    if _own_seal(key, start) is not Seal.FRAME or not key.has("frame opening"):
        raise Unreadable("seal")
    header, session = start[: _HEADER.size], start[_HEADER.size :]
    wrapped = _decrypt(key["shared"], header, session)
    return AESGCM(_HPKE.decrypt(wrapped, X25519PrivateKey.from_private_bytes(key["frame opening"]), header)).decrypt


def _header(key: Key, seal: Seal) -> bytes:
    return _HEADER.pack(_MAGIC, VERSION, seal, bytes.fromhex(key.id))


def _own_seal(key: Key, value: bytes) -> Seal:
    seal, key_id = header_of(value)
    if key_id != key.id:
        raise Unreadable("key")
    return seal


def _cipher(secret: bytes, salt: bytes) -> AESGCM:
    """A key for one record alone, so that a long-lived secret never meets GCM's limit on random nonces."""
    return AESGCM(HKDF(SHA256(), 32, salt, b"bloomtally record").derive(secret))


def _encrypt(secret: bytes, covered: bytes, plaintext: bytes) -> bytes:
    salt = os.urandom(_SALT)
    return salt + _cipher(secret, salt).encrypt(bytes(_NONCE), plaintext, covered)


def _decrypt(secret: bytes, covered: bytes, body: bytes) -> bytes:
    return _cipher(secret, body[:_SALT]).decrypt(bytes(_NONCE), body[_SALT:], covered)


def _signed_text(header: bytes, place: bytes, body: bytes) -> bytes:
    return b"".join([header, struct.pack("<I", len(place)), place, body])


def _wrap(secret: bytes, address: bytes, header: bytes) -> bytes:
    return _HPKE.encrypt(secret, X25519PublicKey.from_public_bytes(address), header)


def _unwrapped(key: Key, header: bytes, body: bytes) -> tuple[bytes, bytes]:
    """A release's secret, and what follows its wraps. They name nobody, so each is tried."""
    end = 2 + _WRAPPED * int.from_bytes(body[:2], "little")
    private = X25519PrivateKey.from_private_bytes(key["release opening"])
    for at in range(2, min(end, len(body)), _WRAPPED):
        try:
            return _HPKE.decrypt(body[at : at + _WRAPPED], private, header), body[end:]
        except InvalidTag, ValueError:
            continue
    raise Unreadable("seal")
