"""Questions that a release answered about what it had stored. They are data, so every later release gets the same."""

import gzip
import json
import shutil
import sqlite3
import tomllib
from contextlib import chdir, closing
from pathlib import Path

import arena_dataset
from arena_server.adapters import codec
from tests.support.exports import run

RELEASES = Path(__file__).with_name("releases")
THIS_RELEASE = RELEASES / tomllib.loads((RELEASES.parents[2] / "pyproject.toml").read_text())["project"]["version"]

# Wording may improve, and these times are of the asking.
_NOT_PROMISED = {"message", "summary", "seconds_left"}


def succeeds(*arguments):
    ran = run(*arguments)
    assert ran.status == 0, ran.output
    return ran


def unpack(release, folder):
    """A copy to work in, with the store in `data`. Git does not keep its files private, as the server did."""
    shutil.copytree(release, folder)
    (folder / "data" / "arena.db").write_bytes(gzip.decompress((folder / "data" / "arena.db.gz").read_bytes()))
    for name in ("arena.db", "keys/signing-keys.json"):
        (folder / "data" / name).chmod(0o600)
    return folder


def row_counts(database):
    with closing(sqlite3.connect(database)) as connection:
        names = [name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {name: connection.execute(f'SELECT count(*) FROM "{name}"').fetchone()[0] for name in names}


def answer(question, folder, server=None):
    if "request" in question:
        return _lasting(_request(server, **question["request"]))
    with chdir(folder):
        if "arena" in question:
            ran = run(*question["arena"])
            printed = {key: ran.json.get(key) for key in question.get("only", ran.json)}
            return _lasting({"status": ran.status, "printed": printed})
        if "encode" in question:
            made = codec(question["game"], question["players"])
            return {"actions": list(made.actions), "vector": made.encode(question["encode"]).tolist()}
        read = getattr(arena_dataset, question["loader"])
        return json.loads(json.dumps(list(read(question["source"], unfinished=True))))


def _request(server, path, headers, body=None):
    with closing(server.client(headers=headers)) as client:
        response = client.get(path) if body is None else client.post(path, json=body)
    lines = response.text.replace(server.url, "{server}").split("\n")
    return {"status": response.status_code, "lines": [json.loads(line) for line in lines if line]}


def _lasting(value):
    if isinstance(value, dict):
        return {key: _lasting(inner) for key, inner in value.items() if key not in _NOT_PROMISED}
    return list(map(_lasting, value)) if isinstance(value, list) else value


def changes(then, now, path="the answer"):
    """Where `now` no longer says what `then` did. It may have more keys."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            yield from changes(value, now[key], f"{path}.{key}") if key in now else [f"{path}.{key} is missing"]
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, pair in enumerate(zip(then, now, strict=True)):
            yield from changes(*pair, f"{path}[{index}]")
    elif then != now or isinstance(then, bool) != isinstance(now, bool):
        yield f"{path} was {then!r:.200}, and is {now!r:.200}"
