"""The checks on games whose moves take an input."""

import pytest

from arena_server.checks.trace import trace
from tests.checks.revealed.support import card_game, checked
from tests.checks.support import check, complaints, edit, quick
from tests.support.games import FAIR, HIDE_AND_SEEK, game_source

AMOUNT = "return { a: { type: 'integer', minimum: 1, maximum: 5000 } };"
SPEECH = "return { a: { type: 'string', maxLength: 30, examples: ['Hello', 'Bye'] } };"
CONTROLS = "<b data-action=a>A</b><b data-action=b>B</b>"


def speaking(html, css="''", **bodies):
    usual = {
        "action_inputs": SPEECH,
        "observe": "return { text: state.text ?? '', n: state.n };",
        "step": "state.text = input ?? ''; state.n++; return { state, rewards: [0, 0], terminal: state.n === 4 };",
        "render": f"const {{ text, n }} = observation; return {{ html: `${{n}} {html} {CONTROLS}`, css: {css} }};",
    }
    return game_source({"visibility": {"*": "everyone"}}, **usual | bodies)


def test_a_game_with_every_kind_of_input_passes():
    assert complaints(checked(FAIR)) == {}


def test_few_inputs_are_proved_and_examples_prove_nothing():
    assert quick(HIDE_AND_SEEK)["coverage"]["exhausted"]
    hidden = edit(
        HIDE_AND_SEEK,
        ("maximum: 4", "maximum: 4, examples: [1, 2]"),
        ("seat === 0 ? state.hidden", "seat === 0 || state.hidden === 4 ? state.hidden"),
    )
    assert check(quick(hidden), "V5")["status"] == "fail"
    assert not checked(card_game(action_inputs=SPEECH, move="reveal([action, input]);"))["coverage"]["exhausted"]


@pytest.mark.parametrize(
    "source",
    [
        speaking("<p>${text}</p>"),
        speaking("<p>${text.toUpperCase()}</p>"),
        speaking("<p title=\"${text.replaceAll('<', '&lt;')}\">?</p>"),
        speaking("<p title='${text.replace(/[<\"]/g, '')}'>?</p>"),
        speaking("<p title=${escape_html(text)} >?</p>"),
        speaking("<p>?</p>", css='`p::after { content: "${text}" }`'),
        speaking("<p>${n === 4 ? text : escape_html(text)}</p>"),
        speaking("<p>${text}</p>", check_input="return /^[A-Z]\\S*$/.test(input) ? null : 'One capitalised word.';"),
    ],
    ids=["text", "upper case", "double quotes", "single quotes", "no quotes", "css", "at the end", "one word"],
)
def test_a_board_that_turns_a_players_text_into_markup_fails(worker, source):
    found = check(checked(source), "V6")
    assert (found["status"], "turns a player's text into markup" in found["message"]) == ("fail", True)
    assert trace(worker, source, found["seed"], found["actions"], found["players"])["fault"] is None


@pytest.mark.parametrize(
    "source",
    [
        speaking('<p title="${escape_html(text)}">${escape_html(text)}</p>'),
        speaking("<p>${text}</p>", check_input="return /^[a-z]+$/i.test(input) ? null : 'Letters only.';"),
    ],
    ids=["escaped", "letters only"],
)
def test_text_that_stays_text_passes(source):
    assert complaints(checked(source)) == {}


def test_speeches_that_would_outgrow_an_observation_are_warned_of():
    step = "state.text = (state.text ?? '') + input; return { state, rewards: [0, 0], terminal: ++state.n === 12 };"
    source = speaking("${escape_html(text)}", step=step).replace("maxLength: 30", "maxLength: 20000")
    found = check(checked(source), "V3")
    assert (found["status"], "wrote as much as their schemas allow" in found["message"]) == ("warn", True)


@pytest.mark.parametrize(
    ("bodies", "function", "words"),
    [
        ({"action_inputs": SPEECH, "check_input": "return observation.n ? 'Hush.' : null;"}, "action_inputs", "Hush."),
        ({"check_input": "return input < 9;"}, "check_input", "returned a boolean, not null or a sentence"),
        ({"check_input": "return input === 5000 ? input.no.such : null;"}, "check_input", "threw TypeError"),
        ({"step": "if (input === 1) null.x; return { state, rewards: [0, 0], terminal: true };"}, "step", "threw"),
        ({"action_inputs": AMOUNT.replace("5000", "2 - observation.n")}, "action_inputs", "no integer from 1 to 0"),
    ],
    ids=["none accepted", "a boolean", "throws at the maximum", "step throws at the minimum", "an empty range"],
)
def test_unsound_inputs_fail_and_the_trace_shows_it(worker, bodies, function, words):
    source = game_source({"visibility": {"*": "everyone"}}, **{"action_inputs": AMOUNT} | bodies)
    found = check(checked(source), "V3")
    assert (found["status"], found["function"], words in found["message"]) == ("fail", function, True), found
    assert trace(worker, source, found["seed"], found["actions"], found["players"])["fault"]["function"] == function


@pytest.mark.parametrize("schema", [AMOUNT, SPEECH], ids=["amount", "speech"])
@pytest.mark.parametrize(("told", "status"), [("[action, input]", "pass"), ("action", "fail")])
def test_an_input_is_a_secret_until_it_is_revealed(worker, schema, told, status):
    source = card_game(action_inputs=schema, move=f"reveal({told}); state.log.push(input);")
    found = check(checked(source), "V5")
    assert found["status"] == status
    for play in found["views"]["plays"] if status == "fail" else ():
        assert trace(worker, source, play["seed"], play["actions"], 2, draws=play["draws"])["fault"] is None


@pytest.mark.parametrize(("seen", "status"), [("state.bids[player]", "pass"), ("state.bids", "fail")])
def test_declared_paths_keep_an_input_secret_too(seen, status):
    source = game_source(
        {"visibility": {"bids.$seat": "owner", "n": "everyone"}},
        init="return { n: 0, bids: [0, 0] };",
        legal_actions="return state.n % 2 === player ? ['a'] : [];",
        observe=f"return {{ n: {seen} }};",
        step="state.bids[state.n++ % 2] = input; return { state, rewards: [0, 0], terminal: state.n === 4 };",
        action_inputs=AMOUNT,
    )
    assert check(checked(source), "V5")["status"] == status


def test_meta_that_an_earlier_release_ignored_still_loads():
    report = checked(game_source({"talk": True, "agent_notes": ["a"], "visibility": {"*": "everyone"}}))
    assert (report["ok"], list(complaints(report))) == (True, ["V4"])
    assert all(f"meta.{key} is" in complaints(report)["V4"] for key in ("talk", "agent_notes"))
