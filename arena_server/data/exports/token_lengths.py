"""How long an export's conversations are. A trainer cuts a long one off, and the answer comes last."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from statistics import median_high
from textwrap import shorten
from typing import Any, NamedTuple

from arena_server.data.episodes.archive import Row
from arena_server.errors import ArenaError, missing_extra

TRAINERS_USUAL_LIMIT = 1024  # The default of `max_length` in TRL's SFTConfig.
_CHARS_A_TOKEN = 2.8


class Length(NamedTuple):
    prompt: int
    answer: int


def _estimate(messages: Sequence[Row]) -> Length:
    *prompt, answer = (round(len(message["content"]) / _CHARS_A_TOKEN) for message in messages)
    return Length(sum(prompt), answer)


def _count(tokenizer: Any, messages: Sequence[Row]) -> Length:
    """As SFTTrainer does."""
    encode = partial(tokenizer.apply_chat_template, return_dict=False, tokenizer_kwargs={"verbose": False})
    prompt = len(encode(messages[:-1], add_generation_prompt=True))
    return Length(prompt, len(encode(messages)) - prompt)


@dataclass
class TokenLengths:
    tokenizer: str | None = None
    measure: Callable[[Sequence[Row]], Length] = _estimate
    _rows: Counter[Length] = field(default_factory=Counter)

    @classmethod
    def counted_by(cls, name: str) -> "TokenLengths":
        """`name` is a model's on Hugging Face, or its folder."""
        try:
            from transformers import AutoTokenizer
        except ImportError:
            raise missing_extra("--tokenizer", "tokenizer") from None
        try:
            measure = partial(_count, AutoTokenizer.from_pretrained(name, trust_remote_code=False))
            measure([{"role": role, "content": role} for role in ("system", "user", "assistant")])
        except Exception as error:  # The hub, the files and the template each raise kinds of their own.
            problem = f"--tokenizer needs a chat model's name or folder, and {name} gave an error"
            raise ArenaError("invalid_arguments", f"{problem}: {shorten(str(error), 300)}") from None
        return cls(name, measure)

    def __bool__(self) -> bool:
        return bool(self._rows)

    def add(self, lengths: Iterable[Length]) -> None:
        self._rows.update(lengths)

    def summary(self) -> dict[str, Any]:
        prompts, answers = zip(*self._rows.elements(), strict=True)
        return {
            "tokenizer": self.tokenizer,
            "median_prompt": median_high(prompts),
            "median_answer": median_high(answers),
            "longest": max(map(sum, self._rows)),
            "over_1024": sum(rows for length, rows in self._rows.items() if sum(length) > TRAINERS_USUAL_LIMIT),
        }

    def text(self) -> str:
        found = self.summary()
        how = f"by {self.tokenizer}" if self.tokenizer else "estimated (--tokenizer MODEL counts them)"
        text = (
            f"Tokens, {how}: the median prompt has {found['median_prompt']:,}, the median answer "
            f"{found['median_answer']:,} and the longest row {found['longest']:,}."
        )
        if found["over_1024"]:
            text += (
                f"\nTRL cuts rows at {TRAINERS_USUAL_LIMIT:,} tokens, which would take the answer from "
                f"{found['over_1024']:,} of these. Train with SFTConfig(max_length=None)."
            )
        return text
