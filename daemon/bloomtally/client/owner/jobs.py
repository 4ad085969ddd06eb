"""Standing jobs, by the names of their items."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bloomtally.client.connection import WORKER_SECONDS
from bloomtally.client.session import Session
from bloomtally.errors import InputError, LimitError
from bloomtally.mining.query import Query
from bloomtally.release.findings import sentences
from bloomtally.release.terms import Terms
from bloomtally.wire.control import JOB_NAME, Job, JobRemoved
from bloomtally.wire.replies import JobReport


@dataclass(frozen=True)
class JobDefinition:
    name: str
    query: Query
    terms: Terms
    every: float = 60.0
    window: int | None = None
    candidates: Sequence[Sequence[str]] | None = None

    def __post_init__(self) -> None:
        if not re.match(JOB_NAME, self.name):
            raise InputError(
                f"a job's name is up to 64 letters, digits, dots, dashes and underscores, not {self.name!r}"
            )


class Jobs:
    def __init__(self, session: Session) -> None:
        self._session = session

    def add(self, job: JobDefinition) -> list[str]:
        """Add or redefine a job. Returns the items that it names and that nobody has sent yet."""
        session = self._session
        session.control.catch_up()
        if len(session.control.jobs.keys() | {job.name}) > session.config.limits.jobs:
            raise LimitError(f"a prefix may have {session.config.limits.jobs} jobs: remove one, or raise limits.jobs")
        named = sorted({*job.query.items, *(name for names in job.terms.hide for name in names)})
        unknown = [name for name in named if session.id_of(name) not in session.control.numbers]
        session.announce(named)  # So that the job can be read back by name.
        message = Job(
            key=session.key.id,
            name=job.name,
            query=job.query.renamed(session.id_of),
            terms=job.terms.renamed(session.id_of),
            every=job.every,
            window=job.window,
            candidates=session.ids_of(job.candidates),
        )
        session.channel.send("control", message)
        return unknown

    def remove(self, name: str) -> None:
        self.require(name)
        self._session.channel.send("control", JobRemoved(key=self._session.key.id, name=name))

    def require(self, name: str) -> None:
        self._session.control.catch_up()
        if name not in self._session.control.jobs:
            raise InputError(f"there is no job called {name!r}: see `bloomtally jobs list`")

    def all(self) -> list[JobDefinition]:
        control = self._session.control
        control.catch_up()

        def name_of(item: str) -> str:
            return self._session.labels.open(control.labels[control.numbers[item]]) if item in control.numbers else item

        return [
            JobDefinition(
                name,
                job.query.renamed(name_of),
                job.terms.renamed(name_of),
                job.every,
                job.window,
                job.candidates and [list(map(name_of, ids)) for ids in job.candidates],
            )
            for name, job in sorted(control.jobs.items())
        ]

    def reports(self, patience: float = WORKER_SECONDS) -> dict[str, JobReport]:
        """How each job stands, as the leading worker says."""
        return {report.job: report for status in self._session.status(patience=patience) for report in status.jobs}

    def findings(self, report: JobReport, display: Mapping[str, str] | None = None) -> list[str]:
        def name_of(item: int) -> str:
            name = self._session.labels.open(report.labels[item]) if item in report.labels else "an unknown item"
            return (display or {}).get(name, name)

        return sentences(report.verdicts, name_of)
