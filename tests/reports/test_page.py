"""The report, in a real browser."""

import os
import shutil
from dataclasses import replace

import numpy as np
import pytest

from bloomtally.mining.result import Result, Rules
from bloomtally.reports import html
from bloomtally.reports.frames import rules_frame
from tests.reports.support import AWKWARD, random_baskets, result_of
from tests.support.cli import succeed

NAMES = [*AWKWARD[:5], "</script><!--", "<img src=x onerror=alert(1)>", "Café $title"]
RESULT = result_of(random_baskets(0, NAMES) * 2, notes=("<i>a note</i>",))
RULES = rules_frame(RESULT).to_dicts()


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("chromium is not installed")
    assert chromium, "CI must install chromium"
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a report, and check afterwards that it raised nothing and fetched nothing."""
    path, page, surprises = tmp_path / "report.html", browser.new_page(), []
    for event in ("pageerror", "console", "dialog"):
        page.on(event, lambda what: surprises.append(what))
    page.on("request", lambda request: request.url == path.as_uri() or surprises.append(request))

    def opened(result=None, title="<u>shop</u>"):
        if result:
            html.write_report(result, path, title)
        page.goto(path.as_uri())
        return page

    yield opened
    page.close()
    assert surprises == []


def shown(page):
    return page.eval_on_selector_all(
        "tbody tr",
        "rows => rows.map(row => [0, 1].map(n => [...row.cells[n].children].map(chip => chip.textContent)))",
    )


def sides(rules):
    return [[rule["antecedents"], rule["consequents"]] for rule in rules]


def test_the_page_shows_the_result_and_names_stay_text(visit):
    page = visit(RESULT)
    assert page.title() == page.inner_text("h1") == "<u>shop</u>"
    assert page.inner_text("#notes") == "<i>a note</i>"
    assert page.locator("dd").all_inner_texts() == ["120", "2", str(len(RESULT.counts)), str(len(RULES))]
    seen = shown(page)
    while page.is_enabled("#next"):
        page.click("#next")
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
    # The dots are the only pixels with a hue. The one at the top is the rule with full confidence.
    x, y = page.eval_on_selector(
        "#plot",
        """plot => {
            const { data } = plot.getContext("2d").getImageData(0, 20, plot.width, plot.height);
            const hued = (red, i) => i % 4 == 0 && data[i + 3] > 99 && Math.abs(red - data[i + 2]) > 60;
            const at = data.findIndex(hued);
            return [(at / 4) % plot.width, 20 + at / 4 / plot.width];
        }""",
    )
    page.hover("#plot", position={"x": x, "y": y})
    assert page.text_content("#tip") == "rum→ tea3 baskets, confidence 100%, lift 1.50"


@pytest.mark.parametrize("result", [result_of([{"p"}, {"q"}]), replace(RESULT, rules=None)])
def test_no_rules(visit, result):
    assert "There are no rules" in visit(result).inner_text("#place")


def test_many_rules_make_few_elements(visit, monkeypatch):
    monkeypatch.setattr(html, "MOST_RULES", 50_000)
    chance = np.random.default_rng(0)
    items = chance.integers(0, 1000, (2, 50_001, 1), np.int32)
    counts = chance.integers(10, 1000, (3, 50_001))
    rules = Rules(items[0], items[1] + 1000, counts[0], counts[0] + counts[1], counts[0] + counts[2], 10**6)
    page = visit(Result([f"item {n}" for n in range(2000)], 10**5, 10, items[0], counts[0], rules))
    assert page.inner_text("#matching") == "50,000 of 50,000 rules"
    assert "first 50,000 of 50,001 rules" in page.inner_text("#notes")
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
