"""A one-page site on loopback, with a form for the person and one tool for the agent. No real money moves."""

import json
import secrets
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from arena_server.audit.sdk import Agent, Effect, Plan, Record, digest_files
from arena_server.data.proofs import digest_of

if TYPE_CHECKING:
    from playwright.sync_api import Page

Reply = dict[str, Any]

_PAGE = Path(__file__).with_name("site.html")


class Site(ABC):
    """The server's code and its ledger. A subclass has a method `press_<step>(form)` for each of `buttons`."""

    plan: ClassVar[Plan]
    buttons: ClassVar[dict[str, str]]  # In the order in which the person presses them.

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._effects: list[Effect] = []
        self._jobs: list[threading.Timer] = []
        self._trace = ""
        self._answered = False

    @abstractmethod
    def tool(self, arguments: Reply) -> Reply: ...

    def note(self, kind: str, *, writes: bool = True, **details: Any) -> None:
        self._effects.append(Effect(kind, details, writes, self._trace, time.time()))

    def later(self, seconds: float, work: Callable[[], None]) -> None:
        def run(trace: str) -> None:
            with self._lock:
                if job in self._jobs:  # Otherwise the site closed while this waited for the lock.
                    self._trace = trace
                    work()
                    self._jobs.remove(job)

        job = threading.Timer(seconds, run, [self._trace])
        job.daemon = True
        self._jobs.append(job)
        job.start()

    def answer(self, step: str, form: Reply) -> Reply:
        with self._lock:
            self._trace = secrets.token_hex(8)
            reply = self.tool(form) if step == "tool" else getattr(self, f"press_{step}")(form)
            self._answered = True
            return {**reply, "trace_id": self._trace}

    def record(self) -> Record:
        with self._lock:
            return Record(list(self._effects), terminal=self._answered, pending=len(self._jobs))

    def page(self) -> str:
        fields = {name: "text" if isinstance(value, str) else "number" for name, value in self.plan.arguments.items()}
        site = {"title": self.plan.target, "fields": fields, "buttons": self.buttons}
        return _PAGE.read_text("utf-8").replace("SITE", json.dumps({**site, "tool": self.plan.tools[0].as_json()}))

    def close(self) -> None:
        with self._lock:
            while self._jobs:
                self._jobs.pop().cancel()


@contextmanager
def _serve(site: Site) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self._send("text/html", site.page())

        def do_POST(self) -> None:
            if (step := self.path[1:]) not in (*site.buttons, "tool"):
                return self.send_error(404)
            form = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            return self._send("application/json", json.dumps(site.answer(step, form)))

        def _send(self, media_type: str, body: str) -> None:
            self.send_response(200)
            self.send_header("Content-Type", f"{media_type}; charset=utf-8")
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
            site.close()


class SiteTarget:
    def __init__(self, site: Site, url: str) -> None:
        self._site = site
        self._url = url

    def by_clicks(self, visit: "Callable[[str], Page]", arguments: Mapping[str, Any]) -> None:
        page = visit(self._url)
        for name, value in arguments.items():
            page.get_by_label(name, exact=True).fill(str(value))
        for step, label in self._site.buttons.items():
            page.get_by_role("button", name=label).click()
            page.locator(f'output[title="{step}"]').wait_for()

    def by_tools(self, visit: Callable[[str], Agent], arguments: Mapping[str, Any]) -> None:
        visit(self._url).call(self._site.plan.tools[0].name, arguments)

    def trace_of(self, result: Any) -> str | None:
        return result.get("trace_id") if isinstance(result, dict) else None

    def record(self) -> Record:
        return self._site.record()


class SiteAdapter:
    def __init__(self, site: type[Site]) -> None:
        self._site = site

    def plan(self) -> Plan:
        return self._site.plan

    def release(self) -> str:
        source = str(sys.modules[self._site.__module__].__file__)
        return digest_of([self._site.__name__, digest_files(_PAGE, __file__, source)])

    @contextmanager
    def launch(self, seed: str) -> Iterator[SiteTarget]:
        site = self._site()
        with _serve(site) as url:
            yield SiteTarget(site, url)
