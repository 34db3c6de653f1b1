import io
from itertools import count

import pytest

from arena_server.cli import progress_bars
from tests.support.exports import run


@pytest.fixture(autouse=True)
def _a_second_a_match(monkeypatch):
    monkeypatch.setattr(progress_bars, "monotonic", count().__next__)


def test_long_commands_report_on_standard_error(exported, tmp_path):
    for command, lines in (
        (["verify", exported], ["Verifying matches: 5\n"]),
        (["import", exported], ["Verifying matches: 65\n", "Storing matches: 3 of 67\n"]),
        (["export", "-o", "-"], ["Exporting matches: 5 of 67\n"]),
        (["export", exported, "-o", tmp_path / "a.jsonl"], ["Exporting matches: 5\n"]),
    ):
        ran = run(*command)
        assert [(line in ran.output, line in ran.stdout) for line in lines] == [(True, False)] * len(lines)


def test_json_is_all_that_a_pipe_gets(exported):
    ran = run("verify", exported, "--json")
    assert (ran.output, ran.json["episodes"]) == (ran.stdout, 67)


def test_a_terminal_gets_a_bar_that_leaves_standard_output_alone(monkeypatch, capsys):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")
    with progress_bars.count_bar(as_json=True) as progress:
        progress("Storing matches", 1500, 100_000)
        print("{}")
    assert "Storing matches: 1,500 of 100,000" in terminal.getvalue()
    assert capsys.readouterr().out == "{}\n"
