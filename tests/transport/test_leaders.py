"""Leaders move, or go missing. Left to itself the client looks again only after minutes, which no test outlasts."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from bloomtally.errors import BrokerError
from bloomtally.transport.checks import topic_faults
from tests.support.waiting import eventually
from tests.transport.clusters import connected, new_topic, read_to_end


def test_writes_offsets_and_reads_follow_a_leader_that_moves(cluster):
    topic = new_topic(cluster, 3)
    with connected(cluster) as log, closing(log.cursor(topic)) as cursor:
        for turn in range(4):
            assert log.ends(topic, range(3)) == {0: 0, 1: turn, 2: 0}
            assert log.append(topic, 1, None, b"%d" % turn)() == turn
            assert read_to_end(log, cursor, topic, 1, turn) == [b"%d" % turn]
            cluster.move_leader(topic, 1)
        assert log.beginnings(topic, [1]) == {1: 0}


def test_a_partition_with_no_leader_is_named_holds_up_no_other_and_comes_back(cluster):
    topic = new_topic(cluster)
    with connected(cluster, "1s") as log, closing(log.cursor(topic)) as cursor, ThreadPoolExecutor() as pool:
        for partition in (0, 1):
            log.append(topic, partition, None, b"before")()
            assert read_to_end(log, cursor, topic, partition) == [b"before"]
        with cluster.without_leader(topic, 1), connected(cluster, "1s") as restarted:
            writing = pool.submit(restarted.append(topic, 1, None, b"given up"))
            for asked in (log, restarted):
                with pytest.raises(BrokerError, match="partition 1 has no leader"):
                    asked.ends(topic, [0, 1])
            log.append(topic, 0, None, b"meanwhile")()
            assert eventually(lambda: cursor.read({0: 1, 1: 1})[0].records)[0].value == b"meanwhile"
            assert "partition 1 has no leader" in next(topic_faults(log, topic, "transactions"))
            with pytest.raises(BrokerError, match="partition 1 has no leader"):
                writing.result()
        assert log.append(topic, 1, None, b"after")() == 1
        assert read_to_end(log, cursor, topic, 1, 1) == [b"after"]
