import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from arena_server.server.routes import health


def test_healthz_answers_while_every_thread_is_taken(arena, monkeypatch):
    monkeypatch.setattr(health, "arena_of", lambda _request: arena)
    release = threading.Event()

    async def ask():
        asyncio.get_running_loop().set_default_executor(threads := ThreadPoolExecutor(1))
        threads.submit(release.wait)
        try:
            return await health.healthz(None)
        finally:
            release.set()

    assert asyncio.run(ask()).status_code == 200
