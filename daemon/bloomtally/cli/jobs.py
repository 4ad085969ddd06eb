"""Standing jobs, and what their audits found."""

import dataclasses
import shlex
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bloomtally.cli.console import print_rows, say
from bloomtally.cli.options import AsJson, Candidates, Catalog, Kafka, Key, is_given, sets_in
from bloomtally.errors import WorkerError
from bloomtally.mining.query import Query
from bloomtally.release.terms import Terms
from bloomtally.reports.text import printable

if TYPE_CHECKING:
    from bloomtally.client.owner.definitions import JobDefinition

Window = Annotated[str | None, typer.Option(help="Only the latest hours, such as 7d.")]
Unhide = Annotated[list[str] | None, typer.Option(help="A hidden set that readers may see from now on.")]
Readers = Annotated[
    list[str] | None, typer.Option(help="A reader to release to; repeatable. A new job's is the one that has no name.")
]
Rules = Annotated[bool, typer.Option(help="Release rules as well as itemsets.")]
_EVERY = typer.Option(help="The least time between two releases.")


def add(
    name: str,
    key: Key,
    kafka: Kafka,
    query: Query,
    terms: Terms,
    catalog: Catalog,
    every: Annotated[str, _EVERY] = "60s",
    window: Window = None,
    candidates: Candidates = None,
    reader: Readers = None,
    unhide: Unhide = None,
    rules: Rules = True,
) -> None:
    """Add a job, or redefine one from scratch. The worker sees its name."""
    from bloomtally.client.owner.definitions import JobDefinition, job_options, spelled_sets
    from bloomtally.client.owner.owner import Owner
    from bloomtally.client.sources import spelling

    spell = spelling(catalog.display_names())
    query = dataclasses.replace(query.renamed(spell), rules=rules)
    job = JobDefinition(
        name, query, terms.renamed(spell), **job_options(every, window, candidates, reader or None, spell)
    )
    with Owner(key, config=kafka.load()) as owner:
        say(*owner.jobs.add(job, spelled_sets(sets_in(unhide), spell)))
    say(f"Added the job {name}. `bloomtally watch {name}` shows its releases.")


def change(
    context: typer.Context,
    name: str,
    key: Key,
    kafka: Kafka,
    query: Annotated[dict[str, Any], Query],
    terms: Annotated[dict[str, Any], Terms],
    catalog: Catalog,
    every: Annotated[str | None, _EVERY] = None,
    window: Window = None,
    candidates: Candidates = None,
    reader: Readers = None,
    unhide: Unhide = None,
    reset: Annotated[list[str] | None, typer.Option(help="An option to take away, such as window or strict.")] = None,
    rules: Rules = True,
) -> None:
    """Change only the options given. --hide adds to the job's hidden sets, and any other replaces its value."""
    from bloomtally.client.owner.definitions import job_options, spelled_options, spelled_sets
    from bloomtally.client.owner.owner import Owner
    from bloomtally.client.sources import spelling

    spell = spelling(catalog.display_names())
    options = {name: value for name, value in (query | terms | {"rules": rules}).items() if is_given(context, name)}
    changes = spelled_options(options, spell) | job_options(every, window, candidates, reader or None, spell)
    with Owner(key, config=kafka.load()) as owner:
        say(*owner.jobs.change(name, changes, reset or (), spelled_sets(sets_in(unhide), spell)))
        job = owner.jobs.get(name)
    say(f"The job {name} now has {flags_of(job)}")


def remove(name: str, key: Key, kafka: Kafka, catalog: Catalog, unhide: Unhide = None) -> None:
    """Stop a job. Its releases stay on `results`."""
    from bloomtally.client.owner.definitions import spelled_sets
    from bloomtally.client.owner.owner import Owner
    from bloomtally.client.sources import spelling

    with Owner(key, config=kafka.load()) as owner:
        owner.jobs.remove(name, spelled_sets(sets_in(unhide), spelling(catalog.display_names())))
    say(f"Removed the job {name}.")


def flags_of(job: JobDefinition) -> str:
    words = []
    for group in (job.query, job.terms):
        for field in dataclasses.fields(group):
            flag, value = f"--{field.name.replace('_', '-')}", getattr(group, field.name)
            for part in () if value == field.default else value if isinstance(value, tuple) else [value]:
                text = ",".join(part) if isinstance(part, tuple) else str(part)
                words += [flag] if part is True else [f"--no-{flag[2:]}"] if part is False else [flag, text]
    words += ["--every", f"{job.every:g}s", *(["--window", f"{job.window}h"] if job.window else [])]
    words += (word for name in job.readers or () for word in ("--reader", name))
    return shlex.join(words) + (f" ({len(job.candidates)} listed candidates)" if job.candidates else "")


def list_(key: Key, kafka: Kafka, json: AsJson = False) -> None:
    """Show how each job stands, and for how many baskets it waits."""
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
        rows.append((job.name, state, detail, number, published, report and report.waits_for, flags_of(job)))
    print_rows(("job", "state", "detail", "release", "published", "waits_for", "options"), rows, json)


def copy(
    key: Key,
    kafka: Kafka,
    to_key: Annotated[Path, typer.Option(help="The new key.")],
    to_prefix: Annotated[str, typer.Option(help="The new prefix, on the same cluster.")],
) -> None:
    """Add every job to another prefix, under its key. There it goes on from its last release here."""
    from bloomtally.client.owner.owner import Owner

    with (
        Owner(key, config=kafka.load()) as old,
        Owner(to_key, config=dataclasses.replace(kafka, prefix=to_prefix).load()) as new,
    ):
        say(*(f"Copied the job {name} to {to_prefix}." for name in old.jobs.copy_to(new.jobs)))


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
