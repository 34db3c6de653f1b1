"""A match's keyed streams of chance, as the prelude's random.js makes them."""

import struct
from collections.abc import Sequence
from functools import lru_cache

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms

from arena_server.engine import seeds

# The game's own draws use the streams from 0 up, one for each step.
_FIRST_SEAT_STREAM = 2**31

WORD_RANGE = 2**32
WORDS_PER_BLOCK = 16
_BLOCK = struct.Struct(f"<{WORDS_PER_BLOCK}I")


@lru_cache(maxsize=64)
def block_of(seed: str, stream: int, counter: int = 0) -> tuple[int, ...]:
    """One ChaCha20 block's words."""
    counter_and_nonce = (stream << 32 | counter).to_bytes(16, "little")
    cipher = Cipher(algorithms.ChaCha20(bytes.fromhex(seeds.chance_key(seed)), counter_and_nonce), None)
    return _BLOCK.unpack(cipher.encryptor().update(bytes(_BLOCK.size)))


def uniform_choice(seed: str, place: int, turn: int, actions: Sequence[str]) -> str:
    """The `random` seat's. It may be a secret, such as where its ships lie, so it comes from the match's cipher.

    `place` counts among the seats that move in this turn. The prelude's random.js makes the same choice.
    """
    counter, within = divmod(turn, WORDS_PER_BLOCK)
    return actions[block_of(seed, _FIRST_SEAT_STREAM + place, counter)[within] * len(actions) >> 32]
