"""Shipped games against OpenSpiel's: move for move, and by the size of their trees in OpenSpiel 2.0.2."""

import json
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import NamedTuple

import pyspiel
import pytest

from arena_server import assets
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.games.rules import Rules
from arena_server.engine.meta import Meta
from arena_server.engine.seeds import chosen_seed

RULES = Rules(Meta(), 2)
SEED = chosen_seed(0)
SEATS = (0, 1)
OTHELLO_CENTRE = {"d4", "e4", "d5", "e5"}
LEDUC_DECK = ["Js", "Jh", "Qs", "Qh", "Ks", "Kh"]


def load(worker, name):
    return JavaScriptGame.load(worker, (assets.ENVIRONMENTS / f"{name}.js").read_text())


def by_number(_state, _seat, action):
    return str(action)


def by_name(state, seat, action):
    return state.action_to_string(seat, action).lower()


def battleship_action(state, seat, action):
    """OpenSpiel numbers the 36 shots, then the ships that lie across, then those that lie down."""
    kind, place = divmod(action, 36)
    squares = [column + row for row in "123456" for column in "abcdef"]
    if kind == 0:
        return squares[place]
    length = [4, 3, 2][sum(move.player == seat for move in state.full_history())]
    return f"{squares[place]}-{squares[place + (length - 1) * (1 if kind == 1 else 6)]}"


def leduc_deal(state):
    return [LEDUC_DECK.index(card) for card in [*state["cards"], state["shared"]] if card]


class Counterpart(NamedTuple):
    game_string: str
    matches: int
    our_action: Callable
    # OpenSpiel's chance outcomes so far, read from our state.
    deal: Callable = lambda _state: []


COUNTERPARTS = {
    "tic_tac_toe": Counterpart("tic_tac_toe", 150, by_number),
    "connect_four": Counterpart("connect_four", 60, by_number),
    "othello": Counterpart("othello", 40, by_name),
    "rock_paper_scissors": Counterpart("matrix_rps", 60, by_name),
    "kuhn_poker": Counterpart("kuhn_poker", 200, by_name, lambda state: state["cards"]),
    "leduc_poker": Counterpart("leduc_poker", 400, by_name, leduc_deal),
    "liars_dice": Counterpart("liars_dice", 400, by_name, lambda state: [die - 1 for die in state["dice"]]),
    "goofspiel": Counterpart(
        "goofspiel(imp_info=True,num_cards=4,points_order=descending)", 300, lambda _state, _seat, card: str(card + 1)
    ),
    "battleship": Counterpart(
        "battleship(board_width=6,board_height=6,ship_sizes=[4;3;2],ship_values=[1;1;1],num_shots=36,"
        "allow_repeated_shots=False)",
        30,
        battleship_action,
    ),
}


def play_both(game, counterpart, number):
    """Yields our position and OpenSpiel's state at each turn of one random match, after comparing them."""
    seed, chooser = chosen_seed(number), random.Random(number)
    ours, theirs = game.start(seed, 2), pyspiel.load_game(counterpart.game_string).new_initial_state()
    dealt, returns = 0, [0, 0]
    while True:
        for outcome in counterpart.deal(json.loads(ours.state))[dealt:]:
            assert theirs.is_chance_node()
            assert outcome in theirs.legal_actions()
            theirs.apply_action(outcome)
            dealt += 1
        offered = [
            {counterpart.our_action(theirs, seat, action): action for action in theirs.legal_actions(seat)}
            for seat in SEATS
        ]
        assert [sorted(legal) for legal in ours.legal_actions] == [sorted(legal) for legal in offered], theirs
        assert ours.terminal == theirs.is_terminal(), theirs
        yield ours, theirs
        if ours.terminal:
            assert returns == theirs.returns(), theirs
            return
        choices = {seat: chooser.choice(ours.legal_actions[seat]) for seat in ours.movers}
        if game.meta.simultaneous:
            theirs.apply_actions([offered[seat][choices[seat]] for seat in SEATS])
            ours = game.advance(ours, [choices[seat] for seat in SEATS], seed)
        else:
            mover = theirs.current_player()
            theirs.apply_action(offered[mover][choices[mover]])
            ours = game.advance(ours, choices[mover], seed)
        returns = [total + reward for total, reward in zip(returns, ours.rewards, strict=True)]


@pytest.mark.sweep(every=2)
@pytest.mark.parametrize("name", COUNTERPARTS)
def test_random_matches_agree_move_for_move(worker, name):
    game, counterpart, offered = load(worker, name), COUNTERPARTS[name], set()
    for number in range(counterpart.matches):
        for ours, _ in play_both(game, counterpart, number):
            offered.update(*ours.legal_actions)
    # So the rare actions, such as Othello's pass, were compared too.
    assert offered == set(game.meta.actions) - (OTHELLO_CENTRE if name == "othello" else set())


@pytest.mark.parametrize("name", ["kuhn_poker", "leduc_poker", "liars_dice", "goofspiel"])
def test_an_observation_tells_a_mover_exactly_what_openspiel_does(worker, name):
    game, pairs = load(worker, name), set()
    for number in range(200):
        for ours, theirs in play_both(game, COUNTERPARTS[name], number):
            for seat in ours.movers:
                pairs.add(((seat, json.dumps(ours.observations[seat])), (seat, theirs.information_state_string(seat))))
    observations, information_states = zip(*pairs, strict=True)
    assert len(set(observations)) == len(set(information_states)) == len(pairs)


class Node(NamedTuple):
    state: str
    probability: float
    # For each seat, a number that stands for all its views and actions so far.
    memories: tuple


@dataclass
class Tree:
    """Counts as OpenSpiel does, where a joint move is seat 0's choice and then seat 1's."""

    decision_nodes: int = 0
    chance_nodes: int = 0
    endings: Counter = field(default_factory=Counter)
    uniform_return: float = 0
    information_states: tuple = field(default_factory=lambda: (set(), set()))


def every_outcome(game, tree, pending):
    """Runs each (node, call maker, first draws) under every sequence of further draws, and yields (node, result)."""
    while pending:
        calls = [make_call(forced)._replace(inspect=True) for _, make_call, forced in pending]
        finished, pending = zip(pending, game.sandbox.run(game.program, calls), strict=True), []
        for (node, make_call, forced), result in finished:
            if len(result.checked().draws) == len(forced):
                yield node, result
                continue
            span = result.draws[len(forced)][0]
            tree.chance_nodes += 1
            rarer = node._replace(probability=node.probability / span)
            pending += [(rarer, make_call, (*forced, value)) for value in range(span)]


def ask_seats(game, function, states):
    results = game.sandbox.run(
        game.program, [RULES.seat_call(function, state, seat) for state in states for seat in SEATS]
    )
    values = [result.checked().value for result in results]
    return list(zip(values[::2], values[1::2], strict=True))


def walk(game, deals=((),)):
    """Every history that starts with one of `deals`, which are the first draws of `init`."""
    tree, numbers = Tree(), {}
    root = Node("", 1 / len(deals), (None, None))
    starts = [(root, partial(RULES.init_call, SEED), deal) for deal in deals]
    level = [node._replace(state=result.state) for node, result in every_outcome(game, tree, starts)]
    while level:
        states, branches = [node.state for node in level], []
        views = zip(ask_seats(game, "observe", states), ask_seats(game, "legal_actions", states), strict=True)
        for node, (observations, masks) in zip(level, views, strict=True):
            known = [
                numbers.setdefault(past, len(numbers)) for past in zip(node.memories, observations, masks, strict=True)
            ]
            legal = [json.loads(mask) for mask in masks]
            movers = [seat for seat in SEATS if legal[seat]]
            tree.decision_nodes += 1 if len(movers) == 1 else 1 + len(legal[0])
            for seat in movers:
                tree.information_states[seat].add(known[seat])
            joint = list(product(*(actions or [None] for actions in legal)))
            for choices in joint:
                move = choices if game.meta.simultaneous else choices[movers[0]]
                child = Node("", node.probability / len(joint), tuple(zip(known, choices, strict=True)))
                branches.append((child, partial(RULES.step_call, node.state, move, SEED, 0), ()))
        level = []
        for node, result in every_outcome(game, tree, branches):
            (reward, other_reward), terminal = result.parsed()
            assert reward == -other_reward
            tree.uniform_return += node.probability * reward
            if terminal:
                tree.endings[reward] += 1
            else:
                level.append(node._replace(state=result.state))
    return tree


def either_way(counts):
    return {sign * amount: count for amount, count in counts.items() for sign in (1, -1)}


@pytest.mark.parametrize(
    ("name", "decision_nodes", "chance_nodes", "information_states", "endings", "uniform_return"),
    [
        ("rock_paper_scissors", 4, 0, 1, either_way({0: 3, 1: 3}), 0),
        ("kuhn_poker", 24, 4, 6, either_way({1: 9, 2: 6}), 0.125),
        ("goofspiel", 501, 0, 81, either_way({0: 112, 1: 232}), 0),
        (
            "leduc_poker",
            3780,
            157,
            468,
            either_way({0: 600, 1: 198, 3: 366, 5: 552, 7: 432, 9: 528, 11: 192, 13: 192}),
            -0.078125,
        ),
    ],
    ids=["rock_paper_scissors", "kuhn_poker", "goofspiel", "leduc_poker"],
)
def test_a_whole_tree_has_the_known_counts(
    worker, name, decision_nodes, chance_nodes, information_states, endings, uniform_return
):
    tree = walk(load(worker, name))
    assert (tree.decision_nodes, tree.chance_nodes, tree.endings) == (decision_nodes, chance_nodes, endings)
    assert [len(known) for known in tree.information_states] == [information_states] * 2
    assert tree.uniform_return == pytest.approx(uniform_return, abs=1e-9)


@pytest.mark.slow
def test_liars_dice_has_the_known_counts_in_a_sixth_of_its_tree(worker):
    """The whole tree is too slow to walk here. These six rolls of the 36 give each seat every face."""
    game = load(worker, "liars_dice")
    tree = walk(game, [(face, (face + 1) % 6) for face in range(6)])
    assert (6 * tree.decision_nodes, 6 * tree.endings.total(), tree.chance_nodes) == (147456, 147420, 0)
    assert [len(known) for known in tree.information_states] == [12288, 12288]


def test_liars_dice_settles_every_bid_on_every_roll_as_openspiel_does(worker):
    game, tree, reference = load(worker, "liars_dice"), Tree(), pyspiel.load_game("liars_dice")
    rolls = list(every_outcome(game, tree, [(Node("", 1, ()), partial(RULES.init_call, SEED), ())]))
    assert (len(rolls), tree.chance_nodes) == (36, 7)
    for (_, roll), (number, bid) in product(rolls, enumerate(game.meta.actions[:-1])):
        theirs = reference.new_initial_state()
        for action in [*COUNTERPARTS["liars_dice"].deal(json.loads(roll.state)), number, 12]:
            theirs.apply_action(action)
        (after_bid,) = worker.run(game.program, [RULES.step_call(roll.state, bid, SEED, 0)])
        (ending,) = worker.run(game.program, [RULES.step_call(after_bid.state, "liar", SEED, 1)])
        assert ending.parsed() == [theirs.returns(), True]


@pytest.mark.parametrize(
    ("name", "sequences"), [("othello", [4, 12, 56, 244, 1396, 8200]), ("connect_four", [7, 49, 343, 2401, 16807])]
)
def test_openings_have_the_known_number_of_move_sequences(worker, name, sequences):
    game = load(worker, name)
    states, moves, counted = [game.start(SEED, 2).state], [], []
    for turn in range(len(sequences)):
        if moves:
            states = [result.checked().state for result in worker.run(game.program, moves)]
        masks = ask_seats(game, "legal_actions", states)
        moves = [
            RULES.step_call(state, action, SEED, turn)
            for state, mask in zip(states, masks, strict=True)
            for action in json.loads(mask[turn % 2])
        ]
        counted.append(len(moves))
    assert counted == sequences
