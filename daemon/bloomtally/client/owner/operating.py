"""What an operator does, with a worker's key or the owner's."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing

from bloomtally.client.connection import Connection
from bloomtally.errors import WorkerError
from bloomtally.transport.control import Control
from bloomtally.transport.tail import Tail
from bloomtally.wire.control import Claim
from bloomtally.wire.replies import Reject, Status
from bloomtally.wire.requests import Gap

_ACCEPT_SECONDS = 60


def find_claim(connection: Connection) -> Claim | None:
    """It also refuses the wrong key at once, which no worker would answer."""
    connection.channel.require("control")
    with closing(Control(connection.channel, connection.config.limits.items)) as control:
        return control.find_claim()


def worker_problems(statuses: Sequence[Status]) -> list[str]:
    held = [held for status in statuses for held in status.partitions]
    problems = [f"{p.gap}: restore its segments, or run `bloomtally gaps accept`" for p in held if p.gap]
    problems += (f"{p.problem}: make room, and it goes on" for p in held if p.problem)
    if missing := set(range(max(status.claimed for status in statuses))) - {p.partition for p in held}:
        numbers = ", ".join(map(str, sorted(missing)))
        problems.append(
            f"partition {numbers} has no worker: restart the one that held it, or wait for Kafka to move it"
        )
    return problems


def accept_gaps(connection: Connection) -> list[Gap]:
    """Give up on the gaps that workers report now, and return those."""
    accepted = left = _gaps(connection.status())
    deadline = time.monotonic() + _ACCEPT_SECONDS
    while left and time.monotonic() < deadline:
        ids = {gap.id for gap in _gaps(connection.status(accept=left))}
        left = [gap for gap in left if gap.id in ids]
    if left:
        raise WorkerError(f"the worker still reports that {left[0]}: see its log")
    return accepted


def _gaps(statuses: Sequence[Status]) -> list[Gap]:
    return [held.gap for status in statuses for held in status.partitions if held.gap]


def rejects(connection: Connection) -> Iterator[Reject]:
    with closing(Tail[Reject](connection.channel, "rejects", Reject)) as tail:
        yield from tail.messages()
