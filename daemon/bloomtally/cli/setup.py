"""Making keys and topics, and upgrading a prefix."""

from pathlib import Path
from typing import Annotated

import typer

from bloomtally.cli.console import say
from bloomtally.cli.options import Kafka, Key
from bloomtally.errors import BrokerError, InputError
from bloomtally.transport.topics import DEFAULT_PARTITIONS

_ADVICE = {
    "owner": "Keep a copy: every other key follows from it.",
    "worker": "It counts, answers and publishes, and opens no name.",
    "producer": "It sends baskets and can learn names, but opens no basket, answer or release.",
    "reader": "It opens the releases of the jobs that go to this reader, and nothing else.",
}


def keygen(
    keyfile: Path,
    worker_of: Annotated[Path | None, typer.Option(help="Make the workers' key, from this owner's key.")] = None,
    producer_of: Annotated[Path | None, typer.Option(help="Make the key for senders and relays.")] = None,
    reader_of: Annotated[Path | None, typer.Option(help="Make a reader's key.")] = None,
    name: Annotated[str, typer.Option(help="The reader's name, as `jobs add --reader` gives it.")] = "",
    hashes: Annotated[
        int | None, typer.Option(help="A false match has a chance of 2^-HASHES; 40 unless given.")
    ] = None,
) -> None:
    """Write a new key file, readable only by you: an owner's, or one that follows from an owner's."""
    from bloomtally.client.owner.readers import reader_name
    from bloomtally.encoding import keys
    from bloomtally.encoding.key_files import load_key, save_key

    owners = [path for path in (worker_of, producer_of, reader_of) if path]
    if len(owners) > 1:
        raise InputError("give only one of --worker-of, --producer-of and --reader-of")
    if name and not reader_of:
        raise InputError("only a reader's key has a name: --name goes with --reader-of")
    if owners and hashes is not None:
        raise InputError("--hashes is for a new owner's key, and every key that follows from it has the same")
    key = load_key(owners[0]) if owners else keys.Key.generate(keys.DEFAULT_HASHES if hashes is None else hashes)
    if owners:
        key = key.worker() if worker_of else key.producer() if producer_of else key.reader(reader_name(name))
    save_key(key, keyfile)
    say(f"Wrote the {key.kind} key {key.id}{f' for {name}' if name else ''} to {keyfile}. {_ADVICE[key.kind]}")


def create(
    kafka: Kafka,
    partitions: Annotated[int | None, typer.Option(min=1, max=10_000, help="Of transactions; 6 unless given.")] = None,
    replicas: Annotated[int | None, typer.Option(min=1, help="Copies; up to 3 unless given.")] = None,
) -> None:
    """Create the prefix's topics. Those that exist are left alone."""
    from contextlib import closing

    from bloomtally.client.connection import connect
    from bloomtally.transport.channel import Topics

    config = kafka.load()
    with closing(connect(config)) as log:
        topics = Topics(log, config.kafka.prefix)
        existing = log.partitions(topics.topic("transactions"))
        if partitions and existing not in (0, partitions):
            raise InputError(f"{topics.prefix} has {existing} partitions, fixed for its life: use a new --prefix")
        created = topics.create_topics(partitions or DEFAULT_PARTITIONS, replicas)
    say(f"Created {', '.join(created)}." if created else f"All topics of {topics.prefix} exist already.")


def upgrade(key: Key, kafka: Kafka) -> None:
    """Seal a prefix of format 1 in place. Stop its workers, producers and relays first. It can be run again."""
    from bloomtally.cli.jobs import flags_of
    from bloomtally.client.owner.owner import Owner
    from bloomtally.client.upgrade.upgrade import Upgrade

    with Upgrade(key, config=kafka.load()) as connection:
        outcome = connection.run()
        with Owner(key, config=connection.config, log=connection.channel.log) as owner:
            jobs = owner.jobs.all()
    prefix = connection.channel.prefix
    say(f"Upgraded {prefix} to format 2." if outcome.carried else f"{prefix} is in format 2 already.")
    if jobs:
        say("Anyone could add a job in format 1. Before you start a worker, remove any of these that is not yours:")
        say(*(f"  {job.name} {flags_of(job)}" for job in jobs))
    if outcome.leftovers:
        raise BrokerError("\n".join(["the prefix works, but not all of format 1 is gone.", *outcome.leftovers]))
