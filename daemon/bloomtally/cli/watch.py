"""`bloomtally watch`: a job's releases, to the screen, files or a topic."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bloomtally.cli.console import deliver, say
from bloomtally.cli.options import Catalog, Kafka, Key, Outputs, Timeout
from bloomtally.config.options import seconds
from bloomtally.errors import InputError

if TYPE_CHECKING:
    from bloomtally.client.mined import Released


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
    from bloomtally.client.reader.following import Following
    from bloomtally.client.reader.reader import Reader

    if max_age and not once:
        raise InputError("--max-age goes with --once")
    outputs.check()
    wait = seconds(timeout, "--timeout")
    age = None if max_age is None else seconds(max_age, "--max-age")
    with ExitStack() as stack:
        following = Following(stack.enter_context(Reader(key, config=kafka.load())), name, catalog.display_names())
        if out_dir:
            following.add_folder(out_dir)
        if to_topic:
            following.add_topic(to_topic, Kafka(config=to_config).load() if to_config else None, stack)
        before = None
        for released, missed in following.once(wait, age) if once else following.forever():
            if missed:
                say(f"Releases {missed[0]} to {missed[-1]} had left Kafka before they were read.")
            if following.sinks:
                say(f"Wrote {'notice' if released.is_notice else 'release'} {released.number} of {name}.")
            if outputs.paths:
                deliver(released.result, outputs, name)
            elif not following.sinks:
                _show(released, before, outputs)
            before = released


def _show(released: Released, before: Released | None, outputs: Outputs) -> None:
    if released.is_notice:
        print(*released.notes, flush=True)
    elif before is None or before.is_notice:
        deliver(released.result, outputs)
    elif before.rung != released.rung:
        print(f"Release {released.number} is coarser or finer than the last, so it is shown whole.", flush=True)
        deliver(released.result, outputs)
    else:
        from bloomtally.reports.changes import print_changes

        print(*released.notes[: 1 + bool(released.withdraws)], flush=True)
        print_changes(before.result, released.result)
