"""Whether a prefix's topics are set up so that nothing is lost. Each fault names its remedy."""

from collections.abc import Iterator, Mapping

from bloomtally.errors import BrokerError
from bloomtally.transport.log import Log, Placement
from bloomtally.transport.topics import COPIES, Role, copies_in_step, topics

_LEAST_MESSAGE_BYTES = 1_000_000


def topic_faults(log: Log, topic: str, role: Role) -> Iterator[str]:
    try:
        if not log.partitions(topic):
            yield "it is missing, or this user may not see it: check --prefix, or run `bloomtally topics create`"
            return
        placement = log.placement(topic)
        yield from _placement_faults(placement)
        settings = log.settings(topic)
        yield from _setting_faults(role, settings)
        yield from _acknowledgement_faults(placement.copies, settings)
    except BrokerError as error:
        yield str(error)


def _placement_faults(placement: Placement) -> Iterator[str]:
    if placement.leaderless:
        numbers = ", ".join(map(str, placement.leaderless))
        yield f"partition {numbers} has no leader: bring back a broker that holds it"
    if placement.copies < (wanted := min(COPIES, placement.brokers)):
        yield (
            f"its replication factor is {placement.copies} on {placement.brokers} brokers, "
            f"so a lost broker can lose records: reassign its partitions to {wanted} brokers each"
        )


def _setting_faults(role: Role, settings: Mapping[str, str]) -> Iterator[str]:
    """A hosted service may show only some settings, and those that it hides are not judged."""
    wanted = topics()[role].settings
    if (policy := settings.get("cleanup.policy", wanted["cleanup.policy"])) != wanted["cleanup.policy"]:
        yield f"cleanup.policy is {policy}, which can lose records: set it to {wanted['cleanup.policy']}"
    for name in ("retention.ms", "retention.bytes") if role == "transactions" else ():
        if settings.get(name, "-1") != "-1":
            yield f"{name} is {settings[name]}, so a lost state folder could not be rebuilt: set it to -1"
    if int(settings.get("max.message.bytes", _LEAST_MESSAGE_BYTES)) < _LEAST_MESSAGE_BYTES:
        yield f"max.message.bytes is too low for a full frame: set it to {wanted['max.message.bytes']}"


def _acknowledgement_faults(copies: int, settings: Mapping[str, str]) -> Iterator[str]:
    wanted = copies_in_step(copies)
    found = int(settings.get("min.insync.replicas", wanted))
    if found < wanted:
        yield f"min.insync.replicas is {found}, so a write may be acknowledged with one copy: set it to {wanted}"
    if found > copies:
        yield f"min.insync.replicas is {found}, above its replication factor, so writes can fail: set it to {wanted}"
