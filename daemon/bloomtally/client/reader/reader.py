"""Reading releases. It needs only a reader key and the `results` topic."""

import logging
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

from bloomtally.client.answers import error_notes
from bloomtally.client.connection import ConfigSource, Connection
from bloomtally.client.mined import Released
from bloomtally.client.period import period_note, time_of
from bloomtally.encoding.key_files import KeySource
from bloomtally.encoding.keys import Kind
from bloomtally.encoding.labels import Sealer
from bloomtally.errors import InputError, StaleError, WorkerError
from bloomtally.mining.result import Origin
from bloomtally.release.prepare import release_note
from bloomtally.transport.log import Log, Record
from bloomtally.transport.tail import Tail
from bloomtally.transport.topics import Role
from bloomtally.wire.envelope import Part
from bloomtally.wire.releases import Release, parse_release_name

_NAP_SECONDS = 0.2

logger = logging.getLogger(__name__)


class Reader(Connection):
    KINDS: tuple[Kind, ...] = ("reader", "owner")

    def __init__(
        self,
        key: KeySource,
        bootstrap: str | None = None,
        *,
        prefix: str | None = None,
        config: ConfigSource = None,
        log: Log | None = None,
    ) -> None:
        super().__init__(key, bootstrap, prefix=prefix, config=config, log=log)
        self.channel.require("results")
        self._reasons: set[str] = set()  # Why records were passed over.

    def latest(self, job: str, *, timeout: float = 60.0, max_age: float | None = None) -> Released:
        """The job's newest release, waiting up to `timeout` seconds for its first."""
        released = next(self.watch(job, timeout=timeout), None)
        if released is None and self._reasons & {"key", "seal"} == {"key"}:
            raise InputError(
                f"the releases on {self.channel.prefix} are for another key than {self.key.id}: check --key"
            )
        if released is None:
            raise WorkerError(
                f"the job {job} has no release for this key after {timeout:g} s: "
                "the owner's `bloomtally jobs list` says why, and who its readers are"
            )
        if max_age is not None and (age := time.time() - released.published.timestamp()) > max_age:
            raise StaleError(f"release {released.number} of {job} is {age:,.0f} s old, and --max-age is {max_age:g} s")
        return released

    def watch(self, job: str, *, after: int | None = None, timeout: float | None = None) -> Iterator[Released]:
        """The newest release, or all that Kafka has `after` a number, then each new one. It ends after `timeout`."""
        deadline = None if timeout is None else time.monotonic() + timeout
        with closing(Tail[Release](self.channel, "results", Release, self._passed_over)) as tail:
            if after is None and (newest := self._newest(tail, job)):
                after = newest.number
                yield self._opened(newest)
            while True:
                for record, part, number, _ in _parts(tail, job):
                    if number > (after or 0) and (received := tail.assemble(record, part)):
                        after = number
                        yield self._opened(received.message)
                if deadline is not None and time.monotonic() >= deadline:
                    return
                time.sleep(_NAP_SECONDS)

    def _passed_over(self, _role: Role, _partition: int, _offset: int, reason: str) -> None:
        if reason == "key" and reason not in self._reasons:
            logger.warning("%s has records for another key than %s", self.channel.topic("results"), self.key.id)
        self._reasons.add(reason)

    def _newest(self, tail: Tail[Release], job: str) -> Release | None:
        """Look back from the end in growing steps, since releases are large and the topic holds days of them.

        What stands last may be a replay. So the search goes back to where the best release was first written.
        """
        end, span = self.channel.end("results"), 8
        while True:
            tail.position = start = max(0, end - span)
            found = {part.record_name: (number, at, record, part) for record, part, number, at in _parts(tail, job)}
            for _, written_at, record, part in sorted(found.values(), key=lambda entry: -entry[0]):
                if start > written_at:
                    break
                if received := tail.assemble(record, part):
                    return received.message
            if not start:
                return None
            span *= 4

    def _opened(self, release: Release) -> Released:
        result = release.result(list(map(Sealer(self.key["label"]).open, release.labels)))
        published = datetime.fromtimestamp(release.published, UTC)
        facts = (
            f"Release {release.number} of {release.job}, published {published:%Y-%m-%d %H:%M:%S} UTC.",
            period_note(release.since, release.until),
            release_note(release.base, release.min_group, release.certified),
            *result.notes,
        )
        notes = (*facts, *error_notes(release.baskets + release.base, self.key.hashes))
        result = replace(result, notes=notes, origin=Origin(release.job, facts))
        period = time_of(release.since), time_of(release.until)
        return Released(result, release.job, release.number, published, *period, release.certified)


def _parts(tail: Tail[Release], job: str) -> Iterator[tuple[Record, Part, int, int]]:
    """The parts of this job's releases that this key opens, each with its number and where it was first written."""
    for record in tail.records():
        if (part := tail.open(record)) and part.seal is Release.seal:
            name, number, written_at = parse_release_name(part.name)
            if name == job:
                yield record, part, number, written_at
