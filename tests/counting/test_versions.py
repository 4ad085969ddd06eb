"""Which versions stand, against a plain reading of the log."""

import random

import numpy as np
import pytest

from bloomtally.counting.filters import CANCELS, RUN, TAGGED, Filters
from bloomtally.counting.runs import RunTable
from bloomtally.counting.selection import Cut, Selection
from bloomtally.counting.shard import Piece, Shard
from bloomtally.counting.slices import Slices
from bloomtally.counting.versions import Versions, cancelled_rows
from bloomtally.limits import Limits


def table_of(events):
    """An event is (offset, batch, tag, cancels). Its hour is its offset, so that a census names it."""
    runs = np.zeros(len(events), RUN)
    runs["offset"] = runs["hour"] = [event[0] for event in events]
    runs["batch"] = [2**64 - 1 - event[1] for event in events]
    runs["flags"] = [TAGGED | CANCELS * event[3] for event in events]
    runs["rows"], runs["log_bits"] = 1, 6
    # Many tags share their first word, which real ones hardly ever do.
    tags = np.array([[event[2] // 3 * 0x9E3779B97F4A7C15 % 2**64, event[2]] for event in events], np.uint64)
    slices = Slices.of(Filters(runs, np.zeros(len(events), np.uint64), tags))
    return RunTable(0, slices.runs, slices.tags)


def standing(events, stop, excluded):
    cancelled = {tag for offset, _, tag, cancels in events if cancels and offset < stop}
    last = {tag: offset for offset, batch, tag, cancels in events if offset < stop and batch not in excluded}
    return sorted(offset for tag, offset in last.items() if tag not in cancelled)


@pytest.mark.parametrize("seed", range(30))
def test_any_cut_of_a_growing_log(seed):
    rng, versions, events, segments = random.Random(seed), Versions(), [], []
    tags, excluded = rng.choice([5, 60, 2000]), set()
    for _ in range(12):
        size = rng.choice([1, 3, 40, 400])
        new = [(len(events) + n, rng.randrange(6), rng.randrange(tags), rng.random() < 0.02) for n in range(size)]
        events += new
        merged = segments.pop()[0] if segments and rng.random() < 0.3 else []
        segments.append((merged + new, table_of(merged + new)))
        shard = Shard([Piece(table, None) for _, table in segments], Limits(), versions)
        for _ in range(3):
            excluded ^= {rng.randrange(6)} if rng.random() < 0.4 else set()
            stop = rng.choice([len(events), rng.randrange(len(events) + 1)])
            scope = shard.scope(Selection(Cut((stop,), tuple(2**64 - 1 - batch for batch in excluded))))
            expected = standing(events, stop, excluded)
            assert shard.census(scope, "hour").keys.tolist() == expected and scope.baskets == len(expected)
            # The digest goes by the baskets alone, however they came to stand.
            alone = Shard([Piece(table_of([events[at] for at in expected]), None)] if expected else [], Limits())
            assert alone.scope(Selection(Cut((stop,)))).digest == scope.digest

    cancelled = {tag for _, _, tag, cancels in events if cancels}
    for own, table in segments:
        rows = cancelled_rows(table, [table for _, table in segments])
        assert sorted(rows.tolist()) == [row for row, event in enumerate(own) if event[2] in cancelled and not event[3]]
