"""Three brokers whose leaders a test can move: the mock, or the real cluster that BLOOMTALLY_TEST_BOOTSTRAP names."""

import os
import secrets
import shlex
import subprocess
import time
from contextlib import closing, contextmanager

import pytest
from kafka import KafkaAdminClient, TopicPartition
from kafka.protocol.admin import AlterClientQuotasRequest

from bloomtally.config.settings import KafkaConfig
from bloomtally.transport.kafka import KafkaLog
from bloomtally.transport.log import Topic
from bloomtally.transport.topics import topics
from tests.support.mock import MockCluster
from tests.support.site import Site
from tests.support.waiting import eventually

REAL = os.environ.get("BLOOMTALLY_TEST_BOOTSTRAP")
needs_real_cluster = pytest.mark.skipif(not REAL, reason="needs BLOOMTALLY_TEST_BOOTSTRAP, with three brokers")


class RealCluster:
    address = REAL
    client = {}

    def _admin(self):
        return KafkaAdminClient(bootstrap_servers=self.address)

    def create(self, topics, replicas=3):
        with closing(KafkaLog(KafkaConfig(self.address))) as log:
            log.create(topics, replicas)

    def _partition(self, topic, partition):
        with self._admin() as admin:
            (described,) = admin.describe_topics([topic])
        return next(found for found in described["partitions"] if found["partition_index"] == partition)

    def _assign(self, topic, partition, brokers):
        """The first of them leads."""

        def settled():
            with self._admin() as admin:
                admin.elect_leaders(0, {topic: [partition]}, raise_errors=False)
            found = self._partition(topic, partition)
            return found["leader_id"] == brokers[0] and sorted(found["isr_nodes"]) == sorted(brokers)

        with self._admin() as admin:
            assert not any(admin.alter_partition_reassignments({TopicPartition(topic, partition): brokers}).values())
        eventually(settled)

    def move_leader(self, topic, partition):
        found = self._partition(topic, partition)
        self._assign(topic, partition, sorted(found["replica_nodes"], key=lambda node: node == found["leader_id"]))

    @contextmanager
    def without_leader(self, topic, partition):
        """It puts the partition's only copy on one broker, and stops that broker."""
        stop, start = (os.environ.get(f"BLOOMTALLY_TEST_{verb}_BROKER") for verb in ("STOP", "START"))
        if not (stop and start):
            pytest.skip("needs BLOOMTALLY_TEST_STOP_BROKER and BLOOMTALLY_TEST_START_BROKER")
        found = self._partition(topic, partition)
        broker = found["leader_id"]
        self._assign(topic, partition, [broker])
        subprocess.run([*shlex.split(stop), str(broker)], check=True)
        try:
            yield
        finally:
            subprocess.run([*shlex.split(start), str(broker)], check=True)
            self._assign(topic, partition, found["replica_nodes"])


@contextmanager
def three_brokers():
    if REAL:
        yield RealCluster()
    else:
        with MockCluster() as cluster:
            yield cluster


def new_topic(maker, partitions=2, **settings):
    """Made by a cluster or a log."""
    name = f"test-{secrets.token_hex(4)}"
    maker.create({name: Topic(partitions, {key.replace("_", "."): value for key, value in settings.items()})})
    return name


def site_on(cluster, folder, **kafka):
    """The mock cannot be asked to make topics, so they are there before the site looks for them."""
    prefix = f"test-{secrets.token_hex(4)}"
    if not REAL:
        cluster.create({f"{prefix}.{role}": topic for role, topic in topics().items()})
    site = Site(folder, cluster.address, {"prefix": prefix, "client": cluster.client} | kafka)
    site.prefix = prefix
    return site


def move_every_leader(cluster, site, *others):
    for topic in [*(f"{site.prefix}.{role}" for role in topics()), *others]:
        for partition in range(site.log().partitions(topic)):
            cluster.move_leader(topic, partition)


def limit_writes(log, client_id, bytes_a_second):
    """A quota on each broker of a real cluster."""
    entry = ([("client-id", client_id)], [("producer_byte_rate", bytes_a_second, False)])
    assert not log._cluster.ask(AlterClientQuotasRequest(entries=[entry])).entries[0].error_code
    time.sleep(1)


def connected(cluster, timeout="10s", client=None, **settings):
    return closing(
        KafkaLog(KafkaConfig(cluster.address, timeout=timeout, client=cluster.client | (client or {}), **settings))
    )


def read_to_end(log, cursor, topic, partition, position=0):
    """The values from the position on."""
    end = log.ends(topic, [partition])[partition]
    values = []

    def done():
        nonlocal position
        fetched = cursor.read({partition: position})[partition]
        values.extend(record.value for record in fetched.records)
        position = fetched.next
        return position >= end

    eventually(done)
    return values
