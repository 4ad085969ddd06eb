import pytest

import bloomtally
from tests.support.cli import read_counts, succeed
from tests.support.shared import SHARED, digest, needs_shared, shared_json


@needs_shared
@pytest.mark.parametrize(
    "row", shared_json("data/expected.json"), ids=lambda row: f"{row['file']}-{row['min_support']}"
)
def test_digests_and_rule_counts(row, tmp_path):
    command = "mine", SHARED / "data" / row["file"], "--min-support", row["min_support"]
    succeed(*command, "--itemsets", out := tmp_path / "itemsets.jsonl")
    assert digest(read_counts(out).items()) == row["digest"]
    for confidence, rules in row.get("rules_by_min_confidence", {}).items():
        succeed(*command, "--min-confidence", confidence, "--rules", out)
        assert len(out.read_bytes().splitlines()) == rules


def test_many_segments_add_up():
    baskets = [["a", "b", "c"], ["a", "d"], ["b"]] * 100_000 + [["late", "a"]] * 500
    counts = bloomtally.mine(baskets, min_count=500).counts
    assert (counts[frozenset("abc")], counts[frozenset("a")], counts[frozenset(["late", "a"])]) == (
        100_000,
        200_500,
        500,
    )
