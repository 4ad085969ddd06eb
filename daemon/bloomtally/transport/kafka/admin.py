"""Making topics, reading their settings, and deleting their oldest records."""

import logging
from collections.abc import Mapping
from functools import partial

from kafka import errors
from kafka.admin import AlterConfigOp, ConfigResourceType
from kafka.protocol.admin import (
    CreateTopicsRequest,
    DeleteRecordsRequest,
    DescribeConfigsRequest,
    IncrementalAlterConfigsRequest,
)

from bloomtally.errors import BrokerError
from bloomtally.transport.kafka.cluster import Cluster, raise_for
from bloomtally.transport.log import OutOfRange, Topic
from bloomtally.transport.topics import COPIES, DISPENSABLE, copies_in_step

_REFUSALS = (errors.InvalidConfigurationError, errors.InvalidRequestError, errors.PolicyViolationError)

logger = logging.getLogger(__name__)


def create(cluster: Cluster, name: str, topic: Topic, copies: int | None) -> None:
    """A dispensable setting that the cluster refuses is left out, with a warning."""
    copies = copies or min(COPIES, len(cluster.brokers()))
    wanted = {"min.insync.replicas": str(copies_in_step(copies)), **topic.settings}
    settings = dict(wanted)
    while refusal := cluster.patiently(
        f"create {name}", lambda: _try_to_create(cluster, name, topic.partitions, copies, settings)
    ):
        suspects = [setting for setting in DISPENSABLE if setting in settings]
        if not suspects:
            raise BrokerError(f"Kafka will not create {name} ({refusal}): check --partitions and --replicas")
        del settings[next((setting for setting in suspects if setting in refusal), suspects[0])]
    if left_out := [f"{setting}={value}" for setting, value in wanted.items() if setting not in settings]:
        logger.warning("Kafka took %s only without %s: run `bloomtally doctor`", name, ", ".join(left_out))
    cluster.await_topic(name)


def _try_to_create(
    cluster: Cluster, name: str, partitions: int, copies: int, settings: Mapping[str, str]
) -> str | None:
    """The cluster's reason, if it has a rule against such a topic."""
    topic = CreateTopicsRequest.CreatableTopic(
        name=name, num_partitions=partitions, replication_factor=copies, configs=list(settings.items())
    )
    request = CreateTopicsRequest(topics=[topic], timeout_ms=cluster.timeout_ms)
    (answer,) = cluster.ask(request, cluster.controller()).topics
    error = errors.for_code(answer.error_code)
    if error in _REFUSALS:
        return answer.error_message or error.__name__
    if error is not errors.TopicAlreadyExistsError:  # Another process made it, or a try whose answer was lost.
        raise_for(answer.error_code, answer.error_message)
    return None


def settings(cluster: Cluster, topic: str, broker: int | None = None) -> dict[str, str]:
    def attempt() -> dict[str, str]:
        request = DescribeConfigsRequest(resources=[(ConfigResourceType.TOPIC, topic, None)])
        (answer,) = cluster.ask(request, broker).results
        if issubclass(errors.for_code(answer.error_code), errors.AuthorizationError):
            raise BrokerError(f"this user may not read the settings of {topic}: grant it DescribeConfigs on the topic")
        raise_for(answer.error_code, answer.error_message)
        return {setting.name: setting.value for setting in answer.configs if setting.value is not None}

    return cluster.patiently(f"read the settings of {topic}", attempt)


def truncate(cluster: Cluster, topic: str, before: Mapping[int, int]) -> None:
    """Kafka deletes no records of a topic that is only compacted, so its policy is widened for the moment."""
    found = settings(cluster, topic)
    if found.get("cleanup.policy") != "compact":
        _delete_records(cluster, topic, before)
        return
    # With "delete" in the policy, a retention would begin to delete too.
    wanted = {"cleanup.policy": "compact,delete", "retention.ms": "-1", "retention.bytes": "-1"}
    changes = {name: value for name, value in wanted.items() if found.get(name, value) != value}
    try:
        _alter(cluster, topic, changes)
        _delete_records(cluster, topic, before)
    finally:
        _alter(cluster, topic, {name: found[name] for name in changes})


def _alter(cluster: Cluster, topic: str, changes: Mapping[str, str]) -> None:
    def attempt() -> None:
        entries = [(name, AlterConfigOp.SET, value) for name, value in changes.items()]
        request = IncrementalAlterConfigsRequest(resources=[(ConfigResourceType.TOPIC, topic, entries)])
        (answer,) = cluster.ask(request).responses
        raise_for(answer.error_code, answer.error_message)
        if not all(changes.items() <= settings(cluster, topic, broker).items() for broker in cluster.brokers()):
            raise errors.StaleMetadata("the brokers have not taken the change up")

    cluster.patiently(f"change the settings of {topic} (AlterConfigs)", attempt)


def _delete_records(cluster: Cluster, topic: str, before: Mapping[int, int]) -> None:
    def attempt(partition: int, offset: int) -> None:
        request = DeleteRecordsRequest(topics=[(topic, [(partition, offset)])], timeout_ms=cluster.timeout_ms)
        raise_for(cluster.ask(request, cluster.leader(topic, partition)).topics[0].partitions[0].error_code)

    for partition, offset in before.items():
        if offset < 0:  # To Kafka, -1 means every record.
            raise OutOfRange(f"partition {partition} of {topic} has no offset {offset}")
        # A partition's leader may learn of the wider policy a moment later.
        lagging = (errors.PolicyViolationError,)
        cluster.patiently(f"delete records of {topic}", partial(attempt, partition, offset), also=lagging)
