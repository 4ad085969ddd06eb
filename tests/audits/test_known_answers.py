"""Every inverse-mining case of the shared folder."""

from collections import Counter
from dataclasses import replace
from itertools import combinations

import pytest

from bloomtally.plugin import EarlierRelease, Itemsets
from bloomtally_audits import differencing, inverse, small_cells
from bloomtally_audits.inverse import Bounds, Budget, Group, Projection, Published
from bloomtally_audits.inverse.cells import cells_between
from bloomtally_audits.inverse.together import Together
from bloomtally_audits.inverse.window import Window
from tests.audits.brute import group_size, lettered, plain_case, subsets
from tests.support.shared import needs_shared, shared_json

pytestmark = needs_shared
STREAM = {case["name"]: case for case in shared_json("cases/stream.json")}


def numbering(names):
    return {name: item for item, name in enumerate(sorted(set(names)))}


def projections_in(case):
    item = numbering(name for projection in case["projections"] for name in projection["items"])
    return [
        Projection(
            frozenset(map(item.get, projection["items"])),
            {frozenset(map(item.get, cell)): count for cell, count in projection["cells"] if count},
        )
        for projection in case["projections"]
    ]


def fits(data, projections):
    return all(inverse.project(data, projection.items) == projection for projection in projections)


@pytest.mark.parametrize("case", shared_json("cases/projections.json"), ids=lambda case: case["name"])
def test_projections(case):
    projections = projections_in(case)
    assert inverse.pairwise_consistent(projections) == case["pairwise_consistent"]
    answer = inverse.compatible(projections)
    assert answer.status == ("proved" if case["satisfiable"] else "refuted")
    assert not case["satisfiable"] or fits(answer.data, projections)
    multisets, ordered = inverse.count_multisets(projections), inverse.count_ordered(projections)
    assert (multisets.value, multisets.exact) == (case["count_multisets"], True)
    assert (ordered.value, ordered.exact) == (case["count_ordered"], True)
    assert inverse.unique(projections) == ("proved" if case["count_multisets"] == 1 else "refuted")
    if "lp_feasible" in case:
        published = Published(inverse.supports_of(projections))
        window = Window(published.itemsets.items.tolist())
        relaxed = window.program(published).relaxed(window.kinds(Group(())), Bounds(0, case["n"]), Budget())
        assert (relaxed is not None) == case["lp_feasible"]


@pytest.mark.parametrize("case", shared_json("cases/moebius_ndi.json"))
def test_supports_cells_and_bounds(case):
    item, baskets = numbering(case["items"]), len(case["rows"])
    supports = {tuple(map(item.get, names)): count for names, count in case["supports"] if names}
    (projection,) = inverse.projections_of(Itemsets.of(baskets, supports))
    assert projection.cells == {frozenset(map(item.get, cell)): n for cell, n in case["cells"] if n}
    assert dict(inverse.supports_of([projection])) == supports

    full = tuple(item.values())
    published = Published(Itemsets.of(baskets, {s: n for s, n in supports.items() if s != full}))
    for solver in (False, True):
        found = inverse.bounds(published, Group(full), solver=solver)
        assert [found.low, found.high] == case["ndi_bounds_of_full_set"]


@pytest.mark.parametrize("case", shared_json("cases/small_cells.json"))
def test_small_cells(case):
    itemsets = Itemsets.of(len(case["rows"]), {tuple(s): count for s, count in case["supports"] if s})
    assert sorted(sorted(p.items) for p in inverse.projections_of(itemsets)) == sorted(case["maximal"])
    found = [(group.items, group.present, n) for group, n in cells_between(itemsets, 1, case["k"] - 1)]
    expected = [(tuple(c["itemset"]), tuple(c["present"]), c["count"]) for c in case["small_cells"]]
    assert sorted(found) == sorted(expected)

    def has_small_cell(itemset):
        within = Itemsets.of(itemsets.baskets, {s: n for s, n in itemsets if set(s) <= set(itemset)})
        return any(cells_between(within, 1, case["k"] - 1))

    leaky = [set(itemset) for itemset, _ in itemsets if has_small_cell(itemset)]
    suppressed = [list(itemset) for itemset, _ in itemsets if any(s <= set(itemset) for s in leaky)]
    assert sorted(suppressed) == sorted(case["must_suppress"])


@pytest.mark.parametrize("case", shared_json("cases/uniqueness.json"), ids=lambda case: case["r"])
def test_uniqueness(case):
    counts = {s: case["support_by_size"][len(s)] for size in (1, 2) for s in combinations(range(case["r"]), size)}
    itemsets = Itemsets.of(case["n"], counts)
    projections = inverse.projections_of(itemsets)
    assert inverse.count_multisets(projections).value == case["count_multisets"]
    assert inverse.unique(projections) == ("proved" if case["count_multisets"] == 1 else "refuted")
    infrequent = Published(itemsets, threshold=case["support_by_size"][2])
    found, complete = Window(range(case["r"])).program(infrequent).solutions(1000, Budget(60))
    assert (len(found), complete) == (case["count_with_all_triples_infrequent"], True)
    simplest, fewest = inverse.fewest_distinct(projections, Budget(60)), len(case["witness_fewest_distinct"])
    assert simplest.distinct == Bounds(fewest, fewest, tight=True)
    assert len(simplest.data) == fewest and fits(simplest.data, projections)


@pytest.mark.parametrize("case", shared_json("cases/fewest_distinct_rows.json"))
def test_fewest_distinct_baskets(case):
    def coded(counts, items):
        return Projection(frozenset(items), dict(zip(map(frozenset, subsets(items)), counts, strict=False)))

    projections = [coded(case["sizes"], range(4)), coded([case["B"]] * case["l"], range(4, 6))]
    simplest, fewest = inverse.fewest_distinct(projections), case["min_distinct_rows"]
    assert simplest.distinct == Bounds(fewest, fewest, tight=True)
    assert len(simplest.data) == fewest and fits(simplest.data, projections)
    assert (fewest == len(case["sizes"])) == case["has_3_partition"]


@pytest.mark.parametrize("solver", [False, True])
def test_rounding_to_the_group_size_leaks(solver):
    case = STREAM["rounding_to_k_leaks"]
    published = Published(lettered(case["floored"]), case["base"])
    for cell, name in enumerate(["none", "a_only", "b_only", "ab"]):
        found = inverse.bounds(published, Group.of([0, 1], cell), solver=solver)
        assert [found.low, found.high] == case["cell_bounds"][name]


def test_rounding_to_ten_leaks_and_is_held():
    case = STREAM["rounding_to_10_leaks"]
    published, group = (
        Published(lettered(case["floored"]), case["base"], case["min_count"]),
        Group((0, 1, 2), (3,)),
    )
    assert inverse.bounds(published, group) == Bounds(*case["provable"]["bounds"], tight=True)

    window = Window(range(4))
    rows = list(Counter(window.data(window.program(published).solve(Budget())[1])).elements())
    held = plain_case(rows, case["min_count"])
    assert dict(held.release) == dict(published.itemsets)
    verdict = small_cells.bloomtally_audit(held)
    assert verdict.outcome == "disclosing"
    assert ((0,), (1,), (2,), (3,)) in [finding.sets for finding in verdict.findings]


def test_two_releases_one_basket_apart_leak_and_are_held():
    case = STREAM["differencing"]
    before, after = lettered(case["before"]), lettered(case["after"])
    assert not any(cells_between(before, 1, case["k"] - 1)) and not any(cells_between(after, 1, case["k"] - 1))
    together = Together([Published(before), Published(after)], Window([0, 1]))
    leaks = list(together.leaks(case["k"], Budget()))
    assert {(leak.group, tuple(leak.parts)) for leak in leaks} == {(Group(s), (1,)) for s in subsets([0, 1])}
    assert together.decided == together.groups

    rows = list(Counter(inverse.compatible(inverse.projections_of(after)).data).elements())
    later = replace(plain_case(rows, 10, base=1), earlier=(EarlierRelease("test", 1, 1, before),))
    assert differencing.bloomtally_audit(later).outcome == "disclosing"


def test_withholding_would_leak_so_nothing_is_withheld():
    case = STREAM["withholding_leaks"]
    # Had ab been withheld for a small cell, only one cell could be it, whatever ab's count has grown to.
    may_be_small = set()
    for count in range(case["before"]["ab"], case["after"]["b"] + 1, case["base"]):
        published = Published(lettered(case["after"] | {"ab": count}), case["base"])
        cells = [Group.of([0, 1], cell) for cell in range(4)]
        may_be_small |= {cell for cell in cells if inverse.bounds(published, cell).low < case["k"]}
    assert may_be_small == {Group((1,), (0,))}

    rows = [(0, 1)] * 70 + [(1,)] * 2 + [(0,)] * 80 + [()] * 148
    assert group_size(rows, (1,), (0,)) < case["k"]
    verdict = small_cells.bloomtally_audit(plain_case(rows, case["min_count"]))
    assert (verdict.outcome, verdict.withhold) == ("passed", ())
