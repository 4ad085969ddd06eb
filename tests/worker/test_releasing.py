"""Corrections, hidden sets and a new key, through a worker."""

import json

import polars as pl
import pytest

from bloomtally import Producer
from bloomtally.client.reader.following import Following
from bloomtally.client.reader.reader import Reader
from bloomtally.client.upgrade.upgrade import Upgrade
from bloomtally.errors import InputError, WithdrawnError
from bloomtally.release.hooks import Verdict
from bloomtally.release.judgement import Judgement
from bloomtally.release.runner import AuditRunner
from bloomtally.transport.log import Topic
from tests.store.samples import Sample
from tests.support import plain
from tests.support.deployment import Deployment

BASKETS = plain.random_baskets(1, 1507, items=8)
PAIR = frozenset(["i0", "i1"])


def newest(deployment, job="j"):
    deployment.settled(job)
    return deployment.reader.latest(job)


def warehouse(deployment, folder, topic=None):
    following = Following(deployment.reader, "j", {})
    following.add_folder(folder)
    if topic:
        following.add_topic(topic, None, None)
    return [released.number for released, _ in following.once(60, None)]


def test_a_retracted_double_is_put_right_at_once_whatever_every_says(deployment):
    owner = deployment.owner
    owner.send(BASKETS)
    owner.send(BASKETS, name="double")
    owner.add_job("j", min_support=0.02, every="1h")
    assert deployment.reader.latest("j").baskets == 3010
    owner.batches.retract("double")
    right = next(deployment.reader.watch("j", after=1, timeout=60))
    assert (right.baskets, right.withdraws, right.certified) == (1500, (1,), True)
    exact = plain.frequent(BASKETS, 1)
    assert all(-4 <= exact[itemset] - count < 10 for itemset, count in right.counts.items())


def test_a_file_replaced_by_one_with_a_line_less_is_withdrawn_until_a_step_has_come(deployment, tmp_path):
    owner = deployment.owner
    owner.add_job("j", min_support=0.02, every="0s")
    owner.send(BASKETS, name="orders")
    first = newest(deployment)
    assert 500 <= deployment.report("j").waits_for <= 520
    owner.send(BASKETS[1:], name="orders", replace=True)
    report = deployment.settled("j")
    deployment.restart()
    assert (report.number, deployment.settled("j").state) == (2, "withdrawn") and deployment.report("j").waits_for > 500
    with pytest.raises(WithdrawnError, match="withdraws release 1,"):
        deployment.reader.latest("j")
    assert deployment.messages("results")[-1].keys() == {"type", "job", "number", "published", "withdraws"}
    with pytest.raises(WithdrawnError):
        warehouse(deployment, tmp_path / "out")

    notice = deployment.reader.newest("j", 60)
    notice.write(*(tmp_path / name for name in ("sets.csv", "rules.csv", "page.html")))
    assert not notice.counts and "withdraws release 1" in (tmp_path / "page.html").read_text()

    owner.send([["other"]] * 530)
    assert all(newest(deployment).counts[itemset] == count for itemset, count in first.counts.items() if count > 50)
    assert warehouse(deployment, tmp_path / "out") == [3]
    rows = pl.read_parquet(tmp_path / "out/*.parquet").filter(kind="withdrawal")
    assert rows.select("number", "withdrawn").rows() == [(2, 1)]


def test_small_retractions_withdraw_nothing(deployment):
    owner = deployment.owner
    for number in range(3):
        owner.send(BASKETS[:60], name=f"slip {number}")
    owner.send(BASKETS)
    owner.add_job("j", min_support=0.02, every="0s")
    newest(deployment)
    for number in range(3):
        owner.batches.retract(f"slip {number}")
    assert newest(deployment).number == 1 and 680 <= deployment.report("j").waits_for <= 700


def test_erasing_four_orders_moves_no_count_down_even_after_a_restart(deployment):
    owner = deployment.owner
    owner.add_job("j", min_support=0.02, every="0s")
    owner.send(BASKETS + [["rare", "rarer"]] * 60, order_id=list(range(len(BASKETS) + 60)))
    before = newest(deployment).counts
    with Producer(deployment.key.producer(), log=deployment.log) as producer:
        for order in range(4):
            producer.cancel(len(BASKETS) + order)
    deployment.restart()
    owner.send(BASKETS[:600])
    after = newest(deployment)
    assert after.number == 2 and after.certified and owner.count([["rare", "rarer"]]) == [56]
    assert after.counts[frozenset(["rare", "rarer"])] == before[frozenset(["rare", "rarer"])] == 60


def test_repeats_add_nothing_to_a_step(deployment):
    deployment.owner.add_job("j", min_support=0.02, every="0s")
    for _ in range(2):
        deployment.owner.send(BASKETS, order_id=list(range(len(BASKETS))))
        assert newest(deployment).number == 1
    assert deployment.report("j").waits_for >= 500


def test_a_set_hidden_from_a_reader_is_hidden_in_all_of_its_jobs(deployment):
    owner = deployment.owner
    owner.add_job("hiding", min_support=0.05, every="0s", hide=[PAIR], reader="ann")
    owner.add_job("shared", min_support=0.02, every="0s", reader=["ann", "bob"])
    owner.add_job("apart", min_support=0.02, every="0s", reader="bob")
    owner.send(BASKETS)
    reader = Reader(deployment.key, log=deployment.log)
    assert [PAIR in reader.latest(job).counts for job in ("hiding", "shared", "apart")] == [False, False, True]

    for mistake in (
        lambda: owner.add_job("hiding", min_support=0.1, reader="ann"),
        lambda: owner.change_job("hiding", reader="cy"),
        lambda: owner.jobs.remove("hiding"),
    ):
        with pytest.raises(InputError, match="--unhide 'i0,i1'"):
            mistake()
    with pytest.raises(InputError, match="goes to ann"):
        owner.add_job("hiding", min_support=0.1, hide=[PAIR])
    owner.change_job("hiding", min_count=100)
    job = owner.jobs.get("hiding")
    assert (job.query.min_support, job.query.min_count, job.readers, job.every) == (None, 100, ("ann",), 0)
    assert list(map(frozenset, job.terms.hide)) == [PAIR]
    owner.change_job("hiding", unhide=[PAIR])
    assert PAIR in next(reader.watch("shared", after=1, timeout=60)).counts


def test_a_misspelt_name_is_pointed_out_each_time(deployment, caplog):
    deployment.owner.send([["tonic", "gin"]] * 200)
    for _ in range(2):
        caplog.clear()
        deployment.owner.add_job("j", min_support=0.1, every="0s", hide=[["tonik", "gin"]], excluding="Gin")
        assert "Did you mean 'tonic'?" in caplog.text and "Did you mean 'gin'?" in caplog.text
    assert deployment.owner.jobs.get("j").terms.hide == (("tonik", "gin"),) and newest(deployment).certified


@pytest.mark.parametrize("copied", [True, False], ids=["copied", "added again"])
def test_after_a_move_to_a_new_key_the_warehouse_goes_on(deployment, tmp_path, copied):
    deployment.log.create({"rows": Topic(1, {})})
    deployment.owner.add_job("j", min_support=0.02, every="0s")
    for _ in range(2):
        deployment.owner.send(BASKETS)
        deployment.settled("j")
    assert warehouse(deployment, tmp_path / "out", "rows") == [1, 2]
    with Deployment(tmp_path / "new", log=deployment.log, kafka={"prefix": "new"}) as new:
        new.owner.send(BASKETS * 2 + BASKETS[:499])
        if copied:
            deployment.owner.jobs.copy_to(new.owner.jobs)
            assert new.settled("j").state == "waiting" and new.report("j").waits_for < 40
            new.owner.send(BASKETS[:40])
        else:
            new.owner.add_job("j", min_support=0.02, every="0s")
        number = newest(new).number
        assert number == (3 if copied else 1)
        assert [warehouse(new, tmp_path / "out", "rows") for _ in range(2)] == [[number], []]
    written = [(deployment.key.id, 1), (deployment.key.id, 2), (new.key.id, number)]
    rows = pl.read_parquet(tmp_path / "out/*.parquet")
    assert rows.select("key", "number").unique(maintain_order=True).rows() == written
    sent = [json.loads(record.value) for record in deployment.log.fetch("rows", 0, 0, 1 << 60).records]
    assert [(row["key"], row["number"]) for row in sent] == rows.select("key", "number").rows()


def test_a_release_of_format_1_keeps_its_distance_and_is_put_right(tmp_path):
    sample = Sample(1)
    Upgrade(sample.key, log=sample.log).run()
    with Deployment(tmp_path, key=sample.key, log=sample.log) as deployment:
        deployment.owner.send(sample.baskets[:30])
        deployment.owner.add_job("other", min_support=0.2, every="0s")
        assert (newest(deployment, "other").baskets, newest(deployment).number) == (300, 1)
        deployment.owner.batches.retract("second")
        right = next(deployment.reader.watch("j", after=1, timeout=60))
        assert right.withdraws == (1,) and (right.is_notice or right.baskets == 180)


def test_a_release_of_format_1_is_remembered_after_its_withdrawal(tmp_path):
    sample = Sample(1)
    Upgrade(sample.key, log=sample.log).run()
    with Deployment(tmp_path, key=sample.key, log=sample.log) as deployment:
        deployment.owner.send(sample.baskets[151:], name="second", replace=True)
        deployment.settled("j")
        deployment.log.compact("bloomtally.ledger")
        deployment.restart()
        assert deployment.settled("j").state == "withdrawn"
        assert [released.is_notice for released in deployment.reader.watch("j", after=1, timeout=0)] == [True]


def test_a_job_that_is_refused_still_withdraws_a_wrong_release(tmp_path):
    with Deployment(tmp_path, worker={"retention": "7d"}) as deployment:
        owner = deployment.owner
        owner.send(BASKETS, name="slip")
        owner.add_job("j", min_support=0.2, every="0s")
        newest(deployment)
        owner.change_job("j", window="30d")
        owner.batches.retract("slip")
        assert deployment.settled("j").state == "refused"
        with pytest.raises(WithdrawnError):
            deployment.reader.latest("j")


def test_a_held_window_is_tried_again_when_its_baskets_change_though_their_number_does_not(deployment, monkeypatch):
    held = Judgement({"differencing": Verdict("disclosing", cure="later")})
    with Producer(deployment.key.producer(), log=deployment.log) as producer:
        for hours in (0, 5):
            producer.send_many(BASKETS[:600], time=(deployment.clock.hour + hours) * 3600)
    with monkeypatch.context() as patch:
        patch.setattr(AuditRunner, "judge", lambda *_: held)
        deployment.owner.add_job("j", min_support=0.2, every="0s", window="2h", strict=True, uncertified=True)
        assert deployment.settled("j").state == "waiting"
    deployment.clock.ahead += 5 * 3600
    assert newest(deployment).baskets == 600


def test_the_threshold_that_a_job_chooses_says_nothing_of_a_hidden_set(deployment):
    deployment.owner.send(plain.sets("ab*333 c*290 d*480"))
    deployment.owner.add_job("j", top=4, rules=False, every="0s", hide=[["a", "b"]], uncertified=True)
    assert newest(deployment).counts.keys() == set(map(frozenset, "abcd"))


def test_removing_a_job_and_adding_it_again_does_not_show_its_hidden_set(tmp_path):
    with Deployment(tmp_path, workers=0) as deployment:
        deployment.owner.add_job("j", min_support=0.02, hide=[PAIR])
        deployment.owner.jobs.remove("j")
        with pytest.raises(InputError, match="--unhide"):
            deployment.owner.add_job("j", min_support=0.02)
