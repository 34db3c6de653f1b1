"""An analysis as a file, in the form that the file's name asks for."""

import json
from collections.abc import Callable
from typing import Any

from arena_server.data.analysis.plot import as_svg
from arena_server.data.analysis.report import Report


def as_json(report: Report) -> bytes:
    return json.dumps(report).encode() + b"\n"


def as_parquet(report: Report) -> bytes:
    """A row for each decision. Inputs are JSON text, as in an export."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    kinds = {
        **dict.fromkeys(("index", "turn", "seat", "revision", "game"), pa.int32()),
        **dict.fromkeys(("regret", "regret_low", "regret_high", "value"), pa.float64()),
        "blunder": pa.bool_(),
    }
    rows, sink = report["decisions"], pa.BufferOutputStream()
    columns = {name: pa.array([_cell(row, name) for row in rows], kinds.get(name, pa.string())) for name in rows[0]}
    pq.write_table(pa.table(columns), sink, compression="zstd")
    return bytes(sink.getvalue())


def _cell(row: dict[str, Any], name: str) -> Any:
    return json.dumps(row[name]) if name in ("input", "best_input") and row[name] is not None else row[name]


BY_SUFFIX: dict[str, Callable[[Report], bytes]] = {".json": as_json, ".parquet": as_parquet, ".svg": as_svg}
