"""Standing jobs, by the names of their items."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bloomtally.client.connection import WORKER_SECONDS
from bloomtally.client.owner.readers import UNNAMED, Readers
from bloomtally.client.producer.session import Session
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
    readers: Sequence[str] = (UNNAMED,)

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
        readers = Readers(session).recipients(job.readers)
        view = session.control.catch_up()
        if len(view.jobs.keys() | {job.name}) > session.config.limits.jobs:
            raise LimitError(f"a prefix may have {session.config.limits.jobs} jobs: remove one, or raise limits.jobs")
        named = sorted({*job.query.items, *(name for names in job.terms.hide for name in names)})
        unknown = [name for name in named if session.id_of(name) not in view.items]
        session.announce(named)  # So that the job can be read back by name.
        message = Job(
            name=job.name,
            number=view.job_numbers.get(job.name, 0) + 1,
            query=job.query.renamed(session.id_of),
            terms=job.terms.renamed(session.id_of),
            every=job.every,
            window=job.window,
            candidates=session.ids_of(job.candidates),
            readers=readers,
        )
        session.channel.send("control", message)
        return unknown

    def remove(self, name: str) -> None:
        self.require(name)
        number = self._session.control.catch_up().job_numbers[name] + 1
        self._session.channel.send("control", JobRemoved(name=name, number=number))

    def require(self, name: str) -> None:
        if name not in self._session.control.catch_up().jobs:
            raise InputError(f"there is no job called {name!r}: see `bloomtally jobs list`")

    def all(self) -> list[JobDefinition]:
        view = self._session.control.catch_up()

        def name_of(item: str) -> str:
            return self._session.labels.open(view.items.label(view.items.number(item))) if item in view.items else item

        return [
            JobDefinition(
                name,
                job.query.renamed(name_of),
                job.terms.renamed(name_of),
                job.every,
                job.window,
                job.candidates and [list(map(name_of, ids)) for ids in job.candidates],
                tuple(map(Readers(self._session).name_of, job.readers)),
            )
            for name, job in sorted(view.jobs.items())
        ]

    def reports(self, patience: float = WORKER_SECONDS) -> dict[str, JobReport]:
        """How each job stands, as the leading worker says."""
        return {report.job: report for status in self._session.status(patience=patience) for report in status.jobs}

    def findings(self, report: JobReport, display: Mapping[str, str] | None = None) -> list[str]:
        def name_of(item: int) -> str:
            name = self._session.labels.open(report.labels[item]) if item in report.labels else "an unknown item"
            return (display or {}).get(name, name)

        return sentences(report.verdicts, name_of)
