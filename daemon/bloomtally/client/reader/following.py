"""Following one job for a person or a warehouse: which releases to fetch, and where each goes."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from bloomtally.client.connection import connect
from bloomtally.client.mined import Released, displayed
from bloomtally.client.owner.owner import Owner
from bloomtally.client.reader.reader import Reader, in_force
from bloomtally.config.settings import Config
from bloomtally.errors import HeldError, InputError, WorkerError

if TYPE_CHECKING:
    from contextlib import ExitStack

    from bloomtally.client.reader.sinks import FolderSink, TopicSink


class Following:
    def __init__(self, reader: Reader, job: str, display: Mapping[str, str]) -> None:
        self.sinks: list[FolderSink | TopicSink] = []
        self._reader = reader
        self._job = job
        self._display = display
        if reader.key.kind == "owner":  # It can be checked against the prefix at once; a reader's only by a release.
            self._owner().close()

    def add_folder(self, folder: Path) -> None:
        from bloomtally.client.reader.sinks import FolderSink

        self.sinks.append(FolderSink(folder, self._job, self._reader.key.id))

    def add_topic(self, topic: str, cluster: Config | None, stack: ExitStack) -> None:
        from bloomtally.client.reader.sinks import TopicSink

        channel = self._reader.channel
        if topic.startswith(f"{channel.prefix}."):
            raise InputError(f"the rows hold names, and {topic} is under the worker's prefix: choose another topic")
        log = stack.enter_context(closing(connect(cluster))) if cluster else channel.log
        self.sinks.append(TopicSink(log, topic, self._job, self._reader.key.id))

    def forever(self) -> Iterator[tuple[Released, range]]:
        """Each release once the sinks have it, with the numbers before it that had left Kafka."""
        return self._written(self._reader.watch(self._job, after=self._done()))

    def once(self, timeout: float, max_age: float | None) -> Iterator[tuple[Released, range]]:
        """The newest release, after those that a sink lacks. A notice reaches the sinks, and is then an error."""
        newest = self._newest(timeout)
        if not newest.is_notice:
            in_force(newest, max_age)
        if self.sinks:
            yield from self._written(self._reader.watch(self._job, after=self._done(), timeout=0))
        elif not newest.is_notice:
            yield from self._written(iter([newest]))
        in_force(newest)

    def _done(self) -> int | None:
        return min((sink.done for sink in self.sinks), default=None)

    def _written(self, releases: Iterator[Released]) -> Iterator[tuple[Released, range]]:
        done = self._done()
        for released in releases:
            released = replace(released, result=displayed(released.result, self._display))
            for sink in self.sinks:
                sink.write(released)
            yield released, range(done + 1, released.number) if done else range(0)
            done = done and released.number

    def _newest(self, timeout: float) -> Released:
        try:
            return self._reader.newest(self._job, timeout)
        except WorkerError:
            if self._reader.key.kind != "owner":
                raise
            with self._owner() as owner:
                owner.jobs.require(self._job)
                if (report := owner.jobs.reports().get(self._job)) is None:
                    raise
            error = HeldError if report.state == "held" else WorkerError
            raise error(f"the job {self._job} has no release: it is {report.state} {report.detail}") from None

    def _owner(self) -> Owner:
        return Owner(self._reader.key, config=self._reader.config, log=self._reader.channel.log)
