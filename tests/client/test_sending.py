"""Each basket counts once, however the sending goes."""

import subprocess
import sys
import threading

import pytest

from bloomtally.baskets.vocabulary import Vocabulary
from bloomtally.client.owner.owner import Owner
from bloomtally.client.producer import run as producer_module
from bloomtally.client.producer.files import Files
from bloomtally.client.producer.producer import Producer
from bloomtally.encoding.keys import Key
from bloomtally.errors import BrokerError, InputError, LimitError
from bloomtally.transport.channel import Outbox
from tests.support import plain
from tests.support.deployment import Deployment
from tests.support.waiting import eventually

A, B = plain.random_baskets(1, 300), plain.random_baskets(2, 200, items=20)


@pytest.fixture
def write(tmp_path):
    def write(name, baskets):
        (tmp_path / name).write_text("".join(" ".join(basket) + "\n" for basket in baskets))
        return tmp_path / name

    return write


def holds(deployment, baskets):
    mined = deployment.owner.ask(min_count=1, max_length=2, rules=False, timeout=60)
    return (mined.baskets, mined.counts) == (len(baskets), plain.frequent(baskets, 1, 2))


class Flaky:
    """A log whose writes of frames arrive, but whose acknowledgements stop after a while."""

    def __init__(self, log, acknowledged=0):
        self._log, self.acknowledged = log, acknowledged

    def __getattr__(self, name):
        return getattr(self._log, name)

    def append(self, topic, *record):
        acknowledge = self._log.append(topic, *record)
        self.acknowledged -= topic.endswith("transactions")
        if topic.endswith("transactions") and self.acknowledged < 0:
            raise BrokerError("the broker is away")
        return acknowledge


def test_data_in_pieces(deployment):
    deployment.owner.send(plain.sets("pq*2"))
    deployment.owner.send(plain.sets("pr*2 qr*2"))
    counts = deployment.owner.ask(min_count=2).counts
    assert counts == {frozenset(s): 4 if len(s) == 1 else 2 for s in ["p", "q", "r", "pq", "pr", "qr"]}


def test_a_repeat_is_skipped_unless_asked_for_and_a_namesake_counts(deployment, write):
    owner, path = deployment.owner, write("a.txt", A)
    assert [owner.send(path).repeat, owner.send(path).repeat] == [False, True]
    assert holds(deployment, A)
    owner.send(write("copy.txt", A))
    owner.send(path, again=True)
    assert holds(deployment, A * 3)


@pytest.mark.parametrize("again", [False, True])
def test_an_interrupted_send_resumes(deployment, write, again):
    path = write("large.txt", baskets := A * 300)
    again and deployment.owner.send(path)
    with pytest.raises(BrokerError):
        Owner(deployment.key, log=Flaky(deployment.log, acknowledged=1)).send(path, again=again)
    assert not deployment.owner.send(path, again=again).repeat
    assert holds(deployment, baskets * (1 + again)) and deployment.metric("repeated_baskets_total") > 0


def test_an_interrupted_file_counts_for_nothing_beside_its_mended_form(deployment, write):
    with pytest.raises(BrokerError):
        Owner(deployment.key, log=Flaky(deployment.log)).send(write("a.txt", A))
    assert deployment.records("transactions") and holds(deployment, [])
    assert deployment.owner.send(write("a.txt", A + B)).namesakes == 0
    assert holds(deployment, A + B)


def test_a_file_that_fails_halfway_counts_for_nothing_and_replaces_nothing(deployment, write):
    deployment.owner.send(write("a.txt", A))
    with pytest.raises(LimitError):
        deployment.owner.send(write("a.txt", [["x"]] * 140_000 + [list(map(str, range(10_001)))]), replace=True)
    assert deployment.records("transactions")[1:] and holds(deployment, A)


def test_other_reading_options_need_replace(deployment, write):
    path = write("a.txt", [["p;q", "r"]] * 3)
    deployment.owner.send(path, separator="space", layout="lines")
    with pytest.raises(InputError, match="--replace"):
        deployment.owner.send(path, separator=";", layout="lines")
    deployment.owner.send(path, separator=";", layout="lines", replace=True)
    assert holds(deployment, [["p", "q r"]] * 3)


@pytest.mark.parametrize("workers", [1, 3])
def test_a_retracted_batch_leaves_answers_and_disks(tmp_path, write, workers):
    with Deployment(tmp_path, workers) as deployment:
        owner, path = deployment.owner, write("a.txt", A * 400)
        owner.send(path)
        owner.send(write("b.txt", B))
        assert owner.ask(min_support=1).baskets == 120_200
        owner.batches.retract("a.txt")
        assert holds(deployment, B)
        eventually(
            lambda: sum(file.stat().st_size for file in tmp_path.glob("w*/*/*.segment") if file.exists()) < 100_000
        )
        assert [(sent.name, sent.baskets, sent.retracted) for sent in owner.batches.all()] == [
            ("a.txt", 120_000, True),
            ("b.txt", 200, False),
        ]
        assert not owner.send(path).repeat and owner.ask(min_support=1).baskets == 120_200


def test_namesakes_are_never_retracted_by_guess(deployment):
    first, _ = deployment.owner.send(A, name="daily"), deployment.owner.send(B, name="daily")
    with pytest.raises(InputError, match="--all"):
        deployment.owner.batches.retract("daily")
    deployment.owner.batches.retract(first.id)
    assert holds(deployment, B)


def test_another_key_writes_nothing(deployment):
    with pytest.raises(InputError, match="new --prefix"):
        Owner(Key.generate(), log=deployment.log)
    assert len(deployment.records("control")) == 1


def test_a_lone_basket_leaves_without_a_flush(deployment):
    with Producer(deployment.key.producer(), log=deployment.log) as producer:
        producer.send(["tea", " rum ", "tea"])
        eventually(lambda: deployment.records("transactions"))
        assert holds(deployment, [["tea", "rum"]])


def test_threads_share_a_producer_and_a_bad_basket_spoils_nothing(deployment):
    with Producer(deployment.key.producer(), log=deployment.log, linger=0.001) as producer:
        threads = [threading.Thread(target=producer.send_many, args=[A * 5]) for _ in range(4)]
        for thread in threads:
            thread.start()
        for bad in ("tea", ["x" * 2000], [["nested"]], ["\ud800"], list(map(str, range(10_001)))):
            with pytest.raises((InputError, LimitError)):
                producer.send(bad)
        for thread in threads:
            thread.join()
    assert holds(deployment, A * 20) and deployment.owner.batches.all()[0].baskets == 6000


def test_with_the_broker_away_a_producer_stays_bounded_and_loses_nothing(deployment, monkeypatch):
    monkeypatch.setattr(producer_module, "_MOST_WAITING", 200)
    log, taken = Flaky(deployment.log), []
    with Producer(deployment.key.producer(), log=log) as producer:
        with pytest.raises(BrokerError):
            for basket in A:
                producer.send(basket)
                taken.append(basket)
        with pytest.raises(BrokerError):
            producer.flush()
        log.acknowledged = 10**9
    assert len(taken) < 150 and holds(deployment, taken)


def test_small_segments_are_merged(tmp_path):
    with Deployment(tmp_path, partitions=1) as deployment:
        for basket in A[:70]:
            deployment.owner.send([basket])
            deployment.owner.ask(min_support=1, rules=False)
        eventually(lambda: len(list(tmp_path.glob("w0/*/*.segment"))) < 12)
        deployment.restart()
        assert holds(deployment, A[:70])


def test_a_producer_goes_on_after_its_batch_is_retracted(deployment, monkeypatch):
    monkeypatch.setattr(producer_module, "_LOOK_SECONDS", 0)
    with Producer(deployment.key.producer(), log=deployment.log, name="till") as producer:
        producer.send_many(A)
        producer.flush()
        deployment.owner.batches.retract("till")
        producer.send_many(B)
    assert holds(deployment, B) and deployment.owner.batches.all()[-1].baskets == len(B)


def test_writes_in_flight_are_bounded():
    class Silent:
        started = 0

        def append(self, *_):
            self.started += 1
            return self.never

        def never(self):
            raise BrokerError("the broker is away")

    outbox = Outbox(log := Silent())
    with pytest.raises(BrokerError):
        for _ in range(1000):
            outbox.append("topic", 0, None, bytes(1 << 20))
    assert log.started <= 17


def test_a_basket_sent_during_a_close_is_counted_or_refused(deployment):
    taken = []

    def send_until_closed(producer):
        with pytest.raises(InputError, match="closed"):
            while True:
                producer.send(["tea"])
                taken.append(["tea"])

    for _ in range(4):
        producer = Producer(deployment.key.producer(), log=deployment.log, linger=0.001)
        (thread := threading.Thread(target=send_until_closed, args=[producer])).start()
        enough = len(taken) + 100
        eventually(lambda enough=enough: len(taken) > enough)
        producer.close()
        thread.join()
    assert holds(deployment, taken)


FORKING = """
import multiprocessing, os, sys
import bloomtally

producer = bloomtally.Producer(sys.argv[1], config=sys.argv[2], linger=60)
producer.send_many([["before"]] * 10)
producer.flush()
producer.send_many([["waiting"]] * 20)
for name in ("flushes", "exits"):
    if not os.fork():
        producer.send_many([[name]] * 500)
        producer.flush()
        producer.send([name])  # Still waiting at the exit.
        sys.exit(producer.flush() if name == "flushes" else 0)
child = multiprocessing.get_context("fork").Process(target=producer.send_many, args=[[["process"]] * 500])
child.start()
child.join()
assert child.exitcode == 0 and not os.wait()[1] and not os.wait()[1]
producer.send(["after"])
"""


def test_a_producer_works_on_both_sides_of_a_fork(site):
    site.worker()
    subprocess.run([sys.executable, "-c", FORKING, site.producer_key, site.config], check=True, timeout=120)
    expected = {"before": 10, "waiting": 20, "flushes": 501, "exits": 501, "process": 500, "after": 1}
    assert site.counts("--min-count", 1) == {frozenset([name]): count for name, count in expected.items()}


def test_a_file_counts_when_complete_and_replaces_in_the_same_moment(deployment):
    owner, seen = deployment.owner, []
    owner.send(A, name="daily")
    owner.add_job("j", min_support=0.3, every="0s", uncertified=True)

    def chunks():
        vocabulary = Vocabulary()
        for _ in range(3):
            yield vocabulary.chunk(B)
            seen.append((holds(deployment, A), deployment.settled("j").number))

    assert Files(Owner(deployment.key, log=deployment.log), replacing=True).send_once("daily", chunks()).replaced == 1
    assert seen == [(True, 1)] * 3 and holds(deployment, B * 3)
    assert [message["type"] for message in deployment.messages("control") if "delivery" in message] == ["retraction"]


def test_two_senders_that_replace_one_name_do_not_retract_each_other(deployment):
    def chunks():
        yield Vocabulary().chunk(A)
        deployment.owner.send(B, name="daily", replace=True)

    deployment.owner.send([["old"]], name="daily")
    assert Files(Owner(deployment.key, log=deployment.log), replacing=True).send_once("daily", chunks()).replaced == 1
    assert holds(deployment, A)


def test_a_refused_file_leaves_no_item_and_no_basket(tmp_path):
    with Deployment(tmp_path, limits={"items": 150_000}) as deployment:
        with pytest.raises(LimitError, match="150,000 items"):
            deployment.owner.send([["tea", f"id {number}"] for number in range(300_000)])
        assert deployment.records("transactions") and holds(deployment, [])
        assert not deployment.owner.control.catch_up().items
        eventually(lambda: sum(held.bytes for held in deployment.workers["w0"].partitions()) < 100_000)


def test_replacing_with_a_file_that_was_sent_before_says_what_it_did(site):
    for baskets in (A, B):
        site.succeed("send", site.write("a.txt", baskets))
    said = site.succeed("send", site.write("a.txt", A), "--replace").err
    assert "Skipped a.txt" in said and "Retracted 1 other batch" in said
    assert [sent.retracted for sent in site.owner().batches.all()] == [False, True]
