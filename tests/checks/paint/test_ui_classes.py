"""The classes that every board may use keep their shape, and their text can be read in both themes."""

import pytest

from tests.checks.paint.reading import text_entry

SEATS = [f"var(--seat-{seat})" for seat in range(8)]
OWN = ["gold", "#fff", "#000", "#757575", "#777", "red", "#06f", "oklch(0.6 0.2 150)", "transparent", "#0002"]
THEME = ["var(--accent)", "var(--surface)", "var(--ink)"]
TEXTS = [
    *(f'<span class=ui-disc style="--colour: {colour}">@</span>' for colour in SEATS + OWN + THEME),
    "<button class=ui-disc data-action=illegal>@</button>",
    *(f"<span class={name}>@</span>" for name in ("ui-label", "ui-badge", "ui-card", "ui-die")),
    *(f'<span class="ui-card {name}">@</span>' for name in ("ui-red", "ui-back")),
    *(f"<button class={name}>@</button>" for name in ("ui-primary", "ui-plain", "ui-cell")),
    *(f"<div class=ui-card><span class={name}>@</span></div>" for name in ("ui-label", "ui-badge")),
    "<div class=ui-card><button class=ui-plain>@</button></div>",
    "<button class=ui-primary><span class=ui-label>@</span></button>",
    *(f'<b style="color: var(--{name})">@</b>' for name in ("good", "warn", "bad")),
    *(f'<div class=ui-card><b style="color: var(--{name})">@</b></div>' for name in ("good", "warn", "bad")),
]
SQUARES = """
<div class=ui-grid style="--columns: 5; --width: 300px"><div class=ui-cell><span class=ui-disc>X</span></div></div>
<p style="font-size: 40px"><span class=ui-disc>12</span> <span class=ui-disc style="--size: 14px">3</span></p>
<div style="display: flex; width: 20px; height: 90px"><span class=ui-disc>A</span><i class=ui-disc></i></div>
<button class=ui-disc>B</button> <span class=ui-disc style="width: 60px">C</span>
<button class=ui-die style="--size: 30px">6</button>
"""
MEASURE = """(elements) => elements.map((element) => {
  const range = document.createRange();
  range.selectNodeContents(element);
  const [box, text] = [element, element.textContent ? range : element].map((one) => one.getBoundingClientRect());
  const offset = (from, to) => (box[from] + box[to] - text[from] - text[to]) / 2;
  return [box.width, box.height, Math.hypot(offset("left", "right"), offset("top", "bottom"))];
})"""


@pytest.mark.parametrize("theme", ["light", "dark"])
@pytest.mark.parametrize("table", ["ui-row", "ui-row ui-felt"])
def test_text_has_enough_contrast(paint, theme, table):
    contrasts = {}
    for some in (TEXTS[:14], TEXTS[14:28], TEXTS[28:]):  # An answer lists only so many colours.
        html = "".join(text.replace("@", str(number)) for number, text in enumerate(some))
        answer = paint(f'<div class="{table}" style="gap: 30px">{html}</div>', theme=theme)
        contrasts |= {text: text_entry(answer, str(number))["contrast"] for number, text in enumerate(some)}
    assert {text: contrast for text, contrast in contrasts.items() if contrast < 4.5} == {}


def test_discs_and_dice_are_as_tall_as_wide_with_their_text_in_the_middle(paint, page):
    paint(SQUARES)
    found = page.frames[1].locator(".ui-disc, .ui-die").evaluate_all(MEASURE)
    assert [(width, height) for width, height, _ in found] == [
        (side, side) for side in (28, 28, 14, 28, 28, 28, 60, 30)
    ]
    assert max(offset for _, _, offset in found) <= 1
