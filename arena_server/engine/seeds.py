"""A match's secret seed and all that is derived from it. Stored episodes depend on every byte of this."""

import hashlib
import re
import secrets

# The letter keeps spreadsheets and pandas from reading a seed as a number.
_EXPORTED_SEED = re.compile(r"s[0-9a-f]{32}")


def new_seed() -> str:
    return "s" + secrets.token_hex(16)


def chosen_seed(choice: int | str) -> str:
    """An exported seed stands for itself. Any other text, or an integer's digits, is hashed into one."""
    text = str(choice)
    return text if _EXPORTED_SEED.fullmatch(text) else "s" + derive(text, "chosen").hex()[:32]


def derive(seed: str, purpose: str) -> bytes:
    return hashlib.sha256(f"arena/{purpose}/{seed}".encode()).digest()


def chance_key(seed: str) -> str:
    return derive(seed, "random").hex()


def init_argument(seed: str) -> int:
    return int.from_bytes(derive(seed, "init")[:4]) >> 1


def new_token(prefix: str) -> str:
    """128 unguessable bits. The letter in front keeps data tools from reading it as a number."""
    return prefix + secrets.token_hex(16)
