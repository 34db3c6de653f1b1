"""A study's questions, and what counts as an answer to each."""

import re
import tomllib
from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, TypeAdapter, ValidationError, model_validator

from arena_server.errors import ArenaError

SURVEY_CHARS = 50_000
ANSWER_CHARS = 2000
END = "end"  # What the last form is about. Any other is about a match, and goes by its id.
_MOST_QUESTIONS = 30
_MOST_POINTS = 11
_CONTROL_CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_EXPECTED = {
    "text": "the question, in 1 to 1,000 characters",
    "choices": 'a list of 2 to 30 different texts, such as ["Yes", "No"]',
    "scale": f"the lowest and the highest of up to {_MOST_POINTS} whole numbers, such as [1, 7]",
    "labels": 'the words for the two ends of a scale, such as ["Badly", "Well"]',
    "after": '"match" or "end"',
    "optional": "true or false",
}

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]


class Question(BaseModel):
    """With neither `choices` nor `scale`, it takes free text."""

    model_config = ConfigDict(strict=True, extra="forbid", frozen=True)

    text: _Text
    choices: Annotated[list[_Text], Field(min_length=2, max_length=30)] | None = None
    scale: Annotated[list[Annotated[int, Field(ge=-1000, le=1000)]], Field(min_length=2, max_length=2)] | None = None
    labels: Annotated[list[_Text], Field(min_length=2, max_length=2)] | None = None
    after: Literal["match", "end"] = "end"
    optional: bool = False

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if self.choices and self.scale:
            raise ValueError("has both choices and scale. Remove one")
        if self.labels and not self.scale:
            raise ValueError("has labels, which are for the two ends of a scale, and no scale")
        if self.scale and not 0 < self.scale[1] - self.scale[0] < _MOST_POINTS:
            raise ValueError(_needs("scale"))
        if self.choices and len(set(self.choices)) < len(self.choices):
            raise ValueError(_needs("choices"))
        return self

    @property
    def options(self) -> list[str] | list[int] | None:
        return list(range(self.scale[0], self.scale[1] + 1)) if self.scale else self.choices


_SURVEY = TypeAdapter(dict[str, Question])


def _needs(key: str) -> str:
    return f"needs {key} to be {_EXPECTED[key]}"


def stored_survey(text: str) -> str:
    """From the operator's TOML to the JSON that the study keeps."""
    if len(text) > SURVEY_CHARS:
        raise ArenaError("too_large", f"The survey is over the limit of {SURVEY_CHARS:,} characters.")
    try:
        return _SURVEY.dump_json(_parse(tomllib.loads(text))).decode()
    except tomllib.TOMLDecodeError as error:
        problem = f"this is not valid TOML: {error}. Text needs straight quotes, and each question a name of its own"
    except ValueError as error:
        problem = str(error)
    raise ArenaError("invalid_arguments", f"--survey: {problem}.")


def _parse(tables: dict[str, Any]) -> dict[str, Question]:
    if not 0 < len(tables) <= _MOST_QUESTIONS:
        raise ValueError(f"it has {len(tables)} questions, and takes 1 to {_MOST_QUESTIONS}")
    for name, table in tables.items():
        if not isinstance(table, dict) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,39}", name):
            advice = "Start each with a line such as [person]: a letter, then up to 39 letters, digits, - or _"
            raise ValueError(f"{name!r:.60} is not a question. {advice}")
    try:
        return _SURVEY.validate_python(tables)
    except ValidationError as invalid:
        # A misspelt key is also a missing one, and the misspelling is the error to report.
        error = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
    question, *keys = map(str, error["loc"])
    if error["type"] == "extra_forbidden":
        raise ValueError(f"[{question}] has {keys[0]!r:.60}, which is none of {', '.join(_EXPECTED)}")
    raise ValueError(f"[{question}] {_needs(keys[0]) if keys else error['ctx']['error']}")


@lru_cache(maxsize=256)
def _questions(survey: str) -> dict[str, Question]:
    return _SURVEY.validate_json(survey)


def questions_about(survey: str | None, about: str) -> dict[str, Question]:
    return {name: one for name, one in _questions(survey or "{}").items() if (one.after == "end") == (about == END)}


def checked_answers(questions: Mapping[str, Question], given: Mapping[str, Any]) -> dict[str, str | int | None]:
    """One for each question, with None where an optional one was passed over."""
    if given.keys() - questions.keys():
        raise ArenaError("invalid_arguments", "These answers are to other questions. Reload the page.")
    return {name: _checked(question, given.get(name)) for name, question in questions.items()}


def _checked(question: Question, answer: Any) -> str | int | None:
    if isinstance(answer, str) and not question.options:
        answer = _CONTROL_CODES.sub("", answer).strip() or None
    if answer is None:
        if question.optional:
            return None
        raise ArenaError("invalid_arguments", f"Please answer this question: {question.text}")
    if options := question.options:
        if type(answer) is not type(options[0]) or answer not in options:
            raise ArenaError("invalid_arguments", f"Please choose one of the answers to this question: {question.text}")
    elif not isinstance(answer, str) or len(answer) > ANSWER_CHARS:
        raise ArenaError("invalid_arguments", f"Please answer in up to {ANSWER_CHARS:,} characters: {question.text}")
    checked: str | int = answer
    return checked
