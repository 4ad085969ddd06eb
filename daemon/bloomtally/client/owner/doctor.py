"""Checking a deployment from outside. Each failure names its remedy."""

from collections.abc import Iterator
from dataclasses import dataclass

from bloomtally.client.connection import Connection
from bloomtally.client.owner.operating import find_claim, worker_problems
from bloomtally.config.settings import Config
from bloomtally.encoding.key_files import KeySource, load_key
from bloomtally.errors import BloomtallyError
from bloomtally.transport.channel import Channel
from bloomtally.transport.checks import topic_faults
from bloomtally.transport.log import Log
from bloomtally.transport.topics import Role, topics
from bloomtally.wire.control import Claim


@dataclass(frozen=True)
class Check:
    passed: bool
    text: str


def examine(config: Config, key: KeySource, log: Log | None = None) -> Iterator[Check]:
    key = load_key(key).require(*Connection.KINDS)
    try:
        with Connection(key, config=config, log=log) as connection:
            channel = connection.channel
            yield Check(True, "Kafka answers")
            for role in topics():
                yield from _topic_checks(channel, role)
            channel.require("control", "transactions")
            yield from _key_checks(channel, find_claim(connection))
            statuses = connection.status()
            yield Check(True, f"workers answer: {', '.join(status.worker for status in statuses)}")
            yield from (Check(False, problem) for problem in worker_problems(statuses))
    except BloomtallyError as error:
        yield Check(False, str(error))


def _topic_checks(channel: Channel, role: Role) -> Iterator[Check]:
    topic = channel.topic(role)
    faults = [Check(False, f"{topic}: {fault}") for fault in topic_faults(channel.log, topic, role)]
    yield from faults or [Check(True, f"{topic} is set up")]


def _key_checks(channel: Channel, claim: Claim | None) -> Iterator[Check]:
    if claim is None:
        yield Check(True, f"{channel.prefix} has no key yet: the first one used on it will hold")
        return
    if (partitions := channel.log.partitions(channel.topic("transactions"))) < claim.partitions:
        yield Check(False, f"transactions has {partitions} partitions: make it again with {claim.partitions}")
    yield Check(True, f"{channel.prefix} belongs to this key {channel.key.id}")
