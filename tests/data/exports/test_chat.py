from unittest.mock import patch

from arena_server.agents.llm import prompt
from arena_server.data.catalog.resolver import NamedGame
from arena_server.data.exports.chat import chat_rows
from arena_server.data.selfplay.batch import unsaved_episode
from arena_server.data.selfplay.plan import Plan
from arena_server.data.selfplay.refereed import MatchRunner
from arena_server.engine.games.spec import GameSpec
from arena_server.engine.seeds import chosen_seed
from tests.support.bots import info_state_after
from tests.support.counting import IN_TURNS


def test_a_chat_export_writes_each_earlier_view_once(worker):
    spec, seats = GameSpec(IN_TURNS), ("random", "random")
    episode = unsaved_episode(
        MatchRunner(Plan(NamedGame("test", spec), [seats], "1"), worker).refereed(seats, chosen_seed(0))[0]
    )
    game = spec.load(worker)
    with patch.object(prompt, "_past_lines", wraps=prompt._past_lines) as written:
        *_, last = chat_rows(game, episode, range(200))
    assert written.call_count <= 2 * 200
    info_state = info_state_after(game, 0, [step["action"] for step in episode["steps"][:-1]], seat=1)[0]
    assert last["messages"][1]["content"] == prompt.turn_prompt(info_state.history())
