"""A night of play to export, and the `arena` command in this process."""

import json
from dataclasses import dataclass

from typer.testing import CliRunner

from arena_server.cli import app
from tests.support.games import game_source
from tests.support.models import fails, plays
from tests.support.server import seat_two_agents

# Seat 0 sees the even places and seat 1 the odd ones. Readers that guess a column's type fail on these, or alter them.
SHAPES = [{"a": 1}, "007", {"a": "one", "b": [None]}, [1, "x", [2.5]], None, 2**53 - 1, True, "naïve\u2028🂡", {}, 1e-7]
SHAPESHIFTER = game_source(
    {"name": "Shape | <b>shifter</b>\n[x](http://y)"},
    top=f"const SHAPES = {json.dumps(SHAPES)};",
    legal_actions="return state.n % 2 === player ? ['1', '2026-01-01', 'é'] : [];",
    observe="return SHAPES[Math.min(state.n, 8 + player)];",
    step="state.n++; return { state, rewards: [state.n / 10, -state.n], terminal: state.n === 8 };",
)


@dataclass
class Ran:
    status: int
    output: str  # with errors
    stdout: str

    @property
    def json(self):
        return json.loads(self.stdout)


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    return Ran(result.exit_code, result.output, result.stdout)


def rows_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def finish(agent, **arguments):
    while not agent.wait_for_turn()["done"]:
        agent.move(**arguments)


class Night:
    """Scripted play by every route that a test needs, the person's included. `ids` names the matches."""

    def __init__(self, server, stand_in):
        self.server, self.data, self.stand_in = server, server.data, stand_in
        self.agent = agent = server.table()
        self.person = agent.person()
        self.draft = agent.draft(SHAPESHIFTER)
        self.ids = {}
        for _ in range(60):
            self._start("bots", "kuhn_poker", "random", "random")
        self._start("shapes", self.draft, "agent", "random")
        finish(agent, rationale="because\u2028🂡", confidence=2)
        self._start("person", "kuhn_poker", "human", "agent")
        self.person.move("pass")
        agent.move("bet", rationale="a bluff")
        self.person.move("bet")
        self._start("resigned", "tic_tac_toe", "agent", "random")
        agent.move()
        agent.leave_match()
        self._start("pending", "rock_paper_scissors", "agent", "human")
        agent.move("rock")
        self.person.leave_match()
        self._start("joint", "rock_paper_scissors", "agent", "random")
        agent.move("paper")
        stand_in.script = [plays(), fails(500)]  # So the model's second move of four is a fallback.
        self._start("model", self.draft, "llm:stand-in", "agent")
        finish(agent)
        self._start("live", "kuhn_poker", "agent", "human")
        agent.move()
        self.stranger, _, self.ids["strangers"] = seat_two_agents(server, "kuhn_poker")
        self.stranger.leave_match()

    def _start(self, name, environment, *seats):
        self.ids[name] = self.agent.start_match(environment=environment, seats=seats)["match_id"]

    def export(self, path, *options):
        ran = run("export", "--data", self.data, "-o", path, *options)
        assert ran.status == 0, ran.output
        return path
