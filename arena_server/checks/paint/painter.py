"""Chooses who paints a board for an agent: the table's open page, headless Chromium, or nobody."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from pydantic import ValidationError

from arena_server.checks.paint.headless import HeadlessPainter
from arena_server.checks.paint.markup import describe_markup
from arena_server.checks.paint.schema import Paint
from arena_server.engine.scheduling.semaphore import FairSemaphore
from arena_server.engine.scheduling.tasks import slot_in
from arena_server.engine.state import Board

PagePainter = Callable[[dict[str, Any]], Awaitable[Any]]

_PAGE_SECONDS = 5


def paint_request(board: Board, legal: Sequence[str], picked: Sequence[str]) -> dict[str, Any]:
    return {"board": asdict(board), "legal": legal, "picked": picked}


class Painter:
    def __init__(self) -> None:
        self._pages: defaultdict[str, list[PagePainter]] = defaultdict(list)
        self._headless = HeadlessPainter()
        self._slots = FairSemaphore(1)

    @contextmanager
    def offer(self, table_id: str, page: PagePainter) -> Iterator[None]:
        """Lets an open page paint for its table."""
        self._pages[table_id].append(page)
        try:
            yield
        finally:
            self._pages[table_id].remove(page)
            if not self._pages[table_id]:
                del self._pages[table_id]

    async def paint(
        self, board: Board, legal: Sequence[str], picked: Sequence[str] = (), *, page_of: str | None
    ) -> dict[str, Any]:
        """`page_of` names the table whose page may be sent this board, if any may."""
        if pages := self._pages.get(page_of or ""):
            try:
                answer = await asyncio.wait_for(pages[-1](paint_request(board, legal, picked)), _PAGE_SECONDS)
                return Paint.model_validate(answer).model_dump()
            except (TimeoutError, ValidationError):
                pass  # The page is asleep or closing.
        async with slot_in(self._slots):
            painted = await self._headless.paint(board, legal, picked)
        return painted or await asyncio.to_thread(describe_markup, board, legal, picked)

    async def close(self) -> None:
        await self._headless.close()
