"""What a data folder holds."""

from pathlib import Path

from arena_server.data.proofs import Keyring

DATABASE = "arena.db"
MODELS = "models.toml"


def secret_files(data: Path) -> list[Path]:
    """Those beside the database that are there: the signing keys, the operator's token and `arena mcp`'s tables."""
    named = [Keyring(data).path, data / "operator-token", *sorted(data.glob("mcp-table-*"))]
    return [file for file in named if file.exists()]
