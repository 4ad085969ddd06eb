"""Checking a deployment from outside. Each failure names its remedy."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from bloomtally.client.connection import Connection
from bloomtally.client.owner.operating import find_claim, worker_problems
from bloomtally.config.settings import Config
from bloomtally.encoding.key_files import KeySource, load_key
from bloomtally.errors import BloomtallyError
from bloomtally.transport.channel import Channel
from bloomtally.transport.log import Log
from bloomtally.transport.topics import Role, topics
from bloomtally.wire.control import Claim

_LEAST_MESSAGE_BYTES = 1_000_000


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
    try:
        channel.require(role)
        faults = list(_faults(role, channel.log.settings(topic)))
    except BloomtallyError as error:
        faults = [str(error)]
    yield from (
        (Check(False, f"{topic}: {fault}") for fault in faults) if faults else [Check(True, f"{topic} is set up")]
    )


def _faults(role: Role, settings: Mapping[str, str]) -> Iterator[str]:
    wanted = topics()[role].settings
    if (policy := settings.get("cleanup.policy")) != wanted["cleanup.policy"]:
        yield f"cleanup.policy is {policy}, which can lose records: set it to {wanted['cleanup.policy']}"
    for name in ("retention.ms", "retention.bytes") if role == "transactions" else ():
        if settings.get(name, "-1") != "-1":
            yield f"{name} is {settings[name]}, so a lost state folder could not be rebuilt: set it to -1"
    if int(settings.get("max.message.bytes", _LEAST_MESSAGE_BYTES)) < _LEAST_MESSAGE_BYTES:
        yield f"max.message.bytes is too low for a full frame: set it to {wanted['max.message.bytes']}"


def _key_checks(channel: Channel, claim: Claim | None) -> Iterator[Check]:
    if claim is None:
        yield Check(True, f"{channel.prefix} has no key yet: the first one used on it will hold")
        return
    if (partitions := channel.log.partitions(channel.topic("transactions"))) < claim.partitions:
        yield Check(False, f"transactions has {partitions} partitions: make it again with {claim.partitions}")
    yield Check(True, f"{channel.prefix} belongs to this key {channel.key.id}")
