"""An outside agent that uses a page's native WebMCP tools through the DevTools protocol."""

import json
from contextlib import contextmanager

from playwright.sync_api import expect

from arena_server.audit.targets.input_form import form_of
from tests.support.server import Caller, eventually


class WebMcpAgent(Caller):
    def __init__(self, page):
        self.page = page
        self.tools = {}
        self.responses = {}
        self.session = page.context.new_cdp_session(page)
        self.session.on("WebMCP.toolsAdded", lambda event: self.tools.update({t["name"]: t for t in event["tools"]}))
        self.session.on("WebMCP.toolsRemoved", lambda event: [self.tools.pop(t["name"]) for t in event["tools"]])
        self.session.on("WebMCP.toolResponded", lambda event: self.responses.update({event["invocationId"]: event}))
        self.session.send("WebMCP.enable")

    def until(self, read):
        # Events arrive only while Playwright runs, so this must not be a plain sleep.
        return eventually(read, lambda seconds: self.page.wait_for_timeout(seconds * 200))

    def begin(self, name, /, **arguments):
        tool = self.until(lambda: self.tools.get(name))
        call = {"frameId": tool["frameId"], "toolName": name, "input": arguments}
        return self.session.send("WebMCP.invokeTool", call)["invocationId"]

    def finish(self, invocation):
        response = self.until(lambda: self.responses.get(invocation))
        assert response["status"] == "Completed", response
        output = response["output"]
        return json.loads(output) if isinstance(output, str) else output

    def call(self, name, /, **arguments):
        return self.finish(self.begin(name, **arguments))


def board(page):
    return page.frame_locator(".stage iframe")


def headline(page):
    return page.locator(".status strong")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def start_from_page(page, game, *seats):
    page.get_by_role("link", name=game, exact=True).first.click()
    for number, kind in enumerate(seats):
        page.get_by_label(f"Seat {number}").select_option(kind)
    press(page, "Start the match")
    headline(page).wait_for()


def return_to_match(page, game):
    page.get_by_role("button", name="Your matches: 1 live, your turn in 1").click()
    page.locator("#your-matches").get_by_role("link", name=game).click()


def _control(page, action):
    return board(page).locator(f'[data-action="{action}"][aria-disabled="false"]')


def click_action(page, action):
    _control(page, action).click()


@contextmanager
def _until_shown(page, action):
    """A move's reply can come before its board, and a click on the last position's board is rightly not played."""
    shown = board(page).locator("#board")
    _control(page, action).first.wait_for(state="attached")
    before = shown.inner_html()
    yield
    expect(shown).not_to_have_js_property("innerHTML", before)


def play_action(page, action, text=None):
    """Clicks an action, types its input if it has one, and waits for the board to show the move."""
    with _until_shown(page, action):
        click_action(page, action)
        if text:
            form_of(page).get_by_role("textbox").press_sequentially(text)
            form_of(page).locator("[type=submit]").click()


def play_to_the_end(page):
    """Presses the last of the legal actions at each turn."""
    last = page.get_by_role("group", name="Legal actions").get_by_role("button").last
    over = page.locator(".status.over")
    while last.or_(over).first.wait_for() or not over.count():
        with _until_shown(page, last.text_content()):
            last.click()


def mcp_address(page):
    return page.get_by_label("This table’s MCP address").input_value()  # noqa: RUF001


def download(page, name):
    with page.expect_download() as started:
        page.get_by_text(name, exact=True).click()
    return started.value.path()
