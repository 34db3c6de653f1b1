"""Starts the Chromium that an audit runs in."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING

from arena_server.audit.events import BrowserUsed
from arena_server.checks.paint.chromium import QUIET_FLAGS, find_chromium
from arena_server.checks.paint.chromium_download import why_no_chromium
from arena_server.errors import ArenaError, missing_extra

if TYPE_CHECKING:
    from playwright.sync_api import Browser

_LOOPBACK_FLAGS = ("--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")


@dataclass(frozen=True)
class Chromium:
    browser: "Browser"
    shim: bool = False

    def describe(self) -> BrowserUsed:
        return BrowserUsed(version=self.browser.version, webmcp="shim" if self.shim else "native")


def require_browser() -> str:
    """Returns Chromium's path."""
    if find_spec("playwright") is None:
        raise missing_extra("An audit", "browser")
    if (executable := find_chromium()) is None:
        raise ArenaError("unavailable", f"An audit needs Chromium or Chrome. {why_no_chromium()}")
    return executable


@contextmanager
def chromium(*, shim: bool = False, loopback_only: bool = False) -> Iterator[Chromium]:
    executable = require_browser()
    from playwright.sync_api import Error, sync_playwright

    flags = [
        *QUIET_FLAGS,
        *(_LOOPBACK_FLAGS if loopback_only else ()),
        *([] if shim else ["--enable-features=WebMCP"]),
    ]
    with sync_playwright() as playwright:
        try:
            # Chromium refuses to start its sandbox as root.
            browser = playwright.chromium.launch(
                executable_path=executable, args=flags, chromium_sandbox=os.geteuid() != 0
            )
        except Error as error:
            raise ArenaError("unavailable", f"Chromium did not start: {_cause(error.message)}") from None
        yield Chromium(browser, shim)


def _cause(log: str) -> str:
    """Playwright's first line says only that the browser closed."""
    advice = "Install Chromium or Chrome from the system's packages"
    if library := re.search(r"error while loading shared libraries: ([^\s:]+)", log):
        return f"this system lacks {library[1]}. {advice}, which bring what it needs."
    if re.search(r"No usable sandbox|sandboxing failed", log):
        return f"this system does not let it start its sandbox. {advice}, which are allowed to."
    return log.splitlines()[0]
