"""What a helper process and its parent send each other: messages of a kind, a length and a payload.

The parent sends a CALL. The helper answers with any number of PROGRESS and OUTPUT messages, and then with one of the
other kinds. OUTPUT is raw bytes and the rest is JSON, so a helper that was taken over cannot run code in its parent.
"""

import struct
from collections.abc import Sequence
from typing import IO, Any, NotRequired, TypedDict

import orjson

from arena_server import limits

CALL, PROGRESS, OUTPUT, RESULT, ARENA_ERROR, GAME_ERROR, FAILURE = range(7)
Message = tuple[int, Any]

OUT_OF_MEMORY = 12  # An exit status, since a process without memory may be unable to write a message.

_HEADER = struct.Struct("!BI")
_LONGEST_PAYLOAD_BYTES = 256 * limits.MIB


class Settings(TypedDict, total=False):
    """A helper's limits and surroundings."""

    niceness: int
    address_space_bytes: int
    memory_bytes: int  # Writable memory, which unlike the address space leaves out libraries' code.
    filtered: bool  # It can read files, but cannot write them, make a socket or start a process.
    fixed_hashes: bool  # A set of strings has the same order in every such process.
    variables: Sequence[str]  # Patterns of the environment variables that it inherits, besides Python's own.
    may_log: bool  # Otherwise what it prints is dropped: native engines print states, which are secrets, on failure.
    scratch: str  # A folder that it removes if its parent dies.


class Request(TypedDict):
    function: str  # As `module:name`.
    arguments: NotRequired[Sequence[Any]]
    keywords: NotRequired[dict[str, Any]]
    wants_progress: NotRequired[bool]  # The function is passed `progress`, whose arguments are sent back.
    block_bytes: NotRequired[int]  # The function is passed a file, `output`, which is sent back in blocks of this size.


def encode(kind: int, value: Any) -> bytes:
    payload = value if kind == OUTPUT else orjson.dumps(value, _as_builtin, orjson.OPT_NON_STR_KEYS)
    return b"".join([_HEADER.pack(kind, len(payload)), payload])


def read(stream: IO[bytes]) -> Message:
    """Raises ConnectionError once the other side has gone."""
    if len(header := stream.read(_HEADER.size)) < _HEADER.size:
        raise ConnectionError
    kind, size = _HEADER.unpack(header)
    if size > _LONGEST_PAYLOAD_BYTES or len(payload := stream.read(size)) < size:
        raise ConnectionError
    return kind, payload if kind == OUTPUT else orjson.loads(payload)


def _as_builtin(value: Any) -> Any:
    """orjson refuses named tuples and NumPy's floats."""
    return list(value) if isinstance(value, tuple) else float(value)
