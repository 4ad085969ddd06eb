import json
import random

import msgspec
import pytest

from bloomtally.mining.query import Query
from bloomtally.wire.control import Claim, ControlMessage, ControlState, Item, Job, JobRemoved
from bloomtally.wire.envelope import Assembler, Unreadable, records
from bloomtally.wire.replies import Refusal

KEY = "0" * 16
CLAIM = Claim(key=KEY, id="1" * 16, hashes=4, partitions=2)


def test_parts_come_together_in_any_order_and_only_when_whole():
    message = Refusal(request="r", kind="input", reason='"🍵' * 400_000)
    parts = list(records("key", msgspec.json.encode(message)))
    random.Random(0).shuffle(parts)
    assembler = Assembler(Refusal)
    assert [assembler.add(value) for _, value in [parts[0], *parts]] == [None] * len(parts) + [message]
    assert len({key for key, _ in parts}) == len(parts) > 3
    assert all(len(value) < 1_000_000 and json.loads(value)["type"] == "part" for _, value in parts)


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (b"\xff", "format"),
        (b"[" * 100_000, "format"),
        (b'{"type": "claim", "x": ' + b"[" * 100_000, "format"),
        (b'{"v": 2, "type": "novel"}', "version"),
        (msgspec.json.encode(CLAIM).replace(b'"v":1', b'"v":2'), "version"),
        (b'{"type": "job", "key": "0000000000000000", "name": "j", "query": {"min_support": "7"}}', "format"),
        (b'{"type": "job", "key": "0000000000000000", "name": "a/b", "query": {}}', "format"),
        (
            b'{"type": "part", "message": "0000000000000000", "index": 0, "of": 99999999, "text": ""}',
            "format",
        ),
    ],
    ids=range(8),
)
def test_a_bad_message_has_a_reason(value, reason):
    with pytest.raises(Unreadable) as refused:
        Assembler(ControlMessage).add(value)
    assert refused.value.reason == reason


def test_the_earliest_claim_holds_and_what_came_before_it_counts():
    state = ControlState(item_limit=10)
    item, job = Item(key=KEY, positions=[1, 2, 3, 4], label="AA=="), Job(key=KEY, name="j", query=Query())
    for message in (item, Item(key="f" * 16, positions=[5] * 4, label=""), job, CLAIM, item):
        state.apply(message)
    with pytest.raises(Unreadable):
        state.apply(Claim(key="f" * 16, id="2" * 16, hashes=4, partitions=2))
    assert (state.claim, state.ids, list(state.jobs)) == (CLAIM, [item.id], ["j"])
    state.apply(JobRemoved(key=KEY, name="j"))
    assert not state.jobs
