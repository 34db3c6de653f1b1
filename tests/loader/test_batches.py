import io
import pickle

import numpy as np
import pytest

import arena_dataset
from arena_dataset import batches, episodes
from arena_server.data.exports.parquet import write_parquet
from tests.loader.matches import WIN, match

MATCHES = 40


def encode(observation):
    seat, _, place = observation.partition("@")
    return [int(seat), -1 if place == "end" else int(place)]


@pytest.fixture
def games(tmp_path):
    """Every transition has a reward of its own, from 0 up."""
    moves = [[(0, [2 * number, 0]), (1, [0, 2 * number + 1])] for number in range(MATCHES)]
    path = tmp_path / "games.jsonl"
    path.write_text("".join(match(one, match_id=f"m{number}") for number, one in enumerate(moves)))
    return path


def rewards(some):
    return [int(reward) for batch in some for reward in batch["reward"]]


def test_a_batch_is_arrays_with_masks():
    first, last = batches(io.StringIO(WIN), 2, actions=["a2", "a1", "a0", "unused"], encode=encode)
    assert {name: array.tolist() for name, array in first.items()} == {
        "obs": [[0, 0], [1, 1]],
        "mask": [[False, False, True, False], [False, True, False, False]],
        "action": [2, 1],
        "reward": [0, -1],
        "next_obs": [[0, 2], [1, -1]],
        "next_mask": [[True, False, False, False], [False] * 4],
        "seat": [0, 1],
        "seat_return": [1, -1],
        "done": [False, True],
        "terminated": [False, True],
        "truncated": [False, False],
        "fallback": [False, False],
    }
    assert (last.obs.shape, last.obs.dtype, last.mask.dtype, last.action.dtype) == ((1, 2), "f4", bool, "i8")


def test_every_filter_gets_the_same_columns_and_observations_stay_whole(tmp_path):
    path = tmp_path / "games.jsonl"
    path.write_text(WIN.replace('"0@0"', "[1, 2]").replace('"0@2"', "[3, 4]"))
    (first,), (second,) = batches(path, seat=0), batches(path, seat=1)
    assert first.actions == second.actions == ["a0", "a1", "a2"]
    assert (first.obs.shape, first.obs.tolist(), second.action.tolist()) == ((2,), [[1, 2], [3, 4]], [1])


def test_an_encoder_may_reuse_its_buffer():
    buffer = np.zeros(2, np.float32)

    def in_place(observation):
        buffer[:] = encode(observation)
        return buffer

    (batch,) = batches(io.StringIO(WIN), actions=["a0", "a1", "a2"], encode=in_place)
    assert batch.obs.tolist() == [[0, 0], [1, 1], [0, 2]]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"actions": ["a0"]}, "lacks 'a1', which step 1 of game match m0 has"),
        ({"actions": ["a0", "a0"]}, "twice"),
        ({"encode": lambda observation: [0] * (1 + int(observation[0]))}, "one shape"),
        ({"size": 0}, "at least 1"),
        ({"shuffle": True}, "number of transitions"),
        ({"split": "val"}, "validation"),
    ],
)
def test_a_slip_is_explained(games, options, said):
    with pytest.raises(ValueError, match=said):
        list(batches(games, **options))


def test_shuffling_keeps_every_row_and_follows_its_seed(games):
    first, again, other = (rewards(batches(games, 7, shuffle=16, seed=seed)) for seed in (1, 1, 2))
    assert first == again != other
    assert sorted(first) == sorted(other) == list(range(2 * MATCHES))


@pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:.*fork")
@pytest.mark.parametrize(("suffix", "workers"), [(".jsonl", 0), (".jsonl", 3), (".parquet", 2)])
@pytest.mark.slow
def test_pytorch_workers_lose_and_double_no_row(games, suffix, workers):
    import torch

    with games.with_suffix(".parquet").open("wb") as file:
        write_parquet(episodes(games), file)
    dataset = arena_dataset.TorchBatches(games.with_suffix(suffix), 8, encode=encode, shuffle=20)
    dataset = pickle.loads(pickle.dumps(dataset))  # As a worker that is spawned gets it.
    loader = torch.utils.data.DataLoader(
        dataset, batch_size=None, num_workers=workers, multiprocessing_context="fork" if workers else None
    )
    torch.manual_seed(0)
    first, second = list(loader), list(loader)
    torch.manual_seed(0)
    assert sorted(rewards(first)) == sorted(rewards(second)) == list(range(2 * MATCHES))
    assert rewards(loader) == rewards(first) != rewards(second)
    batch = first[0]
    assert (batch.obs.dtype, batch.mask.dtype, batch.actions) == (torch.float32, torch.bool, ["a0", "a1"])
    assert all(map(torch.is_tensor, batch.values()))
    assert list(batch.match_id) == [f"m{reward // 2}" for reward in rewards([batch])]
    assert batch.mask[torch.arange(8), batch.action].all()
