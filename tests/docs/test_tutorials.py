"""Each tutorial, followed from top to bottom. The first needs a browser, and is in tests/browser/test_tutorial.py."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.docs.manual import DOCS, blocks_of
from tests.docs.reader import arena
from tests.support.server import Person


@pytest.mark.slow
def test_writing_a_game(tmp_path, monkeypatch):
    leaky, check, repair, finish = blocks_of(DOCS / "tutorial-game.md")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ARENA_DATA", str(tmp_path / "data"))
    monkeypatch.delenv("ARENA_DATABASE", raising=False)

    Path("high_card.js").write_text(leaky.text)
    report = arena(*check.text.partition("#")[0].split()[1:], status=1).output
    assert re.findall(r"^fail +(V\d)", report, re.MULTILINE) == ["V5"]
    assert re.search(r"its observation at `cards\.[01]` is \d in one and \d in the other", " ".join(report.split()))

    Path("high_card.js").write_text(re.sub(r"function observe.*?\n}\n", repair.text, leaky.text, flags=re.DOTALL))
    trace, solve, publish = (line.split()[1:] for line in finish.lines)
    assert "end: terminal" in arena(*trace).output
    assert re.search(r"NashConv +0\.000", arena(*solve).output)
    published = arena(*publish, "--yes").output
    assert re.findall(r"^(\w+) +V\d", published, re.MULTILINE) == ["pass"] * 9
    assert "Published high_card-house" in published


def test_training_a_policy_and_collecting_data_against_it(server):
    """A script on the page's routes stands in for the person."""
    person, printed, played = Person(server), [], []

    def read(*words):
        printed.append(words)
        if words[0] == "Open":
            person.join_match(code=words[1])
            hands.submit(check_or_fold)

    def check_or_fold():
        view = person.wait_for_turn()
        played.append((view["observation"]["card"], view["observation"]["bets"], "pass"))
        person.move("pass")

    script = "\n".join(block.text for block in blocks_of(DOCS / "tutorial-train.md"))
    with ThreadPoolExecutor(1) as hands:
        exec(script.replace("http://127.0.0.1:8000", server.url), {"print": read})

    assert 0.4 < printed[0][1] < 0.6
    assert len(played) == 3
    assert [words[:3] for words in printed[4:]] == played
