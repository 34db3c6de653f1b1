import re
import subprocess
import sys
from pathlib import Path

import pettingzoo
import pyspiel
import pytest

from arena_server.data.catalog.resolver import find_game
from arena_server.engine.games.foreign import names, offers
from arena_server.errors import ArenaError
from tests.engine.games.foreign.support import OPENSPIEL, PETTINGZOO, load, native

MANUAL = (Path(__file__).parents[4] / "docs/other-libraries.md").read_text()
CLASHES = {
    "openspiel": {"social_deduction(imposters=3)", "universal_poker(numPlayers=8)", "universal_poker(numRounds=4)"},
    "pettingzoo": set(),
    "textarena": set(),
}


@pytest.mark.parametrize(
    ("given", "canonical"),
    [
        ("openspiel:kuhn_poker()", "openspiel:kuhn_poker"),
        ("openspiel:kuhn_poker(players=2)", "openspiel:kuhn_poker"),
        ("openspiel:go( komi = 5 , board_size=09 )", "openspiel:go(board_size=9,komi=5.0)"),
        ("openspiel:go(komi=-0.0)", "openspiel:go(komi=0.0)"),
        ("openspiel:goofspiel(imp_info=true)", "openspiel:goofspiel(imp_info=True)"),
        ("openspiel:hex(board_size=5,num_rows=11)", "openspiel:hex(board_size=5,num_rows=11)"),
        ("openspiel:misere(game=nim)", "openspiel:misere(game=nim())"),
        ("pettingzoo:classic/go_v6(board_size=19)", "pettingzoo:go_v6"),
    ],
)
def test_one_game_has_one_id(given, canonical):
    found = find_game(given)
    assert (found.id, found.spec.source, found.spec.foreign, found.validated) == (canonical, canonical, True, False)
    assert names.parse(canonical).id == canonical


@pytest.mark.parametrize(
    ("given", "advice"),
    [
        ("openspiel:", "Give a registered name"),
        ("openspiel:../game.py", "Give a registered name"),
        ("pettingzoo:pettingzoo.classic.chess_v6", "Give a registered name"),
        ("pettingzoo:os:getcwd", "Give a registered name"),
        ("pettingzoo:atari/pong_v3", "Give a registered name"),
        ("openspiel:go(board_size=9", "Give a registered name"),
        ("openspiel:go(board_size=9,board_size=5)", "Give a registered name"),
        ("openspiel:" + "misere(game=" * 40 + "nim" + ")" * 40, "Give a registered name"),
        ("pettingzoo:chess", "Did you mean pettingzoo:chess_v6?"),
        ("openspiel:efg_game(filename=game.efg)", "read from a file"),
        ("openspiel:misere(game=nfg_game(filename=game.nfg))", "read from a file"),
        ("openspiel:misere(game=misere(game=nim))", "cannot be wrapped"),
        ("openspiel:misere", "needs the parameter game"),
        ("openspiel:bargaining(instances_file=deals.txt)", "takes no parameter"),
        ("openspiel:zerosum(game=colored_trails(boards_file=boards.txt))", "takes no parameter"),
        ("openspiel:universal_poker(gamedef=GAMEDEF)", "takes no parameter"),
        ("openspiel:universal_poker(blind=1 2\nstack)", "Give a registered name"),
        ("openspiel:nim(pile_sizes=1;2)x(y=3)", "must be text that matches"),
        ("openspiel:go(name=efg_game)", "takes no parameter"),
        ("openspiel:hanabi(observation_type=seer)", "takes no parameter"),
        ("pettingzoo:chess_v6(render_mode=human)", "takes no parameter"),
        ("openspiel:mnk(m=100000)", "must be 2 to 19"),
        ("openspiel:go(komi=nan)", "must be -100 to 100"),
        ("openspiel:go(board_size=9.5)", "must be 2 to 19"),
        ("openspiel:kuhn_poker(players=9)", "must be 2 to 8"),
        ("openspiel:hex(swap=1)", "must be True or False"),
        ("openspiel:turn_based_simultaneous_game(game=chess)", "Choose other parameters"),
        ("openspiel:blotto(coins=20,fields=5)", "more than 10000 actions"),
    ],
)
def test_anything_but_a_listed_name_with_plain_values_is_refused(given, advice):
    with pytest.raises(ArenaError, match=re.escape(advice)) as refusal:
        find_game(given)
    assert refusal.value.code in ("invalid_arguments", "not_found")


def test_every_registered_game_is_offered_or_left_out_with_a_reason():
    # In a process of its own, because other tests register games.
    script = "import pyspiel; print(*pyspiel.registered_names())"
    built_in = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert sorted([*offers.offers("openspiel"), *offers.left_out("openspiel")]) == sorted(built_in)
    assert len(OPENSPIEL) >= 100
    classics = [name.replace("-", "_") for name in pettingzoo.aec_registry if name.startswith("classic/")]
    assert sorted(f"pettingzoo:{name.removeprefix('classic/')}" for name in classics) == PETTINGZOO


def test_the_manual_lists_each_game_left_out_with_its_reason():
    rows = re.findall(r"^\| (`.+`) \| (.+) \|$", MANUAL.partition("## Left out")[2], re.MULTILINE)
    listed = {game: reason for games, reason in rows for game in re.findall(r"`(\w+)`", games)}
    assert listed == offers.left_out("openspiel")
    assert f"{len(OPENSPIEL)} OpenSpiel games" in MANUAL
    assert all(f"`{name.partition(':')[2]}`" in MANUAL for name in PETTINGZOO)


def test_the_listed_defaults_are_the_librarys():
    """An id leaves a default out, so a wrong one would start another game than was asked for."""
    for name in OPENSPIEL:
        offer = names.parse(name).offer
        defaults = {key: one.default for key, one in offer.parameters.items() if one.default is not None}
        if defaults:
            usual, spelt_out = native(name), pyspiel.load_game(offer.game, defaults)
            if offer.game == "hanabi":  # It leaves its defaults to another library.
                assert str(usual.new_initial_state()) == str(spelt_out.new_initial_state())
                assert usual.observation_tensor_shape() == spelt_out.observation_tensor_shape()
            else:
                assert defaults.items() <= usual.get_type().parameter_specification.items(), name
    for name in PETTINGZOO:
        offer = names.parse(name).offer
        if offer.parameters:
            usual = pettingzoo.make("aec", f"classic/{offer.game}").unwrapped
            given = {key: one.default for key, one in offer.parameters.items()}
            spelt_out = pettingzoo.make("aec", f"classic/{offer.game}", **given).unwrapped
            assert usual.__getstate__() == spelt_out.__getstate__(), name


@pytest.mark.slow
@pytest.mark.parametrize("library", offers.LIBRARIES)
def test_each_parameter_plays_at_its_bounds(library):
    """One at a time. The few that clash with another parameter's default are refused before any match starts."""
    refused = set()
    for offer in offers.offers(library).values():
        for key, parameter in offer.parameters.items():
            flag = [not parameter.default] if isinstance(parameter.default, bool) else []
            for value in [] if offer.wraps_a_game else parameter.range or parameter.choices or flag:
                others = {"use_double_dummy_result": False} if offer.game == "bridge" else {}  # It takes a second.
                try:
                    load(f"{offer.id}({','.join(f'{k}={v}' for k, v in (others | {key: value}).items())})")
                except ArenaError:
                    refused.add(f"{offer.game}({key}={value})")
    assert refused == CLASHES[library]
