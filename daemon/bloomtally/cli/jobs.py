"""Standing jobs, and what their audits found."""

import dataclasses
import shlex
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bloomtally.cli.console import print_rows, say
from bloomtally.cli.options import AsJson, Candidates, Catalog, Kafka, Key
from bloomtally.config.options import seconds, whole_hours
from bloomtally.errors import WorkerError
from bloomtally.mining.query import Query
from bloomtally.release.terms import Terms
from bloomtally.reports.text import printable

if TYPE_CHECKING:
    from bloomtally.client.owner.jobs import JobDefinition


def add(
    name: str,
    key: Key,
    kafka: Kafka,
    query: Query,
    terms: Terms,
    catalog: Catalog,
    every: Annotated[str, typer.Option(help="The least time between two releases.")] = "60s",
    window: Annotated[str | None, typer.Option(help="Only the latest hours, such as 7d.")] = None,
    candidates: Candidates = None,
    reader: Annotated[
        list[str] | None, typer.Option(help="A reader to release to; repeatable. Without it, the one that has no name.")
    ] = None,
    rules: Annotated[bool, typer.Option(help="Release rules as well as itemsets.")] = True,
) -> None:
    """Add a job, or redefine one. The worker sees its name."""
    from bloomtally.client.owner.jobs import JobDefinition
    from bloomtally.client.owner.owner import Owner
    from bloomtally.client.sources import candidate_names, spelling

    spell = spelling(catalog.display_names())
    query = dataclasses.replace(query.renamed(spell), rules=rules)
    hours = None if window is None else whole_hours(window, "--window")
    listed = candidate_names(candidates, spell=spell)
    job = JobDefinition(name, query, terms.renamed(spell), seconds(every, "--every"), hours, listed, reader or [""])
    with Owner(key, config=kafka.load()) as owner:
        unknown = owner.jobs.add(job)
    say(*(f"No basket has had {item!r} so far: check its spelling." for item in unknown))
    say(f"Added the job {name}. `bloomtally watch {name}` shows its releases.")


def remove(name: str, key: Key, kafka: Kafka) -> None:
    """Stop a job. Its releases stay on `results`."""
    from bloomtally.client.owner.owner import Owner

    with Owner(key, config=kafka.load()) as owner:
        owner.jobs.remove(name)
    say(f"Removed the job {name}.")


def flags_of(job: "JobDefinition") -> str:
    words = []
    for group in (job.query, job.terms):
        for field in dataclasses.fields(group):
            flag, value = f"--{field.name.replace('_', '-')}", getattr(group, field.name)
            for part in () if value == field.default else value if isinstance(value, tuple) else [value]:
                text = ",".join(part) if isinstance(part, tuple) else str(part)
                words += [flag] if part is True else [f"--no-{flag[2:]}"] if part is False else [flag, text]
    words += ["--every", f"{job.every:g}s", *(["--window", f"{job.window}h"] if job.window else [])]
    words += (word for name in job.readers for word in ("--reader", name))
    return shlex.join(words) + (f" ({len(job.candidates)} listed candidates)" if job.candidates else "")


def list_(key: Key, kafka: Kafka, json: AsJson = False) -> None:
    """Show each job, and whether it is released, waiting, held or refused."""
    from bloomtally.client.owner.owner import Owner

    with Owner(key, config=kafka.load()) as owner:
        jobs = owner.jobs.all()
        try:
            reports = owner.jobs.reports(patience=3) if jobs else {}
        except WorkerError as error:
            reports = {}
            say(f"The jobs' states are unknown, as {error}.")
    rows = []
    for job in jobs:
        report = reports.get(job.name)
        published = (
            report and report.published and f"{datetime.fromtimestamp(report.published, UTC):%Y-%m-%dT%H:%M:%SZ}"
        )
        state, detail, number = (report.state, report.detail, report.number) if report else ("unknown", "", None)
        rows.append((job.name, state, detail, number, published, flags_of(job)))
    print_rows(("job", "state", "detail", "release", "published", "options"), rows, json)


def copy(
    key: Key,
    kafka: Kafka,
    to_key: Annotated[Path, typer.Option(help="The new key.")],
    to_prefix: Annotated[str, typer.Option(help="The new prefix, on the same cluster.")],
) -> None:
    """Add every job to another prefix, under its key."""
    from bloomtally.client.owner.owner import Owner

    with (
        Owner(key, config=kafka.load()) as old,
        Owner(to_key, config=dataclasses.replace(kafka, prefix=to_prefix).load()) as new,
    ):
        for job in old.jobs.all():
            new.jobs.add(job)
            say(f"Copied the job {job.name} to {to_prefix}.")


def findings(
    name: Annotated[str | None, typer.Argument(help="A job; all of them unless given.")] = None,
    *,
    key: Key,
    kafka: Kafka,
    catalog: Catalog,
) -> None:
    """Say why a job's release is held, and what else its audits found."""
    from bloomtally.client.owner.owner import Owner

    display = catalog.display_names()
    with Owner(key, config=kafka.load()) as owner:
        if name:
            owner.jobs.require(name)
        reports = [report for job, report in sorted(owner.jobs.reports().items()) if name in (None, job)]
        for report in reports:
            print(printable(f"{report.job}: {report.state} {report.detail.partition(': see')[0]}".rstrip()))
            for line in owner.jobs.findings(report, display):
                print(" ", printable(line))
    if not reports:
        say("The workers have no job to report on yet.")
