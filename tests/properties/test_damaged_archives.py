"""A damaged file gives the loader's own error, with its place, or else the very values of the whole one."""

import gzip
import io
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest.mock import patch

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import arena_dataset
from arena_dataset import DatasetError, episodes, load, transitions
from arena_server.checks.paths import edited, nodes
from arena_server.data.exports.parquet import write_parquet
from tests.loader.matches import EXPECTED, WIN
from tests.properties.support import chunked, examples

LINES = WIN.splitlines()
ROWS = list(map(json.loads, LINES))
# Every place but those that may hold anything.
PLACES = [(number, path) for number, row in enumerate(ROWS) for path, _ in nodes(row) if "observation" not in str(path)]
ODD_VALUES = ["null", "true", "-1", "7", "0.5", "1e999", "9" * 400, '""', '"\\ud800"', "[]", "[[]]", "{}", "[" * 2000]
EVERY_FILTER = {"seat": [0, 1], "player_type": "agent", "split": ["train", "validation", "test"], "unfinished": True}


def outcome(content, **options):
    try:
        return list(load(io.BytesIO(content), **options))
    except DatasetError as error:
        return re.match(r"<file>:(\d+: | row \d+: | the file is damaged)", str(error))[0]


def every_way(content, **options):
    """With orjson and without it."""
    usual = outcome(content, **options)
    with patch.object(arena_dataset, "fast_loads", None):
        assert outcome(content, **options) == usual
    return usual


def test_no_single_odd_value_changes_a_transition():
    for number, path in PLACES:
        for value in ODD_VALUES:
            line = edited(LINES[number], {path: "ODD"}).replace('"ODD"', value)
            content = "\n".join([*LINES[:number], line, *LINES[number + 1 :]]).encode()
            found = every_way(content, unfinished=True)
            assert found == EXPECTED or isinstance(found, str), (path, value)
            found = outcome(content, **EVERY_FILTER)
            assert found == EXPECTED or isinstance(found, str) or path[:1] == ("seats",), (path, value)


@pytest.mark.filterwarnings("ignore")
@examples(60)
@given(st.integers(0, 2 * len(WIN)), st.integers(0, 300), st.sampled_from([b"", b"\n", b"]", b",", b"\xff", b"\0"]))
def test_cut_bytes_read_the_same_in_every_way(start, length, filling):
    whole = WIN.encode() * 2
    content = whole[:start] + filling + whole[start + length :]
    every_way(content, skip_torn=True)
    every_way(content)
    packed = gzip.compress(whole, mtime=0)
    found = every_way(packed[: start % len(packed)] + filling + packed[start % len(packed) + length :])
    assert found == EXPECTED * 2 or isinstance(found, str) or start % len(packed) == 0


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('"rewards": [1, -1]', '"rewards": [1e999, -1]', "4: seat 0's rewards or returns are too large"),
        ('"seat": 1', '"seat": true', "3: seat is True"),
        ('"action": "a1"', '"action": "a9"', "3: legal_actions must be a list of text that holds the action"),
        ('["a1"]', '["a1", 2]', "3: legal_actions must"),
        ('"action": "a2"', '"terminal": false, "action": "a2"', "4: terminal is False, but .* 'terminal'"),
        ('[1, -1], "interface": "human_ui"}', '[1, -1], "interface": "human_ui"}]', "4: the line is not JSON"),
    ],
)
def test_what_once_passed_in_silence(old, new, problem):
    with patch.object(arena_dataset, "fast_loads", None), pytest.raises(DatasetError, match=f"<file>:{problem}"):
        list(load(io.StringIO(WIN.replace(old, new))))


def parquet_of(text):
    write_parquet(episodes(io.StringIO(text)), file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("column", "value"), [("reward", None), ("reward", float("nan")), ("obs", "{"), ("next_obs", None), ("done", None)]
)
def test_a_gap_in_parquet_names_its_row(column, value):
    rows = pq.read_table(io.BytesIO(parquet_of(WIN))).to_pylist()
    rows[1][column] = value
    pq.write_table(pa.Table.from_pylist(rows), file := io.BytesIO())
    assert outcome(file.getvalue()) == "<file>: row 2: "


def test_a_flipped_bit_in_parquets_data_is_an_error():
    whole = parquet_of(WIN)
    with pytest.raises(DatasetError, match="damaged"):
        list(transitions(io.BytesIO(whole.replace(b"0@2", b"0@3"))))
    page = pq.ParquetFile(io.BytesIO(whole)).metadata.row_group(0).column(0).data_page_offset
    for place in range(page, page + 20):
        found = outcome(whole[:place] + bytes([whole[place] ^ 2]) + whole[place + 1 :])
        assert found == EXPECTED or isinstance(found, str), place


def test_a_pipe_that_gives_a_byte_at_a_time():
    class Trickle:
        chunks = chunked(gzip.compress(WIN.encode()), range(1000))

        def read(self, size):
            return self.chunks.pop(0) if size and self.chunks else b""

    assert list(load(Trickle())) == EXPECTED


def test_a_download_that_stops_between_two_matches_is_an_error():
    class Half(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(f"HTTP/1.1 200 OK\r\nContent-Length: {2 * len(WIN)}\r\n\r\n{WIN}".encode())

    with HTTPServer(("127.0.0.1", 0), Half) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with pytest.raises(DatasetError, match="cut off"):
            list(load(f"http://127.0.0.1:{server.server_port}/games.jsonl"))
