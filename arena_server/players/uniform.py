"""The `random` seat. Its choices may be secrets, such as where its ships lie, so they come from the match's cipher."""

from collections.abc import Sequence

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms

from arena_server.games import seeds

# The game's own draws use the streams from 0 up, one for each step.
_FIRST_STREAM = 2**31
_WORDS_PER_BLOCK = 16


def uniform_choice(seed: str, place: int, turn: int, actions: Sequence[str]) -> str:
    """`place` counts among the seats that move in this turn. The prelude's bulk.js makes the same choice."""
    block, within = divmod(turn, _WORDS_PER_BLOCK)
    counter_and_nonce = block.to_bytes(4, "little") + (_FIRST_STREAM + place).to_bytes(12, "little")
    cipher = Cipher(algorithms.ChaCha20(bytes.fromhex(seeds.chance_key(seed)), counter_and_nonce), None)
    word = int.from_bytes(cipher.encryptor().update(bytes(4 * within + 4))[-4:], "little")
    return actions[word * len(actions) >> 32]
