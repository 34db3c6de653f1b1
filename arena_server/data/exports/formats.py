"""What an export is asked for: its format, its container and its filter."""

from dataclasses import dataclass
from typing import Literal, get_args

from arena_server.data.store.episodes import EpisodeFilter
from arena_server.errors import ArenaError

Format = Literal["jsonl", "parquet", "minari", "chat"]
Container = Literal["file", "gzip", "folder", "zip"]

FORMATS: tuple[Format, ...] = get_args(Format)


@dataclass(frozen=True)
class ExportSpec:
    format: Format
    container: Container
    wanted: EpisodeFilter


def parse_format(text: str) -> Format:
    if text not in FORMATS:
        raise ArenaError("invalid_arguments", f"format must be one of {', '.join(FORMATS)}, not {text!r:.40}.")
    return text
