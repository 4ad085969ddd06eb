"""Sending files as batches, so that each counts once, and taking batches back."""

import hashlib
import itertools
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from bloomtally import limits
from bloomtally.baskets.chunk import Baskets
from bloomtally.baskets.options import READING_VERSION, ReadOptions
from bloomtally.client.session import Session, Stream
from bloomtally.encoding.keys import keyed_hash
from bloomtally.errors import InputError, LimitError
from bloomtally.wire import frames
from bloomtally.wire.control import Batch, Retraction
from bloomtally.wire.envelope import new_id

# A rerun resumes by frame number, which holds only while the same baskets fall in the same frames.
_FRAMING = f"{READING_VERSION} {frames.VERSION} {limits.FRAME_BYTES}"


@dataclass(frozen=True)
class Sent:
    id: str
    name: str
    time: datetime
    baskets: int | None  # None for one that is unfinished or still being written.
    retracted: bool = False
    repeat: bool = False  # It had been sent before, so this time it was skipped.


class Batches:
    def __init__(self, session: Session) -> None:
        self._session = session

    def _described(self, batch: Batch, repeat: bool = False) -> Sent:
        name, when = self._session.batch_names.open(batch.name), datetime.fromtimestamp(batch.time, UTC)
        return Sent(batch.id, name, when, batch.baskets, batch.id in self._session.control.retracted, repeat)

    def all(self) -> list[Sent]:
        self._session.control.catch_up()
        return sorted(map(self._described, self._session.control.batches.values()), key=lambda sent: sent.time)

    def retract(self, name: str, every: bool = False) -> list[Sent]:
        """By name or by id."""
        known = [sent for sent in self.all() if name in (sent.name, sent.id)]
        if not known:
            raise InputError(f"no batch is called {name!r}: see `bloomtally batches list`")
        if len(live := [sent for sent in known if not sent.retracted]) > 1 and not every:
            ids = ", ".join(sent.id for sent in live[:5])
            raise InputError(f"{len(live)} batches are called {name!r}: give the id of one ({ids}), or add --all")
        self._retract(sent.id for sent in live)
        return live

    def _retract(self, ids: Iterable[str]) -> None:
        self._session.channel.send("control", *(Retraction(key=self._session.key.id, batch=name) for name in ids))

    def new(
        self, name: str, batch_id: str | None = None, content: str | None = None, reading: str | None = None
    ) -> Batch:
        session = self._session
        if len(name.encode(errors="replace")) > limits.NAME_BYTES:
            raise InputError(f"a batch's name may have {limits.NAME_BYTES:,} bytes: give a shorter --name")
        sealed = session.batch_names.seal(name.encode(errors="replace").decode())
        return Batch(
            key=session.key.id,
            id=batch_id or new_id(),
            name=sealed,
            time=time.time(),
            content=content,
            reading=reading,
        )

    def digest(self, *parts: object) -> str:
        return keyed_hash(self._session.key.subkey("batch"), ascii(parts).encode(), 8).hex()

    def send_once(self, name: str, chunks: Iterable[Baskets], replace: bool = False) -> Sent:
        """Baskets that cannot be read again, and so cannot be recognised."""
        return self._send(self.new(name), chunks, replace)

    def send_files(
        self,
        name: str,
        paths: Sequence[Path],
        options: ReadOptions,
        chunks: Iterable[Baskets],
        again: bool = False,
        replace: bool = False,
    ) -> Sent:
        stamps = _stamps(paths)
        content = self.digest(name, *map(_file_digest, paths))
        batch = self.new(name, content=content, reading=self.digest(*_reading_terms(options)))
        batch.id = self._choose_id(batch, name, again, replace)
        if (earlier := self._session.control.batches.get(batch.id)) and earlier.baskets is not None:
            self._replace_namesakes(earlier, replace)
            return self._described(earlier, repeat=True)

        def check_unchanged() -> None:
            if _stamps(paths) != stamps:
                raise InputError(f"{name} changed while it was being sent: send it again when it is complete")

        return self._send(batch, chunks, replace, check_unchanged)

    def _choose_id(self, batch: Batch, name: str, again: bool, replace: bool) -> str:
        control = self._session.control
        control.catch_up()
        namesakes = [b for b in control.batches.values() if b.name == batch.name and b.id not in control.retracted]
        same = [b for b in namesakes if (b.content, b.reading) == (batch.content, batch.reading)]
        if not again and (done := [b for b in same if b.baskets is not None]):
            return done[-1].id
        # Each time that a file is counted anew it gets the next id of its series, and a rerun finds the same one.
        series = (self.digest(batch.content, batch.reading, _FRAMING, turn) for turn in itertools.count())
        finished = {b.id for b in same if b.baskets is not None} | control.retracted
        chosen = next(batch_id for batch_id in series if batch_id not in finished)
        for other in namesakes if not replace else ():
            if other.content == batch.content and other.reading != batch.reading:
                raise InputError(f"{name} was already sent with other reading options: add --replace to correct it")
            if other.content and other.baskets is None and other.id != chosen and not again:
                raise InputError(
                    f"a different {name} was only partly sent: add --replace to take that back, or --again to keep both"
                )
        return chosen

    def _send(
        self, batch: Batch, chunks: Iterable[Baskets], replace: bool, check: Callable[[], None] = lambda: None
    ) -> Sent:
        channel, stream = self._session.channel, Stream(self._session)
        sequence = baskets = 0
        begun = False
        try:
            for chunk in chunks:
                if not begun:
                    channel.send("control", batch)
                    begun = True
                sequence = stream.write(chunk, batch.id, sequence, int(time.time() // 3600))
                baskets += len(chunk)
            check()
        except (InputError, LimitError):
            # The mended file will be another batch, so none of this one may count.
            if begun:
                self._retract([batch.id])
            raise
        stream.flush()
        batch = msgspec.structs.replace(batch, baskets=baskets)
        channel.send("control", batch)
        self._replace_namesakes(batch, replace)
        return self._described(batch)

    def _replace_namesakes(self, batch: Batch, replace: bool) -> None:
        """Only once the new batch is whole, so that a bad file never costs the good one."""
        if replace:
            name = self._session.batch_names.open(batch.name)
            self._retract(s.id for s in self.all() if s.name == name and s.id != batch.id and not s.retracted)


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _stamps(paths: Sequence[Path]) -> list[tuple[int, int]]:
    return [(stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, paths)]


def _reading_terms(options: ReadOptions) -> list[tuple[str, object]]:
    """Only options that are set, so that a later release's new options leave the digest as it was."""
    terms = {field.name: value for field in fields(options) if (value := getattr(options, field.name)) != field.default}
    if (catalog := terms.pop("catalog", None)) and options.level:
        terms["catalog"] = _file_digest(catalog)
    return sorted(terms.items())
