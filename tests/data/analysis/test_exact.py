from collections import Counter, defaultdict
from functools import cache
from unittest.mock import patch

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy
from open_spiel.python.algorithms import exploitability as openspiel

from arena_server.agents.solving import exploitability
from arena_server.agents.solving.budget import Budget
from arena_server.agents.solving.solve import solve, tree_of
from arena_server.data.analysis import openspiel as analysis_of_openspiel
from arena_server.engine.games.javascript import JavaScriptGame
from tests.support.exports import rows_of, write_rows
from tests.support.games import HIDE_AND_SEEK, game_source, shipped_source

LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]
OPENINGS = {"three marks": ('[..."X...O...X"], turn: 1'), "whole": "Array(9).fill(EMPTY), turn: 0"}

# Seat 0 may stay out for 0. If it enters it loses 1 or more, whatever seat 1 guesses of a coin that neither sees.
NEVER_ENTERED = game_source(
    init="return { n: 0, coin: random.int(2) };",
    legal_actions="return state.n === player ? [['out', 'in'], ['0', '1']][player] : [];",
    step="""const won = state.n++ ? 1 + (Number(action) === state.coin) : 0;
            return { state, rewards: [-won, won], terminal: action !== 'in' };""",
)


def judged_steps(path, report):
    return zip((row for row in rows_of(path) if row["type"] == "step"), report["decisions"], strict=True)


@cache
def after_marking(board, square, mark):
    """Minimax, which shares nothing with the solver."""
    board = board[:square] + mark + board[square + 1 :]
    if any(all(board[place] == mark for place in line) for line in LINES):
        return 1
    other = "XO".replace(mark, "")
    return -max((after_marking(board, free, other) for free in range(9) if board[free] == "."), default=0)


@pytest.mark.sweep("three marks")
@pytest.mark.parametrize("opening", OPENINGS)
def test_regrets_with_perfect_information_are_those_of_minimax(played, analyze, opening):
    path = played(shipped_source("tic_tac_toe").replace(OPENINGS["whole"], OPENINGS[opening]), 100)
    report, regrets = analyze(path, "--json"), []
    for step, decision in judged_steps(path, report):
        board, mark = "".join(step["observation"]["board"]), step["observation"]["you"]
        values = {action: after_marking(board, int(action), mark) for action in step["legal_actions"]}
        regrets.append(max(values.values()) - values[step["action"]])
        assert (decision["regret"], decision["blunder"]) == (regrets[-1], regrets[-1] > 0)
        assert values[decision["best_action"]] == max(values.values())
    (player,) = report["players"]
    assert (report["method"], set(regrets)) == ("exact", {0, 1, 2})
    assert (player["decisions"], player["blunders"]) == (len(regrets), np.count_nonzero(regrets))
    assert player["regret_interval"][0] < player["mean_regret"] == pytest.approx(np.mean(regrets))


def test_a_poker_move_is_judged_by_the_seats_own_card_and_never_by_the_other(played, analyze):
    path, regrets = played("kuhn_poker", 200), defaultdict(set)
    for step, decision in judged_steps(path, analyze(path, "--json")):
        seen = step["observation"]
        regrets[" ".join([seen["card"], *seen["bets"], step["action"]])].add(round(decision["regret"], 9))
    assert (len(regrets), set(map(len, regrets.values()))) == (24, {1})
    # Seat 1's equilibrium is unique, so these follow from the textbook. Checking a king costs nothing, though the
    # solution may never do it and so leaves open what follows.
    free = ["J pass", "J bet", "Q pass", "K pass", "K bet", "J pass bet pass", "Q pass bet pass", "Q pass bet bet"]
    expected = dict.fromkeys(free, 0) | {"Q bet": 1 / 6, "J pass bet bet": 1, "K pass bet pass": 3}
    assert {move: min(regrets[move]) for move in expected} == pytest.approx(expected)


def openspiel_state(name, step):
    """OpenSpiel's information state and action for one of our rows. The other seat's card is any that is left."""
    seen = step["observation"]
    if name == "kuhn_poker":
        cards, actions, rounds = ["J", "Q", "K"], ["pass", "bet"], [seen["bets"]]
    else:
        cards, actions, rounds = ["Js", "Jh", "Qs", "Qh", "Ks", "Kh"], ["fold", "call", "raise"], seen["bets"]
    other = next(card for card in cards if card not in (seen["card"], seen.get("shared")))
    history = [cards.index(card) for card in ([other, seen["card"]] if step["seat"] else [seen["card"], other])]
    history += map(actions.index, rounds[0])
    if seen.get("shared"):
        history += [cards.index(seen["shared"]), *map(actions.index, rounds[1])]
    state = pyspiel.load_game(name).new_initial_state()
    for action in history:
        state.apply_action(action)
    return state.information_state_string(), actions.index(step["action"])


@pytest.mark.sweep("kuhn_poker-10")
@pytest.mark.parametrize(("name", "episodes"), [("kuhn_poker", 10), ("kuhn_poker", 200), ("leduc_poker", 500)])
def test_exploitability_is_openspiels(played, analyze, tmp_path, name, episodes):
    rows, counts = rows_of(played(name, episodes)), defaultdict(Counter)
    for number, row in enumerate(rows):
        if row["type"] == "episode":
            ids = [f"player {(number + seat) % 3}" for seat in range(2)]
            row["seats"] = [{**seat, "player_id": ids[seat["seat"]]} for seat in row["seats"]]
        else:
            counts[ids[row["seat"]]][openspiel_state(name, row)] += 1
    players = analyze(write_rows(tmp_path / "three.jsonl", rows), "--json")["players"]
    assert {player["player_id"] for player in players} == set(counts)
    for player in players:
        seen, observed = counts[player["player_id"]], policy.TabularPolicy(pyspiel.load_game(name))
        for key in (keys := {key for key, _ in seen}):
            times = np.array([seen[key, action] for action in range(observed.game.num_distinct_actions())])
            observed.policy_for_key(key)[:] = times / times.sum()
        assert player["exploitability"] == pytest.approx(openspiel.exploitability(observed.game, observed), abs=1e-12)
        assert player["coverage"] == len(keys) / len(observed.states)


def test_the_interval_of_exploitability_holds_the_truth_and_narrows(worker):
    solution = solve(tree_of(JavaScriptGame.load(worker, shipped_source("kuhn_poker")), 2, Budget()), Budget())
    form, generator = solution.form, np.random.default_rng(1)
    for strategy, truth in ((solution.strategy, 0.0), (form.tree.uniform(), 11 / 24)):
        few, many = (exploitability.interval(form, generator.poisson(n * strategy) * 1.0) for n in (10, 10_000))
        assert few[0] <= many[0] <= truth <= many[1] < few[1]
        assert many[1] - many[0] < 0.03


def test_a_decision_that_the_solution_never_reaches_has_no_number(played, analyze):
    report = analyze(played(NEVER_ENTERED, 20), "--json")
    found = {(row["action"], row["regret"], row["why_unjudged"]) for row in report["decisions"]}
    assert found == {("out", 0, None), ("in", 1.5, None), ("0", None, "unreached"), ("1", None, "unreached")}
    (player,) = report["players"]
    entered = player["unjudged"]["unreached"]
    assert (player["judged"], player["mean_regret"]) == (20, pytest.approx(1.5 * entered / 20))


@pytest.mark.slow
def test_nor_has_one_that_cfr_only_tried_at_first(played, analyze):
    report = analyze(played(NEVER_ENTERED.replace("[-won, won]", "[-won, 2 * won]"), 20), "--json")
    assert report["games"][0]["unique_value"] is False
    assert {(row["seat"], row["why_unjudged"]) for row in report["decisions"]} == {(0, None), (1, "unreached")}


def test_inputs_are_choices_of_their_own(played, analyze):
    # Hiding 2 now loses 9, so it is never hidden and seeking it wins nothing.
    source = HIDE_AND_SEEK.replace("const won = ", "const won = state.hidden === 2 ? 9 : ")
    rows = analyze(played(source, 20), "--json")["decisions"]
    costly = {(row["action"], row["input"], row["best_action"], row["best_input"]) for row in rows if row["regret"]}
    assert costly == {("hide", 2, "hide", 1), ("seek", 2, "seek", 1)}


@pytest.mark.parametrize("game", ["rock_paper_scissors", "openspiel:matrix_rps"])
def test_a_joint_move_is_judged_without_the_other_seats_choice(played, analyze, game):
    report = analyze(played(game, 12), "--json")
    assert (report["method"], {row["regret"] for row in report["decisions"]}) == ("exact", {0})
    assert report["players"][0]["exploitability"] > 0


@pytest.mark.slow
def test_openspiels_own_kuhn_poker_has_the_same_regrets(played, analyze):
    def regrets(game):
        rows = analyze(played(game, 200), "--json")["decisions"]
        return {(row["turn"], row["action"].lower(), round(row["regret"], 6)) for row in rows if row["seat"] == 0}

    assert regrets("openspiel:kuhn_poker") == regrets("kuhn_poker")


@pytest.mark.slow
def test_openspiels_leduc_poker_is_not_judged_by_the_suits_that_a_seat_is_not_shown(played, analyze):
    path, regrets = played("openspiel:leduc_poker", 100), defaultdict(set)
    report = analyze(path, "--json")
    for step, decision in judged_steps(path, report):
        regrets[str([step["observation"], step["action"]])].add(decision["regret"])
    assert (report["method"], set(map(len, regrets.values()))) == ("exact", {1})
    with patch.object(analysis_of_openspiel, "_as_shown", str):
        (game,) = analyze(path, "--sample", 1, "--simulations", 1, "--json")["games"]
    assert (game["method"], "more than a seat is shown" in game["why_not_exact"]) == ("search", True)


def test_a_move_that_the_server_made_is_not_held_against_the_player(played, analyze, tmp_path):
    rows = [row | {"fallback": True} if row.get("seat") == 1 else row for row in rows_of(played("kuhn_poker", 200))]
    (player,) = analyze(write_rows(tmp_path / "fallbacks.jsonl", rows), "--json")["players"]
    assert (player["unjudged"], player["coverage"]) == ({"fallback": 200}, 0.5)
