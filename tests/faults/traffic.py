"""Baskets and questions that keep flowing while a test breaks things."""

import json
import math
import threading
from collections import defaultdict
from fractions import Fraction

from bloomtally.client.owner.owner import Owner
from bloomtally.client.producer.producer import Producer
from bloomtally.client.reader.reader import Reader
from bloomtally.errors import BrokerError, WorkerError
from tests.support import plain
from tests.support.waiting import eventually

PIECE, SUPPORT = 130, "0.03"


class Traffic:
    """Each piece holds the same shares of items plus one of its own, so that any answer can be checked."""

    def __init__(self, site):
        self.site, self.pieces, self.answers = site, 0, 0
        self._piece = plain.random_baskets(1, PIECE, items=8)
        self._piece_counts = plain.frequent(self._piece, 1)
        self._stop, self._failures = threading.Event(), []
        self._producer = Producer(site.producer_key, config=site.config, linger=5)
        self._owner = Owner(site.key, config=site.config)
        self._owner.add_job("j", min_support=SUPPORT, every="0s", strict=True)
        self._threads = [threading.Thread(target=self._repeat, args=[step]) for step in (self._send, self._ask)]

    def _repeat(self, step):
        while not self._stop.wait(0.2):
            try:
                step()
            except BrokerError, WorkerError:
                continue
            except BaseException as error:
                self._failures.append(error)
                return

    def _baskets(self, piece):
        return [[*self._piece[0], f"piece {piece}"], *self._piece[1:]]

    def _send(self):
        self._producer.flush()
        self._producer.send_many(self._baskets(self.pieces))
        self.pieces += 1
        self._producer.flush()

    def _ask(self):
        before = self.pieces - 1  # At least these were acknowledged.
        mined = self._owner.ask(min_count=2, rules=False, timeout=10)
        pieces, stray = divmod(mined.baskets, PIECE)
        assert pieces >= before and not stray and mined.counts == self._expected(pieces, 2)
        self.answers += 1

    def _expected(self, pieces, min_count, base=1):
        counts = {itemset: pieces * count // base * base for itemset, count in self._piece_counts.items()}
        return {itemset: count for itemset, count in counts.items() if count >= min_count}

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, error, *_):
        self._stop.set()
        for thread in self._threads:
            thread.join()
        self._producer.close()
        if self._failures:
            raise self._failures[0]
        if not error:
            self._check_the_end()
        self._owner.close()

    def _check_the_end(self):
        assert self._owner.ask(min_count=2, rules=False, timeout=120).counts == self._expected(self.pieces, 2)
        items = self._owner.ask(min_count=1, max_length=1).counts
        assert [items.get(frozenset([f"piece {piece}"])) for piece in range(self.pieces)] == [1] * self.pieces
        with Reader(self.site.key, config=self.site.config) as reader:
            # Three pieces make a step.
            eventually(lambda: reader.latest("j").baskets >= (self.pieces - 2) * PIECE)
            for release in reader.watch("j", after=0, timeout=0):
                needed = math.ceil(Fraction(SUPPORT) * release.baskets)
                assert release.counts == self._expected(release.baskets // PIECE, needed, base=10)
        contents = defaultdict(set)
        for release in self.site.messages("results"):
            contents[release["number"]].add(json.dumps(release))
        assert sorted(contents) == list(range(1, len(contents) + 1))
        assert all(len(values) == 1 for values in contents.values())
        print(f"\n{self.pieces * PIECE:,} baskets, {self.answers} answers and {len(contents)} releases, all exact")
