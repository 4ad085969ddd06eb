"""What users stored opens whole in every later release. Never change a sample: add a folder for a new format.

Each holds a state folder, its topics' records and a test key, made from baskets.txt in two batches a day apart,
with the groups north and south by turns, and a third batch that was retracted.
"""

import json
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from bloomtally.encoding.keys import load_key
from bloomtally.errors import InputError
from bloomtally.store.segment import open_segment, write_segment
from bloomtally.transport.channel import Channel
from bloomtally.transport.memory import MemoryLog
from tests.support import plain
from tests.support.deployment import Deployment

SAMPLES = sorted(Path(__file__).parent.glob("format-*"))


@pytest.mark.parametrize("source", ["the state folder", "the frames"])
@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_a_sample_opens_whole(tmp_path, sample, source):
    log, baskets = MemoryLog(), [line.split() for line in (sample / "baskets.txt").read_text().splitlines()]
    Channel(log, "bloomtally").create_topics(2)
    for row in map(json.loads, (sample / "records.jsonl").read_text().splitlines()):
        value = row["value"] and (
            bytes.fromhex(row["value"]) if row["topic"] == "transactions" else row["value"].encode()
        )
        log.append(f"bloomtally.{row['topic']}", row["partition"], row["key"] and row["key"].encode(), value)
    if source == "the state folder":
        shutil.copytree(sample / "state", tmp_path / "w0")
        for partition, end in log.ends("bloomtally.transactions", [0, 1]).items():
            log.expire("bloomtally.transactions", partition, end)

    with Deployment(tmp_path, key=load_key(sample / "test-key.json"), log=log) as deployment:
        owner = deployment.owner
        assert deployment.reader.latest("j").counts == plain.released(baskets, "0.1")
        assert owner.ask(min_count=1).counts == plain.frequent(baskets, 1)
        assert owner.ask(min_count=1, in_group="south", since="2023-11-15").counts == plain.frequent(baskets[151::2], 1)
        assert [sent.name for sent in owner.batches.all() if not sent.retracted] == ["first", "second"]
        owner.send(baskets)
        assert deployment.settled("j").number == 2 and deployment.metric("repairs_total") == 0
        assert deployment.reader.latest("j").counts == plain.released(baskets * 2, "0.1")


def test_a_newer_format_is_refused_and_not_taken_for_damage(tmp_path):
    segment = open_segment(next(SAMPLES[0].glob("state/*/*.segment")))
    with pytest.raises(InputError, match="newer bloomtally"):
        write_segment(tmp_path / "1.segment", replace(segment.header, v=2), segment.slices)
