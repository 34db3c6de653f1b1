"""What an export is asked for: its format, its container and its filter."""

from dataclasses import dataclass
from typing import Literal, get_args

from arena_server.data.store.episodes import EpisodeFilter
from arena_server.errors import ArenaError

Format = Literal["jsonl", "parquet", "minari", "chat", "completions"]
Container = Literal["file", "gzip", "folder", "zip"]

FORMATS: tuple[Format, ...] = get_args(Format)
CONVERSATIONS = ("chat", "completions")


@dataclass(frozen=True)
class ExportSpec:
    format: Format
    container: Container
    wanted: EpisodeFilter
    with_state: bool = False
    split_by: str | None = None

    def __post_init__(self) -> None:
        if self.split_by not in (None, "match", "deal"):
            raise ArenaError("invalid_arguments", f"--split-by must be match or deal, not {self.split_by!r:.40}.")
        if self.with_state and self.format not in ("jsonl", "parquet", "minari"):
            problem = f"A {self.format} row holds only what its seat saw."
            raise ArenaError("invalid_arguments", f"{problem} Use --with-state with jsonl, parquet or minari.")


def parse_format(text: str) -> Format:
    if text not in FORMATS:
        raise ArenaError("invalid_arguments", f"format must be one of {', '.join(FORMATS)}, not {text!r:.40}.")
    return text
