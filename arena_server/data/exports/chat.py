"""Decisions as conversations for fine-tuning, in the words that a language-model seat gets."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from arena_dataset import split_of
from arena_server.agents.llm.prompt import answer, system_prompt, turn_prompt
from arena_server.data.episodes.archive import Episode, Row
from arena_server.data.episodes.verify import verified_turns
from arena_server.engine.information_state import InfoState, following
from arena_server.engine.state import Game, Turn


def chat_rows(game: Game, episode: Episode, indices: Collection[int]) -> Iterator[Row]:
    """One for each of those steps. The match is replayed, since a seat's history has the views between its turns."""
    seats = {episode["steps"][index]["seat"] for index in indices}
    info_states: dict[int, InfoState] = {}
    histories: dict[int, list[Row]] = {seat: [] for seat in seats}
    known_lines: dict[int, dict[int, str]] = {seat: {} for seat in seats}
    for steps, move, position in verified_turns(game, episode):
        for step in steps:
            if step["index"] in indices:
                prompt = turn_prompt(histories[step["seat"]], known_lines=known_lines[step["seat"]])
                yield _chat_row(game, episode, step, prompt)
        for seat in seats:
            info_state = following(game.meta, info_states.get(seat), Turn(move, position), seat)
            # Only the newest view is kept, since listing all of them at each step takes quadratic time.
            histories[seat][-1:] = info_state.history()
            info_states[seat] = replace(info_state, before=None)


def _chat_row(game: Game, episode: Episode, step: Row, prompt: str) -> Row:
    """No value is null, because readers that guess a column's type from its first rows fail on a later one."""
    seat = episode["seats"][step["seat"]]
    return {
        "messages": [
            {"role": "system", "content": system_prompt(game.meta, step["seat"], len(episode["seats"]))},
            {"role": "user", "content": prompt},
            {"role": "assistant", "content": answer(step["action"], step["rationale"], step["confidence"])},
        ],
        "match_id": episode["match_id"],
        "split": split_of(episode["match_id"]),
        "environment": episode["environment"]["id"],
        "index": step["index"],
        "seat": step["seat"],
        "interface": step["interface"],
        "player_type": seat["player_type"] or "",
        "player": seat["model"] or seat["player_id"] or "",
        "has_rationale": bool(step["rationale"]),
        "seat_return": episode["returns"][step["seat"]],
        "end_reason": episode["end_reason"],
    }
