import pytest

from arena_server.agents.solving.budget import Budget, TooLargeError
from arena_server.agents.solving.graph import Graph
from arena_server.agents.solving.solve import expected_nodes, tree_of
from arena_server.errors import ArenaError
from tests.support.games import game_source


def guessing(draw):
    """One seat is paid 1 for naming a hidden number."""
    return game_source(
        {"players": 1},
        init=f"let card; {draw}; return {{ card }};",
        legal_actions="return ['0', '1', '2'];",
        observe="return {};",
        step="return { state, rewards: [Number(action == state.card)], terminal: true };",
    )


def test_draws_with_one_outcome_are_merged_with_their_odds(solved):
    report = solved(guessing("card = random.shuffle([0, 1, 1, 1, 2])[0]"), 1).report
    assert (report["terminal_histories"], report["chance_nodes"], report["method"]) == (9, 1, "best_response")
    assert report["value"] == pytest.approx([3 / 5])


def test_a_draw_may_depend_on_the_one_before(solved):
    report = solved(guessing("card = random.int(2) ? 0 : random.int(3)"), 1).report
    assert report["value"] == pytest.approx([2 / 3])


@pytest.mark.parametrize(
    "draw",
    [
        "do card = random.int(4); while (card === 3)",
        "do card = random.int(40); while (card > 2)",
        "card = random.shuffle([...Array(52).keys()])[0]",
        "card = random.int(2 ** 32)",
    ],
)
def test_chance_that_cannot_be_listed_is_stopped(solved, draw):
    with pytest.raises(TooLargeError, match="Draw each card when it is dealt"):
        solved(guessing(draw), 1)


@pytest.mark.parametrize(
    "source",
    [
        guessing("card = seed % 3"),
        guessing("card = (seed + random.int(3)) % 3"),
        guessing("card = seed").replace("== state.card", "== state.card % 3"),
    ],
)
def test_a_deal_from_the_seed_argument_is_refused(solved, source):
    with pytest.raises(ArenaError, match="seed argument"):
        solved(source, 1)


@pytest.mark.parametrize(("deal", "value"), [("card = random.int(3)", 1 / 3), ("card = 2", 1)])
def test_a_seed_that_is_only_stored_does_no_harm(solved, deal, value):
    source = guessing(deal).replace("return { card }", "return { card, seed }")
    assert solved(source, 1).report["value"] == pytest.approx([value])


def test_rewards_add_up_until_max_steps_while_one_seat_keeps_the_move(solved):
    source = game_source(
        {"max_steps": 5},
        legal_actions="return player === 1 ? ['a', 'b'] : [];",
        step="return { state, rewards: action === 'a' ? [-2, 2] : [1, -1], terminal: false };",
    )
    report = solved(source).report
    assert (report["terminal_histories"], report["infostates"], report["value"]) == (32, [0, 31], [-10, 10])


def test_eight_seats_move_at_once_unseen(solved):
    source = game_source(
        {"players": 8, "simultaneous": True},
        legal_actions="return player === 3 ? [] : ['a', 'b'];",
        step="return { state, rewards: action.map((own, seat) => (own === 'ab'[seat % 2] ? 1 : 0)), terminal: true };",
    )
    report = solved(source, 8).report
    assert (report["terminal_histories"], report["infostates"]) == (128, [1, 1, 1, 0, 1, 1, 1, 1])
    assert report["value"] == pytest.approx([1, 1, 1, 0, 1, 1, 1, 1], abs=0.001)
    assert (report["method"], report["converged"], report["unique_value"]) == ("cfr_plus", True, False)


@pytest.mark.parametrize(("hidden", "value"), [(True, 0), (False, -1)])
def test_hidden_turns_hide_that_a_seat_moved_twice(solved, hidden, value):
    """Seat 0 hands the move to seat 1 or seat 2, and seat 3 must then say which."""
    source = game_source(
        {"players": 4, "hidden_turns": hidden},
        init="return { turn: 0 };",
        legal_actions="return player !== state.turn ? [] : player % 3 ? ['on'] : ['1', '2'];",
        observe="return {};",
        step="""const won = action === state.via ? 1 : -1;
                if (state.turn === 3) return { state, rewards: [-won, 0, 0, won], terminal: true };
                state = state.turn ? { ...state, turn: 3 } : { turn: Number(action), via: action };
                return { state, rewards: [0, 0, 0, 0], terminal: false };""",
    )
    assert solved(source, 4).report["value"][0] == pytest.approx(value, abs=0.001)


def test_a_game_with_billions_of_joint_moves_is_refused_before_they_are_listed(solved):
    source = game_source({"players": 8, "simultaneous": True}, legal_actions="return [...'abcdefghijklmnopqrst'];")
    with pytest.raises(TooLargeError):
        solved(source, 8)


@pytest.mark.parametrize("name", ["connect_four", "card_duel"])
def test_a_large_game_is_refused_after_few_calls(load, name):
    graph = Graph(load(name), 2, Budget())
    with pytest.raises(TooLargeError):
        expected_nodes(graph)
    assert graph.calls < 5000


def test_the_sample_comes_near_the_size_of_a_lopsided_tree(load):
    assert expected_nodes(Graph(load("liars_dice"), 2, Budget())) == pytest.approx(294_877, rel=0.3)


def test_the_budget_holds_where_the_sample_was_too_low(load):
    game = load("leduc_poker")
    assert expected_nodes(Graph(game, 2, Budget())) < 9450
    with pytest.raises(TooLargeError, match="has more than 9,450 nodes"):
        tree_of(game, 2, Budget(9450))
