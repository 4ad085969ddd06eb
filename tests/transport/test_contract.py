"""One suite for both logs, so that tests over the one in memory say something about Kafka."""

import secrets
import time
from contextlib import closing

import pytest

from bloomtally.config.settings import KafkaConfig
from bloomtally.errors import BrokerError
from bloomtally.transport.kafka import KafkaLog
from bloomtally.transport.log import Fenced, OutOfRange, Topic
from tests.support.memory import MemoryLog
from tests.support.waiting import eventually


@pytest.fixture(params=["memory", "kafka"])
def log(request, bootstrap):
    with closing(MemoryLog() if request.param == "memory" else KafkaLog(KafkaConfig(bootstrap))) as log:
        yield log


@pytest.fixture
def topic(log):
    log.create({(name := f"test-{secrets.token_hex(4)}"): Topic(2, {"retention.ms": "-1"})})
    return name


def test_topics_are_never_made_by_looking(log, topic):
    assert [log.partitions(topic), log.partitions(f"{topic}-absent"), log.partitions(f"{topic}-absent")] == [
        2,
        0,
        0,
    ]
    assert log.settings(topic)["retention.ms"] == "-1"


def test_records_come_back_in_order_from_any_position(log, topic):
    written = [(b"k", b"v"), (None, b"x" * 900_000), (b"k", None)]
    assert [log.append(topic, 1, *record)() for record in written] == [0, 1, 2]
    assert (log.beginnings(topic, [0, 1]), log.ends(topic, [0, 1])) == ({0: 0, 1: 0}, {0: 0, 1: 3})
    with closing(log.cursor(topic)) as cursor:
        for start in (1, 0, 2):
            read, position = [], start
            while position < 3:
                fetched = cursor.read({0: 0, 1: position})
                read, position = read + [(r.key, r.value) for r in fetched[1].records], fetched[1].next
            assert read == written[start:] and not fetched[0].records


def test_a_record_is_found_by_its_time(log, topic):
    log.append(topic, 0, None, b"early")()
    time.sleep(0.01)
    between = int(time.time() * 1000)
    time.sleep(0.01)
    log.append(topic, 0, None, b"late")()
    assert [log.offsets_at(topic, [0, 1], moment) for moment in (-5, between, between + 10**7)] == [{0: 0}, {0: 1}, {}]


def test_reading_past_the_end_never_rewinds(log, topic):
    log.append(topic, 0, None, b"x")()
    with closing(log.cursor(topic)) as cursor, pytest.raises(OutOfRange):
        eventually(lambda: cursor.read({0: 5})[0].records)


def test_a_member_keeps_its_notes_and_a_successor_its_partitions(log, topic):
    first = log.join(topic, topic, "first")
    assert eventually(lambda: first.poll(0.1)) == {0, 1}
    first.commit({1: (7, "note")})
    first.close(leave=True)
    second = log.join(topic, topic, "second")
    assert eventually(lambda: second.poll(0.1)) == {0, 1}
    assert (second.committed(0), second.committed(1)) == (None, (7, "note"))
    second.close(leave=True)


def test_a_write_that_cannot_be_made_is_an_error(log, topic):
    with pytest.raises(BrokerError):
        log.append(topic, 9, None, b"x")()


@pytest.mark.parametrize("policy", ["delete", "compact"])
def test_truncating_deletes_only_what_lies_below_and_leaves_the_settings(log, policy):
    settings = {"cleanup.policy": policy, "retention.ms": "86400000"}
    log.create({(topic := f"test-{secrets.token_hex(4)}"): Topic(2, settings)})
    for number in range(6):
        log.append(topic, number % 2, b"%d" % number, b"x")()
    log.truncate(topic, {0: 2, 1: 3})
    log.truncate(topic, {0: 1})
    assert log.beginnings(topic, [0, 1]) == {0: 2, 1: 3}
    with closing(log.cursor(topic)) as cursor:
        assert [record.key for record in eventually(lambda: cursor.read({0: 2})[0].records)] == [b"4"]
    with pytest.raises(BrokerError):
        log.truncate(topic, {0: 4})
    assert settings.items() <= log.settings(topic).items()


def test_a_second_member_with_one_name_fences_the_first_in_memory():
    log = MemoryLog()
    log.create({"topic": Topic(2, {})})
    first = log.join("topic", "group", "twin")
    second = log.join("topic", "group", "twin")
    with pytest.raises(Fenced, match="twin"):
        first.poll(0)
    first.close(leave=True)
    assert second.poll(0) == {0, 1}
