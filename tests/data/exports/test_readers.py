"""Each format, loaded by the library that a researcher would use."""

import hashlib
import json
from collections import Counter

import pytest

import arena_dataset
from tests.support.exports import SHAPES, SHAPESHIFTER, rows_of, run

pytestmark = pytest.mark.filterwarnings("ignore::arena_dataset.UnfinishedWarning")


def canonical(rows):
    """As text, so that true is not 1."""
    return sorted(json.dumps(row, sort_keys=True) for row in rows)


def decoded(rows):
    return canonical({**row, "obs": json.loads(row["obs"]), "next_obs": json.loads(row["next_obs"])} for row in rows)


@pytest.fixture
def load_dataset(tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    return lambda *what, **how: datasets.load_dataset(*map(str, what), cache_dir=str(tmp_path / "cache"), **how)


def test_pyarrow_and_pandas_read_the_loaders_transitions(night, archive, tmp_path):
    import pandas as pd
    import pyarrow.parquet as pq

    path = night.export(tmp_path / "night.parquet")
    expected = list(arena_dataset.transitions(archive))
    assert decoded(pq.read_table(path).to_pylist()) == canonical(expected)
    assert canonical(arena_dataset.transitions(path)) == canonical(expected)
    frame = pd.read_parquet(path)
    own = frame[(frame.match_id == night.ids["shapes"]) & (frame.seat == 0)]
    assert json.dumps([*map(json.loads, own.obs), json.loads(own.next_obs.iloc[-1])]) == json.dumps(SHAPES[::2])
    assert list(own.action) == ["1"] * 4
    assert list(own.reward) == [0.1 + 0.2, 0.3 + 0.4, 0.5 + 0.6, 0.7 + 0.8]
    assert list(own.rationale) == ["because\u2028🂡"] * 4
    frame.to_parquet(tmp_path / "saved-again.parquet")
    assert canonical(arena_dataset.transitions(tmp_path / "saved-again.parquet")) == canonical(expected)


@pytest.mark.parametrize("chosen", ["jsonl", "parquet"])
def test_hugging_face_loads_a_folder_split_by_match(night, archive, tmp_path, load_dataset, chosen):
    folder = night.export(tmp_path / "night", "--format", chosen)
    splits = load_dataset(folder)
    for split, rows in splits.items():
        assert decoded(rows) == canonical(arena_dataset.transitions(archive, split=split))
    assert canonical(arena_dataset.transitions(folder)) == canonical(arena_dataset.transitions(archive))
    matches = [set(rows["match_id"]) for rows in splits.values()]
    assert sum(map(len, matches)) == len(set().union(*matches)) == 64


def test_the_card_counts_who_played_and_the_sources_have_their_hashes(night, exported, archive):
    from huggingface_hub import DatasetCard

    card = DatasetCard.load(exported / "README.md")
    assert card.data.task_categories == ["reinforcement-learning"]
    rows = rows_of(archive)
    routes = Counter(row["interface"] for row in rows if row["type"] == "step")
    assert f"Matches: 67. Decisions: {routes.total()}." in card.text
    for line in ("| human | human_ui |  | 2 |", f"| bot | bot | random | {routes['bot']} |", "| resigned | 3 |"):
        assert line in card.text
    assert "| agent | llm | stand-in-1 | 4 |" in card.text
    assert "for a seat that could not | 1 |" in card.text
    assert r"| Shape \| \<b\>shifter\</b\> \[x\](http\://y) |" in card.text
    sources = {hashlib.sha256(path.read_bytes()).hexdigest(): path for path in (exported / "games").iterdir()}
    assert set(sources) == {row["environment"]["code_hash"] for row in rows if row["type"] == "episode"}
    assert all(code_hash in card.text and path.name in card.text for code_hash, path in sources.items())
    assert SHAPESHIFTER in [path.read_text() for path in sources.values()]


def minari_episodes(folder, monkeypatch):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(folder))
    for name in minari.list_local_datasets():
        dataset = minari.load_dataset(name)
        about = list(dataset.storage.get_episode_metadata(dataset.episode_indices))
        assert dataset.total_steps == sum(map(len, dataset))
        for episode in dataset:
            seen = episode.observations
            if isinstance(seen, dict):
                seen = [dict(zip(seen, values, strict=True)) for values in zip(*seen.values(), strict=True)]
            assert all(map(dataset.observation_space.contains, seen))
            assert all(map(dataset.action_space.contains, episode.actions))
            yield name, about[episode.id], episode


def test_minari_has_an_episode_for_each_seat(night, archive, tmp_path, monkeypatch, load_dataset):
    folder = night.export(tmp_path / "minari", "--format", "minari")
    expected = {}
    for one in arena_dataset.transitions(archive):
        expected.setdefault((one.match_id, one.seat), []).append(one)
    assert sum(map(len, load_dataset(folder).values())) == sum(map(len, expected.values()))
    for name, about, episode in minari_episodes(folder, monkeypatch):
        own = expected.pop((about["match_id"], about["seat"]))
        assert name == f"{own[0].environment}-{own[0].split}-v0"
        seen = [*(one.obs for one in own), own[-1].next_obs]
        assert json.dumps(list(map(json.loads, episode.observations))) == json.dumps(seen)
        assert list(map(json.loads, episode.infos["legal_actions"])) == [*(one.legal for one in own), []]
        written = zip(episode.actions, episode.rewards, episode.terminations, episode.truncations, strict=True)
        assert list(written) == [(one.action, one.reward, one.terminated, one.truncated) for one in own]
    assert not expected


def test_minari_breaks_a_models_episode_at_its_fallback(night, tmp_path, monkeypatch):
    folder = night.export(tmp_path / "minari", "--format", "minari", "--interface", "llm")
    before, after = (episode for _, _, episode in minari_episodes(folder, monkeypatch))
    assert (list(before.rewards), list(before.truncations), list(before.terminations)) == ([0.1 + 0.2], [True], [False])
    assert (list(after.rewards), list(after.terminations)) == ([0.5 + 0.6, 0.7 + 0.8], [False, True])


def test_chat_prompts_are_those_that_the_model_got_and_its_fallback_is_no_answer(night, tmp_path):
    rows = rows_of(night.export(tmp_path / "chat.jsonl", "--format", "chat", "--environment", night.draft))
    own = [row for row in rows if row["interface"] == "llm"]
    asked = [request.body["messages"] for request in night.stand_in.requests]
    assert [row["index"] for row in own] == [0, 4, 6]
    assert [row["messages"][:2] for row in own] == [asked[0], asked[2], asked[3]]
    answer = {"rationale": "The stand-in's reason", "action": "1", "confidence": 4}
    assert [json.loads(row["messages"][2]["content"]) for row in own] == [answer] * 3


def test_a_seats_chat_holds_nothing_that_another_saw_or_said(server, tmp_path):
    from tests.support.games import SECRET_GAME

    agent = server.table()
    draft = agent.draft(SECRET_GAME)
    match_id = agent.start_match(environment=draft, seats=["agent", "random", "random"])["match_id"]
    for _ in range(2):
        agent.move(rationale="my private reason")
    episode, _ = server.episode(match_id)
    path = tmp_path / "chat.jsonl"
    assert run("export", "--data", server.data, "--environment", draft, "--format", "chat", "-o", path).status == 0
    assert [row["seat"] for row in rows_of(path)] == [0, 1, 2] * 2
    for row in rows_of(path):
        text = json.dumps(row)
        shown = [view["mine"] in text for view in episode["final_observations"]]
        assert shown == [seat == row["seat"] for seat in range(3)]
        assert ("private reason" in text, episode["seed"] in text) == (row["seat"] == 0, False)


def test_hugging_face_loads_chat(night, tmp_path, load_dataset):
    folder = night.export(tmp_path / "chat", "--format", "chat")
    single = rows_of(night.export(tmp_path / "chat.jsonl", "--format", "chat"))
    for split, rows in load_dataset(folder).items():
        assert list(rows) == [row for row in single if row["split"] == split]
    assert list(load_dataset("json", data_files=str(tmp_path / "chat.jsonl"))["train"]) == single
    assert night.ids["resigned"] in {row["match_id"] for row in single}


def test_a_folder_of_completions_loads_and_its_export_reports_lengths(night, tmp_path, load_dataset):
    options = ("export", "--data", night.data, "--environment", "kuhn_poker", "--prompt", "changes")
    assert "need --format completions" in run(*options, "-o", tmp_path / "moves").output
    ran = run(*options, "--format", "completions", "-o", tmp_path / "moves")
    assert "Tokens, estimated" in ran.output
    assert "max_length" not in ran.output  # Kuhn's rows are short enough.
    loaded = load_dataset(tmp_path / "moves")
    assert f"Wrote {sum(map(len, loaded.values()))} decisions" in ran.output
    assert [message["role"] for message in loaded["train"][0]["prompt"]] == ["system", "user"]
