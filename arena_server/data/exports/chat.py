"""Decisions as conversations for fine-tuning, in the words that a language-model seat gets."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import orjson

from arena_server import limits
from arena_server.agents.llm.prompt import answer, as_data, system_prompt, turn_prompt
from arena_server.agents.llm.prompt_style import USUAL_STYLE, PromptStyle
from arena_server.agents.llm.reply import ASKED_RATIONALE_CHARS
from arena_server.data.episodes.archive import Episode, Row
from arena_server.data.episodes.verify import verified_turns
from arena_server.data.exports.who import who_fields
from arena_server.engine.information_state import InfoState, following
from arena_server.engine.state import Game, Turn
from arena_server.engine.talk import TableTalk

_UNSTATED_CONFIDENCE = 3


def chat_rows(
    game: Game, episode: Episode, indices: Collection[int], style: PromptStyle = USUAL_STYLE
) -> Iterator[Row]:
    """One for each of those steps. The match is replayed, since a seat's history has the views between its turns."""
    seats = {episode["steps"][index]["seat"] for index in indices}
    info_states: dict[int, InfoState] = {}
    histories: dict[int, list[Row]] = {seat: [] for seat in seats}
    known_lines: dict[int, dict[int, str]] = {seat: {} for seat in seats}
    for steps, move, position in verified_turns(game, episode):
        for step in steps:
            if step["index"] in indices:
                seat, talk = step["seat"], _talk_before(game, episode, step)
                prompt = turn_prompt(histories[seat], style, known_lines[seat], step.get("inputs"), talk)
                yield _chat_row(game, episode, step, style, prompt, talk)
        for seat in seats:
            info_state = following(game.meta, info_states.get(seat), Turn(move, position), seat)
            # Only the newest view is kept, since listing all of them at each step takes quadratic time.
            histories[seat][-1:] = info_state.history()
            info_states[seat] = replace(info_state, before=None)


def as_completion(row: Row) -> Row:
    """With the answer apart, where trainers put the loss, and in the shape that a model's seat must obey."""
    *prompt, last = row["messages"]
    given = orjson.loads(last["content"])
    valid = given | {
        "rationale": (given["rationale"] or "")[:ASKED_RATIONALE_CHARS],
        "confidence": given["confidence"] or _UNSTATED_CONFIDENCE,
    }
    return {
        "prompt": prompt,
        "completion": [last | {"content": as_data(valid)}],
        **{key: value for key, value in row.items() if key != "messages"},
        "has_confidence": bool(given["confidence"]),
    }


def messages_of(row: Row) -> list[Row]:
    return list(row.get("messages") or row["prompt"] + row["completion"])


def _talk_before(game: Game, episode: Episode, step: Row) -> TableTalk | None:
    if (messages := episode.get("messages")) is None:
        return None
    return TableTalk(messages[: step.get("messages_before") or 0][-limits.MESSAGES_SHOWN :], not game.meta.hidden_turns)


def _said_with(episode: Episode, step: Row) -> str:
    """A model seat speaks as it moves. Anyone else's words are no part of a move."""
    steps, before = episode["steps"], step.get("messages_before") or 0
    for message in episode["messages"][before : before + 1]:
        if (message["seat"], message["interface"]) == (step["seat"], "llm"):
            later = (steps[at] for at in range(step["index"] + 1, len(steps)) if steps[at]["seat"] == step["seat"])
            return "" if next(later, Row()).get("messages_before") == before else str(message["text"])
    return ""


def _chat_row(game: Game, episode: Episode, step: Row, style: PromptStyle, prompt: str, talk: TableTalk | None) -> Row:
    """No value is null, because readers that guess a column's type from its first rows fail on a later one."""
    others = {"input": step["input"]} if step.get("inputs") else {}
    others |= {"say": _said_with(episode, step)} if talk and talk.may_speak else {}
    return {
        "messages": [
            {"role": "system", "content": system_prompt(game.meta, step["seat"], len(episode["seats"]), style)},
            {"role": "user", "content": prompt},
            {"role": "assistant", "content": answer(step["action"], step["rationale"], step["confidence"], **others)},
        ],
        **who_fields(episode, step["seat"]),
        "environment": episode["environment"]["id"],
        "index": step["index"],
        "seat": step["seat"],
        "interface": step["interface"],
        "has_rationale": bool(step["rationale"]),
        "end_reason": episode["end_reason"],
    }
