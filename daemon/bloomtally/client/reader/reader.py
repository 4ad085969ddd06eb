"""Reading releases. It needs only a reader key and the `results` topic."""

import time
from collections.abc import Iterator
from contextlib import closing

from bloomtally.client.connection import ConfigSource, Connection
from bloomtally.client.mined import Released
from bloomtally.client.reader.opening import opened
from bloomtally.client.reader.results import Results
from bloomtally.encoding.key_files import KeySource
from bloomtally.encoding.keys import Kind
from bloomtally.encoding.labels import Sealer
from bloomtally.errors import InputError, StaleError, WithdrawnError, WorkerError
from bloomtally.transport.log import Log

_NAP_SECONDS = 0.2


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
        return in_force(self.newest(job, timeout), max_age)

    def newest(self, job: str, timeout: float) -> Released:
        """Also where that is a notice."""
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
        return released

    def watch(self, job: str, *, after: int | None = None, timeout: float | None = None) -> Iterator[Released]:
        """The newest release, or all that Kafka has `after` a number, then each new one. It ends after `timeout`.

        A notice of withdrawal comes as a release with no baskets.
        """
        deadline = None if timeout is None else time.monotonic() + timeout
        labels = Sealer(self.key["label"])
        with closing(Results(self.channel, job, self._reasons)) as results:
            if after is None and (newest := results.newest()):
                after = newest.number
                yield opened(newest, labels, self.key.id)
            while True:
                for message in results.after(after or 0):
                    after = message.number
                    yield opened(message, labels, self.key.id)
                if deadline is not None and time.monotonic() >= deadline:
                    return
                time.sleep(_NAP_SECONDS)


def in_force(released: Released, max_age: float | None = None) -> Released:
    if released.is_notice:
        raise WithdrawnError(f"{released.job} has no release that stands. {' '.join(released.notes)}")
    if max_age is not None and (age := time.time() - released.published.timestamp()) > max_age:
        raise StaleError(
            f"release {released.number} of {released.job} is {age:,.0f} s old, and --max-age is {max_age:g} s"
        )
    return released
