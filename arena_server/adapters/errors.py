"""The adapters' errors. Each takes one argument, which is how vector environments raise them again in the parent."""

from arena_server.engine.sandbox.calls import GameError
from arena_server.errors import ArenaError, ErrorCode


class _AdapterError(ArenaError):
    code: ErrorCode = "invalid_arguments"

    def __init__(self, message: object) -> None:
        super().__init__(self.code, str(message))


class EncodingError(_AdapterError, ValueError):
    """An action or an observation does not fit the codec."""


class IllegalActionError(_AdapterError, ValueError):
    """The environment is as it was before the step."""

    code = "illegal_action"


class UsageError(_AdapterError, ValueError):
    pass


class BrokenGameError(_AdapterError):
    code = "game_error"

    @classmethod
    def of(cls, error: GameError) -> _AdapterError:
        if error.kind == "unlisted":
            return UsageError(f"This game {error.problem}, so its moves cannot be numbered. Play it with the client.")
        return cls(f"The game is at fault: {error}. `arena validate` shows how to repair it.")
