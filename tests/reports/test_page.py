"""The report, in a real browser."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest

import bloomtally
from bloomtally.mining.result import Origin, Result, Rules
from bloomtally.reports import html
from bloomtally.reports.frames import rules_frame
from tests.reports.support import AWKWARD, random_baskets, result_of
from tests.support.cli import succeed

NAMES = [*AWKWARD[:5], "</script><!--", "<img src=x onerror=alert(1)>", "Café $title"]
RESULT = replace(result_of(random_baskets(0, NAMES) * 2), origin=Origin(facts=("<i>a fact</i>",)))
RULES = rules_frame(RESULT).to_dicts()


def shown(page):
    return page.eval_on_selector_all(
        "tbody tr",
        "rows => rows.map(row => [0, 1].map(n => [...row.cells[n].children].map(chip => chip.textContent)))",
    )


def topmost_dot(page):
    """Below the legend, the dots are the only pixels with a hue."""
    return page.eval_on_selector(
        "#plot",
        """plot => {
            const { data } = plot.getContext("2d").getImageData(0, 20, plot.width, plot.height);
            const hued = (red, i) => i % 4 == 0 && data[i + 3] > 99 && Math.abs(red - data[i + 2]) > 60;
            const at = data.findIndex(hued) / 4;
            return { x: at % plot.width, y: 23 + at / plot.width };
        }""",
    )


def boxes(page, selector):
    return page.eval_on_selector_all(selector, "parts => parts.map(part => part.getBoundingClientRect().toJSON())")


def clipboard(page):
    return page.evaluate("navigator.clipboard.readText()")


def sides(rules):
    return [[rule["antecedents"], rule["consequents"]] for rule in rules]


def test_the_page_shows_the_result_and_names_stay_text(visit):
    page = visit(RESULT)
    assert page.title() == page.inner_text("h1") == "<u>shop</u>"
    assert "<i>a fact</i>" in page.inner_text("#covers")
    assert page.locator("dd").all_inner_texts() == ["120", "2", str(len(RESULT.counts)), str(len(RULES))]
    seen = shown(page)
    while page.is_enabled("#next"):
        page.dispatch_event("#next", "click")
        seen += shown(page)
    assert seen == sides(RULES)
    assert page.locator("b, i, u, img").count() == 0


def test_sorting(visit):
    page = visit(RESULT)
    for sign in (-1, 1):
        page.click("th >> text=Conviction")
        assert shown(page) == sides(sorted(RULES, key=lambda rule: sign * round(rule["conviction"], 9))[:20])


def test_searching_and_filtering(visit):
    page = visit(RESULT)
    page.fill("#search", 'PIZ, "nuts, salted"')
    page.select_option("#side", "antecedents")
    page.fill("#confidence", "25")
    kept = [r for r in RULES if {'12" pizza', "nuts, salted"} <= set(r["antecedents"]) and r["confidence"] >= 0.25]
    assert kept and shown(page) == sides(kept)
    assert page.locator("#graph circle").count() == len(kept)
    page.fill("#search", "cafe")
    assert shown(page) and all("Café $title" in left for left, _ in shown(page))
    page.click("text=Clear")
    page.wait_for_selector(f"text={len(RULES)} of {len(RULES)} rules")


def test_the_plot_and_the_graph_answer_the_pointer(visit):
    page = visit(result_of([{"tea", "rum"}] * 3 + [{"tea"}, {"fig", "oat"}, {"fig", "oat"}]))
    page.click("th >> text=Conviction")
    assert page.locator("td:nth-child(8)").all_inner_texts() == ["∞", "∞", "∞", "2.00"]
    page.click("#graph .item:has-text('rum')")
    assert shown(page) == [[["rum"], ["tea"]], [["tea"], ["rum"]]]
    page.hover("#plot", position=topmost_dot(page))
    assert page.text_content("#tip") == "rum → tea3 baskets, confidence 100%, lift 1.50"


@pytest.mark.parametrize("result", [result_of([{"p"}, {"q"}]), replace(RESULT, rules=None)])
def test_no_rules(visit, result):
    page = visit(result)
    assert "There are no rules" in page.inner_text("#place")
    assert not any(map(page.is_visible, ("#plot", "#graph", "#filters", "#example")))


def test_many_rules_make_few_elements(visit, monkeypatch):
    monkeypatch.setattr(html, "MOST_RULES", 50_000)
    chance = np.random.default_rng(0)
    items = chance.integers(0, 1000, (2, 50_001, 1), np.int32)
    counts = chance.integers(10, 1000, (3, 50_001))
    rules = Rules(items[0], items[1] + 1000, counts[0], counts[0] + counts[1], counts[0] + counts[2], 10**6)
    page = visit(Result([f"item {n}" for n in range(2000)], 10**5, 10, items[0], counts[0], rules))
    assert page.inner_text("#matching") == "50,000 of 50,000 rules"
    assert "first 50,000 of 50,001 rules" in page.inner_text("#covers")
    assert page.locator("*").count() < 1000


def test_the_command_writes_a_page_that_names_only_its_rules_items(visit, tmp_path):
    (tmp_path / "shop.csv").write_text("tea,rum\ntea,rum\ntea,laxative\n")
    succeed(
        "mine",
        tmp_path / "shop.csv",
        "--min-count",
        2,
        "--min-confidence",
        1,
        "--report",
        tmp_path / "report.html",
    )
    page = visit()
    assert shown(page) == [[["rum"], ["tea"]]]
    assert "laxative" not in page.content()


def test_the_example_is_one_of_the_pages_own_rules(visit):
    page = visit(result_of([{"tea", "rum"}] * 3 + [{"tea"}] + [{"fig"}] * 6))
    assert page.is_visible("#example")
    assert page.locator("#example p").all_inner_texts() == [
        "If rum then tea",
        "Support 30.0%: 3 of all 10 baskets hold both sides.",
        "Confidence 100%: of the 3 baskets with the If side, 3 hold the Then side too.",
        "Lift 2.50: that confidence divided by 40.0%, the share of all baskets with the Then side. 1 is mere chance.",
    ]


def test_filtered_rules_are_downloaded_and_open_again(visit, tmp_path):
    page = visit(RESULT)
    page.fill("#confidence", "40")
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as(path := tmp_path / "rules.csv")
    kept = [rule for rule in RULES if rule["confidence"] >= 0.4]
    rows = list(csv.DictReader(path.open(encoding="utf-8-sig", newline="")))
    assert len(kept) > 20
    assert [[json.loads(row[side]) for side in ("antecedents", "consequents")] for row in rows] == sides(kept)
    assert [float(row["lift"]) for row in rows] == pytest.approx([rule["lift"] for rule in kept])
    assert bloomtally.load(path).rules["confidence"].to_list() == [rule["confidence"] for rule in kept]


def test_copied_names_stay_apart_and_stay_text(visit):
    page = visit(result_of([{"=1+1", "rum", "tea"}] * 2 + [{"fig"}] * 2))
    page.fill("#search", "=1, rum")
    page.select_option("#side", "antecedents")
    page.click("#copy")
    assert [line.split("\t")[:6] for line in clipboard(page).splitlines()] == [
        ["If", "Then", "Baskets", "Support", "Confidence", "Lift"],
        ["'=1+1 + rum", "tea", "2", "50.0%", "100%", "2.00"],
    ]
    page.evaluate("getSelection().selectAllChildren(document.querySelector('tbody tr'))")
    assert page.evaluate("getSelection().toString()").startswith("=1+1 + rum\ttea\t2")


def test_a_link_and_back_restore_the_rules_with_the_boxes(visit):
    page = visit(RESULT)
    page.locator("#confidence").press_sequentially("30")
    page.click("th >> text=Lift")
    page.click("#next")
    before = shown(page), page.inner_text("#status p"), page.input_value("#confidence")
    assert before[0] == sides(sorted((r for r in RULES if r["confidence"] >= 0.3), key=lambda r: -r["lift"])[20:40])
    page.click("#link")
    link = clipboard(page)
    for leave, come_back in (
        (lambda: page.goto("about:blank"), page.go_back),
        (lambda: page.goto("about:blank"), lambda: page.goto(link)),
        (lambda: page.click("#clear"), page.go_back),
    ):
        leave()
        come_back()
        assert (shown(page), page.inner_text("#status p"), page.input_value("#confidence")) == before
    page.goto(link.partition("#")[0] + "#sort=constructor&side=names&page=99999&dot=x")
    assert page.inner_text("#place").endswith(f"to {len(RULES)} of {len(RULES)}")


def test_a_print_has_the_filter_and_all_of_its_rules(visit):
    page = visit(RESULT)
    page.fill("#search", "pizza")
    page.fill("#lift", "0.5")
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    kept = [r for r in RULES if '12" pizza' in r["antecedents"] + r["consequents"] and r["lift"] >= 0.5]
    printed = page.inner_text("body"), shown(page)
    page.emulate_media(media="null")
    assert f"{len(kept)} of {len(RULES)} rules have an item like “pizza” and a lift of at least 0.5." in printed[0]
    assert len(kept) > 20 and printed[1] == sides(kept)


@pytest.mark.parametrize("phone", [False, True])
def test_a_dot_says_how_many_rules_it_holds_and_lists_them(visit, phone):
    page = visit(result_of([set("abcd")] * 4 + [{"x", "y"}] * 2 + [{"x"}, {"y"}] * 2), phone)
    (page.tap if phone else page.click)("#plot", position=topmost_dot(page))
    assert page.is_visible("#tip") and page.inner_text("#tip strong") == "50 rules here"
    assert page.inner_text("#matching") == "50 of 52 rules"
    assert all(set(left + right) <= set("abcd") for left, right in shown(page))
    (tip,) = boxes(page, "#tip")
    assert tip["left"] >= 0 and tip["right"] <= page.viewport_size["width"]
    if phone:
        page.tap("#graph circle >> nth=0")
        assert page.inner_text("#tip").startswith("a → b")
        page.tap("h1")
        assert not page.is_visible("#tip")


def test_an_item_of_the_graph_finds_its_own_rules_on_either_side(visit):
    names = ["Rosé", "Rose", '"Big", 12" pizza', "a\\b\nc"]
    page = visit(result_of([{name, f"with {place}"} for place, name in enumerate(names)] * 2))
    for name in names:
        page.select_option("#side", "consequents")
        page.locator("#graph .item").nth(page.locator("#graph .item").all_text_contents().index(name)).click()
        other = f"with {names.index(name)}"
        assert sorted(shown(page)) == sorted([[[name], [other]], [[other], [name]]])
        page.dispatch_event("#clear", "click")


def test_on_a_phone_labels_are_whole_and_apart_and_a_rule_fits_the_screen(visit):
    names = [f"Organic free-range large brown eggs, box of {number}" for number in range(20)]
    page = visit(result_of([set(names[at : at + 2]) for at in range(0, 20, 2)] * 2), phone=True)
    assert sorted(page.locator("#graph .item").all_text_contents()) == sorted(names)
    (graph,), nodes = boxes(page, "#graph"), boxes(page, "#graph rect, #graph circle")
    edges = (("left", "right"), ("top", "bottom"))
    for place, a in enumerate(nodes):
        assert all(graph[low] <= a[low] and a[high] <= graph[high] for low, high in edges)
        assert not any(all(a[low] < b[high] and b[low] < a[high] for low, high in edges) for b in nodes[:place])
    assert all(cell["width"] and 0 <= cell["left"] < cell["right"] <= 390 for cell in boxes(page, "td"))
    assert max(row["height"] for row in boxes(page, "tbody tr")) < 300
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_numbers_are_read_as_people_write_them(visit):
    page = visit(RESULT)
    for box, texts, least in (("confidence", ["0.6", "0,6", "60", "60 %"], 0.6), ("lift", ["1.5", "1,5"], 1.5)):
        kept = sum(rule[box] >= least for rule in RULES)
        assert 0 < kept < len(RULES)
        for text in texts:
            page.fill(f"#{box}", text)
            assert page.inner_text("#matching") == f"{kept} of {len(RULES)} rules"
        page.fill(f"#{box}", "lots")
        assert f"{box.title()} is not filtered" in page.inner_text("#problems")
    page.fill("#lift", "1000")
    assert page.inner_text("#place") == "No rule matches." and not page.is_visible("#plot")


@pytest.mark.parametrize("phone", [False, True])
def test_next_leads_to_the_top_of_the_new_page(visit, phone):
    page = visit(RESULT, phone)
    page.click("#next")
    assert 0 <= boxes(page, "tbody tr")[0]["top"] < 200


def test_a_releases_page_has_ranges_and_goes_by_their_cautious_end(visit):
    baskets = [{"tea", "rum"}] * 53 + [{"tea"}] * 4 + [{"rum"}] * 40 + [{"fig"}] * 106
    page = visit(result_of(baskets, 10, base=10, notes=("a finding on 203 baskets",)))
    page.fill("#confidence", "80")
    assert page.locator("td").all_inner_texts()[:5] == ["tea", "rum", "50 to 59", "23.9% to 29.5%", "84.7% to 100%"]
    page.fill("#confidence", "90")
    assert shown(page) == []
    assert "finding" not in page.content() and "rounded down to multiples of 10" in page.inner_text("#covers")
