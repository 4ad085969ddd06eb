"""librdkafka's mock cluster, on loopback: several brokers, whose leaders move and whose answers can be errors.

It keeps only the last 5 MiB of a partition, and has no topic settings and no second group member.
"""

import ctypes
from contextlib import contextmanager
from pathlib import Path

import confluent_kafka

BROKERS = (1, 2, 3)
_PRODUCER = 0


def _librdkafka():
    """The wheel's own copy, whose mock has no Python interface."""
    package = Path(confluent_kafka.__file__).parent
    (path,) = [*package.parent.glob("confluent_kafka.libs/librdkafka*"), *package.glob(".dylibs/librdkafka*")]
    library = ctypes.CDLL(str(path))
    for name in ("conf_new", "new", "mock_cluster_new"):
        getattr(library, f"rd_kafka_{name}").restype = ctypes.c_void_p
    library.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p
    return library


class MockCluster:
    client = {"api_version": [2, 3]}  # For `kafka.client`: the mock cannot be asked for its version.

    def __init__(self):
        self._library = library = _librdkafka()
        settings = ctypes.c_void_p(library.rd_kafka_conf_new())
        library.rd_kafka_conf_set(settings, b"log_level", b"0", None, ctypes.c_size_t(0))
        self._owner = ctypes.c_void_p(library.rd_kafka_new(_PRODUCER, settings, None, ctypes.c_size_t(0)))
        self._cluster = ctypes.c_void_p(library.rd_kafka_mock_cluster_new(self._owner, len(BROKERS)))
        self._leaders = {}
        self.address = self._call("cluster_bootstraps").decode()
        self._call("group_initial_rebalance_delay_ms", 0)

    def _call(self, name, *arguments):
        return getattr(self._library, f"rd_kafka_mock_{name}")(self._cluster, *arguments)

    def create(self, topics, replicas=3):
        for name, topic in topics.items():
            assert not self._call("topic_create", name.encode(), topic.partitions, replicas)
            for partition in range(topic.partitions):
                self._lead(name, partition, BROKERS[partition % len(BROKERS)])

    def _lead(self, topic, partition, broker):
        assert not self._call("partition_set_leader", topic.encode(), partition, broker)
        self._leaders[topic, partition] = broker

    def move_leader(self, topic, partition):
        """To another live broker, with no connection broken."""
        self._lead(topic, partition, self._leaders[topic, partition] % len(BROKERS) + 1)

    @contextmanager
    def without_leader(self, topic, partition):
        leader = self._leaders[topic, partition]
        self._lead(topic, partition, -1)
        try:
            yield
        finally:
            self._lead(topic, partition, leader)

    def fail_next(self, request, error, times=1):
        """Answer the next requests of this kafka-python class with this kafka-python error."""
        codes = (ctypes.c_int * times)(*[error.errno] * times)
        self._call("push_request_errors_array", ctypes.c_int16(request.API_KEY), ctypes.c_size_t(times), codes)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._call("cluster_destroy")
        self._library.rd_kafka_destroy(self._owner)
