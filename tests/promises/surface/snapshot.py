"""The committed description of the surface: a file for each part, and a line for each name."""

import json
from pathlib import Path

from tests.promises.surface.compare import breaks

FOLDER = Path(__file__).parents[1] / "snapshot"


def read(part, folder=FOLDER):
    file = folder / f"{part}.json"
    return json.loads(file.read_text()) if file.exists() else {}


def extend(parts, folder=FOLDER):
    """Writes all of `parts`, or, if that would drop or narrow anything, none."""
    promised = sorted(file.stem for file in folder.glob("*.json"))
    if broken := [line for part in promised for line in breaks(read(part, folder), parts.get(part, {}))]:
        raise SystemExit("\n".join([*broken, "Programs rely on these. Put them back. Nothing was written."]))
    folder.mkdir(exist_ok=True)
    for part, names in parts.items():
        lines = (json.dumps({name: facts}, ensure_ascii=False)[1:-1] for name, facts in sorted(names.items()))
        (folder / f"{part}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
