"""Key files. An owner's is as it was in format 1; the other kinds are format 2."""

import hashlib
import os
from os import PathLike
from pathlib import Path

import msgspec

from bloomtally.encoding.keys import PARTS, Key, Kind
from bloomtally.errors import InputError

type KeySource = Key | str | PathLike[str]


class _KeyFile(msgspec.Struct, omit_defaults=True):
    v: int
    type: Kind
    id: str
    hashes: int
    secret: str = ""
    name: str = ""
    parts: dict[str, str] = {}
    check: str = ""


def _check(key: Key) -> str:
    """Against damage, not against forgery."""
    content = b"".join([f"{key.id} {key.hashes} ".encode(), *(key.parts[part] for part in sorted(key.parts))])
    return hashlib.blake2b(content, digest_size=8).hexdigest()


def save_key(key: Key, path: Path) -> None:
    """Write a key file that only its owner can read. An existing file is never touched."""
    if key.kind == "owner":
        content = _KeyFile(1, key.kind, key.id, key.hashes, secret=key.parts["secret"].hex())
    else:
        parts = {name: part.hex() for name, part in key.parts.items()}
        content = _KeyFile(2, key.kind, key.id, key.hashes, name=key.name, parts=parts, check=_check(key))
    try:
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(msgspec.json.encode(content) + b"\n")
            file.flush()
            os.fsync(file.fileno())
    except FileExistsError:
        raise InputError(f"{path} exists, and a key is never overwritten: choose another name") from None
    except OSError as error:
        raise InputError(f"cannot write the key file {path}: {error.strerror}") from error


def load_key(source: KeySource) -> Key:
    if isinstance(source, Key):
        return source
    path = Path(source)
    try:
        content = msgspec.json.decode(path.read_text("utf-8-sig"), type=_KeyFile)
        secret = bytes.fromhex(content.secret)
        parts = {name: bytes.fromhex(part) for name, part in content.parts.items()}
    except OSError as error:
        raise InputError(f"cannot read the key file {path}: {error.strerror}; `bloomtally keygen` makes one") from error
    except msgspec.DecodeError, ValueError:
        raise InputError(f"{path} is not a key file: give --key one that `bloomtally keygen` made") from None
    if content.v > 2:
        raise InputError(f"{path} has format {content.v}, from a newer bloomtally: upgrade")
    if content.v == 1 and content.type == "reader":
        raise InputError(
            f"{path} is a reader key of format 1, which opens no sealed release: "
            "ask the owner for a new one, from `bloomtally keygen FILE --reader-of OWNER_KEY`"
        )
    if content.type == "owner":
        key = Key.of(secret, content.hashes)
        sound = len(secret) == 32 and key.id == content.id
    else:
        key = Key(content.type, content.id, content.hashes, parts, content.name)
        sound = parts.keys() == set(PARTS[key.kind]) and _check(key) == content.check
    if not sound:
        raise InputError(f"the key file {path} is damaged: restore it from a copy")
    return key
