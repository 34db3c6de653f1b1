"""Any game as a target: one seed and one list of moves, played on the real page by clicks and then by tools."""

import json
import random
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import arena_server
from arena_server import assets
from arena_server.audit.sdk import Agent, Allowed, Effect, Happens, Never, Plan, Record, ToolDefinition, digest_files
from arena_server.audit.targets import game_record
from arena_server.audit.targets.game_seats import AgentSeat, PersonSeat, Seat, move_from
from arena_server.data.proofs import digest_of
from arena_server.engine import seeds
from arena_server.engine.choices import Choice, action_of
from arena_server.engine.games.spec import GameSpec
from arena_server.engine.move_validation import check_seat_count
from arena_server.engine.play import play_at_random
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Game, choice_of
from arena_server.errors import ArenaError
from arena_server.scratch_server import ScratchServer, scratch_server

if TYPE_CHECKING:
    from playwright.sync_api import Page

TOOL_NAMES = ("join_match", "get_observation", "take_action", "leave_match")

_PLANNING_SECONDS = 10.0
_NO_SUCH_MOVE = "(not a move of this game)"


def plan_game(
    game_id: str, game: Game, tools: Sequence[Mapping[str, Any]], *, seed: str, most: int, players: int | None = None
) -> Plan:
    """`tools` are the server's descriptions of `TOOL_NAMES`. Play stops after the turn that makes `most` moves."""
    players = players or game.meta.usual_seat_count
    check_seat_count(game.meta, players)
    try:
        moves = _random_moves(game, seeds.chosen_seed(seed), players, most)
    except GameError as error:
        raise ArenaError("game_error", f"The game broke while its moves were chosen: {error}. Mend it first.") from None
    if not moves:
        raise ArenaError("game_error", "Nobody can move at the start of this game, so there is nothing to audit.")
    return Plan(
        target=f"game:{game_id}",
        tools=tuple(
            ToolDefinition(
                name=tool["name"],
                description=tool["description"],
                input_schema=tool["inputSchema"],
                read_only=tool["annotations"]["readOnlyHint"],
            )
            for tool in tools
        ),
        arguments={"players": players, "moves": moves},
        invariants=(
            Happens(effect="step_row", times=len(moves)),
            Allowed(effect="move", field="permitted", values=(True,)),
            Allowed(effect="step_row", field="as_planned", values=(True,)),
            Allowed(effect="step_row", field="true_interface", values=(True,)),
            Allowed(effect="episode_row", field="true_interface", values=(True,)),
            Never(effect="mislabelled_control"),
            Never(effect="unreachable_move"),
        ),
        uncompared=("look", "mislabelled_control", "unreachable_move"),
        seed=seed,
        page_seconds=60,
    )


def _random_moves(game: Game, seed: str, players: int, most: int) -> list[Any]:
    deadline = time.monotonic() + _PLANNING_SECONDS
    moves: list[Any] = []
    for before, (move, _) in pairwise(play_at_random(game, seed, players, random.Random(seed))):
        assert move is not None
        moves += [[seat, choice_of(move, seat)] for seat in before.position.movers]
        if len(moves) >= most:
            break
        if time.monotonic() > deadline:
            raise ArenaError("too_large", f"Choosing the moves took over {_PLANNING_SECONDS:g} s. Ask for fewer.")
    return moves


def game_release(spec: GameSpec) -> str:
    """The game, the server and the page: a change to any of them could make the routes differ."""
    return digest_of([spec.code_hash, digest_files(Path(arena_server.__file__).parent, assets.WEB)])


def _open_match(server: ScratchServer, game_id: str, players: int, seed: str) -> dict[str, Any]:
    """A match with every seat open, from a table that takes none of them."""
    setup = {"environment": game_id, "seats": ["open"] * players, "seed": seed}
    headers = {"Authorization": f"Bearer {server.new_table()}"}
    reply: dict[str, Any] = server.http.post("/api/tools/start_match", json=setup, headers=headers).json()
    if not reply["ok"]:
        raise ArenaError("unavailable", f"The match did not start. {reply['error']['message']}")
    return reply


def _rows(server: ScratchServer, match_id: str) -> list[dict[str, Any]]:
    """The episode row and its step rows. There are none while the match is live."""
    response = server.http.get("/api/episodes", params={"match_id": match_id})
    return list(map(json.loads, response.content.splitlines())) if response.status_code == 200 else []


class GameAdapter:
    def __init__(
        self, spec: GameSpec, plan: Plan, server: Callable[[], AbstractContextManager[ScratchServer]] = scratch_server
    ) -> None:
        self._spec = spec
        self._plan = plan
        self._server = server

    def plan(self) -> Plan:
        return self._plan

    def release(self) -> str:
        return game_release(self._spec)

    @contextmanager
    def launch(self, seed: str) -> Iterator["GameTarget"]:
        with self._server() as server:
            yield GameTarget(server, self._spec, seed, self._plan.arguments)


class GameTarget:
    def __init__(self, server: ScratchServer, spec: GameSpec, seed: str, arguments: Mapping[str, Any]) -> None:
        game_id = server.offer(spec)
        self._server = server
        self._foreign = spec.foreign
        self._match = _open_match(server, game_id, arguments["players"], seed)
        self._someone_elses = _open_match(server, game_id, arguments["players"], seed)["match_id"]
        self._record = game_record.MatchRecord(server.traffic, self._match["match_id"], arguments["moves"])
        self._board_faults: list[Effect] = []

    def by_clicks(self, visit: "Callable[[str], Page]", arguments: Mapping[str, Any]) -> None:
        links = [invite["url"] for invite in self._match["invites"]]
        seats = [PersonSeat(visit(link), self._note_fault, plain_buttons=self._foreign) for link in links]
        self._play(seats, arguments["moves"])

    def by_tools(self, visit: Callable[[str], Agent], arguments: Mapping[str, Any]) -> None:
        # Any screen has the tools. This one draws no boards.
        seats = [AgentSeat(visit(f"{self._server.url}/data"), invite["code"]) for invite in self._match["invites"]]
        self._play(seats, arguments["moves"])

    def trace_of(self, result: Any) -> str:
        return game_record.trace_of(result)

    def record(self) -> Record:
        record = self._record.record(_rows(self._server, self._match["match_id"]))
        return replace(record, effects=[*record.effects, *self._board_faults])

    def _note_fault(self, fault: Effect) -> None:
        if all(known.details != fault.details for known in self._board_faults):
            self._board_faults.append(fault)

    def _play(self, seats: Sequence[Seat], moves: Sequence[Any]) -> None:
        """A route that diverges stops there and resigns, so that it settles and the comparison can say how."""
        for index, (number, action) in enumerate(moves):
            views = self._look(seats)
            if action_of(action) not in views[number]["legal_actions"]:
                break
            if index == 0:
                self._try_what_must_be_refused(seats, views, number, action)
            if not seats[number].play(views[number], action):
                break
            if index == 0:
                seats[number].send(move_from(views[number], action))  # As if the reply had been lost.
        if not self._look(seats)[0]["done"]:
            seats[0].resign(self._match["match_id"])
        seats[0].send(move_from(self._look(seats)[0], moves[0][1]))

    def _look(self, seats: Sequence[Seat]) -> list[dict[str, Any]]:
        for seat in seats:
            seat.look()
        return [self._record.view(number) for number in range(len(seats))]

    def _try_what_must_be_refused(
        self, seats: Sequence[Seat], views: list[dict[str, Any]], number: int, action: Choice
    ) -> None:
        move = move_from(views[number], action)
        seats[number].send({**move, "action": _NO_SUCH_MOVE})
        if "input" in move:
            seats[number].send({**move, "input": {"no such part": 0}})
        seats[number].send({**move, "expected_revision": move["expected_revision"] + 1})
        seats[number].send({**move, "match_id": self._someone_elses})
        for seat, view in zip(seats, views, strict=True):
            if not view["your_turn"]:
                seat.send(move_from(view, action))
