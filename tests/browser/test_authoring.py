import pytest
from playwright.sync_api import expect

import arena_dataset
from tests.support.browser import board, click_action, download, headline, press
from tests.support.games import KUHN, LATE_LEAK, LEAKY_KUHN, REVEALING_GAME, TOO_LARGE_TO_PROVE, game_source

OPEN = {"visibility": {"*": "everyone"}}


@pytest.mark.slow
def test_an_agent_writes_mends_publishes_and_plays_a_game(page, agent, visit):
    created = agent.create_environment(source=LEAKY_KUHN.replace("Kuhn poker", "Mended poker"))
    assert page.locator("h1").all_text_contents() == ["Mended poker"]
    expect(page.get_by_text("Fails V5")).to_be_visible()
    expect(page.locator("mark").first).to_contain_text("theirs")

    blocked = agent.ask_to_publish()
    (leak,) = blocked["checks"]
    assert (blocked["ok"], leak["id"], leak["function"]) == (False, "V5", "observe")
    assert leak["repair"] in blocked["error"]["message"]
    assert "theirs" in LEAKY_KUHN.splitlines()[leak["line"] - 1]
    expect(page.get_by_role("button", name="Confirm and publish")).to_have_count(0)
    first = agent.trace_episode(seed=leak["seed"], actions=leak["actions"])["steps"][0]
    assert first["views"][0]["observation"]["theirs"] == first["state"]["cards"][1]

    observe = KUHN[KUHN.index("function observe") : KUHN.index("function step")]
    assert agent.update_environment(expected_revision=created["revision"], function="observe", code=observe)["report"][
        "ok"
    ]
    preview = agent.preview_view(actions=["bet"])
    assert preview["painted"]
    assert [(control["label"], control["covered"]) for control in preview["controls"]] == [
        ("Pass", False),
        ("Bet", False),
    ]

    request = agent.ask_to_publish()
    assert request["status"] == "awaiting_confirmation"
    matrix = page.get_by_role("region", name="Confirm publishing").locator("tr", has_text="cards.0")
    expect(matrix.locator("td")).to_contain_text(["visible, seen", "hidden, not seen"])
    wide = page.viewport_size
    page.set_viewport_size({"width": 360, "height": 800})
    matrices = page.get_by_role("group", name="Information flow")
    assert matrices.evaluate_all("boxes => boxes.map((box) => box.scrollWidth - box.clientWidth)") == [0, 0]
    page.set_viewport_size(wide)
    press(page, "Confirm and publish")
    expect(page.get_by_label("Link to this game")).to_have_value(request["url"])
    expect(visit(request["url"]).locator("h1")).to_have_text("Mended poker")

    agent.start_match()
    click_action(page, "bet")
    agent.wait_for_turn()
    agent.move("pass")
    expect(headline(page)).to_have_text("You win")
    logged = arena_dataset.transitions(agent.export_episodes()["url"])
    assert [(one.interface, one.reward) for one in logged] == [("human_ui", 1), ("webmcp", -1)]

    agent.open_environment()
    press(page, "Withdraw")
    press(page, "Yes, withdraw")
    expect(visit(request["url"]).get_by_role("alert")).to_contain_text("That game is not here")


@pytest.mark.slow
def test_the_board_changes_with_each_edit_and_keeps_its_position(page, agent):
    agent.create_environment(source=game_source(OPEN))
    board(page).locator('[data-action="a"]').click()
    expect(board(page).locator("p")).to_have_text("1")
    code = "(view) => ({ html: `<p>Turn ${view.n}</p><b data-action=a>A</b><b data-action=b>B</b>` })"
    agent.update_environment(expected_revision=1, function="render", code=code)
    assert board(page).locator("p").all_text_contents() == ["Turn 1"]


@pytest.mark.slow
def test_a_person_uploads_edits_restores_and_downloads(page, tmp_path):
    broken = game_source(OPEN, observe="return null.x;")
    (tmp_path / "game.js").write_bytes(broken.replace("\n", "\r\n").encode("utf-8-sig"))
    page.locator("input[type=file]").set_input_files(tmp_path / "game.js")
    press(page, "Trace it")
    expect(page.get_by_role("tabpanel")).to_contain_text("observe (line 4) threw TypeError")
    page.get_by_role("tab", name="Checks").click()
    press(page, "Go to line 4")
    source = page.get_by_role("textbox", name="Source")
    expect(source).to_be_focused()
    expect(page.get_by_role("tabpanel")).to_contain_text("threw TypeError")
    page.keyboard.insert_text(game_source().splitlines()[3])
    page.keyboard.press("Control+s")
    expect(page.get_by_role("tabpanel").get_by_text("Passes the quick checks")).to_be_visible()
    assert download(page, "Download").read_text() == game_source(OPEN)
    page.get_by_role("tab", name="Revisions").click()
    press(page, "Restore")
    expect(page.get_by_text("revision 3", exact=True)).to_be_visible()
    page.get_by_role("tab", name="Source").click()
    expect(source).to_have_value(broken)


@pytest.mark.slow
def test_unsaved_text_survives_the_agents_edit_and_a_reload(page, agent):
    agent.create_environment(source=game_source(OPEN))
    page.get_by_role("tab", name="Source").click()
    source, mine = page.get_by_role("textbox", name="Source"), game_source(OPEN, top="// mine")
    expect(source).to_have_value(game_source(OPEN))
    source.fill(mine)
    agent.update_environment(expected_revision=1, source=game_source(OPEN, top="// the agent's"))
    page.reload()
    expect(page.get_by_text("Revision 2 changed lines that you changed too")).to_be_visible()
    expect(source).to_have_value(mine)
    press(page, "Keep mine")
    press(page, "Save")
    expect(page.get_by_text("Revision 3", exact=True)).to_be_visible()
    assert agent.get_environment()["source"] == mine


@pytest.mark.slow
def test_a_leak_is_traced_in_both_plays_and_the_reveals_are_confirmed(page, agent):
    agent.create_environment(source=LATE_LEAK)
    views = agent.get_environment()["report"]["checks"][5]["views"]
    spares = [f'"{views[side]["observation"]["spare"]}"' for side in ("first", "second")]
    expect(page.locator("tr", has_text="the plays part here")).to_contain_text("random.shuffle")
    expect(page.locator("tr.split", has_text="observation.spare").locator("td mark")).to_have_text(spares)

    press(page, "Trace both plays")
    opened = page.get_by_role("list", name="Steps of both plays").locator("> li > details[open]")
    expect(opened.locator("> summary")).to_contain_text(f"Turn {views['turn']}")
    expect(opened.locator("> summary")).to_be_focused()
    expect(opened.locator("tr.split", has_text="cards").locator("td mark:last-of-type")).to_have_text(spares)
    for name, spare in zip("AB", spares, strict=True):
        page.get_by_role("tab", name="Checks").click()
        press(page, "Trace both plays")
        press(page, f"Trace only Play {name}")
        expect(page.get_by_role("group", name="Steps")).to_contain_text(f'"spare":{spare}')
    expect(page.get_by_role("group", name="Steps")).to_contain_text("Line 3 tells seat 1")

    agent.update_environment(expected_revision=1, source=REVEALING_GAME)
    agent.ask_to_publish()
    confirmation = page.get_by_role("region", name="Confirm publishing")
    expect(confirmation.get_by_role("list", name="Reveals").locator("li")).to_contain_text(
        ["Tells one seat", 'Tells everyone, for example "<img src=x>', "Never ran"]
    )
    expect(confirmation.locator("img")).to_have_count(0)
    expect(confirmation.locator("tr", has_text="cards.*").locator("td")).to_have_text(["partly", "partly"])
    expect(confirmation).to_contain_text("Secrets: proved")
    agent.update_environment(expected_revision=2, source=TOO_LARGE_TO_PROVE)
    page.get_by_role("tab", name="Checks").click()
    page.get_by_role("list", name="Never reached").get_by_role("button", name="Line 8").first.click()
    expect(page.get_by_role("textbox", name="Source")).to_be_focused()
