"""A game's actions as indices and its observations as vectors."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from arena_server.adapters.errors import EncodingError, UsageError
from arena_server.adapters.inference import infer_layout
from arena_server.adapters.layout import Layout, LayoutEncoder, Vector
from arena_server.adapters.sampling import in_natural_order, sample
from arena_server.adapters.supplied import FUNCTION, SuppliedEncoder, supplies_encoding
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.move_validation import seat_count
from arena_server.engine.sandbox.calls import Program, Sandbox
from arena_server.engine.sandbox.own_worker import OwnWorker
from arena_server.engine.source.purity import are_pure
from arena_server.engine.state import Game

_EFFORT_TO_INFER = 5000
_EFFORT_TO_CHECK = 1000
_MASK_SLOTS_REMEMBERED = 2**17


class _Saved(BaseModel):
    model_config = ConfigDict(strict=True)

    codec_version: Literal[1]
    players: int
    actions: list[str] = Field(min_length=1)
    size: int
    layout: Layout | None = None
    # The game's whole source, so that a later edit of its `encode_observation` cannot change what a policy is fed.
    source: str | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.layout is None) == (self.source is None) or len(set(self.actions)) < len(self.actions):
            raise ValueError("it needs distinct actions, and either a layout or a source")
        return self


class Codec:
    def __init__(self, actions: Sequence[str], encoder: LayoutEncoder | SuppliedEncoder, players: int) -> None:
        self.actions = list(actions)
        self.players = players
        self.size = encoder.size
        self._indices = {action: index for index, action in enumerate(actions)}
        self._encoder = encoder
        self._masks: dict[tuple[str, ...], bytes] = {}

    def __repr__(self) -> str:
        return f"<Codec of {len(self.actions)} actions and {self.size} numbers, for {self.players} players>"

    @classmethod
    def of(cls, game: Game, players: int) -> Self:
        """A supplied encoding goes on running in the game's sandbox."""
        seat_count(game.meta, players)
        supplier = game if isinstance(game, JavaScriptGame) and supplies_encoding(game.sandbox, game.program) else None
        played = sample(game, players, _EFFORT_TO_CHECK if supplier and game.meta.actions else _EFFORT_TO_INFER)
        actions = game.meta.actions or in_natural_order(played.actions)
        encoder: LayoutEncoder | SuppliedEncoder
        if supplier:
            observations = [observation for _, observation in played.observations]
            encoder = SuppliedEncoder.tried_on(supplier.sandbox, supplier.program, observations)
        else:
            encoder = LayoutEncoder(infer_layout(played.observations, played.playouts, actions))
        codec = cls(actions, encoder, players)
        codec.mask(sorted(played.actions))  # An incomplete `meta.actions` fails now, and not hours into training.
        return codec

    def index(self, action: str) -> int:
        try:
            return self._indices[action]
        except KeyError:
            problem = f"The action {action!r:.80} is not among the codec's {len(self.actions)}"
            raise EncodingError(f"{problem}. List every action id in the game's meta.actions.") from None

    def mask(self, legal: Iterable[str]) -> NDArray[np.int8]:
        """int8, which Gymnasium's `sample(mask)` insists on."""
        return np.frombuffer(bytearray(self._packed_mask(tuple(legal))), np.int8)

    def _packed_mask(self, legal: tuple[str, ...]) -> bytes:
        if (known := self._masks.get(legal)) is None:
            mask = bytearray(len(self.actions))
            for action in legal:
                mask[self.index(action)] = 1
            if len(self._masks) * len(mask) > _MASK_SLOTS_REMEMBERED:
                self._masks.clear()
            known = self._masks[legal] = bytes(mask)
        return known

    def encode(self, observation: Any) -> Vector:
        return self._encoder.encode(observation)

    def packed(self, text: str) -> bytes:
        """The bytes of the vector, for an observation in JSON."""
        return self._encoder.packed(text)

    def for_engine(self) -> dict[str, Any]:
        """The encoding, as encoding.js takes it."""
        if isinstance(self._encoder, LayoutEncoder):
            return {"size": self.size, "layout": self._encoder.layout.model_dump()}
        source = self._encoder.program.source
        return {"size": self.size, "source": source, "pure": are_pure(source, FUNCTION)}

    def running_in(self, sandbox: Sandbox) -> "Codec":
        if isinstance(self._encoder, LayoutEncoder):
            return self
        return Codec(self.actions, replace(self._encoder, sandbox=sandbox), self.players)

    def to_json(self) -> str:
        encoder = self._encoder
        how = {"layout": encoder.layout} if isinstance(encoder, LayoutEncoder) else {"source": encoder.program.source}
        saved = {"codec_version": 1, "players": self.players, "actions": self.actions, "size": self.size, **how}
        return _Saved.model_validate(saved).model_dump_json(exclude_defaults=True)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        try:
            saved = _Saved.model_validate_json(text)
        except ValidationError as invalid:
            first = invalid.errors()[0]
            problem = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
            raise UsageError(f"This is not a codec that this version of arena-server saved ({problem}).") from None
        if saved.layout is None:
            supplied = SuppliedEncoder(OwnWorker(), Program(saved.source or ""), saved.size)
            return cls(saved.actions, supplied, saved.players)
        encoder = LayoutEncoder(saved.layout)
        if encoder.size != saved.size:
            raise UsageError(f"This codec was edited: its layout takes {encoder.size} numbers, not {saved.size}.")
        return cls(saved.actions, encoder, saved.players)

    def save(self, path: str | PathLike[str]) -> None:
        Path(path).write_text(self.to_json() + "\n", "utf-8")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        return cls.from_json(Path(path).read_bytes())
