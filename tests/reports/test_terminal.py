"""Tables and changes on standard output."""

import re
from dataclasses import replace

from bloomtally.reports.changes import changes, print_changes
from bloomtally.reports.table import print_result
from tests.reports.support import random_baskets, result_of


def rows(text):
    return [re.split(r"\s{3,}", line.strip()) for line in text.splitlines()]


def test_a_result_s_figures(capsys):
    print_result(result_of([{"tea", "rum"}] * 2 + [{"tea"}] + [{"fig"}] * 1997))
    printed = rows(capsys.readouterr().out)
    assert ["fig", "1,997", "99.9%"] in printed
    assert ["tea", "rum", "2", "0.10%", "66.7%", "666.67"] in printed


def test_names_are_not_markup_or_escapes(capsys):
    print_result(result_of(random_baskets(0)), limit=8)
    out = capsys.readouterr().out
    assert "\x1b" not in out
    assert {r"[red]x\x1b[2J", '"nuts, salted"', "<b>", "茶\\n\\"} <= {row[0] for row in rows(out)}


def test_rows_left_out_are_announced(capsys):
    result = result_of(random_baskets(0))
    print_result(result, limit=3)
    out = capsys.readouterr().out
    assert f"The first 3 of {len(result.counts)} frequent itemsets (write them all with --itemsets" in out
    assert f"The first 3 of {len(result.rules)} rules (write them all with --rules" in out
    assert len(out.splitlines()) == 13


def test_nothing_found(capsys):
    print_result(result_of([{"p"}, {"q"}]))
    assert capsys.readouterr().out == "No frequent itemsets\n\nNo rules\n"


STEADY = [{"p", "q"}] * 20
BEFORE = result_of(STEADY + [{"tea", "rum"}] * 10 + [{"fig", "oat"}] * 10)
AFTER = result_of(STEADY + [{"tea", "rum"}] * 10 + [{"tea", "gin"}] * 11)


def test_changes_are_matched_by_name(capsys):
    found = changes(BEFORE, AFTER)
    assert set(found.new) == {(("tea",), ("gin",)), (("gin",), ("tea",))}
    assert set(found.lost) == {(("fig",), ("oat",)), (("oat",), ("fig",))}
    assert set(found.moved) == {(("tea",), ("rum",))}
    print_changes(BEFORE, AFTER, limit=1)
    printed = rows(capsys.readouterr().out)
    assert ["New rules: 2, the first 1 shown"] in printed
    assert ["tea", "rum", "25.0% to 24.4%", "100.0% to 47.6%"] in printed


def test_without_rules_itemsets_are_compared():
    found = changes(replace(BEFORE, rules=None), AFTER)
    assert (set(found.new), set(found.moved)) == ({(("gin",),), (("gin", "tea"),)}, {(("tea",),)})


def test_a_step_of_rounding_is_no_large_move(capsys):
    before, after = (result_of([{"p", "q"}] * n + [{"p"}] * (100 - n), 10, base=10) for n in (19, 20))
    print_changes(before, after)
    assert capsys.readouterr().out == "No new rules, none lost, and no large moves.\n"
