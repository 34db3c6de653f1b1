"""Paints boards in a headless Chromium, for agents whose table has no page open."""

import asyncio
import base64
import hashlib
import logging
import os
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from arena_server import assets
from arena_server.checks.paint import frame
from arena_server.checks.paint.chromium import QUIET_FLAGS, find_chromium
from arena_server.checks.paint.schema import Paint
from arena_server.engine.processes.environment import BROWSER_VARIABLES, child_environment
from arena_server.engine.state import Board

if TYPE_CHECKING:
    from playwright.async_api import Page

_log = logging.getLogger(__name__)

_LAUNCH_TIMEOUT_MS = 20_000
_FLAGS = (*QUIET_FLAGS, "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND")
# The frame's own time-out suits a page. A busy server gets a few more tries, inside the painter's time limit.
_PAINT_FUNCTION = """
const withRetries = async (ask) => (await ask()) || (await ask()) || (await ask());
let frame;
globalThis.paintBoard = async ({ shell, board, legal, picked = [], theme = "light" }) => {
  frame ??= new BoardFrame(shell, "Board");
  if (!frame.element.isConnected) document.body.append(frame.element);
  await withRetries(() => frame.show(board, { legal, picked, theme }));
  // Two frames, so that the board knows its new height.
  await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
  return JSON.stringify(await withRetries(() => frame.paint()));
};
"""


def host_document() -> str:
    """A page that holds one board's frame, isolated as on the real page."""
    script = (assets.WEB / "app/board-frame.js").read_text("utf-8") + _PAINT_FUNCTION
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        "default-src 'none'; frame-src 'none'; base-uri 'none'; form-action 'none'; style-src 'unsafe-inline'; "
        f"script-src 'sha256-{digest}' {frame.script_source()}"
    )
    return (
        f'<!doctype html><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{policy}">'
        "<style>body { margin: 0 } iframe { display: block; width: 720px; border: 0 }</style>"
        f'<body><script type="module">{script}</script>'
    )


class HeadlessPainter:
    """Starts its browser on first use, and closes it when idle or after any failure."""

    def __init__(self, *, paint_seconds: float = 15.0, idle_seconds: float = 180.0) -> None:
        self.paint_seconds = paint_seconds
        self.idle_seconds = idle_seconds
        self._turn = asyncio.Lock()
        self._running = AsyncExitStack()
        self._page: Page | None = None
        self._idle_timer: asyncio.TimerHandle | None = None
        self._idle_close: asyncio.Task[None] | None = None

    async def paint(self, board: Board, legal: Sequence[str], picked: Sequence[str] = ()) -> dict[str, Any] | None:
        """Describes a sanitised board, or gives None if there is no browser or it fails."""
        await self._turn.acquire()
        # A caller that gives up must not interrupt a launch, which would leave a process that nobody owns.
        painting = asyncio.create_task(self._try_painting(board, legal, picked))
        painting.add_done_callback(lambda _: self._turn.release())
        return await asyncio.shield(painting)

    async def close(self) -> None:
        async with self._turn:
            await self._stop()

    async def _try_painting(self, board: Board, legal: Sequence[str], picked: Sequence[str]) -> dict[str, Any] | None:
        self._cancel_idle_timer()
        request = {"shell": frame.shell_document(), "board": asdict(board), "legal": [*legal], "picked": [*picked]}
        try:
            if self._page is None or self._page.is_closed():
                await self._stop()
                self._page = await self._start()
            if self._page is None:
                return None
            async with asyncio.timeout(self.paint_seconds):
                answer = await self._page.evaluate("request => paintBoard(request)", request)
            paint = Paint.model_validate_json(answer).model_dump()
        except Exception as error:
            # The error's text could quote the board, which may be one seat's secret.
            _log.warning(
                "Headless Chromium could not %s (%s)", "paint" if self._page else "start", type(error).__name__
            )
            await self._stop()
            return None
        self._idle_timer = asyncio.get_running_loop().call_later(self.idle_seconds, self._close_idle)
        return paint

    async def _start(self) -> "Page | None":
        try:
            from playwright.async_api import async_playwright
        except ImportError:
            return None
        executable = find_chromium()
        if executable is None:
            return None
        playwright = await self._running.enter_async_context(async_playwright())
        browser = await playwright.chromium.launch(
            executable_path=executable,
            args=_FLAGS,
            env={**child_environment(*BROWSER_VARIABLES)},
            # Chromium refuses to start its sandbox as root.
            chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),
            timeout=_LAUNCH_TIMEOUT_MS,
        )
        self._running.push_async_callback(browser.close)
        async with asyncio.timeout(_LAUNCH_TIMEOUT_MS / 1000):
            page = await browser.new_page(viewport={"width": 720, "height": 1600}, offline=True, accept_downloads=False)
            await page.set_content(host_document())
        return page

    async def _stop(self) -> None:
        self._cancel_idle_timer()
        self._page = None
        try:
            await self._running.aclose()
        except Exception as error:
            _log.warning("Headless Chromium did not close cleanly (%s)", type(error).__name__)

    def _close_idle(self) -> None:
        self._idle_close = asyncio.create_task(self.close())

    def _cancel_idle_timer(self) -> None:
        if self._idle_timer is not None:
            self._idle_timer.cancel()
