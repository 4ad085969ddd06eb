"""Sending files, listing and retracting what was sent, and forgetting orders."""

from pathlib import Path
from typing import Annotated

import typer

from bloomtally.baskets.options import ReadOptions
from bloomtally.cli.console import narrated, print_rows, say
from bloomtally.cli.options import AsJson, Kafka, Key
from bloomtally.errors import InputError


def send(
    files: Annotated[list[Path], typer.Argument(help="Basket files; - is standard input.")],
    key: Key,
    kafka: Kafka,
    read: ReadOptions,
    name: Annotated[str | None, typer.Option(help="The batch's name; the file's base name unless given.")] = None,
    again: Annotated[bool, typer.Option("--again", help="Count a file anew that was sent before.")] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Retract earlier batches of this name.")] = False,
) -> None:
    """Encode baskets and send them. Run it again after an interruption: each basket counts once."""
    from bloomtally.client.producer.files import Files
    from bloomtally.client.producer.session import Session
    from bloomtally.client.sources import reading_of

    together = reading_of(files, read)  # A missing file is reported before anything is sent.
    joined = read.shared_ids == "join" or name is not None
    if not joined and replace and len({file.name for file in files}) < len(files):
        raise InputError("with --replace, files of one name would replace each other: give them one --name")
    if len(files) > 1 and read.basket and not read.shared_ids and not joined:
        for _ in together:  # Refuses a basket that is spread over files, as `mine` does.
            pass
    with Session(key, config=kafka.load()) as session:
        for paths in [files] if joined else [[file] for file in files]:
            sent = Files(session, again, replace).send_paths(paths, read, name, narrated)
            if sent.repeat:
                say(f"Skipped {sent.name}: it was sent on {sent.time:%Y-%m-%d %H:%M} UTC. --again counts it anew.")
            else:
                say(f"Sent {sent.baskets:,} baskets as the batch {sent.name}.")
            if sent.replaced:
                say(f"Retracted {sent.replaced:,} other {'batch' if sent.replaced == 1 else 'batches'} of this name.")
            if sent.namesakes and not (sent.repeat or again or read.order_id or sent.name == "unnamed"):
                say(f"{sent.namesakes + 1} batches have this name, and all count; --replace keeps only the last.")


def forget(
    ids_file: Annotated[Path, typer.Argument(help="One order id a line; - is standard input.")],
    key: Key,
    kafka: Kafka,
) -> None:
    """Take orders out of every later answer for good, and off the workers' disks within a day."""
    from bloomtally.baskets.ids import read_ids
    from bloomtally.client.producer.producer import Producer

    orders = read_ids(ids_file)
    with Producer(key, config=kafka.load()) as producer:
        for order in orders:
            producer.cancel(order)
    say(f"Forgot {len(orders):,} order ids. No basket with one of them counts, whether it was sent or comes later.")


def list_(key: Key, kafka: Kafka, json: AsJson = False) -> None:
    """Show what was sent."""
    from bloomtally.client.owner.owner import Owner

    with Owner(key, config=kafka.load()) as owner:
        batches = owner.batches.all()
    rows = [
        (sent.name, f"{sent.time:%Y-%m-%dT%H:%M:%SZ}", sent.baskets, state, sent.id)
        for sent in batches
        for state in ["retracted" if sent.retracted else "open" if sent.baskets is None else "sent"]
    ]
    print_rows(("name", "time", "baskets", "state", "id"), rows, json)


def retract(
    name: Annotated[str, typer.Argument(help="A batch's name or id.")],
    key: Key,
    kafka: Kafka,
    every: Annotated[bool, typer.Option("--all", help="Retract every batch of this name.")] = False,
) -> None:
    """Take a batch out of every later answer, and off the workers' disks."""
    from bloomtally.client.owner.owner import Owner

    with Owner(key, config=kafka.load()) as owner:
        retracted = owner.batches.retract(name, every)
    say(
        *(f"Retracted {sent.name} ({sent.id})." for sent in retracted)
        if retracted
        else [f"{name} was retracted before."]
    )
