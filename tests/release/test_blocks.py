import random
from collections import Counter

import numpy as np
import pytest

from bloomtally.counting.filters import RUN
from bloomtally.counting.selection import RunTable, Selection, Stretch
from bloomtally.counting.shard import Piece, Shard
from bloomtally.limits import Limits
from bloomtally.release.blocks import Blocks, draw_block_size, split


def test_a_block_is_at_least_a_hundred_and_a_secret_few():
    sizes = {draw_block_size() for _ in range(500)}
    assert min(sizes) >= 100 and len(sizes) > 10


def test_an_edge_splits_a_block_only_where_both_parts_stay_large():
    hours, counts = np.arange(100), np.full(100, 7)
    assert 37 in [block.since for block in split(hours, counts, [37])]
    assert 5 not in [block.since for block in split(hours, counts, [5])]


@pytest.mark.parametrize("seed", range(25))
def test_baskets_that_always_go_out_together_are_never_few(seed):
    """Whatever the windows, so no difference of releases can isolate a small group."""
    rng, blocks = random.Random(seed), Blocks()
    runs = np.zeros(300, RUN)
    runs["offset"] = np.arange(300)
    runs["hour"] = [offset // 10 + rng.choice([0, 0, 0, -1, -20, 9]) for offset in range(300)]
    runs["rows"] = rng.choices([1, 3, 40, 200], k=300)
    table = RunTable(0, runs)
    shard, memberships = Shard([Piece(table, None)], Limits()), [() for _ in runs]
    for stop in sorted(rng.sample(range(1, 301), 25)):
        fresh = Selection((Stretch((stop,), blocks.cuts[-1] if blocks.cuts else None),))
        if shard.scope(fresh).baskets >= draw_block_size():
            blocks.apply(blocks.close((stop,), shard.census(fresh, [(stop,)]), blocks.sizes, [rng.randrange(30)]))
            closed = Selection((Stretch((stop,)),))
            assert blocks.count(shard.census(closed, blocks.cuts)).tolist() == blocks.sizes.tolist()
        for since in (None, *rng.sample(range(-20, 40), 4)):
            if coverage := blocks.coverage(
                since, None if since is None else since + rng.randint(1, 15), None, blocks.sizes
            ):
                chosen = np.broadcast_to(table.chosen(Selection(coverage.stretches)), 300)
                assert runs["rows"][chosen].sum() == coverage.sizes.sum()
                memberships = [(*before, now) for before, now in zip(memberships, chosen.tolist(), strict=True)]
    atoms = Counter()
    for membership, rows in zip(memberships, runs["rows"], strict=True):
        atoms[membership] += rows * any(membership)
    assert len(atoms) > 10 and min(size for size in atoms.values() if size) >= 100
