"""Foreign games' names, patches to a source, and a language model's reply."""

import json

from hypothesis import example, given
from hypothesis import strategies as st

from arena_server.agents.llm.reply import InvalidReplyError, read_move
from arena_server.engine.games.foreign import names
from arena_server.engine.source.patch import replace_function
from arena_server.engine.source.syntax import declared_names, parse, text_of
from arena_server.errors import ArenaError
from tests.properties.support import examples, json_values

GAMES = ["openspiel:go", "openspiel:goofspiel", "pettingzoo:classic/go_v6", "openspiel:turn_based_simultaneous_game"]
SETTINGS = ["board_size=9", "komi=-0.0", " komi = 5.50", "num_cards=04", "imp_info=TRUE", "game=goofspiel()", "(", "="]


@examples(40)
@given(st.sampled_from(GAMES), st.lists(st.sampled_from(SETTINGS), max_size=2))
def test_a_name_is_refused_or_has_an_id_that_names_the_same_game(game, settings):
    try:
        name = names.parse(f"{game}({','.join(settings)})")
    except ArenaError:
        return
    assert (names.parse(name.id), names.parse(name.id).id) == (name, name.id)


FORMS = [
    "function NAME() { return 'é}MARK'; }",
    "const NAME = () => `\nfunction a() {MARK`;",
    "const NAME = () => 'MARK'",
    "var NAME = function () { return /}MARK/; };",
]
GAPS = ["\n", "\n// function b() {\n", " // é\n", "\n/* } */ "]


def declarations(marked):
    one = st.tuples(st.sampled_from(FORMS), st.sampled_from(GAPS))
    return st.dictionaries(st.sampled_from("abcd"), one, min_size=1).map(
        lambda found: {
            name: (form.replace("NAME", name).replace("MARK", marked), gap) for name, (form, gap) in found.items()
        }
    )


@examples(60)
@given(declarations("old"), declarations("new"))
def test_a_patch_replaces_its_namesakes_and_nothing_else(old, new):
    source, code = ("".join(map("".join, parts.values())) for parts in (old, new))
    program = parse(replace_function(source, next(iter(new)), code).encode())
    found = [(name, text_of(node)) for node in program.named_children for name in declared_names(node)]
    assert not program.has_error
    assert sorted((name, text.split(" // ")[0].rstrip(";")) for name, text in found) == sorted(
        (name, text.rstrip(";")) for name, (text, _) in (old | new).items()
    )


ACTIONS = ["bet", "Bet", "7", "{}"]
WRAPPINGS = ["%s", "```json\n%s\n```", '<think>{"action": "7"}</think>%s', 'Not {"action": "7"} but %s.', '{" %s']
CONFIDENCES = st.sampled_from([3, "3", 3.0, 2.5, True, 6, None, [3], {}])
awkward = st.sampled_from(["", "bet", '{"action": "7"}', "\ud800", "\0", "3", "</think>", "<think>"])


@examples(60)
@given(st.sampled_from(ACTIONS), awkward | json_values(), CONFIDENCES, st.sampled_from(WRAPPINGS))
@example("bet", "Skip <think>.", 3, "```json\n%s\n```")
@example("bet", "</think>", 3, '<think>{"rationale": "Hm </think>%s')
def test_a_reply_gives_its_action_whatever_stands_beside_it(action, rationale, confidence, wrapping):
    answer = {"rationale": rationale, "action": action, "confidence": confidence}
    decision = read_move(wrapping % json.dumps(answer), ACTIONS, str)
    assert decision.action == action
    assert decision.confidence in (None, 1, 2, 3, 4, 5)
    assert b"\0" not in (decision.rationale or "").encode()


@examples(30)
@given(json_values(awkward))
def test_a_reply_never_gives_an_action_that_it_did_not_name(action):
    try:
        found = read_move(json.dumps({"action": action}), ACTIONS, str).action
    except InvalidReplyError:
        found = None
    assert found == (action if action in ("bet", "Bet") else None)
