"""Making topics on clusters of each size and with rules of their own, and what `doctor` says of them."""

import secrets
from contextlib import closing, suppress

import pytest
from kafka import errors
from kafka.protocol.admin import CreateTopicsRequest, DeleteRecordsRequest, DescribeConfigsRequest
from kafka.protocol.metadata import MetadataRequest

from bloomtally.errors import BrokerError
from bloomtally.transport.checks import topic_faults
from bloomtally.transport.log import Placement, Topic
from bloomtally.transport.topics import topics
from tests.support.memory import MemoryLog
from tests.transport.clusters import connected, needs_real_cluster, new_topic

CONTROL = topics()["control"]


@pytest.fixture
def name():
    return f"test-{secrets.token_hex(4)}"


@pytest.mark.parametrize(
    ("brokers", "asked", "copies", "in_step"),
    [(1, None, 1, "1"), (2, None, 2, "1"), (3, None, 3, "2"), (5, None, 3, "2"), (3, 1, 1, "1"), (5, 4, 4, "2")],
)
def test_topics_get_three_copies_where_there_are_brokers_for_them(front, name, brokers, asked, copies, in_step):
    def multiply(exchange):
        response = exchange.forward()
        (only,) = response.brokers
        response.brokers = [(only.node_id + number, only.host, only.port, None) for number in range(brokers)]
        return response

    def note(exchange):
        (topic,) = exchange.request.topics
        made.append(topic.replication_factor)
        topic.replication_factor = 1
        return exchange.forward()

    made = []
    front.handlers |= {MetadataRequest: multiply, CreateTopicsRequest: note}
    with connected(front) as log:
        log.create({name: CONTROL}, asked)
        assert (made, log.settings(name)["min.insync.replicas"]) == ([copies], in_step)


@needs_real_cluster
def test_a_real_cluster_gives_three_copies_and_doctor_approves(cluster, name):
    with connected(cluster) as log:
        for role, topic in topics().items():
            log.create({f"{name}.{role}": topic})
            assert log.placement(f"{name}.{role}").copies == 3
            assert log.settings(f"{name}.{role}")["min.insync.replicas"] == "2"
            assert not list(topic_faults(log, f"{name}.{role}", role))


def test_doctor_names_one_copy_on_three_brokers(cluster, name):
    cluster.create({name: CONTROL}, replicas=1)
    with connected(cluster) as log:
        assert "replication factor is 1 on 3 brokers" in next(topic_faults(log, name, "control"))


@pytest.mark.parametrize(
    ("copies", "settings", "named"),
    [
        (3, {"min.insync.replicas": "2"}, None),
        (3, {}, None),
        (3, {"min.insync.replicas": "1"}, "acknowledged with one copy: set it to 2"),
        (3, {"min.insync.replicas": "4"}, "above its replication factor"),
        (2, {"min.insync.replicas": "1"}, "replication factor is 2"),
        (3, {"cleanup.policy": "compact,delete"}, "set it to compact"),
    ],
)
def test_doctor_judges_copies_and_only_the_settings_that_are_shown(copies, settings, named):
    log = MemoryLog()
    log.placement = lambda _: Placement(3, copies, ())
    log.create({"control": Topic(1, settings)})
    assert [named in fault for fault in topic_faults(log, "control", "control")] == [True] * bool(named)


def test_doctor_names_the_right_that_it_lacks(front, name):
    def deny(exchange):
        (result,) = (response := exchange.forward()).results
        result.error_code = errors.TopicAuthorizationFailedError.errno
        result.configs = []
        return response

    front.handlers[DescribeConfigsRequest] = deny
    with connected(front) as log:
        log.create({name: CONTROL})
        (fault,) = topic_faults(log, name, "control")
    assert "grant it DescribeConfigs" in fault


def refusing(refused, reason):
    def handler(exchange):
        (topic,) = exchange.request.topics
        if refused not in {setting.name for setting in topic.configs}:
            return exchange.forward()
        result = exchange.answer().CreatableTopicResult
        code = errors.InvalidConfigurationError.errno
        return exchange.answer(topics=[result(name=topic.name, error_code=code, error_message=reason)])

    return handler


@pytest.mark.parametrize(
    ("refused", "reason"), [("segment.ms", "Not allowed."), ("retention.ms", "Invalid value for retention.ms")]
)
def test_a_setting_that_the_service_refuses_is_left_out_alone(front, name, caplog, refused, reason):
    front.handlers[CreateTopicsRequest] = refusing(refused, reason)
    with connected(front) as log:
        log.create({name: CONTROL})
        kept = {setting: value for setting, value in CONTROL.settings.items() if setting != refused}
        assert kept.items() <= log.settings(name).items()
        assert not list(topic_faults(log, name, "control"))
    assert f"only without {refused}={CONTROL.settings[refused]}: " in caplog.text


def test_compaction_is_never_left_out(front, name):
    front.handlers[CreateTopicsRequest] = refusing("cleanup.policy", "This tier has no compaction.")
    with connected(front) as log:
        with pytest.raises(BrokerError, match="This tier has no compaction"):
            log.create({name: CONTROL})
        assert not log.partitions(name)


def test_a_refused_truncation_leaves_the_topic_compacted(front):
    def deny(exchange):
        seen.append(log.settings(topic))
        return exchange.answer(topics=[(topic, [(0, -1, errors.TopicAuthorizationFailedError.errno)])])

    seen = []
    front.handlers[DeleteRecordsRequest] = deny
    with connected(front) as log, connected(front) as truncating:
        topic = new_topic(log, cleanup_policy="compact", retention_ms="5000")
        before = log.settings(topic)
        with pytest.raises(BrokerError, match="does not allow this user to delete records"):
            truncating.truncate(topic, {0: 0})
        assert [(found["cleanup.policy"], found["retention.ms"]) for found in seen] == [("compact,delete", "-1")]
        assert log.settings(topic) == before


def test_no_client_asks_for_a_missing_topic_to_be_made(front, name):
    def note(exchange):
        if exchange.request.topics:
            asked.add(exchange.request.allow_auto_topic_creation)
        return exchange.forward()

    asked = set()
    front.handlers[MetadataRequest] = note
    with connected(front, "1s") as log, closing(log.cursor(name)) as cursor:
        assert not cursor.read({0: 0})[0].records
        with suppress(BrokerError):
            log.append(name, 0, None, b"x")()
        assert not log.partitions(name) and asked == {False}
