"""The checker against the definition of a witness, and the search against both."""

from dataclasses import replace

import numpy as np
import pytest

from bloomtally.plugin import Level
from bloomtally_audits.inverse import Budget
from bloomtally_audits.witness.baskets import count, pairs_in
from bloomtally_audits.witness.check import NO_EDIT, Edit, Target
from bloomtally_audits.witness.search import find
from tests.audits.brute import plain_case, random_rows, rows_of, sample_of, subsets, supports

ITEMS = 6


def is_witness(case, rows, step, edit, watched=None):
    """Write the edited data set out, and count every set."""
    released, gone = dict(case.release) | {(): case.release.baskets}, set((edit.removed * step).tolist())
    kept = [[item for item in row if (item,) in released] for at, row in enumerate(rows) if at not in gone]
    base, min_group = case.policy.base, case.policy.min_group
    for itemset, n in supports(kept + rows_of(edit.added), range(ITEMS)).items():
        capped = len(itemset) <= (case.max_length or ITEMS) and (watched is None or itemset in watched)
        if itemset in released:
            if not released[itemset] <= n <= released[itemset] + base - min_group:
                return False
        elif capped and n > case.threshold - min_group:
            return False
    return True


def random_case(seed):
    random = np.random.default_rng(seed)
    base, min_group = [(10, 5), (10, 5), (20, 5), (6, 3), (5, 5), (4, 1), (1, 1)][seed % 7]
    low, high = [(0.02, 0.3), (0.2, 0.6), (0.5, 0.9)][seed % 3]
    rows = random_rows(random, int(random.integers(100, 300)), ITEMS, low, high)
    step, max_length = int(random.integers(1, 4)), [None, None, 1, 2, 3][seed % 5]
    watched = set(subsets([0, 1, 2]) + subsets([2, 3])) if seed % 4 == 0 else None
    threshold = base * int(random.integers(1, 5))
    case = plain_case(rows, threshold, max_length, step, watched, base=base, min_group=min_group)
    return case, rows, step, watched


def test_the_checker_agrees_with_the_definition_around_every_witness_found():
    found, verdicts = 0, []
    for seed in range(140):
        case, rows, step, watched = random_case(seed)
        target, random = Target.certificate(case), np.random.default_rng(seed)
        edit = find(target, Budget(60))
        if edit is None:
            continue
        found += 1
        assert target.accepts(edit) and is_witness(case, rows, step, edit, watched), seed
        for _ in range(8):  # Near misses are where a checker would err.
            added = [set(row) for row in rows_of(edit.added)] + [set()] * int(random.random() < 0.1)
            item = int(random.integers(ITEMS))
            for at in random.permutation(len(added))[: random.integers(1, 8)]:
                added[at] = added[at] ^ {item}
            near = Edit(edit.removed, sample_of(added))
            verdicts.append(target.accepts(near))
            assert verdicts[-1] == is_witness(case, rows, step, near, watched), seed
    assert found >= 110
    assert 0.1 < np.mean(verdicts) < 0.9


def swapping(rows, removed, added):
    return Edit(np.array([rows.index(row) + n for row, times in removed for n in range(times)]), sample_of(added))


@pytest.mark.parametrize(("joined", "accepted"), [(5, True), (6, False)])
def test_a_pair_that_no_basket_held_is_still_capped(joined, accepted):
    rows = [(0,)] * 50 + [(1,)] * 50
    case = plain_case(rows, 10)
    assert not case.border
    edit = swapping(rows, [((0,), joined), ((1,), joined)], [(0, 1), ()] * joined)
    assert Target.certificate(case).accepts(edit) == accepted
    assert Target.certificate(replace(case, max_length=1)).accepts(edit)


@pytest.mark.parametrize(("times", "accepted"), [(5, True), (6, False)])
def test_an_item_that_was_never_seen_is_still_capped(times, accepted):
    rows = [(0,)] * 100
    edit = swapping(rows, [((0,), times)], [(0, 77)] * times)
    assert Target.certificate(plain_case(rows, 10)).accepts(edit) == accepted


def test_a_set_missing_from_the_border_is_not_taken_for_rare():
    case = plain_case([(0, 1)] * 40 + [(1, 2)] * 40 + [(0, 2)] * 40, 10)
    assert Target.certificate(case).accepts(NO_EDIT)
    assert not Target.certificate(replace(case, border=case.border[:2])).accepts(NO_EDIT)
    frequent = Level(case.border[2].sets, np.array([6]))
    assert not Target.certificate(replace(case, border=(*case.border[:2], frequent))).accepts(NO_EDIT)


@pytest.mark.parametrize(("removed", "accepted"), [([0, 1], True), ([0, 0], False), ([0, 54], False), ([0, -1], False)])
def test_only_distinct_sampled_baskets_can_be_removed(removed, accepted):
    target = Target.certificate(plain_case([(0,)] * 107, 10, step=2))
    assert target.accepts(Edit(np.array(removed), NO_EDIT.added)) == accepted


def test_counting_agrees_with_sets():
    random = np.random.default_rng(0)
    rows = random_rows(random, 20_001, 5, 0.0, 0.6)
    baskets, expected = sample_of([row + row[:1] for row in rows]), supports(rows, range(6))
    for size in (1, 2, 3):
        sets = [itemset for itemset in expected if len(itemset) == size]
        assert count(baskets, np.array(sets, np.int32)).tolist() == [expected[itemset] for itemset in sets]
    assert pairs_in(baskets).tolist() == [list(s) for s, n in expected.items() if len(s) == 2 and n]
