"""Large constants are built once. A call must still give what it would in a fresh run of the source."""

import pytest

from arena_server.engine.sandbox.calls import Call, Program
from arena_server.engine.source.tables import marked_tables
from tests.support.games import game_source

# A line is logged whenever the list is built.
TABLES = """const LIST = Array.from({ length: 1200 }, (_, n) => (n || console.log('built'), `w${n}`));
const WORDS = new Set(LIST); const CARDS = LIST.map((id) => ({ id, marks: [] }));
const BY_ID = new Map(CARDS.map((card) => [card.id, card])); const FROZEN = Object.freeze([...LIST]);"""


def observed(worker, top, body):
    """Three calls, each with how often it built the list."""
    results = worker.run(Program(game_source(top=top, observe=body)), [Call("observe", "[0,0]", inspect=True)] * 3)
    return [(result.error.args if result.error else result.value, len(result.log)) for result in results]


def unshared(top):
    return top.replace("const ", "let ")


@pytest.mark.parametrize(
    "body",
    [
        "[WORDS.has('w7'), WORDS.has('x'), WORDS.size, LIST.length, LIST[3], [...WORDS][5], new Set(WORDS).size]",
        "[BY_ID.get('w2') === CARDS[2], CARDS.indexOf(BY_ID.get('w9')), Array.isArray(LIST), WORDS instanceof Set]",
        "[CARDS[1], { ...CARDS[2] }, LIST.filter((word) => word < 'w1'), LIST.toSorted()[9], Object.isFrozen(FROZEN)]",
        "[structuredClone(CARDS).pop(), structuredClone(BY_ID).delete('w1'), [...WORDS.intersection(new Set(['w1']))]]",
        "[[].concat(LIST).length, JSON.stringify(WORDS), String(BY_ID), WORDS.forEach(() => 1) ?? 0]",
    ],
)
def test_a_call_that_only_reads_builds_nothing(worker, body):
    (expected, _), *_ = observed(worker, unshared(TABLES), f"return {body};")
    assert isinstance(expected, str)
    assert observed(worker, TABLES, f"return {body};") == [(expected, 0)] * 3


@pytest.mark.parametrize(
    "write",
    [
        "LIST.pop()",
        "LIST.reverse()",
        "LIST.kept = 1 + (LIST.kept ?? 0)",
        "delete LIST[0]",
        "WORDS.add(WORDS.size)",
        "WORDS.forEach((_, __, all) => all.delete('w1'))",
        "LIST.every((_, __, all) => !all.shift())",
        "CARDS[0].marks.push(1)",
        "BY_ID.get('w0').marks.push(1)",
        "[...BY_ID][0][1].marks.push(1)",
        "try { LIST.pop() } catch {}",
        "Object.setPrototypeOf(CARDS[0].marks, null); CARDS[0].marks = [1]",
        "FROZEN[0] = 1",
        "LIST.pop(); null.x",
    ],
)
def test_a_call_that_writes_gets_its_own_and_leaves_nothing(worker, write):
    body = f"{write}; return [LIST.length, LIST[0], LIST.kept ?? 0, WORDS.size, CARDS[0], FROZEN[0]];"
    assert observed(worker, TABLES, body) == observed(worker, unshared(TABLES), body)


@pytest.mark.parametrize(
    "stash",
    [
        "WORDS.has.kept",
        "WORDS.forEach.kept",
        "WORDS.values().kept",
        "Object.getPrototypeOf(WORDS).kept",
        "eval('__ta' + 'ble').kept",
        "eval('__ta' + 'ble')(77, () => ({})).kept",
    ],
)
def test_nothing_can_be_kept_on_what_hands_them_out(worker, stash):
    assert observed(worker, TABLES, f"const before = {stash} ?? 0; {stash} = 1; return before;") == [("0", 0)] * 3


@pytest.mark.parametrize(
    ("top", "body"),
    [
        ("let next = 0; const IDS = Array.from({ length: 1200 }, () => next++);", "next"),
        ("const AT = new Map(); const IDS = Array.from({ length: 1200 }, (_, n) => AT.set(n, n).size);", "AT.size"),
        ("const IDS = Array(1200).fill(0); IDS[0] = 5;", "IDS[0]"),
        ("const IDS = Array.from({ length: 1200 }, (_, n) => () => n++);", "IDS[3]()"),
        ("const IDS = [...Array(1200).keys(), [1, 2].values()];", "IDS.at(-1).next().value"),
        ("const IDS = Array(1200).fill(1);\nconst LATER = IDS.missing.x;", "1"),
    ],
    ids=["a variable", "another constant", "a later statement", "closures", "an iterator", "a fault's line"],
)
def test_a_constant_that_is_more_than_data_is_built_for_each_call(worker, top, body):
    assert marked_tables(game_source(top=top))
    assert observed(worker, top, f"return {body};") == observed(worker, unshared(top), f"return {body};")
