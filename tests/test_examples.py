"""The training examples, run as a user would. The data is bot play, and the person is a script on the page's routes."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.server import ARENA, Person

EXAMPLES = Path(__file__).parent.parent / "docs" / "examples"


@contextmanager
def running(name, *arguments):
    command = [sys.executable, EXAMPLES / name, *map(str, arguments)]
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}  # Its idle threads spin.
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield process
        finally:
            process.kill()


def until_seated(process):
    said = ""
    while "Seated." not in said:
        line = process.stdout.readline()
        assert line, said
        said += line
    return said


def least_gain(said):
    gain, margin = map(float, re.search(r"beats? random: (\S+) ± (\S+)", said).groups())
    return gain - margin


def plays_out(server, person, process, label, status=0):
    while not (view := person.wait_for_turn())["done"]:
        if view["your_turn"]:
            person.move()
    assert f"Returns: {view['returns']} (terminal)" in process.stdout.read()
    assert process.wait() == status
    episode, steps = server.episode(view["match_id"])
    seat = episode["seats"][1 - view["seat"]]
    assert (seat["label"], seat["player_type"]) == (label, "agent")
    assert {step["rationale"][:22] for step in steps if step["seat"] == seat["seat"]} == {"Drawn with probability"}


@pytest.fixture(scope="module")
def bot_play(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bot_play")
    options = "--seats cfr,cfr --episodes 500 --seed 0 --workers 1 -o bot_play.jsonl --data ."
    subprocess.run([ARENA, "selfplay", "kuhn_poker", *options.split()], cwd=folder, check=True)
    return folder / "bot_play.jsonl"


@pytest.mark.slow
def test_a_clone_beats_random_and_takes_a_persons_invite(server, bot_play):
    person = Person(server)
    invite = person.start_match(environment="kuhn_poker", seats=["open", "human"])["invites"][0]["url"]
    with running("clone_behaviour.py", bot_play, "--evaluation", 2500, "--play", invite) as process:
        said = until_seated(process)
        assert re.search(r"Decisions in kuhn_poker: \d+ of bot play\n", said)
        assert int(re.search(r"predicts (\d+)%", said)[1]) > 70
        assert least_gain(said) > 0.03  # The teacher itself gains only about 0.14 over random play.
        plays_out(server, person, process, "clone_behaviour.py")


def test_reinforce_beats_random_and_invites_a_person(server):
    with running("reinforce.py", "kuhn_poker", "--episodes", 500, "--evaluation", 600, "--play", server.url) as process:
        said = until_seated(process)
        assert least_gain(said) > 0.1
        person = Person(server)
        person.join_match(code=said.split()[-1])
        plays_out(server, person, process, "reinforce.py")


def test_an_untrained_policy_is_not_said_to_beat_random_and_can_sit_at_a_persons_table(server):
    table = server.table()
    person = table.person()
    with running(
        "reinforce.py", "kuhn_poker", "--episodes", 0, "--evaluation", 100, "--play", table.mcp_url
    ) as process:
        assert "is not shown to beat random" in until_seated(process)
        plays_out(server, person, process, "reinforce.py", status=1)
