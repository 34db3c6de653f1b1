import json

import pytest
from playwright.sync_api import sync_playwright

from arena_server.checks.paint import frame
from arena_server.checks.paint.chromium import QUIET_FLAGS, find_chromium
from arena_server.checks.paint.headless import host_document
from arena_server.checks.paint.schema import Paint
from arena_server.engine.markup import sanitise
from arena_server.engine.state import Board


@pytest.fixture(scope="module")
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=QUIET_FLAGS)
        page = browser.new_page(viewport={"width": 720, "height": 1600})
        page.set_content(host_document())
        yield page
        browser.close()


@pytest.fixture
def paint(page):
    def painted(html, css="", legal=(), theme="light", picked=()):
        board = sanitise(Board(html, css))
        request = {"shell": frame.shell_document(), "board": {"html": board.html, "css": board.css}}
        request["picked"] = list(picked)
        answer = page.evaluate("request => paintBoard(request)", {**request, "legal": list(legal), "theme": theme})
        assert len(answer.encode()) < 30_000
        assert Paint.model_validate_json(answer).model_dump() == json.loads(answer)
        return json.loads(answer)

    return painted
