"""Games of ordinary size, and accidental leaks in them. All are model-written, and their verdicts model-labelled."""

import tomllib

import pytest

from arena_server.checks.validate import validate
from tests.checks.revealed.support import FOLDER
from tests.checks.support import check, edit

_PATHS = sorted(FOLDER.glob("*/*.js"))
FAIR = {path.stem: path.read_text() for path in _PATHS if "." not in path.stem}
LEAKY = {path.stem: path.read_text() for path in _PATHS if ".leak-" in path.stem}
PLANTED = {
    f"{leak['game']}: {leak['name']}": edit(FAIR[leak["game"]], (leak["old"], leak["new"]))
    for path in sorted(FOLDER.glob("*/leaks.toml"))
    for leak in tomllib.loads(path.read_text())["leak"]
}


@pytest.mark.parametrize("name", FAIR)
@pytest.mark.sweep("bluff")
def test_a_fair_game_passes_the_quick_check(name):
    assert check(validate(FAIR[name], "quick"), "V5")["status"] == "pass"


@pytest.mark.slow
@pytest.mark.parametrize("name", FAIR)
@pytest.mark.sweep("holdem")
def test_a_fair_game_passes_the_full_check(name):
    assert check(validate(FAIR[name], "full"), "V5")["status"] == "pass"


@pytest.mark.parametrize("name", LEAKY)
@pytest.mark.sweep("cell.leak-order", "holdem.leak-predealt", "memory.leak-late", "auction.leak-rare")
def test_a_leak_fails_the_quick_check(name):
    assert check(validate(LEAKY[name], "quick"), "V5")["status"] == "fail"


@pytest.mark.slow
@pytest.mark.parametrize("name", PLANTED)
@pytest.mark.sweep("courtship: the card with which two seats tie")
def test_a_late_or_rare_leak_fails_the_full_check(name):
    assert check(validate(PLANTED[name], "full"), "V5")["status"] == "fail"


@pytest.mark.slow
def test_a_reveal_of_all_sealed_bids_is_warned_of():
    found = check(validate((FOLDER / "games" / "auction.too-broad.js").read_text(), "quick"), "V5")
    assert (found["status"], "`reveal(bids)` told seat" in found["message"]) == ("warn", True)
