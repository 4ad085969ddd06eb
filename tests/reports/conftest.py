import os
import shutil

import pytest

from bloomtally.reports import html

PHONE = {"viewport": {"width": 390, "height": 700}, "has_touch": True, "is_mobile": True}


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


@pytest.fixture(scope="module")
def tabs(browser):
    """One for each size, since a new tab costs more than most tests."""
    clipboard = ["clipboard-read", "clipboard-write"]
    return {phone: browser.new_page(permissions=clipboard, **PHONE if phone else {}) for phone in (False, True)}


@pytest.fixture
def visit(tabs, tmp_path):
    """Open a report, and check afterwards that it raised nothing and fetched nothing."""
    path = tmp_path / "report.html"
    surprises = []

    def fetched(request):
        return request.url.startswith((path.as_uri(), "blob:")) or surprises.append(request)

    def note(what):
        surprises.append(what)

    listeners = {"pageerror": note, "console": note, "dialog": note, "request": fetched}

    def opened(result=None, phone=False):
        if result:
            html.write_report(result, path, "<u>shop</u>")
        tabs[phone].goto(path.as_uri())
        return tabs[phone]

    for tab in tabs.values():
        for event, listener in listeners.items():
            tab.on(event, listener)
    yield opened
    for tab in tabs.values():
        for event, listener in listeners.items():
            tab.remove_listener(event, listener)
    assert surprises == []
