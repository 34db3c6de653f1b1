import json

import pytest
from typer.testing import CliRunner

from arena_server.cli import app
from tests.support.games import game_source


@pytest.fixture
def solve(tmp_path):
    def run(*arguments, status=0):
        result = CliRunner().invoke(app, ["solve", *map(str, arguments), "--data", str(tmp_path)])
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in arguments else result.output

    return run


def test_kuhn_poker_with_its_policy(solve, tmp_path):
    report = solve("kuhn_poker", "--json", "--policy", tmp_path / "policy.jsonl")
    assert (report["ok"], report["terminal_histories"], report["infostates"]) == (True, 30, [6, 6])
    assert report["value"] == pytest.approx([-1 / 18, 1 / 18])
    rows = [json.loads(line) for line in (tmp_path / "policy.jsonl").read_text().splitlines()]
    facing_a_bet = {row["observation"]["card"]: row for row in rows if row["observation"]["bets"] == ["bet"]}
    assert [facing_a_bet[card]["probabilities"]["bet"] for card in "JQK"] == pytest.approx([0, 1 / 3, 1])
    openings = {row["infostate"] for row in rows if not row["observation"]["bets"]}
    later = {(row["previous"], row["previous_action"]) for row in rows if row["previous"]}
    assert later == {(opening, "pass") for opening in openings}
    assert "seat 0: -0.0555556" in solve("kuhn_poker")


def test_a_large_game_gets_an_estimate(solve):
    report = solve("tic_tac_toe", "--max-nodes", 1000, "--json", status=2)
    assert (report["ok"], report["error"]["code"]) == (False, "too_large")
    assert report["estimate"]["nodes_is_lower_bound"] or 100_000 < report["estimate"]["nodes"] < 2_000_000
    assert len(report["estimate"]["random"]["returns"]) == 2


def test_a_missed_target_is_said(solve):
    text = solve("kuhn_poker", "--target", 1e-300, status=2)
    assert "Did not reach NashConv 1e-300" in text


def test_a_game_of_three_says_that_its_value_is_one_of_many(solve, tmp_path):
    path = tmp_path / "three.js"
    path.write_text(game_source({"players": [2, 3]}))
    assert "other equilibria" in solve(path, "--players", 3)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["kuhn_poker", "--players", 3], "takes 2 players"),
        (["kuhn_poker", "--target", "nan"], "above 0"),
        (["kuhn_poker", "--seconds", 0], "above 0"),
        (["kuhn_poker", "--balance", "--cfr"], "does not take"),
        (["kuhn_poker", "--policy", "no/such/folder.jsonl"], "Cannot write"),
        (["no_such_game"], "neither a file"),
    ],
)
def test_bad_usage_is_explained(solve, arguments, words):
    assert words in solve(*arguments, "--json", status=2)["error"]["message"]


def test_a_broken_game_is_blamed(solve, tmp_path):
    path = tmp_path / "broken.js"
    path.write_text(game_source(step="throw new Error('oops');"))
    assert "oops" in solve(path, status=2)
