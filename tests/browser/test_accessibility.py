import re
from itertools import product
from pathlib import Path

import pytest
from playwright.sync_api import expect

from arena_server import assets
from tests.support.browser import WebMcpAgent, board, click_action, headline
from tests.support.games import KUHN, LEAKY_KUHN

AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
# A board is part of the page, and not a page with landmarks and a title heading of its own.
PAGE_ONLY_RULES = ["landmark-one-main", "page-has-heading-one", "region"]
RUN_AXE = """async (off) => {
    const rules = Object.fromEntries(off.map((rule) => [rule, { enabled: false }]));
    // Axe passes over the contrast of text on a gradient, which is what the page's scroll shadows are.
    const plain = new CSSStyleSheet();
    const shadowed = ".scroll, .tabs, .one-line, .actions, .rules, .fields, .reel";
    plain.replaceSync(`${shadowed} { background-image: none !important }`);
    document.adoptedStyleSheets.push(plain);
    const { violations } = await axe.run({ iframes: false, rules });
    document.adoptedStyleSheets.pop();
    return violations.map(({ id, nodes }) => `${id}: ${nodes.map((node) => node.html.slice(0, 150))}`);
}"""


def assert_usable(page):
    expect(page.locator(".stage > .loading")).to_have_count(0)  # Axe would pass over what follows it.
    stage = page.query_selector(".stage iframe:visible")
    for frame, rules_off in [(page.main_frame, [])] + ([(stage.content_frame(), PAGE_ONLY_RULES)] if stage else []):
        frame.evaluate(AXE.read_text())
        assert frame.evaluate(RUN_AXE, rules_off) == []
        assert frame.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if stage:
        assert stage.content_frame().evaluate("document.documentElement.scrollHeight <= innerHeight + 1")


looks = pytest.mark.parametrize(("theme", "width"), list(product(("light", "dark"), (1280, 360))))


@pytest.mark.sweep("dark-360")
@looks
@pytest.mark.slow
def test_every_shipped_board_is_axe_clean_and_fits(visit, server, theme, width):
    page = visit(server.url, color_scheme=theme, viewport={"width": width, "height": 900})
    agent = WebMcpAgent(page)
    for path in sorted(assets.ENVIRONMENTS.glob("*.js")):
        players = agent.get_environment(environment=path.stem)["meta"]["players"]
        guests = (players if isinstance(players, int) else players[-1]) - 1
        agent.start_match(environment=path.stem, seats=["human"] + ["open"] * guests)
        assert_usable(page)


@pytest.mark.slow
def test_the_seers_tiles_are_named_by_what_they_show(visit, server):
    agent = server.table()
    for seed in range(100):
        view = agent.start_match(environment="werewolf", seats=["agent"] + ["open"] * 6, seed=seed)
        if "inspect 1" in view["legal_actions"]:
            break
        agent.cancel_match(match_id=view["match_id"])
    agent.start_match(environment="werewolf", seats=["human"] + ["open"] * 6, seed=seed)
    page = visit(agent.page_url)
    board(page).locator('[data-action="inspect 1"]').wait_for()
    assert_usable(page)


@pytest.mark.slow
@looks
@pytest.mark.sweep("dark-360")
def test_every_screen_is_axe_clean_and_fits(visit, server, theme, width):
    page = visit(server.url, color_scheme=theme, viewport={"width": width, "height": 900})
    agent = WebMcpAgent(page)
    assert page.evaluate("document.documentElement.dataset.theme") == theme
    assert_usable(page)
    agent.start_match(environment="kuhn_poker")
    click_action(page, "bet")
    agent.wait_for_turn()
    agent.move("bet", rationale="Worth a look " * 20, confidence=3)
    assert_usable(page)
    agent.create_environment(source=LEAKY_KUHN)
    for tab in ("Source", "Trace", "Revisions", "Checks"):
        page.get_by_role("tab", name=tab).click()
        page.wait_for_timeout(300)
        assert_usable(page)
    agent.update_environment(expected_revision=1, source=KUHN)
    agent.ask_to_publish()
    assert_usable(page)
    page.get_by_role("link", name="Games").click()
    expect(page.get_by_text("Download all as JSONL")).to_be_visible()
    assert_usable(page)


@pytest.mark.slow
def test_a_whole_match_by_keyboard(page):
    play = page.locator("article", has_text="Tic-tac-toe").get_by_role("button", name="Play a bot")
    for _ in range(100):
        page.keyboard.press("Tab")
        if play.evaluate("button => button === document.activeElement"):
            break
    page.keyboard.press("Enter")
    expect(board(page).locator("[data-action]:enabled")).to_have_count(9)
    page.keyboard.press("Tab")
    rows = page.locator(".trajectory tbody tr")
    while headline(page).text_content() == "Your turn":
        before = rows.count()
        expect(board(page).locator("[data-action]:enabled")).to_have_count(9 - before)
        expect(board(page).locator("[data-action]:enabled:focus")).to_have_count(1)
        page.keyboard.press("Enter")
        expect(rows).not_to_have_count(before)
        expect(headline(page)).to_have_text(re.compile("Your turn|win|Draw"))
    expect(page.get_by_role("button", name="Rematch")).to_be_visible()


@pytest.mark.slow
def test_the_chosen_theme_reaches_the_board_and_is_remembered(page):
    page.get_by_role("link", name="Kuhn poker").click()
    page.get_by_label("Switch between light and dark").click()
    expect(board(page).locator("html")).to_have_attribute("data-theme", "dark")
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
