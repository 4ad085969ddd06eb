"""Compression, quotas, messages that are too large, and brokers that go away."""

import random
import time
from contextlib import closing

import confluent_kafka
import pytest
from kafka import errors
from kafka.protocol.producer import ProduceRequest

from bloomtally.errors import BrokerError
from tests.transport.clusters import REAL, connected, new_topic, read_to_end

QUOTA = 256 << 10


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_what_another_client_or_the_broker_compressed_is_read(cluster, codec):
    orders = [b'{"order": %d, "items": ["tea", "milk"]}' % number for number in range(3000)]
    topic = new_topic(cluster, compression_type=codec)
    producer = confluent_kafka.Producer({"bootstrap.servers": cluster.address, "compression.type": codec})
    for order in orders:
        producer.produce(topic, order, partition=0)
    assert producer.flush(30) == 0
    with connected(cluster) as log, closing(log.cursor(topic)) as cursor:
        log.append(topic, 0, None, orders[0] * 5000)()  # A real broker compresses this one itself.
        assert read_to_end(log, cursor, topic, 0) == [*orders, orders[0] * 5000]


def write_frames(log, topic, count, size):
    """All at once, and then check that each is there once."""
    frames = [random.Random(number).randbytes(size) for number in range(count)]
    partitions = log.partitions(topic)
    writes = [log.append(topic, number % partitions, None, frame) for number, frame in enumerate(frames)]
    assert [acknowledged() for acknowledged in writes] == [number // partitions for number in range(count)]
    with closing(log.cursor(topic)) as cursor:
        for partition in range(partitions):
            assert read_to_end(log, cursor, topic, partition) == frames[partition::partitions]


def test_writes_under_a_quota_slow_down_and_finish(front):
    """Each throttle outlasts the time that a write may take without one."""
    muted = [0.0]

    def throttle(exchange):
        time.sleep(max(0, muted[0] - time.monotonic()))  # Kafka answers at once, and then reads nothing for a while.
        response = exchange.forward()
        response.throttle_time_ms = 1000 * exchange.size // QUOTA
        muted[0] = time.monotonic() + exchange.size / QUOTA
        return response

    front.handlers[ProduceRequest] = throttle
    with connected(front, "1s", {"delivery_timeout_ms": 1100}) as log:
        write_frames(log, new_topic(log, 1), 3, 400_000)


def test_a_dead_broker_is_reported_and_what_was_given_up_never_arrives(front):
    with connected(front, "1s", {"delivery_timeout_ms": 1100}) as log:
        topic = new_topic(log, 1)
        log.append(topic, 0, None, b"first")()
        front.refusing = True
        front.cut()
        for acknowledged in [log.append(topic, 0, None, b"given up") for _ in range(500)]:
            with pytest.raises(BrokerError, match="check that the broker runs"):
                acknowledged()
        front.refusing = False
        time.sleep(1.3)  # Longer than any pause between tries to connect.
        assert log.append(topic, 0, None, b"second")() == 1


def test_a_message_that_is_too_large_is_named_and_stops_no_later_one(cluster):
    topic = new_topic(cluster, max_message_bytes="10000")
    if not REAL:
        cluster.fail_next(ProduceRequest, errors.MessageSizeTooLargeError)
    with connected(cluster) as log:
        with pytest.raises(BrokerError, match=r"too large: raise the topic's max\.message\.bytes"):
            log.append(topic, 0, None, bytes(20_000))()
        with pytest.raises(BrokerError, match="too large"):
            log.append(topic, 0, None, bytes(2 << 20))()
        assert log.append(topic, 0, None, b"small")() == 0
