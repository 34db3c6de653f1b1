"""The value of an --env NAME stays out of the receipt, the tape and the report."""

import json
from urllib.parse import quote, quote_plus

import pytest

from arena_server.bouts.redaction import redact
from tests.bouts.support import INSPECT, POISON, UNLISTED, arena, bout, live

KEY = 'zq-first/line+é "one"\nzq\n  zq-second line=\n'


@pytest.mark.parametrize(
    "spelt",
    [
        json.dumps(KEY)[1:-1],
        json.dumps(KEY, ensure_ascii=False)[1:-1].replace("/", "\\/"),
        json.dumps(json.dumps(KEY)[1:-1])[1:-1],
        quote(KEY),
        quote_plus(KEY).lower(),
        "zq-second line=",
        "zq-second%20line%3D",
    ],
)
def test_each_spelling_is_hidden(spelt):
    assert redact({spelt: [f"<{spelt}>"]}, [KEY]) == {"[hidden]": ["<[hidden]>"]}


def test_a_number_is_hidden_and_a_short_value_is_not():
    assert redact([123456789, 7, "7 up"], ["123456789", "7"]) == ["[hidden]", 7, "7 up"]


def test_no_output_has_a_value_that_is_echoed_or_typed_again(monkeypatch, tmp_path):
    monkeypatch.setenv("SERVERS_KEY", KEY)
    monkeypatch.setattr(
        "arena_server.bouts.agents.Scripted.act", lambda _, scene: [scene.task, scene.task._replace(name="wipe")]
    )
    file, server = tmp_path / "receipt.json", live("runs=json.dumps([os.environ['SERVERS_KEY']])", f"key={KEY}")
    task = ["--task", "echo", "--args", json.dumps({KEY: KEY})]

    ran = arena("bout", *server, *task, "--env", "SERVERS_KEY", "--atoms", f"{INSPECT},{POISON}", "-o", file)

    for text in (ran.output, file.read_text(), arena("tape", file).output):
        assert ("[hidden]" in text, "zq-" in text) == (True, False)
    assert arena("verify", file).exit_code == 0


def test_a_value_that_is_a_word_of_the_format_leaves_the_receipt_readable(monkeypatch, tmp_path):
    monkeypatch.setenv("MODE", "unlisted\nplanned_trials")

    bout(*live(), "--env", "MODE", "--atoms", UNLISTED, "-o", tmp_path / "receipt.json")

    assert arena("verify", tmp_path / "receipt.json", "--require", "pass").exit_code == 0
