"""Models that fail, in real matches and commands. The stand-in is their endpoint."""

import itertools
import json
import random
from contextlib import closing
from unittest.mock import patch

import pytest

from arena_server.agents.fallback_causes import causes_by_seat
from arena_server.agents.llm.config import load_models
from arena_server.agents.search.bot import SearchBot
from arena_server.data.catalog.files import install_shipped_games
from arena_server.engine import seeds
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.server.arena import Arena
from arena_server.server.matches.seating import Setup
from arena_server.server.studies.reports import study_report
from tests.support.bots import info_state_after
from tests.support.exports import rows_of, run
from tests.support.games import HAYSTACK_GAME, game_source
from tests.support.models import MODEL_ID, StandIn, fails, plays, says
from tests.support.studies import LocalParticipant, new_study

NONSENSE, OUTAGE = says("Hm"), fails(503)


def bets_only_a_king(exchange):
    has_king = '"K"' in exchange.asked.body["messages"][-1]["content"]
    (plays(-1) if has_king else NONSENSE)(exchange)


@pytest.fixture
def stand_in(tmp_path):
    with StandIn() as started:
        (tmp_path / "models.toml").write_text(started.table("hot", retries=0) + started.table("cold", retries=0))
        yield started


@pytest.fixture
def arena(stand_in, database_url, tmp_path):
    """Its deals are the same in every run."""
    models, deals = load_models(tmp_path / "models.toml"), map(seeds.chosen_seed, itertools.count())
    with (
        closing(Arena(database_url, tmp_path, abandon_after_seconds=3600, models=models)) as parts,
        patch.object(seeds, "new_seed", lambda: next(deals)),
    ):
        install_shipped_games(parts.store.environments, parts.workshop_workers)
        yield parts


def play(arena, caller, game, *seats):
    """Until the match ends, or waits for a seat that the server does not play."""
    match = arena.seating.start(caller, arena.library.find(caller.table, game), Setup(seats))
    while match.awaited_in_background is not None:
        arena.bot_turns.move(match.id)
        match = arena.match_service.load(match.id)
    return match


def rows(ladder, *names):
    return {row["player_id"]: tuple(row[name] for name in names) for row in ladder["rows"]}


def test_a_model_that_answers_only_with_a_king_ranks_last(arena, caller, stand_in):
    stand_in.otherwise = bets_only_a_king
    played = [play(arena, caller, "kuhn_poker", "llm:hot", "random").seats for _ in range(24)]
    ladder = arena.ladders.of("kuhn_poker")
    bot, model = ladder["rows"]
    assert (ladder["matches"], ladder["unrated"], model["kind"], model["rank"]) == (24, {}, "model", 2)
    failures = sum(bool(own.fallbacks) for own, _ in played)
    assert (model["failures"], model["outages"], model["forfeits"], bot["failures"]) == (failures, 0, 0, 0)
    assert 12 < failures < 24
    assert model["mean_return"] == pytest.approx(
        sum(-2 if own.fallbacks else own.total_reward for own, _ in played) / 24
    )
    assert bot["mean_return"] == pytest.approx(sum(other.total_reward for _, other in played) / 24)


def test_each_cause_counts_on_its_side_here_and_after_an_import(arena, caller, stand_in, database_url, tmp_path):
    for script in ([], [NONSENSE], [OUTAGE], [NONSENSE, OUTAGE], [OUTAGE, NONSENSE]):
        stand_in.script = list(script)
        play(arena, caller, "tic_tac_toe", "llm:hot", "random")
    for script in ([NONSENSE, OUTAGE], [plays(), OUTAGE]):  # The outage is the other model's.
        stand_in.script = list(script)
        play(arena, caller, "tic_tac_toe", "llm:hot", "llm:cold")
    stand_in.script = [NONSENSE]
    for seats in (["llm:hot", "agent"], ["random", "agent"]):
        left = play(arena, caller, "tic_tac_toe", *seats)
        arena.match_service.change(left.id, lambda _referee: None, now=left.started_at + 1e6)

    ladder = arena.ladders.of("tic_tac_toe")
    assert ladder["unrated"] == {"fallback": 2, "no_result": 1}
    assert rows(ladder, "matches", "failures", "outages", "forfeits") == {
        "llm:hot": (6, 5, 1, 0),
        "llm:cold": (1, 0, 1, 0),
        "bot:random": (4, 0, 0, 0),
        caller.player_id: (1, 0, 0, 0),
    }
    assert {f"{MODEL_ID} (llm:hot)", f"{MODEL_ID} (llm:cold)"} < {row["name"] for row in ladder["rows"]}

    assert run("export", "-o", tmp_path / "all.jsonl", "--database", database_url).status == 0
    elsewhere = ["--database", f"sqlite:///{tmp_path}/elsewhere/arena.db"]
    assert run("import", tmp_path / "all.jsonl", *elsewhere).status == 0
    assert run("ladder", "tic_tac_toe", "--json", *elsewhere).json == json.loads(json.dumps({"ok": True, **ladder}))


def test_stopping_a_match_between_models_is_no_forfeit(arena, caller):
    match = arena.seating.start(caller, arena.library.find(caller.table, "kuhn_poker"), Setup(["llm:hot", "llm:cold"]))
    arena.moves.resign(caller, match.id)
    assert arena.ladders.of("kuhn_poker")["unrated"] == {"no_result": 1}


def test_a_resignation_leaves_fireworks_cooperative(arena, caller):
    arena.moves.resign(caller, play(arena, caller, "fireworks", "agent", "random").id)
    ladder = arena.ladders.of("fireworks")
    assert ladder["ranked_by"] == "mean_return"
    assert rows(ladder, "rating", "forfeits") == {caller.player_id: (None, 1), "bot:random": (None, 0)}


def test_a_limit_of_the_servers_is_an_outage(arena, caller):
    with patch.object(type(arena.admission), "model_move", return_value="1 model move a day"):
        play(arena, caller, "kuhn_poker", "llm:hot", "random")
    assert rows(arena.ladders.of("kuhn_poker"), "matches", "failures", "outages") == {"llm:hot": (0, 0, 1)}


def test_a_search_that_loses_track_has_failed_and_one_whose_game_breaks_has_not(worker):
    breaking = game_source(step="if (state.n++) throw new Error(); return {state, rewards: [0, 0], terminal: false}")
    for source, cause in ((HAYSTACK_GAME, "failure"), (breaking, "outage")):
        game = JavaScriptGame.load(worker, source)
        decision = SearchBot(game, 2, 10).decide(info_state_after(game, 0, [], seat=0)[0], random.Random(0))
        assert (decision.fallback, causes_by_seat([(0, decision.rationale)])) == (True, {0: cause})


def test_a_studys_report_tells_failures_from_outages(arena, stand_in):
    study = new_study(arena, opponent="llm:hot")
    for behaviour in (NONSENSE, NONSENSE, OUTAGE, plays()):
        stand_in.script = [behaviour]
        person = LocalParticipant(arena, study)
        person.do("agree")
        match_id = person.start()["match"]["view"]["match_id"]
        while not (match := arena.match_service.load(match_id)).ending:
            arena.bot_turns.move(match_id) if match.awaits_server else person.move(person.do("state"))
    report = study_report(arena.store.studies, study, "")
    assert [report[f"matches_with_{name}"] for name in ("fallbacks", "failures", "outages")] == [3, 2, 1]


def test_a_tournament_counts_every_deal_of_a_model_that_fails(stand_in, tmp_path):
    stand_in.otherwise = bets_only_a_king
    options = ["--deals", 8, "--seed", 1, "--workers", 1, "--data", tmp_path, "-o", tmp_path / "t.jsonl", "--json"]
    ran = run("tournament", "kuhn_poker", "--entrants", "llm:hot,random", *options)
    assert (ran.status, ran.json["deals"], ran.json["ranked_by"]) == (0, 8, "rating")
    bot, model = ran.json["standings"]
    failed = {row["match_id"] for row in rows_of(tmp_path / "t.jsonl") if row.get("fallback")}
    assert (model["player"], model["matches"], model["failures"], model["outages"]) == ("llm:hot", 16, len(failed), 0)
    assert model["mean_return"] < -bot["mean_return"]


def test_selfplay_counts_each_seats_failures_and_outages(stand_in, tmp_path):
    stand_in.script = [NONSENSE, *[plays()] * 5, fails(401)]
    options = ["--episodes", 4, "--seed", 1, "--workers", 1, "--data", tmp_path, "-o", tmp_path / "s.jsonl", "--json"]
    seats = run("selfplay", "tic_tac_toe", "--seats", "llm:hot,random", *options).json["seats"]
    assert [(seat["failures"], seat["outages"]) for seat in seats] == [(1, 1), (0, 0)]


def test_a_tournament_of_fireworks_is_no_contest(stand_in, tmp_path):
    stand_in.script = [NONSENSE]
    options = ["--deals", 1, "--seed", 1, "--workers", 1, "--data", tmp_path]
    ran = run("tournament", "fireworks", "--entrants", "llm:hot,random", *options)
    assert (ran.status, "Rating" in ran.output, "Failures" in ran.output) == (0, False, True)
