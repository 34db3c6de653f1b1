"""Accidental leaks in the larger shipped games, each of which V5 must find."""

import pytest

from arena_server.checks.validate import validate
from tests.checks.support import check, edit
from tests.support.games import shipped_source

_DUEL_VIEW = "  return { seat: player, round, turn,"
_OH_HELL_VIEW = "  return { seat: player, hand: hands[player],"

LEAKS = {
    "duel: the other hand, at three lanterns to one": (
        "card_duel",
        _DUEL_VIEW,
        f"  if (opponent.lanterns === 3 && you.lanterns === 1) opponent.hand = hands[1 - player];\n{_DUEL_VIEW}",
    ),
    "duel: the account names a foraged card": (
        "card_duel",
        '    draw(state, 2);\n    return "drew 2 cards";',
        "    const [top] = state.decks[state.turn];\n    draw(state, 2);\n    return `drew ${top} and another`;",
    ),
    "duel: the seat's own next card, in the last rounds": (
        "card_duel",
        _DUEL_VIEW,
        f"  if (round >= 13) you.next = decks[player][0] ?? null;\n{_DUEL_VIEW}",
    ),
    "duel: lure is legal only if the other seat holds none": (
        "card_duel",
        "sides[1 - player].field, used) : [];",
        'sides[1 - player].field, used).filter((one) => !one.includes("lure") || !hands[1 - player].includes("lure"))'
        " : [];",
    ),
    "fireworks: the seat's own hand, once the deck is empty": (
        "fireworks",
        "seat === player && table.turn !== null;",
        "seat === player && table.turns_left === null;",
    ),
    "fireworks: a sure play is forced on the last fuse": (
        "fireworks",
        "function legal_actions({ hands, hints, turn }, player) {\n  if (player !== turn) return [];",
        "function legal_actions({ hands, hints, turn, fuses, stacks }, player) {\n  if (player !== turn) return [];\n"
        "  const [colour, rank] = hands[player][0];\n"
        '  if (fuses === 1 && stacks[colour] === rank - 1) return ["play 0"];',
    ),
    "fireworks: the move names the card that was drawn": (
        "fireworks",
        "{ card, scored } : { card };",
        "{ card, scored } : { card, drawn: hand.at(-1) };",
    ),
    "oh hell: the next seat's card, in the last trick": (
        "oh_hell",
        _OH_HELL_VIEW,
        f"{_OH_HELL_VIEW} next: tricks.length === 6 ? hands[(player + 1) % hands.length] : null,",
    ),
    "oh hell: whether anybody holds the ace of trumps": (
        "oh_hell",
        _OH_HELL_VIEW,
        f"{_OH_HELL_VIEW} ace_out: hands.flat().includes(`A${{suitOf(trump_card)}}`),",
    ),
    "battleship: a hit names the ship": (
        "battleship",
        "  sea.last = target;",
        "  sea.last = hit ? `${target} ${LENGTHS[struck]}` : target;",
    ),
    "battleship: the last ship afloat": (
        "battleship",
        "seat === player || over ?",
        "seat === player || over || countAfloat(seas[seat]) === 1 ?",
    ),
    "battleship: a ship may not lie where the other seat's first one does": (
        "battleship",
        "return berthsForNextShip(fleets[player]);",
        "return berthsForNextShip(fleets[player]).filter((ship) => ship !== fleets[1 - player][0]);",
    ),
}


@pytest.mark.parametrize("leak", LEAKS)
@pytest.mark.slow
@pytest.mark.sweep("fireworks: a sure play is forced on the last fuse")
def test_a_planted_leak_fails(leak):
    name, old, new = LEAKS[leak]
    found = check(validate(edit(shipped_source(name), (old, new)), "full"), "V5")

    assert found["status"] == "fail"
    assert found["views"]["first"] != found["views"]["second"]
