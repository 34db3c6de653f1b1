"""A person and their agent at work on one game."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from arena_server.data.store import Store
from arena_server.server.authoring.drafts import Drafts
from tests.support.browser import WebMcpAgent, download, press
from tests.support.games import game_source
from tests.support.server import eventually

OPEN = {"visibility": {"*": "everyone"}}
GAME = game_source(OPEN) + "".join(f"// line {number}\n" for number in range(7, 80))
PLACE = """(area) => {
  const above = area.value.slice(0, area.selectionStart).split("\\n");
  return [above.at(-1), Math.round(area.getBoundingClientRect().top + above.length * 20 - area.scrollTop)];
}"""


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    return page.get_by_role("tabpanel")


def put_caret_after(source, text):
    source.evaluate(
        """(area, text) => {
          const end = area.value.indexOf(text) + text.length;
          area.setSelectionRange(end, end);
          area.scrollTop = (area.value.slice(0, end).split("\\n").length - 5) * 20;
        }""",
        text,
    )
    source.focus()


def test_edits_merge_under_the_caret_and_only_an_overlap_asks(visit, server):
    agent = server.table()
    game = agent.draft(GAME)
    page = visit(agent.page_url)
    idle = page.context.new_page()
    idle.goto(page.url)
    source, other = (open_tab(tab, "Source").get_by_role("textbox") for tab in (page, idle))
    expect(source).to_have_value(GAME)
    source.click()
    put_caret_after(source, "// line 40")
    page.keyboard.type(" mine")
    line, height = source.evaluate(PLACE)

    theirs = "// their\n// heading\n" + GAME
    agent.update_environment(expected_revision=1, source=theirs)
    merged = theirs.replace("line 40", "line 40 mine")
    expect(source).to_have_value(merged)
    expect(page.get_by_text("Revision 2 has been merged into your unsaved text.")).to_be_visible()
    expect(other).to_have_value(theirs)
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    assert source.evaluate(PLACE) == [line, pytest.approx(height, abs=2)]
    expect(idle.get_by_text("Your unsaved changes in another tab are not part of revision 2.")).to_be_visible()
    other.fill(theirs + "// more")
    expect(idle.get_by_text("To continue them here, first save or discard these.")).to_be_visible()
    other.fill(theirs)
    other.blur()

    agent.open_environment(environment="kuhn_poker")
    expect(idle.locator("h1")).to_have_text("Kuhn poker")
    expect(page.locator("#notices")).to_contain_text("Kuhn poker")
    expect(source).to_be_focused()
    idle.close()

    theirs = theirs.replace("line 40", "line forty").replace("line 70", "line seventy")
    agent.update_environment(environment=game, expected_revision=2, source=theirs)
    page.reload()
    overlaps = page.get_by_role("region", name="Overlapping changes")
    expect(overlaps.locator("ins code")).to_have_text(["// line 40 mine", "// line forty"])
    press(page, "Choose what to keep")
    expect(overlaps).to_be_in_viewport()
    expect(source).to_have_value(merged)
    press(page, "Keep mine")
    merged = merged.replace("line 70", "line seventy")
    expect(source).to_have_value(merged)

    held = []
    page.route("**/update_environment", lambda route: held.append((route, route.fetch())), times=1)
    put_caret_after(source, "line 40 mine")
    page.keyboard.press("Control+s")
    eventually(lambda: held, lambda _: page.wait_for_timeout(50))
    page.keyboard.type(", and more")
    bar = page.locator(".editor-bar")
    expect(bar).to_contain_text("Revision 4")
    held[0][0].fulfill(response=held[0][1])
    expect(bar.get_by_role("status")).to_have_text("Revision 4Passes the quick checksUnsaved changes")
    assert agent.get_environment()["source"] == merged
    expect(source).to_have_value(merged.replace("40 mine", "40 mine, and more"))

    # The next save arrives, and its answer is lost.
    page.route("**/update_environment", lambda route: (route.fetch(), route.abort()), times=1)
    press(page, "Save and publish…")
    expect(bar.get_by_role("status")).to_have_text("Revision 5Passes the quick checks")
    expect(page.get_by_role("tabpanel").get_by_role("alert")).to_have_count(0)
    expect(open_tab(page, "Revisions").locator(".diff ins mark")).to_have_text(", and more")
    page.get_by_label("Changes from").select_option("1")
    expect(page.locator(".diff ins")).to_have_count(4)

    # A save that arrives after the person has left does not fetch them back.
    page.route("**/update_environment", lambda route: held.append(route), times=1)
    page.get_by_role("button", name="Restore").first.click()
    page.get_by_role("link", name="Games", exact=True).click()
    expect(page).to_have_url(f"{server.url}/")
    held[1].continue_()
    eventually(lambda: agent.get_environment(environment=game)["revision"] == 6, lambda _: page.wait_for_timeout(50))
    assert WebMcpAgent(page).validate_environment(environment=game, depth="quick")["report"]["ok"]
    assert page.url == f"{server.url}/"


@pytest.mark.slow
def test_undo_takes_back_only_the_persons_edits_and_outlasts_the_agents(visit, server):
    agent = server.table()
    agent.draft(GAME)
    page = visit(agent.page_url)
    page.get_by_label("Clock").select_option("60")
    source = open_tab(page, "Source").get_by_role("textbox")
    expect(source).to_have_value(GAME)
    put_caret_after(source, "// line 40")
    page.keyboard.insert_text(" mine\n// too")
    for key in ("Shift+Home", "Delete"):
        page.keyboard.press(key)

    agent.update_environment(expected_revision=1, source="broken (\n" + GAME)
    expect(page.get_by_role("heading", name="Not playable yet")).to_be_visible()
    theirs = "// their\n// heading\n" + GAME.replace("// line 50\n", "")
    agent.update_environment(expected_revision=2, source=theirs)
    deleted, typed = (theirs.replace("line 40", f"line 40 mine\n{line}") for line in ("", "// too"))
    expect(source).to_have_value(deleted)
    expect(page.get_by_label("Clock")).to_have_value("60")
    for keys, text in (("z", typed), ("z", theirs), ("z", theirs), ("Shift+Z", typed)):
        page.keyboard.press(f"Control+{keys}")
        expect(source).to_have_value(text)
    assert source.evaluate(PLACE)[0] == "// too"

    # Once the agent has changed the same line, and the person has taken that, there is no going back over it.
    page.keyboard.press("Control+s")
    expect(page.locator(".editor-bar")).to_contain_text("Revision 4")
    theirs = typed.replace("// too", "// also")
    agent.update_environment(expected_revision=4, source=theirs)
    expect(source).to_have_value(theirs)
    page.keyboard.press("Control+z")
    expect(source).to_have_value(theirs)


@pytest.mark.slow
def test_unsaved_text_stays_with_its_tab_even_when_another_deletes_the_game(visit, server):
    agent = server.table()
    agent.draft(GAME)
    first = visit(agent.page_url)
    second = first.context.new_page()
    second.goto(first.url)
    ours, theirs = (open_tab(tab, "Source").get_by_role("textbox") for tab in (first, second))
    expect(ours).to_have_value(GAME)
    ours.fill(GAME + "// first")
    first.get_by_role("link", name="Data").click()
    expect(first).to_have_url(f"{server.url}/data")
    second.reload()
    expect(second.get_by_role("button", name="Continue them here")).to_be_visible()
    expect(theirs).to_have_value(GAME)
    theirs.fill(GAME + "// second")
    second.reload()
    expect(theirs).to_have_value(GAME + "// second")
    first.go_back()
    expect(ours).to_have_value(GAME + "// first")

    press(second, "Delete…")
    press(second, "Delete for good")
    expect(first.locator("#notices")).to_contain_text("has been deleted")
    assert download(first, "Download it").read_text() == GAME + "// first"
    expect(second).to_have_url(f"{server.url}/")
    expect(second.locator("#notices")).to_be_empty()


def test_traces_failed_requests_and_deleting(visit, server):
    agent = server.table()
    long_game = game_source(
        {"players": [2, 3]},
        init="return { n: 0, players: options.players, mark: random.int(1e9), filler: 'x'.repeat(3000) };",
        step="state.n++; return { state, rewards: Array(state.players).fill(0), terminal: state.n === 16 };",
    )
    game = agent.draft(long_game)
    page = visit(agent.page_url)
    for tab, call in (("Source", "get_environment"), ("Revisions", "list_revisions"), ("Trace", "trace_episode")):
        page.route(f"**/{call}", lambda route: route.abort())
        panel = open_tab(page, tab)
        expect(panel.get_by_role("alert")).to_contain_text("The server did not answer")
        page.unroute(f"**/{call}")
        press(page, "Try again")
        expect(panel.get_by_role("alert")).to_have_count(0)
        expect(panel).to_contain_text("Revision 1")

    states = panel.locator("tbody td:nth-child(3)")
    shown = states.count()
    panel.get_by_label("Seed").fill("another")
    panel.get_by_label("Seats").select_option("3")
    press(page, "More steps")
    expect(states).not_to_have_count(shown)
    assert len({text.partition('"players"')[2] for text in states.all_text_contents()}) == 1
    press(page, "Run")
    expect(panel.locator("th").last).to_have_text("Seat 2")

    source = open_tab(page, "Source").get_by_role("textbox")
    source.fill("// unsaved\n" + long_game)
    with closing(Store(server.database_url)) as store:
        store.environments.request_publication(game, 1)  # The full checks would take seconds.
    confirmation = page.get_by_role("region", name="Confirm publishing")
    expect(confirmation).to_contain_text("Your unsaved changes in the editor are not part of revision 1.")
    expect(source).to_be_in_viewport()
    press(page, "Show it")
    expect(confirmation).to_be_in_viewport()
    WebMcpAgent(page).open_environment(environment="kuhn_poker")
    expect(page.locator("#notices")).to_contain_text("Kuhn poker")

    press(page, "Delete…")
    expect(page.get_by_role("dialog")).to_contain_text("with your unsaved changes")
    press(page, "Delete for good")
    expect(page).to_have_url(f"{server.url}/")
    assert agent.refused("get_environment", environment=game)["code"] == "not_found"
    page.wait_for_function("() => !Object.keys(localStorage).some((key) => key.startsWith('unsaved/'))")


def test_a_fork_cannot_pass_for_its_original(visit, server, worker):
    agent = server.table()
    with closing(Store(server.database_url)) as store:
        original = store.environments.revision("othello", store.environments.get("othello").public_revision)
        table = store.tables.find("agent_key", agent.key)
        fork = Drafts(store.environments, worker).create(table, original.source + "// reversed", original)
        store.environments.publish(fork.id, 1, 1.0, if_pending=False)
        agent.start_match(environment=fork.id, seats=["anyone", "agent"])
        try:
            page, words = visit(f"{server.url}/?q={fork.id}"), "fork of Othello"
            for place in (page.locator("article"), page.get_by_label("Open seats")):
                expect(place).to_contain_text(words)
            page.locator("article h3 a").click()
            expect(open_tab(page, "Revisions").locator(".diff ins code")).to_have_text("// reversed")
            expect(page.locator(".game > .contents > .origin")).to_contain_text(words)
            page.go_back()
            press(page, "Join Othello")
            expect(page.get_by_role("group", name="Rules")).to_contain_text(words)
        finally:
            agent.leave_match()
            store.environments.withdraw(fork.id, "owner", 2.0)
