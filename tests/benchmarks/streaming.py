"""The worker and the relay, as processes on a broker, beside bare kafka-python loops."""

import gc
import json
import math
import os
import signal
import struct
import tempfile
import time
from contextlib import contextmanager
from itertools import count, islice
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl
from kafka import KafkaConsumer, TopicPartition

from bloomtally.baskets.times import hour_of
from bloomtally.baskets.vocabulary import Vocabulary
from bloomtally.client.producer.stream import new_batch
from bloomtally.counting.selection import Selection
from bloomtally.counting.tally import Tally
from bloomtally.encoding.encoder import Encoder
from bloomtally.limits import Limits
from bloomtally.mining.query import Query
from bloomtally.mining.thresholds import find
from bloomtally.transport.channel import Outbox
from bloomtally.transport.log import Topic
from bloomtally.wire import frames
from bloomtally.wire.seals import FrameSealer
from tests.benchmarks.common import (
    SETS,
    fresh_site,
    grown,
    heading,
    order_lines,
    peer_seconds,
    row,
    seconds_of,
    send_with_ids,
)
from tests.support.deployment import Deployment
from tests.support.processes import BLOOMTALLY, Service
from tests.support.site import CLIENT
from tests.support.waiting import eventually

MESSAGES = 300_000
STORED = "bloomtally_stored_baskets"


def first_baskets(name, number, seed=0):
    with grown(name, seed=seed).open() as lines:
        return [line.split() for line in islice(lines, number)]


def fill(site, topic, values):
    site.log().create({topic: Topic(6, {})})
    outbox = Outbox(site.log())
    for number, value in enumerate(values):
        outbox.append(topic, number % 6, None, value)
    outbox.flush()


def bare_rate(site, topic, each=None):
    """Messages a second of a loop that only reads them: its best, over a few sizes of poll and with no collector."""
    rates = []
    gc.disable()
    for most in (500, 5000, 50_000):
        options = {
            "max_poll_records": most,
            "metrics_enabled": False,
            "auto_offset_reset": "earliest",
            **CLIENT,
        }
        consumer, left = KafkaConsumer(bootstrap_servers=site.bootstrap, **options), MESSAGES
        consumer.assign([TopicPartition(topic, partition) for partition in range(6)])
        started = time.perf_counter()
        while left:
            for records in consumer.poll(1000).values():
                left -= len(records)
                for record in records if each else ():
                    each(record.value)
        rates.append(MESSAGES / (time.perf_counter() - started))
        consumer.close()
    gc.enable()
    return max(rates)


@contextmanager
def paused(*services):
    """So that a backlog builds up behind processes that have started and joined their group."""
    time.sleep(2)  # Idle, so that a request is unlikely to be under way and time out.
    for service in services:
        service.process.send_signal(signal.SIGSTOP)
    yield
    for service in services:
        service.process.send_signal(signal.SIGCONT)


def until(condition):
    started = time.perf_counter()
    while not condition():
        assert time.perf_counter() - started < 120, "it never got there"
        time.sleep(0.05)
    return time.perf_counter() - started


def with_a_job(site):
    """A worker whose standing job has made its first release, and is due again."""
    worker, owner = site.worker().ready(), site.owner()
    owner.add_job("j", min_support=0.01, every="1s")
    owner.send(first_baskets(SETS[0], 1000))
    site.succeed("watch", "j", "--once")
    return worker, owner


def one_basket_frames(owner, baskets):
    """Each with its list of items, as a producer that is flushed after every basket would write them."""
    chunk, batch = Vocabulary().chunk(baskets), new_batch(owner, "stream", "one by one")
    encoded = Encoder(owner.key).encode(chunk)
    ids = np.frombuffer(bytes.fromhex("".join(owner.announce(chunk.names))), "<u8")
    owner.channel.send("control", batch)
    sealer, hour = FrameSealer(owner.key, owner.channel.topic("transactions")), int(time.time() // 3600)
    for number, log_bits in enumerate(encoded.columns["log_bits"].tolist()):
        listed = ids[chunk.items[chunk.starts[number] : chunk.starts[number + 1]]]
        head = frames.header(int(batch.id, 16), number, 1, len(listed)) + struct.pack("<QiHBx", 0, hour, 1, log_bits)
        words = encoded.words[encoded.starts[number] :][: 2**log_bits // 64]
        yield sealer.seal(number % 6, head + listed.tobytes() + words.tobytes())


def ingest():
    heading("Durable ingest with a standing job", "frames", "bare loop, baskets/s", "worker, baskets/s", "ratio")
    baskets = first_baskets(SETS[0], MESSAGES)
    with fresh_site() as site:
        fill(site, f"{site.prefix}.plain", (" ".join(basket).encode() for basket in baskets))
        bare = bare_rate(site, f"{site.prefix}.plain")

    def full(site, owner):
        return owner.send(grown(SETS[0])).baskets

    def with_ids(site, owner):
        return send_with_ids(owner, grown(SETS[0]), count()).baskets

    def single(site, owner):
        outbox = Outbox(site.log())
        for number, frame in enumerate(one_basket_frames(owner, baskets)):
            outbox.append(f"{site.prefix}.transactions", number % 6, None, frame)
        outbox.flush()
        return MESSAGES

    def rate(send):
        with fresh_site() as site:
            worker, owner = with_a_job(site)
            with paused(worker):
                sent = send(site, owner)
            return sent / until(lambda: worker.metric(STORED) == sent + 1000)

    for name, send in (("full", full), ("full, with order ids", with_ids), ("of one basket", single)):
        ours = median(rate(send) for _ in range(3))
        row(name, bare, ours, ours / bare)


def relay():
    heading("The relay, on retail as JSON orders", "loop that only parses, orders/s", "relay, orders/s", "ratio")
    orders = [
        json.dumps({"id": n, "items": basket}).encode() for n, basket in enumerate(first_baskets("retail", MESSAGES))
    ]
    with fresh_site() as site:
        site.log().create({"orders": Topic(6, {})})
        service = site.enter_context(
            Service(["relay", *site.keyed, "--from-topic", "orders"], site.folder / "relay.log")
        ).ready()
        site.log().append("orders", 0, None, orders[0])()
        until(lambda: service.metric("bloomtally_relay_orders_total"))
        with paused(service):
            outbox = Outbox(site.log())
            for number, order in enumerate(orders[1:], 1):
                outbox.append("orders", number % 6, None, order)
            outbox.flush()
        ours = MESSAGES / until(lambda: service.metric("bloomtally_relay_orders_total") >= MESSAGES)
        bare = bare_rate(site, "orders", json.loads)
        row(bare, ours, ours / bare)


def refresh():
    columns = (
        "input",
        "peer's mining alone, s",
        "refresh, s",
        "ratio",
        "peer's process, s",
        "audits, s",
        "ratio",
    )
    heading("A standing job at 0.1%: a step of 10,100 baskets on top of 2 million", *columns)
    for name in SETS:
        whole, alone = peer_seconds(grown(name), "0.001")
        with tempfile.TemporaryDirectory() as folder, Deployment(Path(folder)) as deployment:
            registry, more = deployment.workers["w0"].registry, first_baskets(name, 50_500, seed=1)

            def spent(registry=registry):
                samples = [sample for family in registry.collect() for sample in family.samples]
                return np.array(
                    [
                        sum(s.value for s in samples if s.name == f"bloomtally_{kind}_seconds_sum")
                        for kind in ("count", "audit")
                    ]
                )

            deployment.owner.send(grown(name))
            deployment.owner.add_job("j", min_support="0.001", every="0s", rules=False)
            deployment.settled("j")
            costs, states = [], set()
            for first in range(0, 50_500, 10_100):
                before = spent()
                deployment.owner.send(more[first : first + 10_100])
                states.add(deployment.settled("j").state)
                costs.append(spent() - before)
            counting, auditing = np.median(costs, axis=0).tolist()
            row(
                name,
                alone,
                counting,
                alone / counting,
                whole,
                auditing,
                whole / auditing if states == {"released"} else "held",
            )


def refresher(deployment, since=None):
    """A function that brings one set of counters at 0.1% up to date, and says how long that took."""
    attempts = deployment.workers["w0"].schedule.runners[0].turns.attempts
    counters = [None]

    def refresh_once(attempt):
        tally = Tally(attempt, attempt.scope(Selection(attempt.cut, since)), Limits().memory, counters[0])
        counters[0] = tally.kept(find(Query(min_support="0.001"), tally, attempt.view.items.ids, Limits()).search)

    def refresh():
        eventually(lambda: not any(held.lag for held in deployment.owner.status()[0].partitions))
        return 1000 * seconds_of(lambda: attempts.run(refresh_once, lambda: math.inf, lambda: True))

    refresh()
    return refresh


def amendments():
    heading("Storing 1,000 baskets on 2 million orders, and refreshing the counts at 0.1%", "which are", "refresh, ms")
    rng, more = np.random.default_rng(0), first_baskets(SETS[0], 1000, seed=1)
    with tempfile.TemporaryDirectory() as folder, Deployment(Path(folder)) as deployment:
        owner, fresh = deployment.owner, count()
        send_with_ids(owner, grown(SETS[0]), fresh)
        refresh = refresher(deployment)

        def timed_refresh(ids):
            owner.send(more, order_id=ids)
            return refresh()

        kinds = {
            "new orders": lambda: list(islice(fresh, 1000)),
            "amendments": lambda: rng.choice(2_000_000, 1000).tolist(),
        }
        times = [[timed_refresh(draw()) for draw in kinds.values()] for _ in range(7)]
        for name, milliseconds in zip(kinds, np.median(times, axis=0).tolist(), strict=True):
            row(name, milliseconds)


def late():
    heading("Refreshing a 90-day window after 1,000 more baskets, on 1 million orders", "when", "refresh, ms")
    rng, baskets = np.random.default_rng(0), iter(first_baskets(SETS[0], 30_000, seed=1))
    with tempfile.TemporaryDirectory() as folder, Deployment(Path(folder)) as deployment:
        owner = deployment.owner
        owner.send(order_lines(SETS[0]), basket="order", item="item", time="time")
        first, last = hour_of("2026-01-01"), hour_of("2026-06-24")
        refresh = refresher(deployment, last - 90 * 24)

        def timed_refresh(hours):
            frame = pl.DataFrame({"item": list(islice(baskets, len(hours))), "time": 3600 * hours})
            owner.send(frame, item="item", time="time")
            return refresh()

        row("before any late basket", median(timed_refresh(np.full(1000, last)) for _ in range(7)))
        timed_refresh(rng.integers(first, last, 10_000))
        row("after 10,000 late ones", median(timed_refresh(np.full(1000, last)) for _ in range(7)))


def scale():
    heading(
        "Ingest 4 million retail baskets and answer at 0.1%, a core each",
        "workers",
        "wall s",
        "CPU s of each",
        "MB on disk of each",
    )
    answers = []
    for number in (1, 2):
        trials = []
        for _ in range(3):
            with fresh_site() as site:
                pinned = [["taskset", "-c", str(core), *BLOOMTALLY] for core in sorted(os.sched_getaffinity(0))]
                workers, owner = (
                    [site.worker(f"w{n}", launcher=pinned[n]) for n in range(number)],
                    site.owner(),
                )
                owner.send(first_baskets("retail", 5000))
                site.balanced(workers)
                owner.ask(min_support=0.01, rules=False)

                def cpu(workers=workers):
                    return np.array([worker.metric("process_cpu_seconds_total") for worker in workers])

                before = cpu()
                with paused(*workers):
                    for seed in (0, 1):
                        owner.send(grown("retail", seed=seed))
                wall = seconds_of(lambda owner=owner: answers.append(owner.ask(min_support=0.001, rules=False)))
                trials.append(
                    (
                        wall,
                        (cpu() - before).tolist(),
                        [worker.metric("bloomtally_state_bytes") / 1e6 for worker in workers],
                    )
                )
        wall, spent, sizes = sorted(trials)[1]
        row(
            number,
            wall,
            ", ".join(f"{seconds:.2f}" for seconds in spent),
            ", ".join(f"{size:.0f}" for size in sizes),
        )
    assert all(answer.counts == answers[0].counts for answer in answers), "the answers differ"
