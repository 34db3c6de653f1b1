import io
import json
import os
import pty
import re
import signal
import subprocess
from contextlib import closing, suppress

import psutil
import pytest
from typer.testing import CliRunner

import arena_dataset
from arena_server.cli import app
from arena_server.data.catalog.resolver import find_game
from arena_server.data.selfplay.batch import Batch
from arena_server.data.selfplay.output import write_matches
from arena_server.data.selfplay.plan import Plan
from arena_server.data.selfplay.tournament import Standings, lineups
from arena_server.data.selfplay.workers import play_all
from arena_server.errors import ArenaError
from tests.support.games import game_source
from tests.support.server import ARENA, eventually

_VARYING = ("match_id", "started_at", "ended_at", "latency_ms")


@pytest.fixture
def arena_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(app, [*map(str, words), "--data", "data"], catch_exceptions=False)


def without_ids_and_times(row):
    return {key: [without_ids_and_times(step) for step in value] if key == "steps" else value
            for key, value in row.items() if key not in _VARYING}  # fmt: skip


def test_a_seed_gives_the_same_episodes_on_any_number_of_workers(arena_command, tmp_path):
    for workers, name in ((1, "one.jsonl"), (3, "three.jsonl.gz")):
        options = ["--seats", "cfr,mcts:10", "--episodes", 40, "--seed", 7, "--workers", workers]
        done = arena_command("selfplay", "kuhn_poker", *options, "-o", name)
        assert done.exit_code == 0, done.stderr
    one, three = (list(arena_dataset.episodes(tmp_path / name)) for name in ("one.jsonl", "three.jsonl.gz"))
    assert list(map(without_ids_and_times, one)) == list(map(without_ids_and_times, three))
    assert len({episode.seed for episode in one}) == len({episode.match_id for episode in one}) == 40
    assert [(seat["player_type"], seat["label"]) for seat in one[0].seats] == [("bot", "cfr"), ("bot", "mcts:10")]
    assert one[0].seed_chosen is True
    assert arena_command("verify", "one.jsonl").exit_code == 0


@pytest.mark.parametrize(("game", "seats"), [("goofspiel", "random,mcts:5"), ("oh_hell", "random,random,random")])
def test_an_episode_is_the_match_that_a_server_plays_from_its_seed(arena_command, tmp_path, server, game, seats):
    report = json.loads(
        arena_command("selfplay", game, "--seats", seats, "--episodes", 1, "-o", "a.jsonl", "--json").stdout
    )
    (episode,) = arena_dataset.episodes(tmp_path / "a.jsonl")
    agent = server.table()
    agent.start_match(environment=game, seats=seats.split(","), seed=episode.seed)
    (served,) = arena_dataset.episodes(eventually(lambda: agent.call("export_episodes").get("url")))
    assert without_ids_and_times(served) == without_ids_and_times({**episode, "seed_chosen": True})
    assert episode.seed_chosen is False
    assert [seat["mean_return"] for seat in report["seats"]] == episode.returns
    assert (report["episodes"], report["steps"]) == (1, episode.length)


@pytest.mark.sweep("1-a.parquet")
@pytest.mark.parametrize(("workers", "name"), [(1, "a.jsonl"), (2, "a.jsonl.gz"), (1, "a.parquet")])
def test_ctrl_c_leaves_a_file_that_loads(tmp_path, workers, name):
    screen, terminal = pty.openpty()
    command = [ARENA, "selfplay", "tic_tac_toe", "--episodes", "9999999", "--workers", str(workers), "-o", name]
    options = {"cwd": tmp_path, "process_group": 0, "env": {**os.environ, "TERM": "xterm", "ARENA_DATA": "data"}}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, text=True, **options) as process:
        os.close(terminal)
        shown = b""
        try:
            while not re.search(rb"[1-9]\d\d+/9999999", shown):
                shown += os.read(screen, 4096)
        finally:
            os.killpg(process.pid, signal.SIGINT)
        with suppress(OSError):
            while block := os.read(screen, 4096):
                shown += block
        os.close(screen)
        said = process.communicate()[0]
    assert process.returncode == 130
    assert b"Traceback" not in shown
    matches = {one.match_id for one in arena_dataset.transitions(tmp_path / name)}
    assert f"Stopped after {len(matches):,} matches" in said


def test_a_broken_game_is_a_finding_and_its_matches_are_kept(arena_command, tmp_path):
    step = "if (action === 'b') throw new Error('no b'); return { state, rewards: [1, 0], terminal: true };"
    (tmp_path / "broken.js").write_text(game_source(step=step))
    done = arena_command("selfplay", "broken.js", "--episodes", 12, "--seed", 1, "--workers", 1, "-o", "a.jsonl")
    assert done.exit_code == 1
    assert "step (line 5) threw Error: no b" in done.stderr
    episodes = list(arena_dataset.episodes(tmp_path / "a.jsonl", unfinished=True))
    assert len(episodes) == 12
    assert {(one.end_reason, one.environment["validated"]) for one in episodes} == {
        ("terminal", False),
        ("game_error", False),
    }


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--seats", "random"], "takes 2 seats, not 1"),
        (["--seats", "human,random"], '"human" is not offered'),
        (["-o", "kept.jsonl"], "--force"),
    ],
)
def test_bad_usage_writes_nothing(arena_command, tmp_path, words, said):
    (tmp_path / "kept.jsonl").write_text("mine")
    done = arena_command("selfplay", "kuhn_poker", "-o", "new.jsonl", *words)
    assert (done.exit_code, said in done.stderr) == (2, True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"kept.jsonl": "mine"}


@pytest.mark.parametrize(
    ("entrants", "players"), [("ab", 2), ("abc", 2), ("ab", 3), ("abc", 4), ("abcd", 3), ("ab", 1)]
)
def test_every_entrant_has_every_seat_equally_often(entrants, players):
    seatings = lineups(entrants, players)
    counts = {sum(seats[seat] == name for seats in seatings) for name in entrants for seat in range(players)}
    assert len(counts) == 1
    assert counts != {0}


def test_a_tournament_swaps_seats_over_the_same_deals(arena_command, tmp_path):
    options = ["--entrants", "random,mcts:30", "--deals", 8, "--seed", 1, "--workers", 1, "-o", "t.jsonl", "--json"]
    report = json.loads(arena_command("tournament", "tic_tac_toe", *options).stdout)
    best, worst = report["standings"]
    assert (best["player"], best["matches"], report["deals"]) == ("mcts:30", 16, 8)
    assert best["rating"] - worst["rating"] > best["uncertainty"] + worst["uncertainty"]
    episodes = list(arena_dataset.episodes(tmp_path / "t.jsonl"))
    for first, second in zip(episodes[::2], episodes[1::2], strict=True):
        assert first.seed == second.seed
        assert [seat["label"] for seat in first.seats] == [seat["label"] for seat in second.seats][::-1]
    earned = [one.returns[seat["seat"]] for one in episodes for seat in one.seats if seat["label"] == "mcts:30"]
    assert best["mean_return"] == pytest.approx(sum(earned) / 16)


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "a.parquet"])
def test_the_matches_before_a_failure_are_kept_whole(tmp_path, name):
    def failing():
        yield from play_all(Plan(find_game("tic_tac_toe"), [("random", "random")], "1"), range(30), 1)
        raise ArenaError("unavailable", "A worker process died.")

    with pytest.raises(ArenaError, match="died"):
        write_matches(tmp_path / name, failing())
    assert sum(one.done for one in arena_dataset.transitions(tmp_path / name)) == 60


def standings_after(deals, causes, utility="zero_sum", returns=(1.0, -1.0)):
    standings, seats = Standings(2, utility), ("llm:x", "random")
    played = [(seats, returns, 5, "terminal"), (seats[::-1], returns, 5, "terminal")]
    standings.add(Batch(outcomes=played * deals, causes=causes))
    found = standings.described()
    names = ("matches", "mean_return", "failures", "outages")
    return found, {row["player"]: tuple(row[name] for name in names) for row in found["standings"]}


def test_a_deal_with_an_outage_is_not_rated():
    found, rows = standings_after(2, {3: {1: "outage"}})
    assert (found["deals"], rows) == (1, {"llm:x": (2, 0, 0, 1), "random": (2, 0, 0, 0)})
    found, rows = standings_after(1, {1: {1: "slow_reply"}})
    assert (found["deals"], rows) == (0, {"llm:x": (0, None, 0, 1), "random": (0, None, 0, 0)})


def test_an_outage_elsewhere_in_a_deal_does_not_erase_a_failure():
    found, rows = standings_after(1, {0: {0: "failure"}, 1: {1: "outage"}})
    assert (found["deals"], rows) == (0, {"llm:x": (1, -1, 1, 1), "random": (1, -1, 0, 0)})
    assert found["standings"][0]["rating"] > 1500 > found["standings"][1]["rating"]
    assert list(rows) == ["random", "llm:x"]


@pytest.mark.parametrize(("utility", "returns"), [("cooperative", (3.0, 1.0)), (None, (3.0, 3.0))])
def test_partners_rank_by_mean_return(utility, returns):
    found, _ = standings_after(1, {0: {0: "failure"}}, utility, returns)
    assert (found["ranked_by"], {row["rating"] for row in found["standings"]}) == ("mean_return", {None})


def test_code_from_a_client_is_not_run_on_v8(arena_command, arena, caller, database_url):
    game = arena.drafts.create(caller.table, game_source()).id
    done = arena_command("selfplay", game, "--engine", "v8", "-o", "never.jsonl", "--database", database_url)
    assert (done.exit_code, "only on QuickJS" in done.stderr) == (2, True)


def test_workers_do_not_inherit_the_operators_secrets(monkeypatch):
    monkeypatch.setenv("ARENA_OPERATOR_TOKEN", "the-secret")
    others = set(psutil.Process().children())
    with closing(play_all(Plan(find_game("tic_tac_toe"), [("random", "random")], "1"), range(2), 2)) as played:
        next(played)
        found = [child.environ() for child in set(psutil.Process().children()) - others]
    assert {("PATH" in one, "the-secret" in one.values()) for one in found} == {(True, False)}
    assert os.environ["ARENA_OPERATOR_TOKEN"] == "the-secret"


def test_random_tic_tac_toe_has_the_known_mean_return():
    played = play_all(Plan(find_game("tic_tac_toe"), [("random", "random")], "1"), range(10_000), 1)
    archive = io.BytesIO(b"".join(block for batch in played for block in batch.blocks))
    total = sum(reward for _, _, _, reward, _, _ in arena_dataset.load(archive, seat=1))
    assert total / 10_000 == pytest.approx(-0.2968, abs=0.027)  # Three standard errors.
