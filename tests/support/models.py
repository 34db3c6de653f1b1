"""A stand-in for a language model's endpoint, on loopback. It speaks both providers' dialects and has no model in it.

Its replies and error bodies follow those of Ollama 0.24, whose two APIs test_real_model.py calls for real.
"""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-stand-in-4f9a1c77e2b05d36"
KEY_VARIABLE = "ARENA_TEST_MODEL_KEY"
MODEL_ID = "stand-in-1"
PROVIDERS = ("ollama", "openai")


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def prompt(self):
        return "\n".join(message["content"] for message in self.body["messages"])

    @property
    def form(self):
        """The schema, "json" or None."""
        form = self.body.get("response_format")
        if form is None:
            return self.body.get("format")
        return "json" if form["type"] == "json_object" else form["json_schema"]["schema"]

    @property
    def sampling(self):
        return self.body.get("options", self.body)

    @property
    def legal_actions(self):
        """As a model would find them, in the prompt."""
        return json.loads(self.prompt.rpartition("Your legal actions")[2].split("\n")[1])


class _Exchange(BaseHTTPRequestHandler):
    def do_POST(self):
        stand_in = self.server.stand_in
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.asked = Request(self.path, dict(self.headers), body)
        with stand_in.lock:
            stand_in.requests.append(self.asked)
            behave = stand_in.script.pop(0) if stand_in.script else stand_in.otherwise
        with suppress(ConnectionError):
            behave(self)

    def send(self, status, body, headers=None):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.begin(status, {"Content-Length": len(body), **(headers or {})})
        self.wfile.write(body)

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    @property
    def is_native(self):
        return "/api/chat" in self.path

    def log_message(self, *_):
        pass


class StandIn:
    """Each request takes the next behaviour of `script`, and then `otherwise`."""

    def __init__(self, tls=None):
        self.requests = []
        self.script = []
        self.otherwise = plays()
        self.lock = threading.Lock()
        self.released = threading.Event()
        self.hung_up = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Exchange)
        self._server.stand_in = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()

    def url(self, provider):
        return self.origin + ("/v1" if provider == "openai" else "")

    def table(self, name, provider="openai", **settings):
        """This endpoint's entry in a file of models."""
        settings = {"provider": provider, "url": self.url(provider), "model": MODEL_ID, **settings}
        return f"[{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())


def says(content):
    """A dict is sent as its JSON."""

    def behave(exchange):
        message = {"role": "assistant", "content": json.dumps(content) if isinstance(content, dict) else content}
        native = {"message": message, "done": True, "done_reason": "stop"}
        compatible = {"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}
        exchange.send(200, native if exchange.is_native else compatible)

    return behave


def plays(index=0, rationale="The stand-in's reason", confidence=4):
    def behave(exchange):
        action = exchange.asked.legal_actions[index]
        says({"rationale": rationale, "action": action, "confidence": confidence})(exchange)

    return behave


def fails(status, message="It failed", headers=None):
    """The body also repeats the credentials and the prompt, as a careless endpoint's does."""

    def behave(exchange):
        echo = f"{exchange.asked.headers.get('Authorization')} {exchange.path} {exchange.asked.prompt}"
        error = message if exchange.is_native else {"message": message, "type": "error"}
        exchange.send(status, {"error": error, "input": echo}, headers)

    return behave


def sends(body, headers=None):
    return lambda exchange: exchange.send(200, body, headers)


def hangs(exchange):
    """Says nothing until `released`, and then plays."""
    exchange.server.stand_in.released.wait()
    plays()(exchange)


def trickles(exchange):
    """Never lets a socket time out, and never ends."""
    stand_in = exchange.server.stand_in
    exchange.begin(200, {})
    try:
        while not stand_in.released.wait(0.01):
            exchange.wfile.write(b" ")
    except ConnectionError:
        stand_in.hung_up.set()


def floods(status):
    def behave(exchange):
        exchange.begin(status, {})
        while not exchange.server.stand_in.released.is_set():
            exchange.wfile.write(b"x" * 65536)

    return behave


def hangs_up(exchange):
    exchange.begin(200, {"Content-Length": 1000})
    exchange.wfile.write(b'{"mess')
