"""The operator's commands. They take a worker's key, or the owner's."""

from pathlib import Path
from typing import Annotated

import typer

from bloomtally.cli.console import print_rows, say
from bloomtally.cli.options import AsJson, Kafka, WorkerKey, required
from bloomtally.errors import WorkerError
from bloomtally.reports.text import printable


def status(kafka: Kafka, key: WorkerKey = None, json: AsJson = False) -> None:
    """Show which worker holds which partition, and how far behind it is."""
    from bloomtally.client.connection import Connection
    from bloomtally.client.owner.operating import find_claim, worker_problems

    with Connection(required(key), config=kafka.load()) as connection:
        find_claim(connection)
        statuses = connection.status()
    held = sorted(
        ((held, status.worker) for status in statuses for held in status.partitions),
        key=lambda h: h[0].partition,
    )
    rows = [(p.partition, worker, p.baskets, p.bytes, p.lag, p.rebuildable) for p, worker in held]
    print_rows(("partition", "worker", "baskets", "bytes", "lag", "rebuildable"), rows, json)
    say(*(f"{status.worker} holds no partition." for status in statuses if not status.partitions))
    if only_on_disk := [str(p.partition) for p, _ in held if not p.rebuildable]:
        say(
            f"Kafka no longer has all of partition {', '.join(only_on_disk)}. Before adding or removing workers, "
            "move its segments as docs/operating.md says."
        )
    if problems := worker_problems(statuses):
        raise WorkerError("; ".join(problems))


def accept(kafka: Kafka, key: WorkerKey = None) -> None:
    """Give up on the baskets that `status` reports missing, so that answers and releases go on without them."""
    from bloomtally.client.connection import Connection
    from bloomtally.client.owner.operating import accept_gaps, find_claim

    with Connection(required(key), config=kafka.load()) as connection:
        find_claim(connection)
        accepted = accept_gaps(connection)
    say(*(f"Accepted that {gap}." for gap in accepted) if accepted else ["No worker reports a gap."])


def rejects(kafka: Kafka, key: WorkerKey = None, json: AsJson = False) -> None:
    """List the records that workers set aside in the last week, and why."""
    from bloomtally.client.connection import Connection
    from bloomtally.client.owner import operating
    from bloomtally.wire.reasons import REASONS

    with Connection(required(key), config=kafka.load()) as connection:
        operating.find_claim(connection)
        rows = [
            (found.topic, found.partition, found.first, found.last, found.records, found.reason, REASONS[found.reason])
            for found in operating.rejects(connection)
        ]
    print_rows(("topic", "partition", "first", "last", "records", "reason", "detail"), rows, json)


def doctor(kafka: Kafka, key: WorkerKey = None) -> None:
    """Check the connection, the topics, the key and the workers."""
    from bloomtally.client.owner.doctor import examine

    failed = False
    for check in examine(kafka.load(), required(key)):
        print(printable(f"{'ok  ' if check.passed else 'FAIL'}  {check.text}"), flush=True)
        failed |= not check.passed
    raise typer.Exit(int(failed))


def plugins(
    config: Annotated[Path | None, typer.Option(help="A worker's configuration, to show what it disables.")] = None,
    json: AsJson = False,
) -> None:
    """List the audits that a worker here would run."""
    from bloomtally.release.auditor import installed, load

    disabled, rows = Kafka(config=config).load().audits.disabled, []
    for name, entry in installed().items():
        try:
            load(entry)
            state = "disabled" if name in disabled else "loaded"
        except Exception as error:
            state = f"broken: {error!r}"
        rows.append((name, state, f"{entry.dist.name} {entry.dist.version}" if entry.dist else "", entry.value))
    print_rows(("audit", "state", "package", "module"), rows, json)
