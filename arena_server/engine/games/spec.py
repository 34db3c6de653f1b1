"""What any process needs in order to load a game."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

from arena_server.engine.games.foreign.game import ForeignGame
from arena_server.engine.games.foreign.game import load as load_foreign
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.meta import Meta
from arena_server.engine.sandbox.calls import Program, Sandbox
from arena_server.engine.state import Game


@dataclass(frozen=True)
class GameSpec:
    """`source` is a JavaScript file's text, or with `foreign` a checked name such as `openspiel:chess`."""

    source: str
    foreign: bool = False
    trusted: bool = field(default=False, compare=False)  # As in `JavaScriptGame`.

    @cached_property
    def code_hash(self) -> str:
        return hashlib.sha256(self.source.encode()).hexdigest()

    def load(self, sandbox: Sandbox, meta: Meta | None = None) -> Game:
        """With a `meta` that was stored, none of the game's code runs."""
        if self.foreign:
            return ForeignGame(self.source, meta) if meta else load_foreign(self.source)
        if meta:
            return JavaScriptGame(sandbox, Program(self.source), meta, self.trusted)
        return JavaScriptGame.load(sandbox, self.source, trusted=self.trusted)
