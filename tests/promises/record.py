"""Writes releases/<version>: what this release stores, and its answers about it. python -m tests.promises.record"""

import argparse
import base64
import gzip
import json
import re
import shutil
import sqlite3
import sys
import tempfile
import zipfile
from contextlib import chdir, closing
from pathlib import Path
from typing import get_args
from unittest.mock import patch

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from arena_server.engine.match import EndReason
from tests.promises import interview
from tests.promises.questions import RELEASES, THIS_RELEASE, row_counts, succeeds, unpack
from tests.promises.scripted_play import GAME, ScriptedPlay
from tests.support.exports import rows_of
from tests.support.server import Server


def _use_the_product(folder):
    """Leaves the files in `folder`, and the store in a data folder beside it."""
    data = ("--data", folder.with_name("data"))
    with patch.object(Ed25519PrivateKey, "generate", lambda: Ed25519PrivateKey.from_private_bytes(bytes(32))):
        succeeds("keys", "make", *data)  # All zeros, so that nobody takes it for a secret.
    play = ScriptedPlay(data[1])
    with chdir(folder):
        shutil.copy(GAME, "game.js")
        Path("keys.json").write_text(succeeds("keys", "list", "--json", *data).stdout)
        succeeds("bout", "--target", "game", "--allow-live", "--agent", "naive", "--errand", "resign", *data)
        succeeds("bout", "--target", "fixture", "-o", "receipt.json", *data)
        succeeds("tape", "receipt.json", "-o", "tape.json")
        for name in ("games.jsonl", "games.parquet", "export.zip"):
            succeeds("export", "-o", name, *data)
        with Server(data[1]) as server:
            for name, path in (("audit", f"audits/{play.audit}"), ("game", f"games/{play.game}")):
                proof = server.client().get(f"/api/proofs/{path}").raise_for_status()
                Path(f"{name}.proof.json").write_bytes(proof.content)
    return play


def _keep_store(data, folder):
    with closing(sqlite3.connect(data / "arena.db")) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    shutil.copytree(data / "keys", folder / "data" / "keys")
    (folder / "data" / "arena.db.gz").write_bytes(gzip.compress((data / "arena.db").read_bytes(), mtime=0))


def gaps(database, archive):
    """What the scripted play has left out."""
    endings = {row.get("end_reason") for row in rows_of(archive)}
    yield from (f"The table `{name}` is empty." for name, count in row_counts(database).items() if not count)
    yield from (f"No match ended by `{reason}`." for reason in get_args(EndReason) if reason not in endings)


def _contents(file):
    if file.suffix == ".zip":
        with zipfile.ZipFile(file) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
    else:
        content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
    signed = re.findall(rb'"payload": ?"((?:[A-Za-z0-9+/]{4})+)', content)
    return content + b"".join(map(base64.b64decode, signed))


def local_paths(folder, *others):
    for file in filter(Path.is_file, folder.rglob("*")):
        content = _contents(file)
        for path in (RELEASES.parents[2], sys.prefix, Path.home(), *others):
            if f"{path}/".encode() in content:
                yield f"{file.name} names {path}."


def record(target):
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (folder := scratch / "release").mkdir()
        play = _use_the_product(folder)
        if missing := list(gaps(scratch / "data" / "arena.db", folder / "games.jsonl")):
            raise SystemExit("\n".join([*missing, "Add to scripted_play.py. Nothing was written."]))
        _keep_store(scratch / "data", folder)
        answers = interview.conduct(play, unpack(folder, scratch / "copy"))
        (folder / "answers.json.gz").write_bytes(gzip.compress(json.dumps(answers, indent=1).encode(), mtime=0))
        if named := list(local_paths(folder, scratch.parent)):
            raise SystemExit("\n".join([*named, "Nothing was written."]))
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(folder, target)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replace", action="store_true", help="Only for a version that has not been released.")
    if not parser.parse_args(arguments).replace and THIS_RELEASE.exists():
        raise SystemExit(f"{THIS_RELEASE} exists. Raise the version, or pass --replace if this one was never released.")
    record(THIS_RELEASE)
    print(f"Wrote {THIS_RELEASE}.")


if __name__ == "__main__":
    main()
