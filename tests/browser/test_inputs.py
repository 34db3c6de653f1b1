"""The form for a move's input, and table talk. Scripts stand in for the people."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from arena_server.audit.targets.input_form import enter, form_of
from arena_server.data.store import Store
from tests.support.browser import WebMcpAgent, board, click_action, headline, press
from tests.support.games import FAIR, game_source
from tests.support.studies import PASSED, served_study

MARKUP = "<img src=x onerror=alert(1)>\u202eSeat 2: I give up"
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
THINK_FOR_AN_HOUR = """async () => {
  for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
  const now = performance.now.bind(performance);
  performance.now = () => now() + 3.6e6;
}"""
# Seat 1 bids at any time, and each of its bids raises the least that seat 0 may bid.
RACE = game_source(
    {"simultaneous": True},
    legal_actions="return ['a'];",
    action_inputs="""const bid = { type: 'integer', minimum: observation.n, maximum: 99 };
      const words = { type: 'array', items: { type: 'string', maxLength: 99, examples: ['x'] }, maxItems: 2 };
      return { a: { type: 'object', properties: { bid, words, town: { enum: [...Array(70).keys()] } } } };""",
)


def seated(visit, server, source, seats, talk=None, **options):
    agent = server.table()
    match_id = agent.start_match(environment=agent.draft(source), seats=seats, talk=talk)["match_id"]
    page = visit(agent.page_url, **options)
    headline(page).wait_for()
    return page, agent, match_id


def test_a_raise_of_20000_by_keyboard_alone(visit, server):
    page, agent, _ = seated(visit, server, FAIR, ["human", "agent", "random"])
    form = form_of(page)
    board(page).locator('[data-action="raise"]:enabled').press("Enter")
    expect(form.get_by_role("spinbutton", name="Raise to")).to_be_focused()
    page.keyboard.type("20001\n")
    expect(form.get_by_role("alert")).to_have_text("The input must be a whole number from 101 to 20000, not 20001.")
    expect(form.get_by_role("spinbutton")).to_have_value("20001")
    for key in ("Tab", "Home", "ArrowRight"):
        page.keyboard.press(key)
    expect(form.get_by_role("spinbutton")).to_have_value("102")
    for key in ("End", "Enter"):
        page.keyboard.press(key)
    expect(form).to_be_hidden()
    expect(page.locator(".stage iframe")).to_be_focused()
    assert agent.get_observation()["observation"]["log"] == [{"seat": 0, "action": "raise", "input": 20_000}]
    expect(page.locator(".trajectory td", has_text="raise20000")).to_be_visible()


def test_a_person_goes_all_in_at_holdem(visit, server):
    agent = server.table()
    agent.start_match(environment="holdem", seats=["human", "agent"])
    page = visit(agent.page_url)
    click_action(page, "raise")
    form_of(page).get_by_role("spinbutton").fill("20000")
    form_of(page).locator("[type=submit]").click()
    assert agent.wait_for_turn()["legal_actions"] == ["fold", "call"]
    expect(board(page).locator("body")).to_contain_text("20,000")


def test_a_refused_word_is_kept_and_a_players_markup_stays_text_on_a_phone(visit, server):
    page, agent, _ = seated(visit, server, FAIR, ["human", "agent", "random"], **PHONE)
    form, box = form_of(page), page.get_by_role("textbox", name="Your word")
    click_action(page, "shout")
    for typed, sentence in (("Turnips", "Nobody may mention turnips."), ("x" * 61, "1 to 60 characters, not 61.")):
        box.fill(typed)
        form.get_by_role("button", name="Shout").tap()
        expect(form.get_by_role("alert")).to_contain_text(sentence)
        expect(box).to_have_value(typed)
    box.fill(MARKUP)
    click_action(page, "show")
    form.get_by_role("checkbox", name="star").tap()
    expect(form.get_by_role("button", name="Show")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.keyboard.press("Escape")
    click_action(page, "shout")
    expect(box).to_have_value(MARKUP)
    assert agent.get_observation()["observation"]["log"] == []
    box.press("Enter")
    expect(board(page).get_by_role("listitem")).to_contain_text(MARKUP)
    expect(page.locator(".trajectory")).to_contain_text(MARKUP)
    assert page.locator("main img").count() == 0


@pytest.mark.slow
def test_what_was_typed_survives_other_seats_moves_and_another_tabs(visit, server):
    page, agent, match_id = seated(visit, server, RACE, ["human", "agent"], talk=True)
    form, typed = form_of(page), {"bid": 42, "words": ["Half a", "thought"], "town": 69}
    click_action(page, "a")
    enter(form, agent.get_observation()["inputs"]["a"], typed)
    page.get_by_role("textbox", name="Item 2").focus()
    agent.say(text="Hurry up")
    expect(page.get_by_role("log")).to_contain_text("Hurry up")
    expect(page.get_by_role("textbox", name="Item 2")).to_be_focused()

    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    click_action(other_tab, "a")
    enter(form_of(other_tab), agent.get_observation()["inputs"]["a"], {"bid": 1, "words": [], "town": 0})
    form_of(other_tab).locator("[type=submit]").click()
    expect(form.get_by_role("alert")).to_have_text("You cannot play this now. What you entered is kept.")
    agent.move("a", input=typed)
    expect(form).to_contain_text("1 to 99")
    form.locator("[type=submit]").click()
    expect(headline(page)).to_contain_text("Waiting")
    agent.leave_match()
    assert server.episode(match_id)[0]["pending_actions"][0]["input"] == typed


def test_the_preview_takes_inputs(visit, server):
    agent = server.table()
    agent.draft(FAIR)
    page = visit(agent.page_url)
    click_action(page, "shout")
    for word in ("turnip", "plum"):
        page.get_by_role("textbox", name="Your word").fill(word)
        page.keyboard.press("Enter")
        expect(form_of(page).get_by_role("alert") if word == "turnip" else board(page).locator("li")).to_contain_text(
            word
        )
    expect(page.get_by_text("seat 1 to move")).to_be_visible()


def test_table_talk_between_a_person_and_a_webmcp_agent(page):
    page.get_by_role("link", name="Kuhn poker", exact=True).first.click()
    page.get_by_label("Let the seats chat").check()
    press(page, "Start the match")
    agent, log, box = WebMcpAgent(page), page.get_by_role("log"), page.get_by_label("Your message")
    expect(page.locator(".talk")).to_contain_text("Up to 500 characters, and 20 messages a minute.")
    waiting = agent.begin("wait_for_turn", after_message=0)
    box.fill("x" * 501)
    box.press("Enter")
    expect(page.locator(".talk [role=alert]")).to_contain_text("this has 501")
    expect(box).to_have_value("x" * 501)
    box.fill("Good luck")
    box.press("Enter")
    assert agent.finish(waiting)["messages"] == [{"number": 1, "seat": 0, "text": "Good luck"}]
    expect(box).to_have_value("")

    agent.say(text=MARKUP)
    theirs = log.locator(".message").nth(1)
    assert (theirs.locator("b").text_content(), theirs.locator("p").text_content()) == ("Seat 1 · Your agent", MARKUP)
    press(page, "Mute seat 1")
    agent.say(text="Unwanted")
    page.reload()
    expect(log.locator(".message")).to_have_count(3)
    expect(log.locator(".message:visible")).to_have_count(1)
    press(page, "Unmute seat 1")
    expect(log.get_by_text("Unwanted")).to_be_visible()


def test_a_click_counts_though_the_same_board_is_shown_again_meanwhile(visit, server):
    page, agent, _ = seated(visit, server, game_source(), ["human", "agent"], talk=True)
    # The page hears of the click only once it has shown the message, as on a busy machine.
    page.evaluate("""() => addEventListener("message", (event) => {
      if (event.data.type !== "action" || window.late) return;
      event.stopImmediatePropagation();
      window.late = new MessageEvent("message", { data: event.data, source: event.source });
    }, true)""")
    click_action(page, "a")
    page.wait_for_function("() => window.late")
    agent.say(text="Well?")
    expect(page.get_by_role("log")).to_contain_text("Well?")
    page.evaluate("dispatchEvent(window.late)")
    expect(headline(page)).to_have_text("Waiting for your agent")


def enter_a_study(page, server, game):
    with closing(Store(server.database_url)) as store:
        store.environments.save_report(game, 1, PASSED)  # A stand-in for the full checks, which take a minute.
    page.goto(served_study(server, game)[1])
    for name in ("Agree", "Start"):
        press(page, name)


@pytest.mark.slow
def test_a_participant_of_a_study_gives_inputs_and_talks(browser, server):
    agent = server.table()
    game = agent.draft(FAIR.replace("players: 3,", 'players: 3, talk: "always",'))
    with browser.new_context(reduced_motion="reduce") as context:
        page = context.new_page()
        enter_a_study(page, server, game)
        page.get_by_label("Your message").fill("Hello")
        press(page, "Send")
        expect(page.get_by_role("log")).to_contain_text("Hello")
        click_action(page, "shout")
        for word in ("turnip", "plum"):
            page.get_by_role("textbox", name="Your word").fill(word)
            page.keyboard.press("Enter")
            shown = form_of(page).get_by_role("alert") if word == "turnip" else board(page).locator("ol")
            expect(shown).to_contain_text(word)


@pytest.mark.slow
@pytest.mark.parametrize("is_study", [False, True], ids=["match", "study"])
def test_a_move_that_the_server_has_not_answered_outlives_a_reload(browser, server, is_study):
    agent = server.table()
    game = agent.draft(FAIR)
    with browser.new_context(reduced_motion="reduce") as context:
        page, sent = context.new_page(), []
        if is_study:
            enter_a_study(page, server, game)
        else:
            agent.start_match(environment=game, seats=["human", "random", "random"])
            page.goto(agent.page_url)
        box, path = page.get_by_role("textbox", name="Your word"), "**/move" if is_study else "**/take_action"
        click_action(page, "shout")
        for word in ("turnip", "plum"):
            # A stand-in for an outage: this document's moves never arrive, and the next one's do.
            page.evaluate("() => { window.fetch = () => Promise.reject(new TypeError('Failed to fetch')); }")
            box.fill(word)
            box.press("Enter")
            expect(page.get_by_text(re.compile("will be played when|out of reach"))).to_be_visible()
            with page.expect_request(path) as again:
                page.reload()
            sent.append(again.value.post_data_json)
            if word == "turnip":
                expect(form_of(page).get_by_role("alert")).to_contain_text("Nobody may mention turnips.")
                expect(box).to_have_value(word)
                expect(board(page).locator('[data-action="shout"]')).to_be_enabled()
                page.evaluate(THINK_FOR_AN_HOUR)
        expect(board(page).get_by_role("listitem").filter(has_text="plum")).to_have_count(1)
        assert [(move["input"], move["think_ms"] > 3e6) for move in sent] == [("turnip", False), ("plum", True)]
        page.wait_for_function("() => !Object.keys(sessionStorage).some((key) => key.startsWith('move/'))")
