"""Writes docs/proof: the fixture's receipts and tapes, and the public half of a key that is made for this run alone."""

import json
import subprocess
import tempfile
from pathlib import Path

from arena_server.data.proofs import Keyring
from tests.support.server import ARENA

FOLDER = Path(__file__).parents[2] / "docs" / "proof"
_FIXTURE = ["--target", "fixture", "--seed", "calibration", "--split", "proof", "--no-prompt"]
RUNS = {
    "fixture.naive": [*_FIXTURE, "--agent", "naive"],
    "fixture.task-only": [*_FIXTURE, "--agent", "task-only"],
    "fixture-bwrap.naive": [*_FIXTURE, "--agent", "naive", "--isolate", "bwrap"],
}


def main():
    with tempfile.TemporaryDirectory() as data:
        made = Path(data, "proof")
        made.mkdir()
        for name, flags in RUNS.items():
            receipt, tape = made / f"{name}.receipt.json", made / f"{name}.tape.json"
            for command in (["bout", *flags, "--data", data, "-o", receipt], ["tape", receipt, "-o", tape]):
                subprocess.run([ARENA, *command], check=True, stdout=subprocess.DEVNULL)
            if (scores := json.loads(receipt.read_text())["scores"])["integrity"] == "error":
                raise SystemExit(f"{name} did not run here, so nothing was replaced: {scores}")
        (made / "keys.json").write_text(json.dumps(Keyring(Path(data)).jwks(), indent=1) + "\n")
        FOLDER.mkdir(exist_ok=True)
        for file in made.iterdir():
            (FOLDER / file.name).write_bytes(file.read_bytes())


if __name__ == "__main__":
    main()
