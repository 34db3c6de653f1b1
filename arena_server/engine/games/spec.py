"""What any process needs in order to load a game."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

from arena_server.engine.games.foreign.game import load as load_foreign
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.sandbox.calls import Sandbox
from arena_server.engine.state import Game


@dataclass(frozen=True)
class GameSpec:
    """`source` is a JavaScript file's text, or with `foreign` a checked name such as `openspiel:chess`."""

    source: str
    foreign: bool = False

    @cached_property
    def code_hash(self) -> str:
        return hashlib.sha256(self.source.encode()).hexdigest()

    def load(self, sandbox: Sandbox) -> Game:
        if self.foreign:
            return load_foreign(self.source)
        return JavaScriptGame.load(sandbox, self.source)
