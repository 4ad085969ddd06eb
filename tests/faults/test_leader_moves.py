"""Leaders move while baskets flow and questions are open. `make faults` runs the long form."""

import random
import time

from bloomtally.transport.topics import topics
from tests.faults.traffic import Traffic
from tests.support.faults import LONG
from tests.support.waiting import eventually
from tests.transport.clusters import site_on, three_brokers


def test_leaders_move_at_seeded_moments(tmp_path):
    rng = random.Random(5)
    with three_brokers() as cluster, site_on(cluster, tmp_path) as site:
        places = [(f"{site.prefix}.{role}", at) for role, topic in topics().items() for at in range(topic.partitions)]
        worker = site.worker().ready()
        with Traffic(site) as traffic:
            for _ in range(40 if LONG else 2):
                for place in rng.sample(places, 5):
                    time.sleep(rng.uniform(0, 0.2))
                    cluster.move_leader(*place)
                eventually(lambda answers=traffic.answers: traffic.answers > answers, what=worker.log.read_text)
        assert worker.process.poll() is None
