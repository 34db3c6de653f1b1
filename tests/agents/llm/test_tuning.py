"""Real steps of TRL's trainers. The data is bot play, and the prompts are short so that a CPU is enough."""

import os
import re
import runpy
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from arena_server.adapters import trl_env
from tests.support.exports import rows_of, run
from tests.support.ollama import SMALL_SETTINGS, downloaded_model, running_ollama

pytestmark = [pytest.mark.slow, pytest.mark.real_model, pytest.mark.timeout(1800)]

EXAMPLE = Path(__file__).parents[3] / "docs" / "examples" / "fine_tune.py"
PROMPT = 'history = "changes"\nsystem = "Seat $seat."\nturn = "$actions"'
RETURNS = {-2, -1, 1, 2}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    import torch

    folder, model = tmp_path_factory.mktemp("tuning"), downloaded_model()
    prompt, games, moves = folder / "prompt.toml", folder / "games.jsonl", folder / "moves.jsonl"
    prompt.write_text(PROMPT)
    data = ("--data", folder)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # Its threads spin for each other, and crawl on a busy machine.
    with patch.dict(os.environ, HF_HUB_DISABLE_TELEMETRY="1", TRL_EXPERIMENTAL_SILENCE="1"):
        played = run("selfplay", "kuhn_poker", "--episodes", 8, "--seed", 0, "--workers", 1, "-o", games, *data)
        options = ("--format", "completions", "--prompt", prompt, "--tokenizer", model, "--json", *data)
        exported = run("export", games, "-o", moves, *options)
        assert (played.status, exported.status) == (0, 0), played.output + exported.output
        yield SimpleNamespace(folder=folder, model=model, prompt=prompt, moves=moves, tokens=exported.json["tokens"])
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def tuned(recorded):
    folder = recorded.folder / "tuned"
    options = {"prompt": recorded.prompt, "model": recorded.model, "output": folder}
    options |= {"sft-steps": 10, "batch": 2, "grpo-steps": 1, "answers": 6, "answer-tokens": 24}
    arguments = ["kuhn_poker", str(recorded.moves), *(f"--{name}={value}" for name, value in options.items())]
    imitation, reinforcement = runpy.run_path(str(EXAMPLE))["main"](arguments)
    return SimpleNamespace(folder=folder, imitation=imitation, reinforcement=reinforcement)


def logged(trainer, key):
    return [entry[key] for entry in trainer.state.log_history if key in entry]


def last_rollouts(trainer, reward):
    return trainer._logs["prompt"], trainer._logs["completion"], trainer._logs["rewards"][reward]


def test_a_tokenizer_that_cannot_be_loaded_is_explained(recorded, tmp_path):
    options = ("--format", "completions", "--tokenizer", tmp_path, "--data", tmp_path)
    ran = run("export", recorded.folder / "games.jsonl", "-o", tmp_path / "moves.jsonl", *options)
    assert (ran.status, "needs a chat model's name or folder" in ran.output) == (2, True)


def test_the_loss_is_on_every_answer_and_on_nothing_else(recorded, tuned):
    trainer, rows = tuned.imitation, rows_of(recorded.moves)
    batch = trainer.data_collator(list(trainer.train_dataset))
    taught = [trainer.processing_class.decode(labels[labels != -100]) for labels in batch["labels"]]
    assert taught == [row["completion"][0]["content"] + "<|im_end|>\n" for row in rows]
    assert recorded.tokens["longest"] == batch["input_ids"].shape[1]
    losses = logged(trainer, "loss")
    assert losses[-1] < losses[0] / 3


def test_answers_to_a_seats_own_prompt_earn_the_games_rewards(recorded, tuned):
    trainer = tuned.reinforcement
    asked, answers, rewards = last_rollouts(trainer, "reward")
    assert asked[0] in [row["prompt"] for row in rows_of(recorded.moves)]
    legal = [bool(re.match(r'{"rationale":"[^"]*","action":"(pass|bet)".*}$', one[0]["content"])) for one in answers]
    assert any(legal)
    assert all(reward in RETURNS for reward, is_legal in zip(rewards, legal, strict=True) if is_legal)
    assert set(rewards) <= RETURNS | {-3}
    assert max(logged(trainer, "grad_norm")) > 0


def test_the_tuned_model_takes_a_seat(recorded, tuned, tmp_path):
    modelfile, models, games = tuned.folder / "Modelfile", tuned.folder / "models.toml", tmp_path / "games.jsonl"
    modelfile.write_text(modelfile.read_text() + SMALL_SETTINGS)
    with running_ollama(tmp_path, tmp_path / "models") as ollama:
        ollama.create("tuned", tuned.folder)
        settings = models.read_text().replace("http://127.0.0.1:11434", ollama.url)
        models.write_text(f"{settings}timeout_seconds = 300\ntemperature = 0\n")
        seats = ("--seats", "llm:tuned,random", "--episodes", 1, "--seed", 0, "--workers", 1)
        assert run("selfplay", "kuhn_poker", *seats, "--models", models, "-o", games, "--data", tmp_path).status == 0
    first = rows_of(games)[1]
    # The model that it started from always gives a rationale.
    assert (first["interface"], first["fallback"], first["rationale"], first["confidence"]) == ("llm", False, None, 3)
    assert first["usage"]["input_tokens"] == recorded.tokens["median_prompt"]


def test_a_model_that_calls_the_tool_plays_whole_matches_for_their_rewards(recorded, tmp_path):
    """Its weights are set so that it makes one of three calls at random. Teaching the real one takes minutes."""
    import torch
    from datasets import Dataset
    from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM
    from trl import GRPOConfig, GRPOTrainer
    from trl.chat_template_utils import qwen2_5_chat_template

    tokenizer = AutoTokenizer.from_pretrained(recorded.model, chat_template=qwen2_5_chat_template)
    tokenizer = tokenizer.train_new_from_iterator([EXAMPLE.read_text()], 1000)  # Each of its 49,152 tokens costs time.
    calls = [f'{{"name": "play", "arguments": {{"action": "{action}"}}}}' for action in ("pass", "bet", "fly")]
    tokenizer.add_tokens(said := [f"<tool_call>\n{call}\n</tool_call>" for call in calls])
    said = tokenizer.convert_tokens_to_ids(said)
    sizes = {"hidden_size": 4, "intermediate_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), eos_token_id=tokenizer.eos_token_id, **sizes))
    with torch.no_grad():
        reading, writing = model.model.embed_tokens.weight, model.lm_head.weight
        reading[:], reading[said] = torch.eye(4)[0], torch.eye(4)[1]
        writing[:], writing[said, 0], writing[tokenizer.eos_token_id, 1] = 0, 15, 15

    environment = trl_env("kuhn_poker", seat=0, prompt=recorded.prompt, on_illegal=-9)
    settings = {"num_generations": 8, "per_device_train_batch_size": 8, "max_steps": 1, "logging_steps": 1}
    settings |= {"use_cpu": True, "bf16": False, "save_strategy": "no", "report_to": "none"}
    trainer = GRPOTrainer(
        model,
        args=GRPOConfig(tmp_path, max_tool_calling_iterations=2, **settings),
        train_dataset=Dataset.from_list(environment.rows(1)),
        processing_class=tokenizer,
        environment_factory=environment,
    )
    trainer.train()
    _, conversations, rewards = last_rollouts(trainer, "Arena")
    (row,) = environment.rows(1)
    for conversation, reward in zip(conversations, rewards, strict=True):
        again = environment()
        again.reset(**row)
        for call, result in zip(conversation[::2], conversation[1::2], strict=False):
            assert again.play(**call["tool_calls"][0]["function"]["arguments"]) == result["content"]
        assert reward == again.get_reward()
    assert -9 in rewards
    assert set(rewards) & RETURNS
    assert logged(trainer, "grad_norm")[0] > 0
