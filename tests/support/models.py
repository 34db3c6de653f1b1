"""A stand-in for a language model's endpoint, on loopback. It speaks each provider's dialect and has no model in it.

Its replies and error bodies follow those of Ollama 0.24, whose two APIs test_real_model.py calls for real. Those of
the hosted providers follow their documentation, and have not been compared with a real endpoint's.
"""

import json
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-stand-in-4f9a1c77e2b05d36"
KEY_VARIABLE = "ARENA_TEST_MODEL_KEY"
MODEL_ID = "stand-in-1"
RESOLVED_ID = "stand-in-1-20260101"
OLLAMAS_APIS = ("ollama", "openai")
PROVIDERS = (*OLLAMAS_APIS, "anthropic", "gemini")
_BASES = {"ollama": "", "openai": "/v1", "anthropic": "/v1", "gemini": "/v1beta"}
_ROUTES = {"/api/chat": "ollama", "/messages": "anthropic", ":generateContent": "gemini"}


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def provider(self):
        return next((provider for route, provider in _ROUTES.items() if route in self.path), "openai")

    @property
    def key(self):
        header = {"anthropic": "x-api-key", "gemini": "x-goog-api-key"}.get(self.provider)
        return self.headers.get(header) if header else self.headers.get("Authorization", "").partition("Bearer ")[2]

    @property
    def prompt(self):
        if self.provider == "gemini":
            return "\n".join(
                one["parts"][0]["text"] for one in (self.body["systemInstruction"], *self.body["contents"])
            )
        system = [self.body["system"]] if self.provider == "anthropic" else []
        return "\n".join([*system, *(message["content"] for message in self.body["messages"])])

    @property
    def form(self):
        """The schema, "json" or None."""
        if self.provider == "anthropic":
            return self.body.get("output_config", {}).get("format", {}).get("schema")
        if self.provider == "gemini":
            return self.sampling.get("responseJsonSchema", "json" if "responseMimeType" in self.sampling else None)
        form = self.body.get("response_format")
        if form is None:
            return self.body.get("format")
        return "json" if form["type"] == "json_object" else form["json_schema"]["schema"]

    @property
    def sampling(self):
        return self.body.get("generationConfig", self.body.get("options", self.body))

    @property
    def legal_actions(self):
        """As a model would find them, in the prompt."""
        return json.loads(self.prompt.rpartition("Your legal actions")[2].split("\n")[1])


class _Exchange(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        stand_in = self.server.stand_in
        stand_in.connections.append(self.connection)
        self.protocol_version = "HTTP/1.1" if stand_in.keeps_connections else "HTTP/1.0"
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        stand_in = self.server.stand_in
        self.close_connection = True  # Unless a whole reply is sent.
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.asked = Request(self.path, dict(self.headers), body)
        with stand_in.lock:
            stand_in.requests.append(self.asked)
            behave = stand_in.script.pop(0) if stand_in.script else stand_in.otherwise
        behave(self)

    def send(self, status, body, headers=None):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.begin(status, {"Content-Length": len(body), **(headers or {})})
        self.wfile.write(body)
        self.close_connection = not self.server.stand_in.keeps_connections

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


class StandIn:
    """Each request takes the next behaviour of `script`, and then `otherwise`."""

    def __init__(self, tls=None, *, keeps_connections=False):
        self.keeps_connections = keeps_connections
        self.connections = []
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
        for connection in self.connections if self.keeps_connections else ():
            with suppress(OSError):  # Left open, it would answer for the next stand-in that gets this port.
                connection.shutdown(socket.SHUT_RDWR)

    def url(self, provider):
        return self.origin + _BASES[provider]

    def table(self, name, provider="openai", **settings):
        """This endpoint's entry in a file of models."""
        settings = {"provider": provider, "url": self.url(provider), "model": MODEL_ID, **settings}
        return f"[{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())


def reply_of(provider, content, ending="whole"):
    """It took 100 tokens in, 60 of them cached, and 30 out, 20 of them reasoning. Ollama gives only the totals."""
    message = {"role": "assistant", "content": content}
    if provider == "ollama":
        reason = {"whole": "stop", "cut": "length"}[ending]
        counts = {"prompt_eval_count": 100, "eval_count": 30}
        return {"model": RESOLVED_ID, "message": message, "done": True, "done_reason": reason, **counts}
    if provider == "openai":
        reason = {"whole": "stop", "cut": "length", "refused": "content_filter"}[ending]
        usage = {"prompt_tokens": 100, "completion_tokens": 30, "total_tokens": 130}
        usage |= {"prompt_tokens_details": {"cached_tokens": 60}, "completion_tokens_details": {"reasoning_tokens": 20}}
        about = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": RESOLVED_ID}
        return {**about, "choices": [{"index": 0, "message": message, "finish_reason": reason}], "usage": usage}
    thought = '{"action": "only a thought"}'
    if provider == "anthropic":
        reason = {"whole": "end_turn", "cut": "max_tokens", "refused": "refusal"}[ending]
        usage = {"input_tokens": 25, "cache_creation_input_tokens": 15, "cache_read_input_tokens": 60}
        usage |= {"output_tokens": 30, "output_tokens_details": {"thinking_tokens": 20}}
        blocks = [{"type": "thinking", "thinking": thought, "signature": "c2ln"}]
        blocks += [{"type": "text", "text": content}] if content else []
        about = {"id": "msg_1", "type": "message", "role": "assistant", "model": RESOLVED_ID}
        return {**about, "content": blocks, "stop_reason": reason, "stop_sequence": None, "usage": usage}
    reason = {"whole": "STOP", "cut": "MAX_TOKENS", "refused": "SAFETY"}[ending]
    usage = {"promptTokenCount": 100, "cachedContentTokenCount": 60, "totalTokenCount": 130}
    usage |= {"candidatesTokenCount": 10, "thoughtsTokenCount": 20}
    parts = [{"text": thought, "thought": True}, {"text": content}]
    candidate = {"finishReason": reason, "index": 0} | (
        {"content": {"role": "model", "parts": parts}} if content else {}
    )
    return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": RESOLVED_ID}


def says(content, ending="whole"):
    """A dict is sent as its JSON."""
    content = json.dumps(content) if isinstance(content, dict) else content
    return lambda exchange: exchange.send(200, reply_of(exchange.asked.provider, content, ending))


def plays(index=0, rationale="The stand-in's reason", confidence=4):
    def behave(exchange):
        action = exchange.asked.legal_actions[index]
        says({"rationale": rationale, "action": action, "confidence": confidence})(exchange)

    return behave


def fails(status, message="It failed", headers=None):
    """The body also repeats the credentials and the prompt, as a careless endpoint's does."""

    def behave(exchange):
        asked = exchange.asked
        echo = f"{asked.key or asked.headers.get('Authorization')} {exchange.path} {asked.prompt}"
        error = message if asked.provider == "ollama" else {"message": message, "type": "error"}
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
