"""The shared data sets and cases. They are never committed, so tests that need them skip without them."""

import gzip
import hashlib
import json
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")


def shared_json(name):
    """A list to parametrize over: empty where the folder is absent."""
    return json.loads((SHARED / name).read_text()) if SHARED.is_dir() else []


def shared_baskets(name):
    with gzip.open(SHARED / "data" / f"{name}.dat.gz", "rt") as lines:
        return [row for row in map(str.split, lines) if row]


def digest(found):
    """The digest of (names, count) pairs that the expected.json files hold."""
    text = "\n".join(sorted("\t".join([str(count), *sorted(names)]) for names, count in found))
    return hashlib.sha256(text.encode()).hexdigest()[:16]
