"""How much work one solution may take, and the refusals of games that cannot be solved."""

from collections.abc import Callable
from dataclasses import dataclass

from arena_server.engine.processes.cpu_budget import CpuBudget
from arena_server.errors import ArenaError

NODES = 1_000_000
SECONDS = 600.0
TARGET = 0.001

Progress = Callable[[str, float], None]


class TooLargeError(ArenaError):
    """The count that was passed depends on the game alone."""

    def __init__(self, reason: str) -> None:
        super().__init__("too_large", f"This game is too large to solve: {reason}.")


class OutOfTimeError(ArenaError):
    """A faster machine may get further."""

    def __init__(self, seconds: float) -> None:
        super().__init__("unavailable", f"This game's tree could not be walked within {seconds:g} s of CPU time.")


def unsolvable(reason: str) -> ArenaError:
    return ArenaError("invalid_arguments", f"This game cannot be solved: {reason}.")


def no_progress(_stage: str, _fraction: float) -> None:
    pass


@dataclass
class Budget:
    nodes: int = NODES
    seconds: float = SECONDS  # Of CPU time.
    progress: Progress = no_progress
    # Of the game's functions. Only draws that mostly give the same outcome come near the default, of 20 for each node.
    calls: int | None = None

    def __post_init__(self) -> None:
        self._cpu = CpuBudget(self.seconds)

    @property
    def seconds_left(self) -> float:
        return self._cpu.seconds_left

    def check_time(self) -> None:
        if self.seconds_left <= 0:
            raise OutOfTimeError(self.seconds)

    def check_calls(self, calls: int) -> None:
        if calls > (most := self.calls or 100_000 + 20 * self.nodes):
            raise TooLargeError(f"following all its moves and draws takes more than {most:,} calls")

    def check_nodes(self, nodes: int) -> None:
        if nodes > self.nodes:
            raise TooLargeError(f"its tree has more than {self.nodes:,} nodes")
