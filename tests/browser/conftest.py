from contextlib import ExitStack, closing

import pytest
from playwright.sync_api import expect, sync_playwright

from arena_server.checks.paint.chromium import QUIET_FLAGS, find_chromium
from tests.support.browser import WebMcpAgent

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def _launch():
    executable = find_chromium()
    assert executable, "The browser tests need Chromium on PATH, or named in ARENA_CHROMIUM"
    with sync_playwright() as playwright:
        yield lambda *flags: playwright.chromium.launch(executable_path=executable, args=[*QUIET_FLAGS, *flags])


@pytest.fixture(scope="package")
def browser(_launch):
    return _launch("--enable-features=WebMCP")


@pytest.fixture
def launch(_launch):
    """Starts another Chromium, with these flags, for one test."""
    with ExitStack() as started:
        yield lambda *flags: started.enter_context(closing(_launch(*flags)))


@pytest.fixture
def visit(browser):
    """Opens an address as a new person. An uncaught error on any of their pages fails the test."""
    contexts, errors = [], []

    def open_page(url, **options):
        # A busy button's animation is drawn in software, and takes the CPU from the work that it waits for.
        contexts.append(browser.new_context(**{"reduced_motion": "reduce", **options}))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(url)
        page.locator("#webmcp").wait_for()
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def page(visit, server):
    return visit(server.url)


@pytest.fixture
def agent(page):
    return WebMcpAgent(page)
