"""The owner's secret, the subkeys that follow from it, and key files."""

import hashlib
import os
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import msgspec

from bloomtally import limits
from bloomtally.errors import InputError

DEFAULT_HASHES = 40


def keyed_hash(key: bytes, data: bytes, size: int = 32) -> bytes:
    return hashlib.blake2b(data, key=key, digest_size=size).digest()


@dataclass(frozen=True)
class ReaderKey:
    """Opens labels, and nothing else."""

    id: str
    hashes: int
    label_key: bytes = field(repr=False)

    def reader(self) -> "ReaderKey":
        return ReaderKey(self.id, self.hashes, self.label_key)


@dataclass(frozen=True)
class OwnerKey(ReaderKey):
    secret: bytes = field(repr=False)

    @classmethod
    def of(cls, secret: bytes, hashes: int = DEFAULT_HASHES) -> "OwnerKey":
        if hashes not in limits.HASHES:
            raise InputError(f"--hashes must be from {limits.HASHES[0]} to {limits.HASHES[-1]}, not {hashes}")
        key_id = keyed_hash(secret, b"id %d" % hashes, 8).hex()
        return cls(key_id, hashes, keyed_hash(secret, b"label"), secret)

    @classmethod
    def generate(cls, hashes: int = DEFAULT_HASHES) -> "OwnerKey":
        return cls.of(secrets.token_bytes(32), hashes)

    def subkey(self, purpose: Literal["item", "group", "batch", "batch name"]) -> bytes:
        return keyed_hash(self.secret, purpose.encode())

    def group_tag(self, name: str) -> int:
        """The tag of a group's canonical name. No name is no group, which is 0."""
        return int.from_bytes(keyed_hash(self.subkey("group"), name.encode(), 8), "little") if name else 0


class _KeyFile(msgspec.Struct):
    v: Literal[1]
    type: Literal["owner", "reader"]
    id: str
    hashes: int
    secret: str


def save_key(key: ReaderKey, path: Path) -> None:
    """Write a key file that only its owner can read. An existing file is never touched."""
    if isinstance(key, OwnerKey):
        content = _KeyFile(1, "owner", key.id, key.hashes, key.secret.hex())
    else:
        content = _KeyFile(1, "reader", key.id, key.hashes, key.label_key.hex())
    try:
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(msgspec.json.encode(content) + b"\n")
            file.flush()
            os.fsync(file.fileno())
    except FileExistsError:
        raise InputError(f"{path} exists, and a key is never overwritten: choose another name") from None
    except OSError as error:
        raise InputError(f"cannot write the key file {path}: {error.strerror}") from error


def load_key(path: Path) -> ReaderKey:
    """A reader's or an owner's key."""
    try:
        content = msgspec.json.decode(path.read_text("utf-8-sig"), type=_KeyFile)
        secret = bytes.fromhex(content.secret)
    except OSError as error:
        raise InputError(f"cannot read the key file {path}: {error.strerror}; `bloomtally keygen` makes one") from error
    except (msgspec.DecodeError, ValueError):
        raise InputError(f"{path} is not a key file: give --key one that `bloomtally keygen` made") from None
    if len(secret) == 32 and content.type == "reader":
        return ReaderKey(content.id, content.hashes, secret)
    if len(secret) == 32 and (key := OwnerKey.of(secret, content.hashes)).id == content.id:
        return key
    raise InputError(f"the key file {path} is damaged: restore it from a copy")


def require_owner(key: ReaderKey) -> OwnerKey:
    if not isinstance(key, OwnerKey):
        raise InputError("this is a reader key, which can only watch releases: use the owner's key")
    return key
