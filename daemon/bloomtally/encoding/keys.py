"""The four kinds of key. Each is a few named parts, and every part follows from the owner's secret.

A holder can do what its parts allow and nothing else: no check in the code stands between a party and a part.
"""

import hashlib
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from bloomtally import limits
from bloomtally.errors import InputError

DEFAULT_HASHES = 40

type Kind = Literal["owner", "worker", "producer", "reader"]

PARTS: Mapping[Kind, tuple[str, ...]] = {
    "owner": ("secret",),
    "worker": ("shared", "private", "frame opening", "release signing", "owner verifying", "owner address"),
    "producer": (
        "shared",
        "frame address",
        "owner verifying",
        "item",
        "label",
        "group",
        "order",
        "batch",
        "batch name",
    ),
    "reader": ("label", "release opening", "release verifying"),
}

# Each public part, and the private part that it belongs to.
_ADDRESSES = {"frame address": "frame opening", "owner address": "release opening"}
_VERIFYING = {"owner verifying": "owner signing", "release verifying": "release signing"}


def keyed_hash(key: bytes, data: bytes, size: int = 32) -> bytes:
    return hashlib.blake2b(data, key=key, digest_size=size).digest()


@dataclass(frozen=True)
class Key:
    kind: Kind
    id: str  # Of the owner's key, and so the same for all keys that follow from it.
    hashes: int
    parts: Mapping[str, bytes] = field(repr=False)
    name: str = ""  # A reader's.

    @classmethod
    def of(cls, secret: bytes, hashes: int = DEFAULT_HASHES) -> Key:
        """An owner's key."""
        if hashes not in limits.HASHES:
            raise InputError(f"--hashes must be from {limits.HASHES[0]} to {limits.HASHES[-1]}, not {hashes}")
        return cls("owner", keyed_hash(secret, b"id %d" % hashes, 8).hex(), hashes, {"secret": secret})

    @classmethod
    def generate(cls, hashes: int = DEFAULT_HASHES) -> Key:
        return cls.of(secrets.token_bytes(32), hashes)

    def has(self, part: str) -> bool:
        return self.kind == "owner" or part in self.parts

    def __getitem__(self, part: str) -> bytes:
        if self.kind != "owner":
            return self.parts[part]
        if part in _ADDRESSES:
            return _address(self[_ADDRESSES[part]])
        if part in _VERIFYING:
            return _verifying(self[_VERIFYING[part]])
        return keyed_hash(self.parts["secret"], part.encode())

    def require(self, *kinds: Kind) -> Key:
        """This key, if it is of one of these kinds. Name first the weakest kind that will do."""
        if self.kind in kinds:
            return self
        wanted = " or ".join("the owner's key" if kind == "owner" else f"a {kind} key" for kind in kinds)
        making = "" if kinds[0] == "owner" else f": `bloomtally keygen FILE --{kinds[0]}-of OWNER_KEY` makes one"
        given = "the owner's key" if self.kind == "owner" else f"a {self.kind} key"
        raise InputError(f"this is {given}, and here {wanted} is needed{making}")

    def worker(self) -> Key:
        return self._derived("worker")

    def producer(self) -> Key:
        return self._derived("producer")

    def reader(self, name: str = "") -> Key:
        """One name always gives one key, so nothing needs a registry."""
        parts = dict(self._derived("reader").parts)
        parts["release opening"] = keyed_hash(self["reader"], name.encode())
        return Key("reader", self.id, self.hashes, parts, name)

    def reader_address(self, name: str) -> bytes:
        """What a release is wrapped to, for the reader of this name."""
        return _address(self.reader(name)["release opening"])

    def _derived(self, kind: Kind) -> Key:
        self.require("owner")
        return Key(kind, self.id, self.hashes, {part: self[part] for part in PARTS[kind]})

    def group_tag(self, name: str) -> int:
        """The tag of a group's canonical name. No name is no group, which is 0."""
        return int.from_bytes(keyed_hash(self["group"], name.encode(), 8), "little") if name else 0


# Mining a file needs neither of these, and so does not wait for their import.


def _address(private: bytes) -> bytes:
    from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

    return X25519PrivateKey.from_private_bytes(private).public_key().public_bytes_raw()


def _verifying(private: bytes) -> bytes:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    return Ed25519PrivateKey.from_private_bytes(private).public_key().public_bytes_raw()
