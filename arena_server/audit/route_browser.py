"""The browser's side of one route: its visitors, what they click, and the source that they are sent."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from playwright.sync_api import BrowserContext, ConsoleMessage, Error, Page, Request

from arena_server.audit.agent import TIMEOUT_SECONDS, BrowserAgent, ToolLog, until
from arena_server.audit.browser import Chromium
from arena_server.audit.commitments import Commitments
from arena_server.audit.events import Clicked, Log, SourceHint

_CLICK_MARK = "arena-audit-click:"
_REPORT_CLICKS = """addEventListener("click", ({ isTrusted, target }) => {
  const control = target.closest?.("button, a, label, summary, [role=button]") ?? target;
  const label = control.ariaLabel || control.innerText || control.textContent || control.value || control.localName;
  if (isTrusted) console.debug(`%s ${Date.now()} ${label}`);
}, true);"""
_HINTS = re.compile(r"\b(?:modelContext|registerTool|readOnlyHint|consequentialHint|untrustedContentHint|toolname)\b")
_LABEL_CHARS = 60
_NETWORK_GRACE_SECONDS = 3.0


class RouteBrowser:
    def __init__(
        self, chromium: Chromium, log: Log, commitments: Commitments, trace_of: Callable[[Any], str | None]
    ) -> None:
        self._chromium = chromium
        self._log = log
        self._tool_log = ToolLog(log, commitments.tools, trace_of)
        self._contexts: list[BrowserContext] = []
        self._agents: list[BrowserAgent] = []
        self._sources: dict[str, Request] = {}
        self._unanswered: set[Request] = set()

    def as_person(self, url: str) -> Page:
        page = self._new_page()
        page.goto(url)
        return page

    def as_agent(self, url: str) -> BrowserAgent:
        page = self._new_page()
        if not self._agents:
            page.on("requestfinished", self._note_source)
        self._agents.append(agent := BrowserAgent(page, self._tool_log, shim=self._chromium.shim))
        page.goto(url)
        return agent

    def log_hints(self) -> None:
        """Logs the two weaker kinds of evidence."""
        for agent in self._agents:
            if not agent.page.is_closed():
                agent.list_tools()
        for path, request in list(self._sources.items()):
            with suppress(Error, UnicodeDecodeError):  # A navigation drops the bodies of the page before it.
                response = request.response()
                if response and (words := sorted(set(_HINTS.findall(response.text())))):
                    self._log.add(SourceHint, path=path, words=words)

    def run_ahead(self, seconds: float) -> None:
        """A timer in the page, or a request on its way, is pending work that the server cannot know of."""
        for page in self._pages():
            if seconds:
                _run_ahead(page, seconds)
            until(page, lambda: not self._unanswered, "The server did not answer a request of the page's")

    def pause(self, seconds: float) -> None:
        if pages := self._pages():
            pages[0].wait_for_timeout(1000 * seconds)
        else:
            time.sleep(seconds)

    def close(self) -> None:
        while self._contexts:
            with suppress(Error):
                self._contexts.pop().close()

    def _pages(self) -> list[Page]:
        return [page for context in self._contexts for page in context.pages]

    def _new_page(self) -> Page:
        context = self._chromium.browser.new_context(accept_downloads=False, reduced_motion="reduce")
        self._contexts.append(context)
        context.set_default_timeout(1000 * TIMEOUT_SECONDS)
        context.add_init_script(_REPORT_CLICKS % _CLICK_MARK)
        if self._chromium.shim:
            context.add_init_script(path=Path(__file__).with_name("shim.js"))
        context.on("console", self._note_click)
        context.on("request", self._note_request)
        context.on("response", lambda response: self._unanswered.discard(response.request))
        context.on("requestfailed", lambda request: self._unanswered.discard(request))
        return context.new_page()

    def _note_click(self, message: ConsoleMessage) -> None:
        # With the page's time, since this message can arrive after the effect of the click.
        if found := re.match(rf"{_CLICK_MARK} (\d{{13}}) (.*)", message.text, re.DOTALL):
            self._log.add(Clicked, int(found[1]) / 1000, label=" ".join(found[2].split())[:_LABEL_CHARS])

    def _note_request(self, request: Request) -> None:
        if request.method != "GET":  # A long poll is never answered, and changes nothing.
            self._unanswered.add(request)

    def _note_source(self, request: Request) -> None:
        if request.resource_type in ("document", "script"):
            self._sources.setdefault(urlsplit(request.url).path, request)


def _run_ahead(page: Page, seconds: float) -> None:
    session = page.context.new_cdp_session(page)
    expired: list[Any] = []
    session.on("Emulation.virtualTimeBudgetExpired", lambda event: expired.append(event))
    # The clock is stopped during a request, so that a chain of timers and replies keeps its order.
    session.send("Emulation.setVirtualTimePolicy", {"policy": "pauseIfNetworkFetchesPending", "budget": 1000 * seconds})
    grace_ends = time.monotonic() + _NETWORK_GRACE_SECONDS
    until(page, lambda: expired or time.monotonic() > grace_ends, "The page's clock could not be run ahead")
    if not expired:  # A stream or a long poll is always in flight.
        session.send("Emulation.setVirtualTimePolicy", {"policy": "advance", "budget": 1000 * seconds})
        until(page, lambda: expired, f"The page's clock could not be run {seconds:g} s ahead (see page_seconds)")
