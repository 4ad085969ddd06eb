"""What users stored opens whole in every later release."""

import shutil

import pytest
from msgspec.structs import replace

from bloomtally.client.upgrade.upgrade import Upgrade
from bloomtally.encoding.key_files import load_key
from bloomtally.errors import InputError
from bloomtally.store.segment import VERSION, open_segment, write_segment
from tests.store.samples import FOLDER, Sample
from tests.support import plain
from tests.support.deployment import Deployment


@pytest.mark.parametrize("source", ["the state folder", "the frames", "both"])
@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_sample_opens_whole(tmp_path, version, source):
    sample = Sample(version)
    baskets = sample.baskets
    if source != "the frames":
        shutil.copytree(sample.folder / "state", tmp_path / "w0")
    if source == "the state folder":
        sample.drop_frames()
    assert not Upgrade(sample.key, log=sample.log).run().leftovers

    with Deployment(tmp_path, key=sample.key, log=sample.log) as deployment:
        owner = deployment.owner
        assert deployment.reader.latest("j").counts == plain.released(baskets, "0.1")
        assert owner.ask(min_count=1).counts == plain.frequent(baskets, 1)
        assert owner.ask(min_count=1, in_group="south", since="2023-11-15").counts == plain.frequent(baskets[151::2], 1)
        complete = [sent.name for sent in owner.batches.all() if sent.baskets and not sent.retracted]
        assert complete == ["first", "second"] and deployment.settled("j").number == 1
        owner.send(baskets, order_id=range(300))
        if version > 1:
            owner.send([*baskets[150:], ["erased"]], order_id=[*[None] * 150, "cancelled"])
        assert deployment.settled("j").number > 1 and deployment.metric("repairs_total") == 0
        assert deployment.reader.latest("j").counts == plain.released(baskets * 2, "0.1")
        deployment.restart()
        assert owner.ask(min_count=1).counts == plain.frequent(baskets * 2, 1)
        assert not deployment.records("rejects")


def test_a_newer_format_is_refused_and_not_taken_for_damage(tmp_path):
    segment = open_segment(next(FOLDER.glob("format-1/state/*/*.segment")))
    with pytest.raises(InputError, match="newer bloomtally"):
        write_segment(tmp_path / "1.segment", replace(segment.header, v=VERSION + 1), segment.slices, None)


@pytest.mark.parametrize("kind", ["worker", "producer", "reader"])
def test_a_stored_key_is_the_one_that_the_owners_gives_today(kind):
    sample = Sample(2)
    assert load_key(sample.folder / f"test-{kind}-key.json") == getattr(sample.key, kind)()
