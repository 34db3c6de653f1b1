"""Small games with secrets, and the two ways in which V5 checks them."""

from pathlib import Path

from arena_server.checks.depth import DEPTHS
from tests.checks.support import with_budgets
from tests.support.games import game_source

FOLDER = Path(__file__).parent
_BOARD = (
    "return { html: `<p>${JSON.stringify(observation)}</p><b data-action=a>A</b><b data-action=b>B</b>"
    "<b data-action=c>C</b>` };"
)
DEAL = """const cards = random.shuffle(['J', 'Q', 'K', 'A']);
  for (const seat of [0, 1]) reveal(cards[seat], seat);"""


def card_game(meta=None, top="", *, deal=DEAL, move="reveal(action);", sees="", legal="['a', 'b']", turns=4, **bodies):
    """Each of two seats is dealt a card, and they take turns. `move` runs in `step`, and `sees` adds to the view."""
    usual = {
        "init": f"{deal}\n  return {{ n: 0, cards, log: [], rewards: [0, 0] }};",
        "legal_actions": f"return state.n % 2 === player ? {legal} : [];",
        "observe": f"return {{ n: state.n, mine: state.cards[player], log: state.log, {sees} }};",
        "step": f"{move}\n  state.n++;\n  return {{ state, rewards: state.rewards, terminal: state.n === {turns} }};",
        "render": _BOARD,
    }
    return game_source({"visibility": "revealed", **(meta or {})}, top, **usual | bodies)


def checked(source, *, proves=True):
    """With a tenth of the quick sample. Without `proves`, the search for leaks has to decide alone."""
    return with_budgets(
        source, work=2500, patience=30, pair_work=2500, proof_steps=DEPTHS["quick"].proof_steps * proves
    )


def line_of(source, text):
    (number,) = (number for number, line in enumerate(source.split("\n"), 1) if text in line)
    return number
