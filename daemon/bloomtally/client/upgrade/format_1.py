"""Format 1, as far as an upgrade must read it: plain JSON messages, and frames in the clear.

A record that a worker of format 1 would have rejected is passed over here too.
"""

import dataclasses
import hashlib
import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec

from bloomtally.encoding.keys import Key, keyed_hash
from bloomtally.limits import FRAME_BYTES
from bloomtally.transport.log import Record
from bloomtally.wire import frames
from bloomtally.wire.control import Batch, Delivery, Item, Job, JobName
from bloomtally.wire.envelope import Id, Natural
from bloomtally.wire.releases import Release

_FRAME_START = b"BTF\x01"
STARTS = _FRAME_START, b"{"  # Of any record's value.

_HEADER = struct.Struct("<4sI8sQQ")
_RUN = struct.Struct("<12xHBB")
_FIXED_ID = "0" * 16  # So that a rerun writes the same messages.


class Claim(msgspec.Struct):
    key: Id
    id: Id
    partitions: Natural


class Decision(msgspec.Struct):
    id: Id
    job: JobName
    number: Natural
    time: float
    definition: str
    cut: tuple[int, ...]
    baskets: Natural
    release: dict[str, Any]


@dataclass
class Control:
    """What the topic added up to, as messages of format 2."""

    claim: Claim | None = None
    items: dict[tuple[int, ...], Item] = field(default_factory=dict)
    batches: dict[str, Batch] = field(default_factory=dict)
    deliveries: dict[str, Delivery] = field(default_factory=dict)
    retracted: set[str] = field(default_factory=set)
    jobs: dict[str, Job] = field(default_factory=dict)
    definitions: dict[str, str] = field(default_factory=dict)  # Each job's digest in format 1.


def file_digests(key: Key, contents: Sequence[str], terms: Sequence[tuple[str, object]]) -> tuple[str, str]:
    """What a file and its reading options were known by."""
    content, reading = (keyed_hash(key["batch"], ascii(tuple(parts)).encode(), 8).hex() for parts in (contents, terms))
    return content, reading


def status_request(name: str, deadline: float) -> tuple[str, bytes]:
    return f"request/{name}", msgspec.json.encode({"type": "status_request", "v": 1, "id": name, "deadline": deadline})


def messages(records: Iterable[Record]) -> Iterator[tuple[dict[str, Any], bytes]]:
    """Each whole message, and its text."""
    parts: dict[tuple[str, int], dict[int, str]] = {}
    for record in records:
        with suppress(msgspec.DecodeError, UnicodeError, RecursionError, KeyError, TypeError):
            message = msgspec.json.decode(text := record.value or b"", type=dict)
            if message["type"] == "part":
                texts = parts.setdefault(name := (message["message"], message["of"]), {})
                texts[message["index"]] = message["text"]
                if len(texts) < message["of"]:
                    continue
                text = "".join(map(parts.pop(name).__getitem__, range(message["of"]))).encode()
                message = msgspec.json.decode(text, type=dict)
            if message.get("v", 1) == 1 and "type" in message:
                yield message, text


def converted[Struct](message: dict[str, Any], kind: type[Struct], /, **added: object) -> Struct | None:
    try:
        return msgspec.convert({name: value for name, value in message.items() if name != "type"} | added, kind)
    except msgspec.ValidationError:
        return None


def read_control(records: Iterable[Record], key: Key) -> Control:
    control = Control()
    for message, text in messages(records):
        if message["type"] == "claim":
            control.claim = control.claim or converted(message, Claim)
        elif message.get("key") == key.id:
            _apply(control, message, text, key.hashes)
    return control


def _apply(control: Control, message: dict[str, Any], text: bytes, hashes: int) -> None:
    match message:
        case {"type": "item"} if (item := converted(message, Item)) and len(item.positions) == hashes:
            control.items.setdefault(tuple(item.positions), item)
        case {"type": "batch"} if batch := converted(message, Batch, kind="stream", format=1):
            control.batches[batch.id] = batch  # As a stream, since in format 1 every batch counted as it came.
            delivery = converted(message, Delivery, batch=batch.id, frames=(), ends=())
            if delivery and delivery.baskets is not None:
                control.deliveries[batch.id] = delivery
        case {"type": "retraction", "batch": batch_id}:
            with suppress(msgspec.ValidationError):
                control.retracted.add(msgspec.convert(batch_id, Id))
        case {"type": "job"} if job := converted(message, Job, number=1, id=_FIXED_ID, readers=()):
            if job.query.top and job.query.sort == "lift":  # Format 1 wrote the default, which now asks for the best.
                job = msgspec.structs.replace(job, query=dataclasses.replace(job.query, sort=None))
            # In format 1, `sort` was always written out, and `top` went by frequency whatever it said.
            if job.query.top or job.query.sort == "lift":
                job.query = replace(job.query, sort=None)
            control.jobs[job.name] = job
            control.definitions[job.name] = hashlib.blake2b(text, digest_size=8).hexdigest()
        case {"type": "job_removed", "name": str(name)}:
            control.jobs.pop(name, None)


def latest_decisions(records: Iterable[Record]) -> list[Decision]:
    """Each job's newest, in the order in which they were made."""
    latest: dict[str, Decision] = {}
    for message, _ in messages(records):
        decision = converted(message, Decision) if message["type"] == "decision" else None
        if decision and (decision.job not in latest or decision.number > latest[decision.job].number):
            latest.pop(decision.job, None)
            latest[decision.job] = decision
    return list(latest.values())


def release_copy(message: dict[str, Any], now: float) -> Release | None:
    """The upgrade signs it, so it says that it was not signed when it was made."""
    if release := converted(message, Release):
        release.published = min(release.published, int(now))
        release.notes += ("This release was carried over from format 1, which did not prove who wrote it.",)
    return release


def frame_copy(record: Record, key: Key, partition: int, partitions: int, retracted: set[str]) -> bytes | None:
    """The frame in format 2, unless it did not count. Runs and filters are laid out alike in both."""
    value = record.value or b""
    if not _HEADER.size <= len(value) <= FRAME_BYTES:
        return None
    start, runs, key_id, batch, sequence = _HEADER.unpack_from(value)
    table = value[_HEADER.size : _HEADER.size + runs * _RUN.size]
    if (start, key_id.hex(), (batch + sequence) % partitions) != (_FRAME_START, key.id, partition):
        return None
    if not runs or len(table) < runs * _RUN.size or f"{batch:016x}" in retracted:
        return None
    shapes = list(_RUN.iter_unpack(table))
    size = _HEADER.size + len(table) + sum((rows << log_bits) // 8 for rows, log_bits, _ in shapes)
    if size != len(value) or any(flags for _, _, flags in shapes):
        return None
    return frames.header(batch, sequence, runs, None, record.offset) + value[_HEADER.size :]
