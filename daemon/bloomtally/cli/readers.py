"""Who gets which job's releases."""

from typing import Annotated

import typer

from bloomtally.cli.console import print_rows, say
from bloomtally.cli.options import AsJson, Kafka, Key


def list_(key: Key, kafka: Kafka, json: AsJson = False) -> None:
    """Show each reader that a job goes to, and those that were removed."""
    from bloomtally.client.owner.owner import Owner

    with Owner(key, config=kafka.load()) as owner:
        readers = owner.readers.all()
    rows = [(reader.name, "removed" if reader.removed else "active", ",".join(reader.jobs)) for reader in readers]
    print_rows(("reader", "state", "jobs"), rows, json)


def remove(
    name: Annotated[str, typer.Argument(help="A reader's name, or '' for the reader that has none.")],
    key: Key,
    kafka: Kafka,
) -> None:
    """Take a reader off every job, for good. Its key opens no later release."""
    from bloomtally.client.owner.owner import Owner

    with Owner(key, config=kafka.load()) as owner:
        reader = owner.readers.remove(name)
    if reader.removed:
        say(f"The reader {reader.name} was removed before.")
    else:
        say(f"Removed the reader {reader.name} from {', '.join(reader.jobs) or 'all jobs'}. It opens no later release.")
