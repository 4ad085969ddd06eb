"""Members that share a name, and joins that are slow, refused or never answered."""

import threading
import time
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from kafka import errors
from kafka.protocol.consumer import HeartbeatRequest, JoinGroupRequest, OffsetCommitRequest, SyncGroupRequest
from kafka.protocol.metadata import MetadataRequest

from bloomtally.errors import BrokerError
from bloomtally.transport.log import Fenced
from tests.support.waiting import eventually
from tests.transport.clusters import connected, needs_real_cluster, new_topic

BRISK = {"heartbeat_interval_ms": 50}


@pytest.fixture
def joined():
    """Gives a member of a new group on a new topic, or with `beside` of that member's."""
    with ExitStack() as stack:

        def joined(cluster, name="member", beside=None, timeout="10s", before=lambda: None, **client):
            log = stack.enter_context(connected(cluster, timeout, BRISK | client))
            topic = beside.topic if beside else new_topic(log)
            before()
            member = log.join(topic, topic, name)
            member.topic = topic
            stack.callback(member.close, leave=False)
            return member

        yield joined


def holds(member, partitions=frozenset({0, 1})):
    return eventually(lambda: member.poll(0.01) == partitions, seconds=30)


def is_fenced(member):
    with pytest.raises(Fenced, match="under the name twin"):
        eventually(lambda: not member.poll(0.01), seconds=30)
    for act in (lambda: member.poll(0), lambda: member.commit({0: (1, "")})):
        with pytest.raises(Fenced):
            act()
    return True


def test_a_second_member_with_one_name_fences_a_first_that_never_commits(bootstrap, joined):
    cluster = SimpleNamespace(address=bootstrap, client={})
    first = joined(cluster, "twin")
    assert holds(first)
    second = joined(cluster, "twin", beside=first)
    assert holds(second) and is_fenced(first)
    first.close(leave=True)
    second.commit({0: (1, "")})


@needs_real_cluster
def test_a_restarted_member_notices_new_partitions(cluster, joined):
    first = joined(cluster)
    assert holds(first)
    first.close(leave=False)
    with connected(cluster) as log, log.admin("add a partition") as admin:
        admin.create_partitions({first.topic: 3})
    assert holds(joined(cluster, beside=first, metadata_max_age_ms=500), {0, 1, 2})


def delayed(seconds):
    def handler(exchange):
        response = exchange.forward()
        time.sleep(seconds)
        return response

    return handler


def test_a_join_that_new_metadata_began_is_seen_through_however_slow(front, joined):
    """The library forgets such a join if a poll ends before the shares come, and refuses every commit from then on."""
    shown = [1]

    def growing(exchange):
        response = exchange.forward()
        for topic in response.topics:
            topic.partitions = topic.partitions[: shown[0]]
        return response

    front.handlers[MetadataRequest] = growing
    member = joined(front, metadata_max_age_ms=100)
    assert holds(member, {0})
    front.handlers[SyncGroupRequest] = delayed(0.5)
    shown[0] = 2
    assert holds(member)
    member.commit({1: (5, "note")})
    assert member.committed(1) == (5, "note")


def test_the_first_share_is_whole_when_the_topic_is_slow_to_show(front, joined):
    def hide(exchange):
        response = exchange.forward()
        response.topics = []
        return response

    member = joined(front, before=lambda: front.handlers.update({MetadataRequest: hide}))
    threading.Timer(0.5, front.handlers.clear).start()
    eventually(lambda: member.poll(0.01) is not None)
    assert member.poll(0) == {0, 1}


@pytest.mark.parametrize(
    "error", [errors.RebalanceInProgressError, errors.IllegalGenerationError, errors.UnknownMemberIdError]
)
def test_a_refused_commit_leads_to_a_new_generation_that_can_commit(front, joined, error):
    def refuse_once(exchange):
        del front.handlers[OffsetCommitRequest]
        return exchange.answer(topics=[(member.topic, [(0, error.errno)])])

    member = joined(front)
    assert holds(member)
    generation = member.generation
    front.handlers[OffsetCommitRequest] = refuse_once
    with pytest.raises(BrokerError, match="sharing out its partitions anew"):
        member.commit({0: (1, "")})
    assert holds(member) and member.generation > generation
    member.commit({0: (2, "")})
    assert member.committed(0) == (2, "")


def test_a_join_whose_answer_is_lost_is_made_again(front, joined, caplog):
    released = threading.Event()

    def lose_once(exchange):
        del front.handlers[JoinGroupRequest]
        exchange.forward()
        released.wait()
        raise ConnectionError

    front.handlers[JoinGroupRequest] = lose_once
    try:
        assert holds(joined(front, timeout="1s"))
    finally:
        released.set()
    assert "asking again" in caplog.text


def test_a_share_of_no_bytes_is_asked_for_again(front, joined):
    def blank_once(exchange):
        del front.handlers[SyncGroupRequest]
        response = exchange.forward()
        response.assignment = b""
        return response

    front.handlers[SyncGroupRequest] = blank_once
    assert holds(joined(front)) and not front.handlers


def test_a_member_that_gets_nowhere_says_so_and_joins_again(front, joined):
    def lengthen_session(exchange):
        exchange.request.session_timeout_ms = 45_000  # A broker takes none as short as this member's.
        return exchange.forward()

    loading = errors.CoordinatorLoadInProgressError.errno
    front.handlers[JoinGroupRequest] = lambda exchange: exchange.answer(error_code=loading)
    member = joined(front, timeout="1s", session_timeout_ms=500)
    with pytest.raises(BrokerError, match=r"gave no partitions .* joining it again"):
        holds(member)
    front.handlers[JoinGroupRequest] = lengthen_session
    assert holds(member)


def test_no_commit_is_made_in_a_generation_that_the_caller_has_not_seen(front, joined):
    """The partition may be another member's by then, and Kafka would take the commit all the same."""
    released = threading.Event()

    def rebalance_once(exchange):
        del front.handlers[HeartbeatRequest]
        return exchange.answer(error_code=errors.RebalanceInProgressError.errno)

    def hold_back(exchange):
        asked.set()
        released.wait()
        return exchange.forward()

    asked = threading.Event()
    member = joined(front)
    assert holds(member)
    front.handlers |= {HeartbeatRequest: rebalance_once, SyncGroupRequest: hold_back}
    eventually(lambda: member.poll(0.01) == {0, 1} and asked.is_set())
    released.set()
    time.sleep(0.2)
    with pytest.raises(BrokerError, match="sharing out"):
        member.commit({0: (1, "")})
    assert holds(member) and member.committed(0) is None
