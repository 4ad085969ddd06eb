"""Standing jobs, by the names of their items."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

from bloomtally.client.connection import WORKER_SECONDS
from bloomtally.client.naming import unknown_item
from bloomtally.client.owner.definitions import JobDefinition, as_option
from bloomtally.client.owner.readers import UNNAMED, Readers
from bloomtally.client.producer.session import Session
from bloomtally.client.reader.results import Results
from bloomtally.errors import InputError, LimitError
from bloomtally.release.findings import sentences
from bloomtally.release.hiding import Sets, brought_to_light
from bloomtally.wire.control import Continued, Job, JobRemoved
from bloomtally.wire.releases import Release
from bloomtally.wire.replies import JobReport
from bloomtally.wire.view import View


class Jobs:
    def __init__(self, session: Session) -> None:
        self._session = session

    def add(self, job: JobDefinition, unhide: Sets = (), continues: Continued | None = None) -> list[str]:
        """Add or redefine a job. Returns a sentence for each item that it names and that nobody has sent."""
        session = self._session
        readers = Readers(session).recipients(sorted(job.audience.readers))
        jobs = {known.name: known for known in self.all()}
        if len(jobs.keys() | {job.name}) > session.config.limits.jobs:
            raise LimitError(f"a prefix may have {session.config.limits.jobs} jobs: remove one, or raise limits.jobs")
        if (before := jobs.get(job.name)) and job.readers is None and before.audience.readers != {""}:
            raise InputError(
                f"the job {job.name} goes to {', '.join(before.readers or ['nobody'])}, and this would send it to "
                f"{UNNAMED}: give --reader, or use `bloomtally jobs change`"
            )
        view = session.control.catch_up()
        if removed := view.removed_jobs.get(job.name):  # Adding it again is a redefinition too.
            jobs[job.name] = self._definition(removed, view)
        _refuse_showing(jobs, jobs | {job.name: job}, unhide)
        message = Job(
            name=job.name,
            number=view.job_numbers.get(job.name, 0) + 1,
            query=job.query.renamed(session.id_of),
            terms=job.terms.renamed(session.id_of),
            every=job.every,
            window=job.window,
            candidates=session.ids_of(job.candidates),
            readers=readers,
            labels={session.id_of(name): session.labels.seal(name) for name in job.items},
            continues=continues or (view.jobs[job.name].continues if job.name in view.jobs else None),
        )
        session.channel.send("control", message)
        return self.unknown(job.items)

    def change(self, name: str, changes: Mapping[str, Any], reset: Sequence[str] = (), unhide: Sets = ()) -> list[str]:
        """Change only what is given, as JobDefinition.changed does."""
        job = self.get(name)
        return self.add(job.changed(changes, reset, unhide), unhide)

    def remove(self, name: str, unhide: Sets = ()) -> None:
        self.require(name)
        jobs = {job.name: job for job in self.all()}
        _refuse_showing(jobs, {other: job for other, job in jobs.items() if other != name}, unhide)
        number = self._session.control.catch_up().job_numbers[name] + 1
        self._session.channel.send("control", JobRemoved(name=name, number=number))

    def copy_to(self, other: Jobs) -> list[str]:
        """Add every job to another prefix, where it goes on from its last release here. Returns their names."""
        view, jobs = self._session.control.catch_up(), self.all()
        for job in sorted(jobs, key=lambda job: not job.terms.hide):  # No job goes live before what it must hide.
            other.add(job, continues=self._last_release(job.name) or view.jobs[job.name].continues)
        return [job.name for job in jobs]

    def _last_release(self, job: str) -> Continued | None:
        self._session.channel.require("results")
        with closing(Results(self._session.channel, job)) as results:
            newest = results.newest()
            last = newest if isinstance(newest, Release) else results.newest(Release)
        if newest is None:
            return None
        if not isinstance(last, Release):  # Only its notice is left, which says nothing of its baskets.
            return Continued(newest.number, None, None, 0, 0, 0)
        step = last.base * last.baskets // last.min_count
        least, most = last.baskets - last.slack, last.baskets + last.base - 1
        return Continued(newest.number, last.since, last.until, least, most, step)

    def require(self, name: str) -> None:
        if name not in self._session.control.catch_up().jobs:
            raise InputError(f"there is no job called {name!r}: see `bloomtally jobs list`")

    def unknown(self, names: Sequence[str]) -> list[str]:
        """A sentence for each of these items that nobody has sent, with the nearest names."""
        session = self._session
        items = session.control.catch_up().items
        missing = [name for name in names if session.id_of(name) not in items]
        known = list(map(session.labels.open, items.labels)) if missing else []
        return [f"{unknown_item(name, known)} No basket has had it so far." for name in missing]

    def get(self, name: str) -> JobDefinition:
        self.require(name)
        view = self._session.control.catch_up()
        return self._definition(view.jobs[name], view)

    def all(self) -> list[JobDefinition]:
        view = self._session.control.catch_up()
        return [self._definition(job, view) for _, job in sorted(view.jobs.items())]

    def _definition(self, job: Job, view: View) -> JobDefinition:
        def name_of(item: str) -> str:
            label = view.items.label(view.items.number(item)) if item in view.items else job.labels.get(item)
            return self._session.labels.open(label) if label else item

        return JobDefinition(
            job.name,
            job.query.renamed(name_of),
            job.terms.renamed(name_of),
            job.every,
            job.window,
            job.candidates and [list(map(name_of, ids)) for ids in job.candidates],
            tuple(map(Readers(self._session).name_of, job.readers)),
        )

    def reports(self, patience: float = WORKER_SECONDS) -> dict[str, JobReport]:
        """How each job stands, as the leading worker says."""
        return {report.job: report for status in self._session.status(patience=patience) for report in status.jobs}

    def findings(self, report: JobReport, display: Mapping[str, str] | None = None) -> list[str]:
        def name_of(item: int) -> str:
            name = self._session.labels.open(report.labels[item]) if item in report.labels else "an unknown item"
            return (display or {}).get(name, name)

        return sentences(report.verdicts, name_of)


def _refuse_showing(before: Mapping[str, JobDefinition], after: Mapping[str, JobDefinition], unhide: Sets) -> None:
    audiences = ({name: job.audience for name, job in jobs.items()} for jobs in (before, after))
    if shown := [items for items in brought_to_light(*audiences) if not _among(items, unhide)]:
        raise InputError(
            f"this would show readers the hidden set {as_option(shown[0])}: "
            f"give --hide to a job that they keep, or allow that with --unhide {as_option(shown[0])}"
        )


def _among(items: Sequence[str], sets: Sets) -> bool:
    return frozenset(items) in map(frozenset, sets)
