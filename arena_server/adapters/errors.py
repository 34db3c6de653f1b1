"""The adapters' errors. Each takes one argument, which is how vector environments raise them again in the parent."""

from arena_server.engine.sandbox.calls import GameError
from arena_server.errors import ArenaError


class EncodingError(ArenaError, ValueError):
    """An action or an observation does not fit the codec."""

    def __init__(self, message: object) -> None:
        super().__init__("invalid_arguments", str(message))


class IllegalActionError(ArenaError, ValueError):
    """The environment is as it was before the step."""

    def __init__(self, message: object) -> None:
        super().__init__("illegal_action", str(message))


class UsageError(ArenaError, ValueError):
    def __init__(self, message: object) -> None:
        super().__init__("invalid_arguments", str(message))


class BrokenGameError(ArenaError):
    def __init__(self, message: object) -> None:
        super().__init__("game_error", str(message))

    @classmethod
    def of(cls, error: GameError) -> "BrokenGameError":
        return cls(f"The game is at fault: {error}. `arena validate` shows how to repair it.")
