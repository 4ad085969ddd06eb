"""Which segments make up a partition, and the offsets that each covers. One SQLite transaction changes it."""

import errno
import hashlib
import sqlite3
from collections.abc import Set
from contextlib import closing
from pathlib import Path

from bloomtally.store.segment import Damaged

type Entry = tuple[str, int, int]
"""A segment's file name, its first offset, and the offset after its last."""

_SCHEMA = """
CREATE TABLE IF NOT EXISTS segments (name TEXT PRIMARY KEY, first INTEGER, stop INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS seal (id INTEGER PRIMARY KEY, digest TEXT);
"""


def _digest(entries: Set[Entry]) -> str:
    """SQLite has no checksums of its own."""
    text = "".join(f"{name} {first} {stop}\n" for name, first, stop in sorted(entries))
    return hashlib.sha256(text.encode()).hexdigest()


def read_manifest(path: Path) -> set[Entry]:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True)) as database:
            entries = set(database.execute("SELECT name, first, stop FROM segments"))
            sealed = database.execute("SELECT digest FROM seal").fetchall() == [(_digest(entries),)]
            sound = database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            database.execute("BEGIN IMMEDIATE")  # Some damage only makes the file read-only.
    except (sqlite3.Error, TypeError, UnicodeError) as error:
        raise Damaged(f"{path} cannot be read ({error})") from error
    if not (sealed and sound):
        raise Damaged(f"{path} does not match its checksum")
    return entries


def write_manifest(path: Path, before: Set[Entry], after: Set[Entry]) -> None:
    try:
        with closing(sqlite3.connect(path)) as database:
            # With EXTRA, the journal's removal is synced too: a commit is never undone by a power cut.
            database.executescript(f"PRAGMA synchronous = EXTRA; BEGIN; {_SCHEMA}")
            database.executemany("DELETE FROM segments WHERE name = ?", [entry[:1] for entry in before - after])
            database.executemany("INSERT OR REPLACE INTO segments VALUES (?, ?, ?)", after - before)
            database.execute("INSERT OR REPLACE INTO seal VALUES (0, ?)", [_digest(after)])
            database.commit()
    except sqlite3.OperationalError as error:
        raise OSError(errno.ENOSPC if "full" in str(error) else errno.EIO, str(error), str(path)) from error
    except sqlite3.DatabaseError as error:
        raise Damaged(f"{path} cannot be written ({error})") from error
