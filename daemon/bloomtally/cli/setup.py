"""Making keys and topics."""

from pathlib import Path
from typing import Annotated

import typer

from bloomtally.cli.console import say
from bloomtally.cli.options import Kafka
from bloomtally.transport.topics import DEFAULT_PARTITIONS


def keygen(
    keyfile: Path,
    reader_of: Annotated[Path | None, typer.Option(help="Derive a reader key from this owner's key.")] = None,
    hashes: Annotated[int, typer.Option(help="Hash functions: a false match has a chance of 2^-HASHES.")] = 40,
) -> None:
    """Write a new key file, readable only by you."""
    from bloomtally.encoding.keys import OwnerKey, load_key, save_key

    key = load_key(reader_of).reader() if reader_of else OwnerKey.generate(hashes)
    save_key(key, keyfile)
    advice = "It opens releases and nothing else." if reader_of else "Keep a copy: no result opens without it."
    say(f"Wrote the {'reader' if reader_of else 'owner'} key {key.id} to {keyfile}. {advice}")


def create(
    kafka: Kafka,
    partitions: Annotated[int | None, typer.Option(min=1, max=10_000, help="Of transactions; 6 unless given.")] = None,
    replicas: Annotated[int | None, typer.Option(min=1, help="The broker's default unless given.")] = None,
) -> None:
    """Create the prefix's topics. Those that exist are left alone."""
    from bloomtally.client.connection import Connection
    from bloomtally.errors import InputError

    with Connection(config=kafka.load()) as connection:
        channel = connection.channel
        existing = channel.log.partitions(channel.topic("transactions"))
        if partitions and existing not in (0, partitions):
            raise InputError(f"{channel.prefix} has {existing} partitions, fixed for its life: use a new --prefix")
        created = channel.create_topics(partitions or DEFAULT_PARTITIONS, replicas)
    say(f"Created {', '.join(created)}." if created else f"All topics of {channel.prefix} exist already.")
