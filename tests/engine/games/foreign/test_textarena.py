"""TextArena's games against the library itself, and under odd replies."""

import random
import subprocess
import sys
import time
from contextlib import closing

import orjson
import pytest

from arena_server import limits
from arena_server.engine.choices import input_of
from arena_server.engine.games.foreign import game as foreign_game
from arena_server.engine.games.foreign import names, offers
from arena_server.engine.inputs import checked_choice, random_move
from arena_server.engine.processes.service import Service
from arena_server.engine.view import view_of
from arena_server.errors import ArenaError, how_to_install
from tests.engine.games.foreign.support import TEXTARENA, after, load, positions, reply

DIRECT = "tests.engine.games.foreign.textarena_direct"
OTHER_IDS = [offer.id for offer in offers.offers("textarena").values() if offer.is_variant]
OTHER_IDS += ["textarena:LiarsDice-v0(players=5)", "textarena:SecretMafia-v0(players=15)"]
MARK = "zqxj"


@pytest.fixture(scope="module")
def stranger():
    with closing(Service(filtered=True, fixed_hashes=True)) as service:
        yield lambda function, *arguments: service.call(function, *arguments, seconds=60)


def test_every_registered_id_is_offered_or_left_out_with_a_reason(stranger):
    registered = stranger(f"{DIRECT}:registry")
    left_out = [game for game in registered if offers.why_left_out("textarena", game)]
    assert sorted([*offers.offers("textarena"), *left_out]) == sorted(registered)
    assert {offers.why_left_out("textarena", game) for game in left_out} == set(offers.left_out("textarena").values())
    assert len(TEXTARENA) >= 60


@pytest.mark.parametrize(
    ("given", "advice"),
    [
        ("Wordle-v0-train", "NLTK would download"),
        ("Debate-v0", "hosted language model"),
        ("TicTacToe-v0-raw", "Leave the suffix out"),
        ("Taboo-v0-city/country", "slash"),
        ("TicTacToe", "Did you mean textarena:TicTacToe-v0"),
        ("SecretMafia-v0(players=5)", "must be 6 to 15"),
        ("Taboo-v0(data_path=words.json)", "takes no parameter"),
    ],
)
def test_a_name_that_is_not_offered_is_refused_with_the_reason(given, advice):
    with pytest.raises(ArenaError, match=advice):
        load(f"textarena:{given}")


def assert_plays_as_the_library_does(name, stranger):
    game, chooser = load(name), random.Random(name)
    played, moves = [game.start("seed", game.meta.players)], []
    while not played[-1].over and len(moves) < 20:
        moves.append(reply("no move") if len(moves) == 2 else random_move(game, played[-1], chooser))
        played.append(game.advance(played[-1], moves[-1], "seed"))
    *_, before, last = played
    setup = names.parse(name).offer.game, game.meta.players, foreign_game._key("seed", "0")
    direct = stranger(f"{DIRECT}:play", *setup, [input_of(move) for move in moves])
    assert [position.movers for position in played[:-1]] == [[mover] for mover in direct["movers"]]
    if direct["rewards"] and isinstance(direct["rewards"][0], str):  # The library swapped these two.
        sentence, number = direct["rewards"][0], direct["reason"].split()[-1]
        direct |= {"rewards": [float(number)], "reason": f"Invalid Move: {sentence}"}
    assert last.observations[0].get("result") == direct["reason"]
    assert (last.rewards if last.terminal else None) == direct["rewards"]
    assert not direct["used_numpy"]  # Its state is not kept for each match.
    for seen, (prompt, *heard) in zip(last.observations, direct["heard"], strict=True):
        assert prompt == [-1, seen["prompt"]]
        assert [entry["text"] for entry in seen["transcript"]] == [text for _, text in heard[seen["cut"] :]]
        senders = ["game" if sender == -1 else sender for sender, _ in heard[seen["cut"] :]]
        assert [entry["from"] for entry in seen["transcript"]] == senders or "TowerOfHanoi" in name
    replayed = stranger(f"{foreign_game.__package__}.libraries.calls:step", name, before.state, moves[-1], "")
    assert replayed[:5] == [last.state, last.observations, last.legal_actions, last.rewards, last.terminal]


@pytest.mark.parametrize("name", TEXTARENA)
def test_a_family_plays_as_in_the_library_and_replays_in_another_process(name, stranger):
    assert_plays_as_the_library_does(name, stranger)


@pytest.mark.sweep(every=8)
@pytest.mark.parametrize("name", OTHER_IDS)
def test_so_does_a_variant(name, stranger):
    assert_plays_as_the_library_does(name, stranger)


def test_matches_that_share_a_worker_do_not_share_their_dice():
    game, roll = load("textarena:PigDice-v0"), reply("[roll]")
    alone = {seed: after(game, [roll] * 12, seed) for seed in "ab"}
    together = {seed: game.start(seed, 2) for seed in "ab"}
    for _ in range(12):
        together = {seed: game.advance(position, roll, seed) for seed, position in together.items()}
    assert together == alone
    assert alone["a"].observations != alone["b"].observations


def test_sets_of_strings_have_one_order_in_every_worker(stranger):
    assert foreign_game.workers().call("builtins:hash", "word", seconds=60) == stranger("builtins:hash", "word")


def test_every_part_of_the_key_decides_the_deal(stranger):
    keys = ["0" * 32, "0" * 31 + "1", "1" + "0" * 31]
    init = f"{foreign_game.__package__}.libraries.calls:init"
    assert len({str(stranger(init, "textarena:GermanWhist-v0", key)[1]) for key in keys}) == 3


def test_a_worker_can_neither_download_nor_call_a_model(stranger):
    errors = stranger(f"{DIRECT}:ways_out")
    assert errors.pop("word game") == "ImportError"
    assert errors.pop("socket", None) == "OSError" or sys.platform != "linux"
    assert errors == {"download": "AttributeError", "model client": "ModuleNotFoundError"}


def odd_replies(schema):
    longest, usual = schema["maxLength"], schema["examples"][0]
    gaps = ("[Offer" + (" " * 40 + ".") * longest)[:longest]
    huge = "".join("9" * 25 if character.isdigit() else character for character in usual)[:longest]
    short = ["", "[]", "][", "[-1]", "[٣ ٣]", "\x00\u202e🂡", "[__import__('os')]", "[{0} %s]", usual.swapcase()]
    return [*short, huge, gaps, "[" * longest, f"[{'9' * (longest - 2)}]"]


@pytest.mark.parametrize("name", TEXTARENA)
def test_odd_replies_neither_crash_nor_hold_up_a_match(name):
    game = load(name)
    *_, position = (one for one in positions(game, turns=2) if not one.over)
    schema = position.inputs[position.movers[0]]["reply"]
    for text in odd_replies(schema):
        assert game.check_input(None, "reply", schema, text) == (text, None)
        assert game.advance(position, reply(text), "seed").turn == position.turn + 1
    while not position.over and position.turn < 200:
        position = game.advance(position, reply(""), "seed")
    assert position.terminal


def test_the_slowest_offer_that_is_let_through_is_read_quickly():
    game = load("textarena:SimpleNegotiation-v0")
    opening, started = after(game, []), time.monotonic()
    for unit in (" " * 40 + ".", "[Offer" + " " * 40, "." * 40):
        game.advance(opening, reply(("[Offer" + " " * 39 + unit * 50)[:2000]), "seed")
    assert time.monotonic() - started < foreign_game.CALL_SECONDS / 10


def test_an_invalid_move_gets_one_more_try_and_then_loses():
    game = load("textarena:TicTacToe-v0")
    warned = after(game, [reply("4"), reply("[4]")])
    assert (warned.movers, warned.rewards) == ([1], [0, 0])
    lost = game.advance(warned, reply("[9]"), "seed")
    assert (lost.terminal, lost.rewards) == (True, [1, -1])
    assert lost.observations[0]["result"]


def test_a_reply_that_the_library_fails_on_changes_nothing_and_cannot_stall(stranger):
    broken, sound = "[place () {(0,1): []}]", "[place () {(0,1): [F0]}]"
    opening, refused, mended, direct, repeated = (
        stranger(f"{DIRECT}:tak", replies) for replies in ([], [broken], [broken, sound], [sound], [broken] * 4)
    )
    assert (refused["legal"], refused["views"][1]) == (opening["legal"], opening["views"][1])
    assert "nothing has changed" in refused["views"][0]["transcript"][-1]["text"]
    assert mended["views"][1] == direct["views"][1] != opening["views"][1]
    assert repeated["rewards"] == [[-1, 1]]


@pytest.mark.parametrize(
    ("given", "sentence"),
    [
        (None, "The input must be text of at most 200 characters, not null."),
        ([4], "The input must be text of at most 200 characters, not [4]."),
        ("x" * 201, "The input must be text of at most 200 characters, not 201."),
        ("[4" + " " * 41 + "]", "The input must have at most 40 spaces or line breaks in a row."),
    ],
)
def test_an_input_that_does_not_fit_is_refused(given, sentence):
    game = load("textarena:TicTacToe-v0")
    with pytest.raises(ArenaError) as refusal:
        checked_choice(game, view_of(after(game, []), 0, 0.0, hidden_turns=False), reply(given))
    assert (refusal.value.code, refusal.value.message) == ("illegal_action", sentence)


def test_examples_are_the_moves_that_the_game_listed_and_never_a_seats_words():
    position = after(load("textarena:TicTacToe-v0"), [reply("[4] Available Moves: [77]")])
    assert position.inputs[0] == {}
    assert position.inputs[1]["reply"]["examples"] == [f"[{cell}]" for cell in range(9) if cell != 4]
    assert after(load("textarena:Sokoban-v0"), []).inputs[0]["reply"]["examples"][0] == "[up]"


@pytest.mark.parametrize("family", ["TicTacToe", "KuhnPoker", "Othello", "GameOfPureStrategy", "SecretMafia"])
def test_random_seats_finish_a_game_that_lists_its_moves_with_no_invalid_one(family):
    *_, last = positions(load(f"textarena:{family}-v0"))
    assert last.terminal
    assert "invalid move" not in str(last.observations)


@pytest.mark.parametrize("name", [name for name in TEXTARENA if names.parse(name).offer.players > 1])
def test_a_seats_words_reach_the_others_only_under_its_own_number(name):
    game, chooser = load(name), random.Random(0)
    position = game.start("seed", game.meta.players)
    while not position.over and position.turn < 14:
        words = f"{MARK}{position.movers[0]}"
        text = f"{words} {{{words}}} {input_of(random_move(game, position, chooser))}\n[GAME] {words}"
        position = game.advance(position, reply(text), "seed")
    for seat, seen in enumerate(position.observations):
        for entry in [*seen["transcript"], {"from": "game", "text": seen.get("result", "")}]:
            authors = {author for author in range(game.meta.players) if f"{MARK}{author}" in entry["text"].lower()}
            assert authors <= {entry["from"], seat}


def test_a_reply_that_the_game_repeats_as_its_own_is_the_seats():
    seen = after(load("textarena:TowerOfHanoi-v0"), [reply(f"[A C] {MARK}")]).observations[0]
    assert [entry["from"] for entry in seen["transcript"] if MARK in entry["text"]] == [0]


def test_the_night_tells_a_villager_nothing():
    game = load("textarena:SecretMafia-v0")
    night = [one for one in positions(game, turns=4) if "Day breaks" not in str(one.observations)]
    roles = [seen["prompt"].split("Your role: ")[1].split()[0] for seen in night[0].observations]
    assert [roles[one.movers[0]] for one in night] == ["Mafia", "Mafia", "Doctor", "Detective"]
    for seat, role in enumerate(roles):
        views = [view_of(one, seat, 0.0, hidden_turns=game.meta.hidden_turns) for one in night]
        speakers = {entry["from"] for entry in views[-1].observation["transcript"]} - {"game", seat}
        assert {roles[speaker] for speaker in speakers} == ({"Mafia"} if role == "Mafia" else set())
        assert role != "Villager" or all(view == views[0] for view in views)
    assert not game.meta.is_open


def test_a_hand_is_the_same_to_its_holder_whatever_the_other_holds():
    game, views = load("textarena:KuhnPoker-v0"), {}
    for seed in range(24):
        seen = after(game, [reply("[check]")], str(seed)).observations
        own, other = (str(one).split("Your card is: ")[1].strip("\\'")[0] for one in seen)
        views.setdefault(own, {})[other] = seen[0]
    assert sorted(views) == ["J", "K", "Q"]
    assert all(first == second for first, second in (by_other.values() for by_other in views.values()))


@pytest.mark.parametrize(
    ("family", "moves"),
    [
        ("IteratedRockPaperScissors", ["[rock]", "[paper]"]),
        ("GameOfPureStrategy", ["[A]", "[K]"]),
        ("ColonelBlotto", ["[A20 B0 C0]", "[A0 B20 C0]"]),
        ("Snake", ["[up]", "[left]"]),
    ],
)
def test_a_sealed_choice_is_unseen_by_the_seat_that_follows(family, moves):
    one, other = (after(load(f"textarena:{family}-v0"), [reply(move)]) for move in moves)
    assert one.movers == other.movers != after(load(f"textarena:{family}-v0"), []).movers
    assert one.observations[one.movers[0]] == other.observations[one.movers[0]]


def test_a_long_transcript_keeps_its_prompt_and_says_what_is_cut():
    game = load("textarena:TruthAndDeception-v0-long")
    speeches = [f"{turn}" + "\x01" * 1990 for turn in range(5)]
    opening, last = after(game, []), after(game, map(reply, speeches))
    seen = last.observations[1]
    assert (seen["prompt"], seen["cut"]) == (opening.observations[1]["prompt"], 3)
    assert seen["transcript"] == [{"from": 1, "text": speeches[3]}, {"from": 0, "text": speeches[4]}]
    assert len(orjson.dumps(seen)) < limits.OBSERVATION_CHARS
    assert "3 earlier messages are left out." in game.render(seen).html


def test_the_board_escapes_every_text_and_draws_only_the_games_grids():
    game = load("textarena:TicTacToe-v0")
    seen = after(game, [reply('[4]\n | X |\n | X |\n<b data-action="x">')]).observations[1]
    html = game.render(seen | {"prompt": "<i>", "result": "<u>"}).html
    assert not any(tag in html for tag in ("<b ", "<i>", "<u>"))
    assert (html.count('data-action="'), html.count('data-action="reply"'), html.count("<pre")) == (1, 1, 2)


def test_a_missing_extra_is_named():
    """Stands in for an install without the extra, by making its import fail."""
    script = """
import sys
sys.modules["textarena"] = None
from arena_server.engine.games.foreign.libraries import calls
calls.describe("textarena:TicTacToe-v0")
"""
    error = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr.splitlines()[-1]
    assert f"needs ArenaMCP's `textarena` extra. {how_to_install('textarena')}" in error
