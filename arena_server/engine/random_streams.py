"""A match's keyed streams of chance, as the prelude's random.js makes them."""

import struct
from functools import lru_cache

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms

from arena_server.engine import seeds

WORD_RANGE = 2**32
WORDS_PER_BLOCK = 16
_BLOCK = struct.Struct(f"<{WORDS_PER_BLOCK}I")


@lru_cache(maxsize=64)
def block_of(seed: str, stream: int, counter: int = 0) -> tuple[int, ...]:
    """One ChaCha20 block's words."""
    counter_and_nonce = (stream << 32 | counter).to_bytes(16, "little")
    cipher = Cipher(algorithms.ChaCha20(bytes.fromhex(seeds.chance_key(seed)), counter_and_nonce), None)
    return _BLOCK.unpack(cipher.encryptor().update(bytes(_BLOCK.size)))
