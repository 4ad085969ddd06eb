"""A prefix's topics, and the settings that each needs."""

from typing import Literal

from bloomtally.transport.log import Topic

type Role = Literal["transactions", "control", "replies", "results", "rejects", "ledger", "exchange"]

DEFAULT_PARTITIONS = 6
MESSAGE_BYTES = 1_048_588  # Kafka's default, set on each topic in case the broker's is lower.
COPIES = 3  # Of each partition, where there are that many brokers.
# Settings that a topic is made without if a hosted service refuses them, the least missed first.
DISPENSABLE = ("segment.ms", "retention.bytes", "max.message.bytes", "min.insync.replicas", "retention.ms")
_HOUR_MS = 3_600_000


def copies_in_step(copies: int) -> int:
    """How many must have a write before it is acknowledged: two, unless that would let no broker restart."""
    return 2 if copies > 2 else 1


def topics(partitions: int = DEFAULT_PARTITIONS) -> dict[Role, Topic]:
    def topic(partitions: int, policy: str, hours: int | None) -> Topic:
        settings = {
            "cleanup.policy": policy,
            "max.message.bytes": str(MESSAGE_BYTES),
            "retention.bytes": "-1",
        }
        # Kafka deletes and compacts only closed segments, and by default closes one a week.
        settings["segment.ms"] = str(min(hours or 24, 24) * _HOUR_MS)
        return Topic(partitions, settings | {"retention.ms": str(hours * _HOUR_MS if hours else -1)})

    return {
        "transactions": topic(partitions, "delete", None),
        "control": topic(1, "compact", None),
        "replies": topic(1, "delete", 24),
        "results": topic(1, "delete", 7 * 24),
        "rejects": topic(1, "delete", 7 * 24),
        "ledger": topic(1, "compact", None),
        "exchange": topic(1, "delete", 1),
    }
