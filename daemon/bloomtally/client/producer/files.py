"""Sending a file, or a frame, as one batch. It counts once, and only when it is complete."""

import hashlib
import itertools
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from pathlib import Path

from bloomtally import limits
from bloomtally.baskets.chunk import Baskets
from bloomtally.baskets.options import READING_VERSION, ReadOptions
from bloomtally.baskets.reading import Reading
from bloomtally.client.producer.session import Session
from bloomtally.client.producer.stream import Stream, delivery_of, new_batch
from bloomtally.client.sources import reading_of
from bloomtally.client.upgrade import format_1
from bloomtally.errors import BrokerError, InputError, LimitError
from bloomtally.wire.control import Abandonment, Batch, Delivery, retractions
from bloomtally.wire.view import View

# A rerun resumes by frame number, which holds only while the same baskets fall in the same frames.
_FRAMING = f"{READING_VERSION} {limits.FRAME_BYTES}"


@dataclass(frozen=True)
class Sent:
    id: str
    name: str
    time: datetime
    baskets: int | None  # None for one that is unfinished or still being written.
    retracted: bool = False
    repeat: bool = False  # It had been sent before, so this time it was skipped.
    replaced: int = 0  # Batches of its name that this sending retracted.
    namesakes: int = 0  # Other batches of its name that count beside it.


def described(session: Session, view: View, batch: Batch) -> Sent:
    when = datetime.fromtimestamp(batch.time, UTC)
    return Sent(batch.id, session.names.open(batch.name), when, view.baskets_of(batch.id), view.is_retracted(batch.id))


class Files:
    """With `replacing`, each batch takes the place of the earlier ones of its name, in the moment that it completes."""

    def __init__(self, session: Session, again: bool = False, replacing: bool = False) -> None:
        if replacing and session.key.kind != "owner":
            raise InputError("this is a producer key, and --replace takes baskets back, which needs the owner's key")
        self._session = session
        self._again = again
        self._replacing = replacing

    def send_paths(
        self,
        paths: Sequence[Path],
        options: ReadOptions,
        name: str | None = None,
        narrate: Callable[[Reading], Iterable[Baskets]] = iter,
    ) -> Sent:
        chunks = narrate(reading_of(paths, options))
        if not all(path.is_file() and str(path) != "-" for path in paths):
            return self.send_once(name, chunks)
        name = name or "+".join(path.name for path in paths)
        stamps = _stamps(paths)
        view = self._session.control.catch_up()
        batch = self._identify(view, name, paths, options)
        if view.baskets_of(batch.id) is not None:
            return replace(self._complete(batch, None), repeat=True)

        def unchanged_chunks() -> Iterable[Baskets]:
            yield from chunks
            if _stamps(paths) != stamps:
                raise InputError(f"{name} changed while it was being sent: send it again when it is complete")

        # A mended file will be another batch. After any other failure, a rerun resumes this one.
        return self._send(batch, unchanged_chunks(), abandoned_on=(InputError, LimitError))

    def send_once(self, name: str | None, chunks: Iterable[Baskets]) -> Sent:
        """Baskets that cannot be read again, and so cannot be recognised."""
        if self._replacing and not name:
            raise InputError("--replace goes by the batch's name, which only a file has by itself: give --name")
        return self._send(new_batch(self._session, "file", name or "unnamed"), chunks, abandoned_on=(BaseException,))

    def _identify(self, view: View, name: str, paths: Sequence[Path], options: ReadOptions) -> Batch:
        """The batch that this file was sent as, is being sent as, or will be."""
        session = self._session
        contents, terms = [name, *map(_file_digest, paths)], _reading_terms(options)
        digests = {
            1: format_1.file_digests(session.key, contents, terms),
            2: (session.digest("content", *contents), session.digest("reading", *_texts(terms))),
        }
        batch = new_batch(session, "file", name)
        batch.content, batch.reading = digests[2]
        namesakes = _namesakes(view, batch)
        same = [other for other in namesakes if (other.content, other.reading) == digests[other.format]]
        finished = {other.id: other for other in same if view.baskets_of(other.id) is not None}
        if finished and not self._again:
            return list(finished.values())[-1]
        for other in namesakes if not self._replacing else ():
            complete = view.baskets_of(other.id) is not None
            if complete and other.content == digests[other.format][0] and other not in same:
                raise InputError(f"{name} was already sent with other reading options: add --replace to correct it")
            if other.format == 1 and other.reading and not complete and not self._again:
                raise InputError(
                    f"{name} was partly sent before the upgrade, and that part counts: "
                    "add --replace to take it back, or --again to keep both"
                )
        # Each time that a file is counted anew it gets the next id of its series, and a rerun finds the same one.
        series = (session.digest("batch", *digests[2], _FRAMING, str(turn)) for turn in itertools.count())
        batch.id = next(name for name in series if name not in finished and not view.is_retracted(name))
        return batch

    def _send(self, batch: Batch, chunks: Iterable[Baskets], abandoned_on: tuple[type[BaseException], ...]) -> Sent:
        session, stream = self._session, Stream(self._session)
        chunks = iter(chunks)
        first = list(itertools.islice(chunks, 1))  # Most refusals come here, and then nothing is written.
        session.channel.send("control", batch)
        delivered: Counter[int] = Counter()
        baskets = 0
        try:
            for chunk in itertools.chain(first, chunks):
                packed = stream.pack(chunk, batch.id, delivered.total(), int(time.time() // 3600))
                stream.send(packed)
                delivered.update(frame.partition for frame in packed)
                baskets += chunk.baskets
            if first:
                stream.announce(chunk)  # Last, so that a file which is refused leaves no items.
            stream.flush()
        except abandoned_on:
            with suppress(BrokerError):
                session.channel.send("control", Abandonment(batch=batch.id))
            raise
        return self._complete(batch, delivery_of(session, batch.id, delivered, baskets))

    def _complete(self, batch: Batch, delivery: Delivery | None) -> Sent:
        session = self._session
        view = session.control.catch_up()
        if view.is_retracted(batch.id):
            raise InputError("the batch was retracted while it was being sent, so none of it counts: send it again")
        # Not those still being sent, or two senders could retract each other.
        replaced = _counting_namesakes(view, batch) if self._replacing else []
        if replaced:
            session.channel.send("control", *retractions(replaced, delivery))
        elif delivery:
            session.channel.send("control", delivery)
        view = session.control.catch_up()
        return replace(
            described(session, view, batch), replaced=len(replaced), namesakes=len(_counting_namesakes(view, batch))
        )


def _counting_namesakes(view: View, batch: Batch) -> list[str]:
    others = (other.id for other in _namesakes(view, batch) if other.id != batch.id)
    return [other for other in others if int(other, 16) not in view.incomplete]


def _namesakes(view: View, batch: Batch) -> list[Batch]:
    return [other for other in view.batches.values() if other.name == batch.name and not view.is_retracted(other.id)]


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


def _texts(terms: list[tuple[str, object]]) -> list[str]:
    values = ((name, value if isinstance(value, tuple) else (value,)) for name, value in terms)
    return [f"{name}={'true' if value is True else value}" for name, each in values for value in each]
