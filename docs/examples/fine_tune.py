"""Teaches a small language model a game: first from recorded moves, and then from the game's own rewards.

    pip install "trl>=1.21" "transformers>=5.27"
    arena selfplay kuhn_poker --seats cfr,cfr --episodes 200 -o games.jsonl
    arena export games.jsonl --format completions --prompt changes -o moves.jsonl
    python fine_tune.py kuhn_poker moves.jsonl --prompt changes --output tuned
    ollama create tuned --file tuned/Modelfile
    arena selfplay kuhn_poker --seats llm:tuned,random --episodes 20 --models tuned/models.toml -o tuned.jsonl

The defaults suit a CPU, and teach the form of an answer. Good play needs a larger model and many more steps.
"""

import argparse
import json
from pathlib import Path

import torch
from datasets import Dataset, load_dataset
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer
from trl.chat_template_utils import qwen2_5_chat_template, supports_tool_calling

from arena_server.adapters import trl_env

# ChatML, which SmolLM2 and Qwen use. Another family of models needs its own.
MODELFILE = '''FROM .
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
'''


def shared_settings(options):
    gpu = torch.cuda.is_available()
    return {
        "output_dir": options.output,
        "use_cpu": not gpu,
        "bf16": gpu,
        "activation_checkpointing": gpu,
        "logging_steps": 1,
        "save_strategy": "no",
        "report_to": "none",
    }


def imitate(model, tokenizer, options):
    moves = load_dataset("json", data_files=options.moves, split="train")
    settings = SFTConfig(
        max_length=None,  # The default cuts at 1,024 tokens, and the answer comes last.
        max_steps=options.sft_steps,
        per_device_train_batch_size=options.batch,
        learning_rate=3e-4,
        **shared_settings(options),
    )
    trainer = SFTTrainer(model, settings, train_dataset=moves, processing_class=tokenizer)
    trainer.train()
    return trainer


def reinforce(model, tokenizer, options):
    environment = trl_env(
        options.game, options.opponent, one_move=True, prompt=options.prompt, on_illegal=options.on_illegal
    )
    own_template = tokenizer.chat_template
    if not supports_tool_calling(tokenizer):
        # TRL asks for tool calls of every environment. With no tools, this template gives plain ChatML.
        tokenizer.chat_template = qwen2_5_chat_template
    settings = GRPOConfig(
        max_steps=options.grpo_steps,
        num_generations=options.answers,
        per_device_train_batch_size=options.answers,
        max_completion_length=options.answer_tokens,  # An answer that is cut off is not legal.
        learning_rate=1e-5,
        **shared_settings(options),
    )
    trainer = GRPOTrainer(
        model,
        reward_funcs=environment.reward,
        args=settings,
        train_dataset=Dataset.from_list(environment.rows(options.grpo_steps)),
        processing_class=tokenizer,
        environment_factory=environment,
    )
    trainer.train()
    tokenizer.chat_template = own_template
    return trainer


def save(model, tokenizer, options):
    """With a seat that is given the prompt that the model was trained on."""
    folder = Path(options.output)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    (folder / "Modelfile").write_text(MODELFILE)
    prompt = options.prompt if options.prompt in ("views", "changes") else str(Path(options.prompt).absolute())
    seat = {"provider": "ollama", "url": "http://127.0.0.1:11434", "model": "tuned", "prompt": prompt}
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in seat.items()]
    (folder / "models.toml").write_text("".join(["[tuned]\n", *lines]), "utf-8")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("game")
    parser.add_argument("moves", help="an export in the format completions")
    parser.add_argument("--prompt", default="views", help="as it was given to the export")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--opponent", default="random")
    parser.add_argument("--on-illegal", type=float, default=-3, help="keep it below the game's worst return")
    parser.add_argument("--sft-steps", type=int, default=20)
    parser.add_argument("--grpo-steps", type=int, default=5)
    parser.add_argument("--batch", type=int, default=2)
    parser.add_argument("--answers", type=int, default=4, help="how many are compared at each turn")
    parser.add_argument("--answer-tokens", type=int, default=64)
    parser.add_argument("--output", default="tuned")
    options = parser.parse_args(arguments)

    tokenizer = AutoTokenizer.from_pretrained(options.model)
    model = AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32)
    trainers = imitate(model, tokenizer, options), reinforce(model, tokenizer, options)
    save(model, tokenizer, options)
    return trainers


if __name__ == "__main__":
    main()
