"""Who played, the hidden state, splits by deal and Minari's numbers, on a scripted tournament."""

import hashlib
import json
import random
import shutil

import numpy as np
import pytest

import arena_dataset
from arena_server.adapters import aec_env
from arena_server.agents.policies.code import PolicyCode
from arena_server.data.catalog.resolver import find_game
from arena_server.data.selfplay.plan import Plan
from arena_server.data.selfplay.refereed import MatchRunner
from tests.adapters.support import PAYDAY
from tests.data.exports.test_readers import minari_episodes
from tests.support.exports import rows_of, run, write_rows
from tests.support.games import DATA

pytestmark = pytest.mark.filterwarnings("ignore::arena_dataset.UnfinishedWarning")

BOLD = PolicyCode("bold", "javascript", "const act = (turn) => turn.legal_actions.at(-1);")
BOLD_ID = f"policy:bold@{BOLD.code_hash[:12]}"


def played(worker, game, matches, *lineups):
    """Rows whose ids are fixed, since the ids decide the splits."""
    plan = Plan(find_game(str(game)), lineups or [("random", "random")], "0", policies={"bold": BOLD})
    rows = list(map(json.loads, b"".join(MatchRunner(plan, worker).play(range(matches)).blocks).splitlines()))
    numbers = {match_id: number for number, match_id in enumerate(dict.fromkeys(row["match_id"] for row in rows))}
    return [row | {"match_id": f"{plan.game.id}{plan.players}-{numbers[row['match_id']]}"} for row in rows]


def exports(source, output, *options):
    ran = run("export", source, "-o", output, "--json", *options)
    assert ran.status == 0, ran.output
    return ran.json


@pytest.fixture(scope="module")
def tournament(worker, tmp_path_factory):
    rows = played(worker, "kuhn_poker", 40, ("bold", "random"), ("random", "bold"))
    rows = [row | {"condition": "B"} if row["type"] == "episode" else row for row in rows]
    return write_rows(tmp_path_factory.mktemp("tournament") / "games.jsonl", rows)


def test_every_format_says_who_played_and_keeps_only_the_expert(tournament, tmp_path, monkeypatch):
    expected = sorted(
        (episode.match_id, BOLD_ID, "bold", ["bot:random"], "B", episode.returns[step["seat"]])
        for episode in arena_dataset.episodes(tournament)
        for step in episode.steps
        if step["interface"] == "policy"
    )
    names = ("match_id", "player_id", "policy", "opponents", "condition", "seat_return")

    def who(rows):
        return sorted(tuple(list(row[name]) if name == "opponents" else row[name] for name in names) for row in rows)

    for chosen in ("minari", "chat"):
        exports(tournament, tmp_path / chosen, "--format", chosen, "--policy", "bold")
    (batch,) = arena_dataset.batches(tournament, player_id=BOLD_ID)
    assert sorted(zip(*(getattr(batch, name) for name in names), strict=True)) == expected
    assert who(arena_dataset.transitions(tournament, policy="bold")) == expected
    assert who(arena_dataset.transitions(tmp_path / "minari")) == expected
    assert who(row for path in tmp_path.glob("chat/chat/*") for row in rows_of(path)) == expected
    episodes = minari_episodes(tmp_path / "minari", monkeypatch)
    assert who(about for _, about, episode in episodes for _ in episode.actions) == expected


@pytest.mark.parametrize(("flag", "known"), [("--policy", "bold"), ("--player-id", "bot:random")])
@pytest.mark.sweep
def test_a_file_and_a_store_refuse_a_misspelt_player_among_others(tournament, tmp_path, flag, known):
    assert run("import", tournament).status == 0
    for source in ([tournament], []):
        assert run("export", *source, flag, known, "-o", tmp_path / "all.parquet", "--force").status == 0
        ran = run("export", *source, flag, f"{known},bol", "-o", tmp_path / "none.jsonl")
        assert (ran.status, "'bol'" in ran.output, known in ran.output) == (2, True, True)
        assert not (tmp_path / "none.jsonl").exists()


def splits_by_seed(tournament, rows):
    seeds, found = {one.match_id: one.seed for one in arena_dataset.episodes(tournament)}, {}
    for row in rows:
        found.setdefault(seeds[row["match_id"]], set()).add(row["split"])
    return found


def test_splits_that_share_a_deal_are_counted(tournament, tmp_path):
    mixed = [one for one in splits_by_seed(tournament, arena_dataset.transitions(tournament)).values() if len(one) > 1]
    assert exports(tournament, tmp_path / "folder")["shared_deals"] == len(mixed) > 0
    assert f"in an earlier split too | {len(mixed)} |" in (tmp_path / "folder" / "README.md").read_text()
    assert "--split-by deal" in run("export", tournament, "-o", tmp_path / "games.parquet").output
    with pytest.warns(arena_dataset.DealWarning) as given:
        kept = list(arena_dataset.episodes(tournament, split="train"))
    assert len(given) == 1
    assert {one.match_id for one in kept} == {
        one.match_id for one in arena_dataset.transitions(tournament) if one.split == "train"
    }


@pytest.mark.slow
def test_a_tournament_warns_of_its_own_parquet(tmp_path):
    options = ["--entrants", "random,mcts:1", "--deals", 1, "--workers", 1, "--json", "-o", tmp_path / "games.parquet"]
    assert "--split-by deal" in run("tournament", "kuhn_poker", *options).json["warnings"][0]


@pytest.mark.filterwarnings("error::arena_dataset.DealWarning")
def test_a_deal_has_one_split_in_every_format_and_after_a_conversion(tournament, tmp_path):
    folder, chat = tmp_path / "folder", tmp_path / "chat.jsonl"
    assert exports(tournament, folder, "--split-by", "deal")["shared_deals"] == 0
    assert exports(folder, chat, "--format", "chat")["shared_deals"] == 0
    found = splits_by_seed(tournament, rows_of(chat))
    for seed, splits in found.items():
        tenth = int(hashlib.sha256(f"arena/split/deal/{seed}".encode()).hexdigest()[:16], 16) % 10
        assert splits == {{8: "validation", 9: "test"}.get(tenth, "train")}
    for split in set().union(*found.values()):
        for source in (folder, folder / "transitions" / f"{split}.parquet"):
            of_split = splits_by_seed(tournament, arena_dataset.transitions(source, split=split))
            assert of_split == {seed: splits for seed, splits in found.items() if splits == {split}}
    exports(folder, tmp_path / "back.jsonl", "--split-by", "match")
    assert rows_of(tmp_path / "back.jsonl") == rows_of(tournament)


def test_the_state_is_that_before_the_move_and_no_live_match_has_one(night, archive, tmp_path):
    path = night.export(tmp_path / "states.jsonl", "--with-state")
    assert [{key: row[key] for key in row if key != "state"} for row in rows_of(path)] == rows_of(archive)
    assert night.ids["live"] not in path.read_text()
    found = list(arena_dataset.transitions(path))
    for one in (one for one in found if one.environment == "kuhn_poker"):
        assert ("JQK"[one.state["cards"][one.seat]], one.state["bets"]) == (one.obs["card"], one.obs["bets"])
    first, second = (one.state for one in found if one.match_id == night.ids["joint"])
    assert first == second
    assert list(arena_dataset.transitions(night.export(tmp_path / "states.parquet", "--with-state"))) == found


@pytest.mark.parametrize("game", ["haggle", "card_duel", "word_scouts"])
@pytest.mark.sweep
def test_states_are_verified_and_an_import_stores_the_match_alone(worker, tmp_path, game):
    rows = played(worker, game, 2, ("random",) * (4 if game == "word_scouts" else 2))
    plain, rich, flags = tmp_path / "plain.jsonl", tmp_path / "rich.jsonl", ("--with-state", "--split-by", "deal")
    exports(write_rows(tmp_path / "games.jsonl", rows), plain)
    exports(plain, rich, *flags)
    imported = run("import", rich, plain, "--json").json
    assert (imported["status"], imported["added"], imported["repeated"]) == ("verified", 2, 2)
    assert run("import", rich, "--json").json["already_there"] == 2
    for expected, options in ((plain, ()), (rich, flags)):
        assert run("export", "-o", "-", *options).stdout == expected.read_text()
    rows = rows_of(rich)
    rows[1]["state"] = rows[2]["state"]
    difference = run("verify", plain, write_rows(rich, rows), "--json").json["difference"]
    assert (difference["file"], difference["line"], difference["field"][:6]) == (str(rich), 2, "state.")


def test_a_match_that_does_not_replay_gets_no_states(tournament, tmp_path):
    rows = rows_of(tournament)
    rows[1]["observation"]["card"] = "A"
    reply = exports(write_rows(tmp_path / "altered.jsonl", rows), tmp_path / "states.jsonl", "--with-state")
    assert (reply["episodes"], reply["left_out"]) == (39, {"no_replay": 1})


@pytest.mark.slow
def test_another_librarys_game_has_no_state_and_no_codec(worker, tmp_path):
    path = write_rows(
        tmp_path / "games.jsonl", [row | {"match_id": "m"} for row in played(worker, "openspiel:kuhn_poker", 1)]
    )
    assert "`state` is null" in exports(path, tmp_path / "states.jsonl", "--with-state")["notes"][0]
    assert {one.state for one in arena_dataset.transitions(tmp_path / "states.jsonl")} == {None}
    assert "has a codec" in run("export", path, "-o", tmp_path / "out", "--format", "minari", "--numeric").output


@pytest.mark.parametrize(
    ("options", "said"),
    [("--split-by seed", "match or deal"), ("--with-state --format chat", "its seat saw"), ("--numeric", "minari")],
)
def test_an_option_that_cannot_apply_is_refused(tournament, tmp_path, options, said):
    ran = run("export", tournament, "-o", tmp_path / "out", *options.split())
    assert (ran.status, said in ran.output, (tmp_path / "out").exists()) == (2, True, False)


@pytest.mark.parametrize("game", ["kuhn_poker", "card_duel", "goofspiel", DATA / "hide_and_seek.js"])
@pytest.mark.sweep(every=3)
def test_minaris_numbers_and_the_states_are_those_of_the_environment(worker, tmp_path, monkeypatch, game):
    import minari

    path, name = write_rows(tmp_path / "games.jsonl", played(worker, game, 2)), find_game(str(game)).id
    exports(path, tmp_path / "written", "--format", "minari", "--numeric", "--with-state", "--game", game)
    folder = shutil.move(tmp_path / "written", tmp_path / "moved")
    shutil.rmtree(folder / "games")
    sides = {(about["match_id"], about["seat"]): side for _, about, side in minari_episodes(folder, monkeypatch)}
    dataset = minari.load_dataset(f"{name}-train-v0")
    assert dataset.env_spec.entry_point == "arena_server.adapters.minari_spaces:recovered_env"  # Old datasets name it.
    with dataset.recover_environment() as env:
        assert (env.observation_space, env.action_space) == (dataset.observation_space, dataset.action_space)
        (seen, _), over = env.reset(seed=0), False
        while not over:
            seen, _, over, _, _ = env.step(random.Random(0).choice(np.flatnonzero(seen["action_mask"])))
        codec = env.unwrapped.codec

    with aec_env(game, codec=codec) as env:
        for episode in arena_dataset.episodes(path):
            env.reset(seed=episode.seed)
            places = [0, 0]
            for agent in env.agent_iter():
                seat, (seen, reward, over, _, _) = int(agent[-1]), env.last()
                side, place = sides[episode.match_id, seat], places[seat]
                assert all(np.array_equal(side.observations[key][place], seen[key]) for key in seen)
                assert place == 0 or reward == side.rewards[place - 1]
                assert over or json.loads(side.infos["state"][place]) == env.raw_state()
                env.step(None if over else side.actions[place])
                places[seat] += 1
            assert sum(places) == episode.length + 2


@pytest.mark.slow
def test_each_seat_count_has_its_dataset_and_a_game_with_text_is_left_out(worker, tmp_path, monkeypatch):
    game = tmp_path / "payday.js"
    game.write_text(PAYDAY)
    rows = [*played(worker, game, 1), *played(worker, game, 1, ("random",)), *played(worker, "haggle", 2)]
    reply = exports(write_rows(tmp_path / "games.jsonl", rows), tmp_path / "out", "--format", "minari", "--numeric")
    assert (reply["episodes"], reply["left_out"]) == (2, {"no_encoding": 2})
    assert 'haggle: It offers "propose", whose input has text' in reply["notes"][0]
    found = [
        (name.split("-")[2], len(about["opponents"]))
        for name, about, _ in minari_episodes(tmp_path / "out", monkeypatch)
    ]
    assert sorted(found) == [("1p", 0), ("2p", 1), ("2p", 1)]
