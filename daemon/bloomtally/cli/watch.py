"""`bloomtally watch`: a job's releases, to the screen, files or a topic."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bloomtally.cli.console import deliver, say
from bloomtally.cli.options import Catalog, Kafka, Key, Outputs, Timeout
from bloomtally.config.options import seconds
from bloomtally.errors import HeldError, InputError, WorkerError

if TYPE_CHECKING:
    from bloomtally.client.mined import Released
    from bloomtally.client.reader.reader import Reader
    from bloomtally.client.reader.sinks import FolderSink, TopicSink


def watch(
    name: str,
    key: Key,
    kafka: Kafka,
    outputs: Outputs,
    catalog: Catalog,
    once: Annotated[bool, typer.Option("--once", help="Stop at the newest release.")] = False,
    timeout: Timeout = "60s",
    max_age: Annotated[str | None, typer.Option(help="With --once, exit with 4 if the release is older.")] = None,
    out_dir: Annotated[Path | None, typer.Option(help="Write each release here once, as Parquet.")] = None,
    to_topic: Annotated[str | None, typer.Option(help="Write each release's rows, with names, to this topic.")] = None,
    to_config: Annotated[Path | None, typer.Option(help="The configuration of that topic's cluster.")] = None,
) -> None:
    """Show a job's newest release, then what changes with each new one."""
    from bloomtally.client.mined import displayed
    from bloomtally.client.reader.reader import Reader

    if max_age and not once:
        raise InputError("--max-age goes with --once")
    outputs.check()
    display = catalog.display_names()
    with ExitStack() as stack:
        reader = stack.enter_context(Reader(key, config=kafka.load()))
        _check_key(reader)
        sinks = _sinks(stack, reader, name, out_dir, to_topic, to_config)
        after = min((sink.done for sink in sinks), default=None)
        releases = _newest(reader, name, after, timeout, max_age) if once else reader.watch(name, after=after)
        before = None
        for released in releases:
            released = replace(released, result=displayed(released.result, display))
            if after and released.number > after + 1:
                say(f"Releases {after + 1} to {released.number - 1} had left Kafka before they were read.")
            for sink in sinks:
                sink.write(released)
                say(f"Wrote release {released.number} of {name}.")
            if outputs.paths or (before is None and not sinks):
                deliver(released.result, outputs, name)
            elif before and not sinks:
                from bloomtally.reports.changes import print_changes

                print(released.notes[0], flush=True)
                print_changes(before.result, released.result)
            before, after = released, after and released.number


def _check_key(reader: "Reader") -> None:
    """An owner's key can be checked against the prefix at once; a reader's only against a release."""
    from bloomtally.client.owner.owner import Owner

    if reader.key.kind == "owner":
        Owner(reader.key, config=reader.config, log=reader.channel.log).close()


def _sinks(
    stack: ExitStack, reader: "Reader", job: str, folder: Path | None, topic: str | None, config: Path | None
) -> "list[FolderSink | TopicSink]":
    if not (folder or topic):
        return []
    from bloomtally.client.connection import connect
    from bloomtally.client.reader.sinks import FolderSink, TopicSink

    sinks: list[FolderSink | TopicSink] = [FolderSink(folder, job)] if folder else []
    if topic:
        if topic.startswith(f"{reader.channel.prefix}."):
            raise InputError(f"the rows hold names, and {topic} is under the worker's prefix: choose another topic")
        log = stack.enter_context(closing(connect(Kafka(config=config).load()))) if config else reader.channel.log
        sinks.append(TopicSink(log, topic, job))
    return sinks


def _newest(reader: "Reader", job: str, after: int | None, timeout: str, max_age: str | None) -> Iterator["Released"]:
    """For a sink, also those before it that the sink lacks."""
    from bloomtally.client.owner.owner import Owner

    wait, age = seconds(timeout, "--timeout"), None if max_age is None else seconds(max_age, "--max-age")
    try:
        newest = reader.latest(job, timeout=wait, max_age=age)
    except WorkerError:
        if reader.key.kind != "owner":
            raise
        with Owner(reader.key, config=reader.config, log=reader.channel.log) as owner:
            owner.jobs.require(job)
            if (report := owner.jobs.reports().get(job)) is None:
                raise
        error = HeldError if report.state == "held" else WorkerError
        raise error(f"the job {job} has no release: it is {report.state} {report.detail}") from None
    yield from [newest] if after is None else reader.watch(job, after=after, timeout=0)
