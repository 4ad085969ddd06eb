"""The manual's worked example, and what the commands say."""

import json
import re
import runpy
import shlex
from pathlib import Path

import pytest

import bloomtally
from bloomtally.errors import InputError
from bloomtally.reports.files import FORMATS
from tests.support.cli import cli, succeed
from tests.support.shared import ROOT

READING = "--item", "items", "--time", "time", "--group", "store"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_worked_example_prints_what_the_manual_shows():
    printed = ""
    for language, text in re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/analysis.md").read_text(), re.S):
        if language == "python":
            exec(text, {})
        elif language == "text":
            assert {tuple(line.split()) for line in text.splitlines()} <= {
                tuple(line.split()) for line in ["", *printed.splitlines()]
            }, printed
        else:
            printed = ""
            for program, *words in map(shlex.split, text.replace("\\\n", "").splitlines()):
                if program == "python":
                    runpy.run_path(str(ROOT / words[0]), run_name="__main__")
                else:
                    ran = succeed(*words)
                    printed += ran.out + ran.err


def test_explain_takes_several_items_after_one_flag(shop_file):
    one = succeed("explain", shop_file, *READING, "--if", "i0", "i1", "--then", "i8", "--json").out
    assert one == succeed("explain", "--if", "i0", "--if", "i1", "--then", "i8", *READING, shop_file, "--json").out
    assert json.loads(one)["antecedents"] == ["i0", "i1"] and len(json.loads(one)["months"]) == 4


def test_a_report_says_all_that_it_covers_also_when_made_from_the_saved_result(shop_file):
    scope = "--in-group", "north", "--in-group", "east", "--since", "2024-02", "--excluding", "i7", "--min-count", 5
    choice = "--where", "lift>=1.2", "--min-confidence", "35%"
    succeed("mine", shop_file, *READING, *scope, *choice, "--itemsets", "sets.csv", "--report", "mined.html")
    succeed("show", "sets.csv", *choice, "--report", "shown.html")
    page = Path("mined.html").read_text()
    for words in ("groups “north” and “east” from 2024-02-01 00:00 UTC", "Left out altogether: “i7”", "at least 35%"):
        assert words in page
    assert "lift is at least 1.2" in page and page == Path("shown.html").read_text()


def test_a_releases_page_says_whose_it_is_and_has_nothing_exact():
    Path("shop.txt").write_text("tea,rum\n" * 4321 + "tea\n" * 3 + "fig\n" * 1110)
    succeed("mine", "shop.txt", "--release", "--uncertified", "--min-count", 10, "--report", "page.html")
    page = Path("page.html").read_text()
    assert "NOT CERTIFIED" in page and "4320" in page
    assert not re.search(r"4,?321|4,?324|5,?434|reconstruction|small_cells", page)


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("kind", ["itemsets", "rules"])
def test_mining_a_result_points_to_show(kind, suffix):
    bloomtally.mine([["tea", "rum"]] * 3, min_count=1).write(**{kind: f"saved{suffix}"})
    ran = cli("mine", f"saved{suffix}")
    assert ran.code == 2 and f"bloomtally show saved{suffix}" in ran.err
    with pytest.raises(InputError, match="bloomtally show"):
        bloomtally.mine(f"saved{suffix}")


def test_a_run_says_only_what_matters(shop_file):
    assert "too high" not in succeed("mine", shop_file, *READING).err
    assert "most frequent rules" in succeed("mine", shop_file, *READING, "--top", 3).err
    assert "most frequent" not in succeed("mine", shop_file, *READING, "--top", 3, "--sort", "lift").err
    ran = succeed("mine", shop_file, *READING, "--release", "--uncertified", "--min-support", "5%")
    assert "too high" not in ran.err and "0 kinds" not in ran.err


def test_show_takes_a_catalogue_and_keeps_ids(shop_file):
    Path("catalog.csv").write_text("sku,name,aisle\n" + "".join(f"i{n},item {9 - n},{n % 2}\n" for n in range(9)))
    naming = "--catalog", "catalog.csv", "--across", "aisle", "--ids"
    succeed("mine", shop_file, *READING, "--min-count", 4, *naming, "--itemsets", "named.csv", "--rules", "mined.csv")
    succeed("mine", shop_file, *READING, "--min-count", 4, "--itemsets", "plain.csv")
    for saved in ("named.csv", "plain.csv"):
        succeed("show", saved, *naming, "--rules", "shown.csv")
        assert Path("shown.csv").read_bytes() == Path("mined.csv").read_bytes()
    (offer,) = bloomtally.load("named.csv", min_confidence=0).recommend(["i1"], top=1)
    assert (offer.item, offer.id, offer.antecedents) == ("item 9", "i0", ("item 8",))
