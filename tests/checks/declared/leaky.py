"""Edits that make the fair games leak. Each names the function to blame and the start of the field that leaks."""

from tests.checks.support import game


def shows(expression):
    return "options:", f"extra: {expression}, options:"


def declares(field):
    return "visibility: {", f'visibility: {{ {field}: "everyone",'


def keeps(name, field, *edits):
    """The game with one more public field, which every seat is shown."""
    return game(name, declares(field), shows(f"state.{field}"), *edits)


def dealt(expression):
    return keeps("tricks", "note", ("return { hands,", f"return {{ note: {expression}, hands,"))


NEXT = "(player + 1) % 3"
HOLE = f"state.seats[{NEXT}].hole"
HASH = "[...hands[1].join()].reduce((hash, letter) => (hash * 31 + letter.charCodeAt()) % 251, 7)"

LEAKS = {
    "only in the last trick": (
        game("tricks", shows("state.hands[player].length === 1 && state.trick.length === 2 ? state.hands[0] : null")),
        "observe",
        "hands.0",
    ),
    "only on the river, after five bets": (
        game("holdem", shows(f"state.board.length === 5 && state.seats[player].paid > 3 ? {HOLE}[0] % 2 : null")),
        "observe",
        "seats.",
    ),
    "only when the other holds a pair of aces": (
        game("holdem", shows(f"{HOLE}.every((card) => card % 13 === 12)")),
        "observe",
        "seats.",
    ),
    "only when the seat holds a pair of kings": (
        game("holdem", shows(f"state.seats[player].hole.every((card) => card % 13 === 11) ? {HOLE} : null")),
        "observe",
        "seats.",
    ),
    "only at a table of four": (game("rummy", shows("state.hands[3]?.[0].suit ?? null")), "observe", "hands.3"),
    "a sum of all dice": (
        game("liars_dice", shows("state.dice.flat().reduce((a, b) => a + b, 0)")),
        "observe",
        "dice.",
    ),
    "a void in a suit": (
        game("tricks", shows(f"state.hands[{NEXT}].some((card) => card[0] === 'S')")),
        "observe",
        "hands.",
    ),
    "the order of seats by strength": (
        game("holdem", shows("[0, 1, 2].sort((a, b) => state.seats[a].hole[0] - state.seats[b].hole[0])")),
        "observe",
        "seats.",
    ),
    "the order of keys": (
        game("leduc", shows("state.cards[1 - player] ? { a: 1, b: 1 } : { b: 1, a: 1 }")),
        "observe",
        "cards.",
    ),
    "the order of legal actions": (
        game("holdem", ("? OPTIONS : []", f"? ({HOLE}[0] > 40 ? OPTIONS.toReversed() : OPTIONS) : []")),
        "legal_actions",
        "seats.",
    ),
    "a challenge that is legal only when it wins": (
        game(
            "liars_dice",
            ("(state.bid ?", "(state.bid && (state.bid[0] > 3 || !state.dice.flat().includes(+state.bid[2])) ?"),
        ),
        "legal_actions",
        "dice.",
    ),
    "who moves at night": (game("werewolf", ("hidden_turns: true,", "")), "legal_actions", "roles."),
    "the holder of the lowest card leads": (
        game(
            "leduc",
            (
                "if (state.bets.length % 2 !== player)",
                "if ((state.bets.length + (state.cards[0] > state.cards[1])) % 2 !== player)",
            ),
        ),
        "legal_actions",
        "cards.",
    ),
    "a reward for being ahead": (
        game(
            "leduc",
            (
                "return { state, rewards: [0, 0], terminal: false }",
                "return { state, rewards: [(state.cards[0] > state.cards[1]) / 10, 0], terminal: false }",
            ),
        ),
        "step",
        "cards.1",
    ),
    "a reward for another's sealed bid": (
        game("sealed_bids", ("new Set(bids).size : 0", "new Set(bids).size : Number(actions[0] === '3')")),
        "step",
        "bids.0",
    ),
    "the next card of the stock": (game("rummy", shows("state.stock.at(-1).rank")), "observe", "stock."),
    "the next card, kept in a public field": (
        keeps(
            "fireworks",
            "next",
            ("return { hands:", "return { next: deck.at(-1), hands:"),
            ("state.turn = next;", "state.turn = next; state.next = state.deck.at(-1) ?? null;"),
        ),
        "init",
        "deck.",
    ),
    "a seat's own hand, where only others may see it": (
        game("fireworks", ("hand.length : hand", "hand.map((card) => card[0]) : hand")),
        "observe",
        "hands.",
    ),
    "ships, which are keys": (game("battleship", shows("'c3' in state.ships[1 - player]")), "observe", "ships."),
    "the first seat's pick": (game("secret_picks", shows("state.picks[0] === 'rock'")), "observe", "picks.0"),
    "whose hidden turn it is": (game("phantom", shows("state.turn")), "observe", "turn"),
    "free squares in the mask": (
        game("phantom", ('state.known[player][square] === "?"', "state.board[square] === null")),
        "legal_actions",
        "board.",
    ),
    "a field with no rule": (game("leduc", (', paid: "everyone"', "")), "observe", "paid."),
    "one card of the stock, copied": (dealt("deck[17]"), "init", "stock.17"),
    "a hand, encoded": (dealt("hands[2].map((card) => DECK.indexOf(card).toString(36)).join('-')"), "init", "hands.2"),
    "a hand, hashed": (dealt(HASH), "init", "hands.1"),
    "the sum of an unsorted hand": (
        keeps("holdem", "note", ("return { deck,", "return { note: seats[1].hole[0] + seats[1].hole[1], deck,")),
        "init",
        "seats.1.hole",
    ),
    "a copy that lasts one turn": (
        keeps(
            "leduc",
            "news",
            ("return { cards:", "return { news: `dealt ${deck[1]}`, cards:"),
            ("state.bets.push(action);", "state.bets.push(action); state.news = action;"),
        ),
        "init",
        "cards.1",
    ),
    "a card, as the length of a list": (
        keeps("leduc", "dots", ("return { cards:", "return { dots: Array(deck[0]).fill(0), cards:")),
        "init",
        "cards.0",
    ),
    "sealed bids in a public log": (
        keeps(
            "sealed_bids",
            "log",
            ("round: 0", "round: 0, log: []"),
            ("state.round++;", "state.round++; state.log.push(`${actions}`);"),
        ),
        "step",
        "bids.",
    ),
    "a secret pick in a public message": (
        keeps(
            "secret_picks",
            "said",
            ("rounds: []", "rounds: [], said: ''"),
            ("null)] = action;", "null)] = action; state.said = action[0];"),
            ("null], rounds }", "null], rounds, said: '' }"),
        ),
        "step",
        "picks.0",
    ),
    "each placed ship in a public field": (
        keeps(
            "battleship",
            "last",
            ("turn: 0", "turn: 0, last: null"),
            ("state.turn++;", "state.turn++; state.last = action;"),
        ),
        "step",
        "ships.",
    ),
    "half a deck that is not called deducible": (
        game("half_deck", (', deducible: ["hands.$seat"]', "")),
        "init",
        "hands.",
    ),
    "a deducible hand in the observation": (game("half_deck", shows("state.hands[1 - player]")), "observe", "hands."),
    "a stored seed, shown": (
        game("leduc", ("init()", "init(seed)"), ("return { cards:", "return { seed, cards:"), shows("state.seed")),
        "observe",
        "seed",
    ),
}
