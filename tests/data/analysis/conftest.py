from functools import cache
from itertools import count

import pytest

from tests.support.exports import run


@pytest.fixture(scope="package")
def played(tmp_path_factory):
    """The archive of some self-play of an id or a source. A source is kept beside it."""
    folder, numbers = tmp_path_factory.mktemp("played"), count()

    @cache
    def play(game, episodes, *options):
        path = folder / f"{next(numbers)}.jsonl"
        if "function" in game:
            path.with_suffix(".js").write_text(game)
            game = path.with_suffix(".js")
        options = ("--episodes", episodes, "--seed", 1, "--workers", 1, "--data", folder, *options)
        ran = run("selfplay", game, "-o", path, *options)
        assert ran.status == 0, ran.output
        return path

    return play


@pytest.fixture
def analyze(tmp_path):
    def command(*arguments, status=0):
        ran = run("analyze", *arguments, "--data", tmp_path / "data")
        assert ran.status == status, ran.output
        return ran.json if "--json" in arguments else ran.output

    return command
