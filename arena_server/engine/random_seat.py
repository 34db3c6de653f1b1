"""The `random` seat. Its choices may be secrets, such as where its ships lie, so they come from the match's cipher."""

from collections.abc import Sequence

from arena_server.engine.random_streams import WORDS_PER_BLOCK, block_of

# The game's own draws use the streams from 0 up, one for each step.
_FIRST_STREAM = 2**31


def uniform_choice(seed: str, place: int, turn: int, actions: Sequence[str]) -> str:
    """`place` counts among the seats that move in this turn. The prelude's bulk.js makes the same choice."""
    counter, within = divmod(turn, WORDS_PER_BLOCK)
    return actions[block_of(seed, _FIRST_STREAM + place, counter)[within] * len(actions) >> 32]
