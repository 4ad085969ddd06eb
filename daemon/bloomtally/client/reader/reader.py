"""Reading releases. It needs only a reader key and the `results` topic."""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from os import PathLike

from bloomtally.client.answers import error_note
from bloomtally.client.connection import ConfigSource, Connection
from bloomtally.client.mined import Released
from bloomtally.client.period import period_note, time_of
from bloomtally.client.session import key_from
from bloomtally.encoding.keys import ReaderKey
from bloomtally.encoding.labels import Sealer
from bloomtally.errors import InputError, StaleError, WorkerError
from bloomtally.release.prepare import release_note
from bloomtally.transport.channel import Tail
from bloomtally.transport.log import Log, Record
from bloomtally.wire.releases import Release, release_key

_NAP_SECONDS = 0.2


class Reader(Connection):
    def __init__(
        self,
        key: ReaderKey | str | PathLike[str],
        bootstrap: str | None = None,
        *,
        prefix: str | None = None,
        config: ConfigSource = None,
        log: Log | None = None,
    ) -> None:
        self.key = key_from(key)
        super().__init__(bootstrap, prefix=prefix, config=config, log=log)
        self.channel.require("results")

    def latest(self, job: str, *, timeout: float = 60.0, max_age: float | None = None) -> Released:
        """The job's newest release, waiting up to `timeout` seconds for its first."""
        released = next(self.watch(job, timeout=timeout), None)
        if released is None:
            raise WorkerError(
                f"the job {job} has no release after {timeout:g} s: the owner's `bloomtally jobs list` says why"
            )
        if max_age is not None and (age := time.time() - released.published.timestamp()) > max_age:
            raise StaleError(f"release {released.number} of {job} is {age:,.0f} s old, and --max-age is {max_age:g} s")
        return released

    def watch(self, job: str, *, after: int | None = None, timeout: float | None = None) -> Iterator[Released]:
        """The newest release, or all that Kafka has `after` a number, then each new one. It ends after `timeout`."""
        deadline = None if timeout is None else time.monotonic() + timeout
        with closing(Tail[Release](self.channel, "results", Release)) as tail:
            if after is None and (newest := self._newest(tail, job)):
                after = newest.number
                yield self._opened(newest)
            while True:
                for record in tail.records():
                    if _number(record, job) > (after or 0) and (release := tail.decode(record.value or b"")):
                        after = release.number
                        yield self._opened(release)
                if deadline is not None and time.monotonic() >= deadline:
                    return
                time.sleep(_NAP_SECONDS)

    def _newest(self, tail: Tail[Release], job: str) -> Release | None:
        """Look back from the end in growing steps, since releases are large and the topic holds days of them."""
        end, span = self.channel.end("results"), 8
        while True:
            tail.position = start = max(0, end - span)
            records = [record for record in tail.records() if _number(record, job)]
            for record in sorted(records, key=lambda record: -_number(record, job)):
                if release := tail.decode(record.value or b""):
                    return release
            if not start:
                return None
            span *= 4

    def _opened(self, release: Release) -> Released:
        if release.key != self.key.id:
            raise InputError(f"the releases are for the key {release.key}, and this is {self.key.id}: check --key")
        result = release.result(list(map(Sealer(self.key.label_key).open, release.labels)))
        published = datetime.fromtimestamp(release.published, UTC)
        notes = (
            f"Release {release.number} of {release.job}, published {published:%Y-%m-%d %H:%M:%S} UTC.",
            period_note(release.since, release.until),
            release_note(release.base, release.min_group, release.certified),
            *result.notes,
            error_note(release.baskets + release.base, self.key.hashes),
        )
        period = time_of(release.since), time_of(release.until)
        return Released(
            replace(result, notes=notes), release.job, release.number, published, *period, release.certified
        )


def _number(record: Record, job: str) -> int:
    """Which release of this job a record belongs to, or 0."""
    number = (record.key or b"").removeprefix(release_key(job).encode()).partition(b"#")[0]
    return int(number) if number.isdigit() else 0
