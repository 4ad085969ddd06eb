import random

import msgspec
import pytest

from bloomtally.mining.query import Query
from bloomtally.wire import control
from bloomtally.wire.envelope import Assembler, Part, Received
from bloomtally.wire.reasons import Unreadable
from bloomtally.wire.replies import Refusal
from bloomtally.wire.seals import Seal
from bloomtally.wire.view import ControlMessage, ViewBuilder

FILE, STREAM = "f" * 16, "5" * 16


def view_of(messages):
    builder = ViewBuilder(hashes=4, item_limit=10)
    for message in messages:
        builder.add(Received(message, (message.record_name,)), 0.0)
    return builder.view()


def test_parts_come_together_in_any_order_and_only_when_whole():
    message = Refusal(request="r", kind="input", reason='"🍵' * 400_000)
    parts = [
        Part.parse(Seal.PRIVATE, part.plaintext())
        for part in Part.split(Seal.PRIVATE, "n", msgspec.json.encode(message))
    ]
    random.Random(0).shuffle(parts)
    assembler = Assembler(Refusal)
    *early, whole = (assembler.add(part, part.record_name) for part in [parts[0], *parts])
    assert (early, whole.message) == ([None] * len(parts), message) and len(set(whole.record_keys)) == len(parts) > 3


def test_a_producer_cannot_make_anyone_hold_parts():
    first, _ = Part.split(Seal.SHARED, "n", bytes(900_000))
    with pytest.raises(Unreadable):
        Part.parse(Seal.SHARED, first.plaintext())


@pytest.mark.parametrize(
    "text",
    [
        b"\xff",
        b"[" * 100_000,
        b'{"type": "job", "x": ' + b"[" * 100_000,
        b'{"type": "novel"}',
        b'{"type": "job", "number": 1, "name": "j", "query": {"min_support": "7"}}',
        b'{"type": "job", "number": 1, "name": "a/b", "query": {}}',
    ],
    ids=range(6),
)
def test_a_bad_message_has_a_reason(text):
    with pytest.raises(Unreadable) as refused:
        Assembler(ControlMessage).add(*Part.split(Seal.PRIVATE, "n", text), "")
    assert refused.value.reason == "format"


@pytest.mark.parametrize("seed", range(20))
def test_the_view_is_the_same_in_any_order_and_with_repeats(seed):
    stays, goes = control.Recipient("a" * 64, ""), control.Recipient("b" * 64, "")
    messages = [
        control.Claim(partitions=2),
        control.Announcement(items=[control.Item([1, 2, 3, 4], "AA==")]),
        control.Job(name="j", number=1, query=Query(top=1)),
        control.Job(name="j", number=2, query=Query(top=2), readers=(stays, goes)),
        control.Job(name="gone", number=1, query=Query()),
        control.JobRemoved(name="gone", number=2),
        control.ReaderRemoved(reader=goes),
        control.Batch(id=FILE, kind="file", name="", time=0),
        control.Batch(id="1" * 16, kind="file", name="", time=0),
        control.Batch(id=STREAM, kind="stream", name="", time=0),
        control.Delivery(batch=FILE, frames=(1, 0), ends=(1, 0)),
        control.Retraction(
            batches=[STREAM], delivery=control.Delivery(batch=FILE, frames=(2, 0), ends=(2, 0), baskets=9)
        ),
    ]
    view = view_of(random.Random(seed).sample(messages * 2, 2 * len(messages)))
    assert {name: (job.query.top, job.readers) for name, job in view.jobs.items()} == {"j": (2, (stays,))}
    assert (view.retracted, view.incomplete, view.baskets_of(FILE)) == ({int(STREAM, 16)}, {int("1" * 16, 16)}, 9)
    assert (len(view.items), view.needless) == (1, set())


def test_nothing_that_a_producer_may_write_takes_baskets_back():
    counting = [
        control.Batch(id=STREAM, kind="stream", name="", time=0),
        control.Batch(id=FILE, kind="file", name="", time=0),
        control.Delivery(batch=FILE, frames=(), ends=(), baskets=5),
    ]
    tries = [control.Batch(id=STREAM, kind="file", name="", time=0), control.Delivery(batch=FILE, frames=(), ends=())]
    tries += [control.Abandonment(batch=FILE), control.Abandonment(batch=STREAM), control.Claim(partitions=1)]
    for seed in range(200):  # Replays and compaction can bring any order about.
        view = view_of(random.Random(seed).sample([*counting, *tries, control.Claim(partitions=6)], 9))
        assert (view.retracted, view.incomplete, view.claim.partitions) == (set(), set(), 6)


def test_workers_that_saw_twin_announcements_in_different_orders_do_not_delete_both():
    first, second = (control.Announcement(items=[control.Item([1, 2, 3, 4], "")]) for _ in range(2))
    builder = ViewBuilder(hashes=4, item_limit=10)
    for message in (second, first):
        builder.add(Received(message, (message.id,)), 0.0)
    assert builder.view().needless == {first.id}
    builder.delete(second.id)
    assert not builder.view().needless
