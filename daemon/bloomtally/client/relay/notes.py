"""What a relay commits to its consumer group for one partition: an offset, and a note."""

from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec.structs import replace

from bloomtally.errors import InputError
from bloomtally.wire.envelope import Id, new_id

VERSION = 2


class Note(msgspec.Struct, frozen=True):
    batch: Id
    stop: int  # The orders from the committed offset up to here may already be with the worker.
    format: str = ""  # A digest of how those were read.
    v: int = VERSION
    reached: int = 0  # Any order below this may have been sent. It lies ahead after going back.
    ids: str | None = None  # A digest of the path of --order-id.
    ids_from: int = 0  # Orders below this may have been sent with other ids, or none.
    since: int | None = None  # The last --since that was acted on, so that a restart does not act on it again.
    waiting: bool = False  # No record of that time has come yet.


@dataclass(frozen=True)
class Mark:
    start: int
    note: Note

    @classmethod
    def at(cls, start: int, **fields: Any) -> Mark:
        """With a new batch, and nothing under way."""
        return cls(start, Note(new_id(), start, **fields))

    @classmethod
    def decode(cls, committed: tuple[int, str] | None) -> Mark | None:
        """None also for an offset that another tool has committed."""
        if committed is None or not committed[1].startswith("{"):
            return None
        try:
            note = msgspec.json.decode(committed[1], type=Note)
        except msgspec.DecodeError:
            return None
        if note.v > VERSION:
            raise InputError("a newer bloomtally has relayed this topic: run that version")
        return cls(committed[0], note)

    def encode(self) -> tuple[int, str]:
        return self.start, msgspec.json.encode(self.note).decode()

    @property
    def is_under_way(self) -> bool:
        return self.note.stop > self.start

    @property
    def reached(self) -> int:
        return max(self.note.reached, self.note.stop)

    def noting(self, **fields: Any) -> Mark:
        return Mark(self.start, replace(self.note, **fields))

    def on_at(self, start: int) -> Mark:
        """Further on, with nothing under way."""
        return Mark(start, replace(self.note, stop=start, format="", v=VERSION, reached=self.reached))

    def anew_at(self, start: int) -> Mark:
        """Anywhere. Frames are numbered by offset, so orders that are sent again need a batch of their own."""
        return self.on_at(start).noting(batch=new_id())
