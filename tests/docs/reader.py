"""Someone who follows the manual: a folder to work in, a store with matches in it, and the addresses that it names."""

import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from tests.docs.manual import BLOCKS, DOCS
from tests.promises.questions import THIS_RELEASE, unpack
from tests.support.exports import run
from tests.support.games import KUHN
from tests.support.models import KEY, StandIn, plays, says
from tests.support.server import Server

_ADDRESS = re.compile(r"\b[a-z]+://[^\s'\"]+")
_LISTENS_OR_CALLS = re.compile(r"--host|--ray-address|ollama:")
_SHELL_SYNTAX = re.compile(r"\s[|<>&]+\s|[$`;*]")

_SUMS = """
from mcp.server.mcpserver import MCPServer

server = MCPServer("sums")

@server.tool()
def add(a: int, b: int) -> int:
    "Adds two numbers."
    return a + b

server.run()
"""


def arena(*arguments, status=0):
    ran = run(*arguments)
    assert ran.status == status, ran.output
    return ran


def _block(name):
    (text,) = (block.text for block in BLOCKS if str(block) == name)
    return text


class Reader(ExitStack):
    def __init__(self, request, folder, monkeypatch):
        super().__init__()
        self.fixture = request.getfixturevalue
        self._release = unpack(THIS_RELEASE, folder / "release")
        self.data = self._release / "data"
        self._ours = []
        (folder := folder / "work").mkdir()
        (folder / "docs").symlink_to(DOCS)
        monkeypatch.chdir(folder)
        monkeypatch.setenv("ARENA_DATA", str(self.data))
        for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"):
            monkeypatch.setenv(name, KEY)
        monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
        for name in ("ARENA_DATABASE", "ARENA_MODELS", "ARENA_SERVER", "ARENA_PUBLIC_URL"):
            monkeypatch.delenv(name, raising=False)

    def prepare(self, text):
        """Makes the files that `text` takes for granted, and gives it with our own addresses for the manual's."""
        for name, make in self._GIVEN.items():
            is_read = re.search(rf"(?<![\w/.-]){re.escape(name)}\b(?![.-])", text)
            if is_read and not re.search(rf"(-o|--proof|new) {re.escape(name)}", text) and not Path(name).exists():
                make(self, Path(name))
        for shown, ours in self._ADDRESSES.items():
            if shown in text:
                self._ours.append(ours(self))
                text = text.replace(shown, self._ours[-1])
        foreign = [url for url in _ADDRESS.findall(text) if not url.startswith((*self._ours, "sqlite:"))]
        assert not foreign, f"A test calls only what it has started. Give {foreign} a stand-in in reader.py."
        return text

    def type_in(self, line):
        """A comment that starts with "fails" announces exit status 1."""
        status = int(bool(re.search(r"#\s*fails", line)))
        line = re.sub(r"\s+#.*", "", line)
        assert not _LISTENS_OR_CALLS.search(line), f"This would reach beyond the test: {line}"
        assert not _SHELL_SYNTAX.search(line), f"Lines are run without a shell: {line}"
        program, *words = shlex.split(self.prepare(line))
        if program == "arena" and words[0] == "serve":
            self._serve(words[1:])
        elif program == "arena" and "--ray" not in words:  # Ray takes over the process that starts it
            assert arena(*words, status=status).output
        else:
            assert program in ("arena", "python", "curl"), f"Name this line in NOT_RUN_HERE: {line}"
            options = ["--fail", "--noproxy", "*"] if program == "curl" else []
            done = subprocess.run([program, *options, *words], capture_output=True, text=True)
            assert (done.returncode, bool(done.stdout)) == (status, True), done.stderr

    def _serve(self, words):
        """On a free port, until the block ends."""
        words = [str(Path(word).absolute()) if Path(word).exists() else word for word in words]
        server = self.enter_context(Server(self.data, *words))
        assert server.client().get("/healthz").json()["ok"]

    @cached_property
    def _postgres_url(self):
        return self.fixture("postgres").new_database()

    @cached_property
    def _signers_url(self):
        return self.enter_context(Server(self.data)).url

    _ADDRESSES = {  # noqa: RUF012
        "http://127.0.0.1:8000": lambda self: self.fixture("server").url,
        "https://arena.example": lambda self: self._signers_url,
        "postgresql://arena@db.example/arena": lambda self: self._postgres_url,
    }

    def _models(self, path):
        """The manual's own file, with a stand-in for each endpoint."""
        stand_in = self.enter_context(StandIn())
        stand_in.otherwise = lambda asked: (plays() if "Your legal actions" in asked.asked.prompt else says({}))(asked)
        for file in (path, self.data / "models.toml"):
            file.write_text(_ADDRESS.sub(stand_in.origin, _block("models.md-toml-1")))

    def _kuhn(self, path):
        arena("export", "--environment", "kuhn_poker", "-o", path)

    _GIVEN = {  # noqa: RUF012
        "games.jsonl": _kuhn,
        "games.parquet": _kuhn,
        "my_game.js": lambda self, path: path.write_text(KUHN),
        "proof.json": lambda self, path: path.write_bytes((self._release / "game.proof.json").read_bytes()),
        "server.py": lambda self, path: path.write_text(_SUMS),
        "consent.txt": lambda self, path: path.write_text("A script agrees to this."),
        "survey.toml": lambda self, path: path.write_text(_block("studies.md-toml-1")),
        "models.toml": _models,
        "llm:local": lambda self, _: Path("models.toml").exists() or self._models(Path("models.toml")),
        "DIR": lambda self, path: path.symlink_to(self.data),
    }
