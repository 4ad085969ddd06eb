"""A real relay, as a thread, between a deployment and a topic of orders in memory."""

import json
import threading
from contextlib import contextmanager

from bloomtally.client.producer.session import Session
from bloomtally.client.relay.orders import OrderFormat
from bloomtally.client.relay.relay import Relay
from bloomtally.client.relay.route import Route
from bloomtally.transport.log import Topic
from tests.support import plain
from tests.support.memory import MemoryLog
from tests.support.waiting import eventually

GROUP = "bloomtally.relay.orders"


class Shop(MemoryLog):
    """The owner's cluster."""

    def __init__(self, deployment):
        super().__init__()
        self.deployment = deployment
        self.looks = 0  # A relay asks for the ends once in each step.
        self.create({"orders": Topic(2, {}), "bad-orders": Topic(1, {})})

    def put(self, order, partition=0, day=None):
        """`day` dates the record in March 2024."""
        self.append("orders", partition, None, json.dumps(order).encode() if isinstance(order, dict) else order)
        if day:
            records = self._partition("orders", partition).records
            records[-1] = records[-1]._replace(timestamp=(19_782 + day) * 86_400_000)

    def place(self, baskets, first_id=0, day=None, **fields):
        for number, basket in enumerate(baskets, first_id):
            self.put({"id": number, "items": basket, **fields}, number % 2, day)

    @property
    def commits(self):
        return self._groups[GROUP].offsets

    def rejects(self):
        return [json.loads(record.value) for record in self.fetch("bad-orders", 0, 0).records]

    @contextmanager
    def relaying(self, format=None, **options):
        route = Route("orders", format or OrderFormat("items"), reject_topic="bad-orders", **options)
        with Session(self.deployment.key.producer(), log=self.deployment.log) as session:
            relay = Relay(session, self, route, self.deployment.clock)
            relay.start()
            try:
                yield relay
            finally:
                assert relay.loops.stop(60)
                relay.stop()

    def drain(self, relay):
        """Wait until the relay has read all there is and has sent what it can, or has failed."""

        def is_done():
            # A replay that has reached the end may still be given up, and read anew.
            lanes = {at: lane for at, lane in dict(relay._lanes).items() if not lane.is_replay}
            return len(lanes) == 2 and self.ends("orders", lanes) == {at: lane.position for at, lane in lanes.items()}

        def is_settled():
            """The step that read the last record has ended too, and another has run."""
            looks = self.looks
            eventually(lambda: relay.loops.failure or self.looks > looks + 1)
            return is_done()

        eventually(lambda: relay.loops.failure or (is_done() and is_settled()))

    def ends(self, topic, partitions):
        self.looks += threading.current_thread().name == "relay"
        return super().ends(topic, partitions)

    def relay(self, format=None, **options):
        """Run a relay to the topic's end. What stopped it, if anything did."""
        with self.relaying(format, **options) as relay:
            self.drain(relay)
        return relay.loops.failure and str(relay.loops.failure)

    def holds(self, baskets, **period):
        answer = self.deployment.owner.ask(min_count=1, **period)
        assert (answer.baskets, answer.counts) == (len(baskets), plain.frequent(baskets, 1))
