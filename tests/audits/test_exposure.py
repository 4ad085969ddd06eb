"""The estimate of what a worker could name."""

import json

import numpy as np
import pytest

from bloomtally_audits.exposure import exposure
from tests.audits.brute import random_rows, sample_of
from tests.support.cli import cli, succeed
from tests.support.shared import needs_shared, shared_baskets


def exposure_of(rows):
    sample = sample_of(rows)
    return exposure(sample.starts, sample.items)


@pytest.mark.parametrize("baskets", [40, 4000])
def test_items_that_are_all_alike_are_named_only_by_chance(baskets):
    found = exposure_of(random_rows(np.random.default_rng(0), baskets, 200, 0.05, 0.05))
    assert len(found.by_rank.named) <= 6 and len(found.by_cooccurrence.named) <= 6


def test_company_names_items_that_frequency_cannot():
    random = np.random.default_rng(0)
    anchors = random.choice(8, 20_000, p=np.arange(4, 12) / 60)
    # Forty equally common items, each with a leaning of its own towards the eight.
    leaning = random.dirichlet(np.ones(8), 40) / (np.arange(4, 12) / 60) / 50
    rows = [[a, a, *(8 + np.flatnonzero(random.random(40) < leaning[:, a]))] for a in anchors]
    found = exposure_of(rows)
    assert len(found.by_rank.named) < 16
    assert len(found.by_cooccurrence.named) >= 32


@needs_shared
def test_the_command_names_at_least_what_the_design_did(tmp_path):
    (tmp_path / "retail.dat").write_text("\n".join(map(" ".join, shared_baskets("retail"))))
    report = json.loads(succeed("exposure", tmp_path / "retail.dat", "--json").out)
    assert report["by_rank"]["occurrences"] == pytest.approx(0.19, abs=0.03)
    assert report["by_cooccurrence"]["occurrences"] >= 0.41


def test_the_command_in_words(tmp_path):
    (tmp_path / "few.txt").write_text("tea,rum\n" * 30 + "tea\n" * 30)
    assert "by rank: 2 of 2 items, 100% of occurrences (tea, rum)" in succeed("exposure", tmp_path / "few.txt").out
    (tmp_path / "one.txt").write_text("tea,rum\n")
    assert "too few baskets" in cli("exposure", tmp_path / "one.txt").err
