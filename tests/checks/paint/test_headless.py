import asyncio
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.async_api import BrowserType

from arena_server.checks.paint.headless import HeadlessPainter
from arena_server.engine.state import Board

BOARD = Board('<button data-action="go">Go</button>', "")


def running_processes():
    listing = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,stat=,comm="], text=True)
    rows = [line.split(maxsplit=3) for line in listing.splitlines()]
    return {int(pid): int(parent) for pid, parent, state, name in rows if state[0] != "Z" and name != "ps"}


def descendants():
    parents, found = running_processes(), {os.getpid()}
    while more := {pid for pid, parent in parents.items() if parent in found} - found:
        found |= more
    return found


async def until_gone(processes):
    async with asyncio.timeout(60):
        while processes & running_processes().keys():  # noqa: ASYNC110
            await asyncio.sleep(0.1)


def with_painter(scenario, **settings):
    async def run():
        before, painter = descendants(), HeadlessPainter(**settings)
        try:
            await scenario(painter)
        finally:
            started = descendants() - before
            await painter.close()
        await until_gone(started)

    # In a thread, because another test's synchronous Playwright may own this one's event loop.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(asyncio.run, run()).result()


def test_calls_made_together_each_get_their_own_board_from_a_browser_with_no_secret(monkeypatch):
    monkeypatch.setenv("ARENA_OPERATOR_TOKEN", "the-secret")
    launch, given = BrowserType.launch, []

    def noting(self, **options):
        given.append(options["env"])
        return launch(self, **options)

    monkeypatch.setattr(BrowserType, "launch", noting)

    async def scenario(painter):
        answers = await asyncio.gather(*(painter.paint(Board(f"<p>board {n}</p>", ""), []) for n in range(3)))
        assert ["".join(answer["grid"]).strip() for answer in answers] == ["board 0", "board 1", "board 2"]
        assert (answers[0]["painted"], answers[0]["width"]) == (True, 720)

    with_painter(scenario)
    assert [("PATH" in one, "the-secret" in one.values()) for one in given] == [(True, False)]


@pytest.mark.slow
def test_an_idle_browser_closes_and_the_next_call_starts_another():
    async def scenario(painter):
        before = descendants()
        first = await painter.paint(BOARD, ["go"])
        started = descendants() - before
        assert first["controls"][0]["enabled"]
        assert started
        await until_gone(started)
        assert await painter.paint(BOARD, ["go"]) == first

    with_painter(scenario, idle_seconds=0.2)


def test_a_paint_past_the_limit_gives_none_and_the_next_works():
    async def scenario(painter):
        before = descendants()
        assert await painter.paint(BOARD, []) is None
        assert descendants() <= before
        painter.paint_seconds = 60
        assert (await painter.paint(BOARD, []))["controls"][0]["label"] == "Go"

    with_painter(scenario, paint_seconds=0)


def test_a_caller_that_gives_up_during_the_launch_breaks_nothing():
    async def scenario(painter):
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(painter.paint(Board("<p>abandoned</p>", ""), []), 0.01)
        assert (await painter.paint(BOARD, []))["controls"][0]["label"] == "Go"

    with_painter(scenario)


def test_a_board_cannot_fetch_anything():
    async def scenario(painter):
        visits = []
        async with await asyncio.start_server(
            lambda _, writer: visits.append(writer.close()), "127.0.0.1", 0
        ) as server:
            url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
            css = f"@import url({url}); button {{ background: url({url}) }}"
            assert (await painter.paint(Board(BOARD.html, css), ["go"]))["painted"]
            await painter.close()
        assert visits == []

    with_painter(scenario)


@pytest.mark.parametrize("lacking", ["playwright", "a browser", "a browser that starts"])
def test_there_is_no_paint_without(lacking, monkeypatch):
    if lacking == "playwright":
        monkeypatch.setitem(sys.modules, "playwright.async_api", None)
    else:
        monkeypatch.setenv("ARENA_CHROMIUM", "no-such-browser" if lacking == "a browser" else "false")

    async def scenario(painter):
        assert await painter.paint(BOARD, []) is None

    with_painter(scenario)
