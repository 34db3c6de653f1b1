import base64

import pytest

from tests.checks.paint.reading import shape_at, text_entry, text_of

STAGE = (
    "#board { position: relative; height: 200px; padding: 0 } .at { position: absolute; inset: 40px 500px 40px 100px }"
)
PIXELS = """async (png) => {
  const image = await createImageBitmap(new Blob([Uint8Array.from(atob(png), (byte) => byte.charCodeAt(0))]));
  const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d", { willReadFrequently: true });
  canvas.drawImage(image, 0, 0);
  const centres = [];
  for (let y = 10; y < 200; y += 20) for (let x = 5; x < 320; x += 10) centres.push([x, y]);
  return centres.map(([x, y]) => [x, y, [...canvas.getImageData(x, y, 1, 1).data].slice(0, 3)]);
}"""
BOX = "<div class=at></div>"
DRAWINGS = {
    "disc that takes no clicks": (BOX, ".at { background: red; border-radius: 50%; pointer-events: none }"),
    "turned": (BOX, ".at { background: oklch(0.7 0.15 150); transform: rotate(30deg) scaleX(0.7) }"),
    "clip path": (BOX, ".at { background: teal; clip-path: polygon(50% 0, 100% 100%, 0 calc(100% - 30px)) }"),
    "border triangle": (BOX, ".at { border: 60px solid transparent; border-left-color: crimson }"),
    "checks": (BOX, ".at { background: repeating-conic-gradient(#333 0 25%, #ccc 0 50%) 0 0 / 80px 80px }"),
    "stripes": (BOX, ".at { background: linear-gradient(60deg, red 33%, gold 0 66%, blue 0) }"),
    "mask": (BOX, ".at { background: blue; mask: radial-gradient(circle, transparent 35px, black 0) }"),
    "generated": (
        "<div class=at><p></p></div>",
        ".at::before { content: ''; position: absolute; inset: 0 0 60px 20px; background: green; translate: 40px 0 }"
        "p:first-child { margin: 0; height: 100px; background: gold }",
    ),
    "stacking": (
        "<div class=at><i></i><b></b></div>",
        ".at { background: #888 } i, b { position: absolute; inset: 20px -60px 20px 60px; background: red; z-index: 1 }"
        "b { inset: 60px -40px -20px 20px; background: blue; z-index: -1 }",
    ),
    "faded as one": (
        "<div class=at><p></p></div>",
        ".at { background: red; opacity: 0.5; overflow: hidden }"
        "p { margin: 40px -60px; height: 60px; background: blue }",
    ),
    "svg use": (
        '<svg class=at width=120 height=120><symbol id=s viewBox="0 0 10 10"><circle cx=5 cy=5 r=5 /></symbol>'
        '<use href="#s" x=20 y=10 width=90 height=90 fill=purple /></svg>',
        "",
    ),
    "svg mask": (
        "<svg class=at width=120 height=120><mask id=m><rect width=120 height=120 fill=white />"
        '<circle cx=60 cy=60 r=40 /></mask><rect width=120 height=120 fill=navy mask="url(#m)" /></svg>',
        "",
    ),
}


@pytest.mark.parametrize("name", DRAWINGS)
def test_the_grid_agrees_with_a_screenshot(paint, page, name):
    html, css = DRAWINGS[name]
    answer = paint(html, STAGE + css)
    screenshot = page.screenshot(clip={"x": 0, "y": 0, "width": 320, "height": 200})
    pixels = page.evaluate(PIXELS, base64.b64encode(screenshot).decode())
    described = [(bytes.fromhex(shape_at(answer, x, y)["colour"][1:]), real) for x, y, real in pixels]
    wrong = [real for ours, real in described if max(abs(a - b) for a, b in zip(ours, real, strict=True)) > 4]
    assert sum(real != [255, 253, 249] for _, real in described) >= 15
    # A cell whose centre is on an edge may go either way.
    assert len(wrong) <= 6, text_of(answer)


def test_thin_lines_and_tiny_pips_are_not_lost_between_samples(paint):
    css = ".at { border: 1px solid } i { position: absolute; left: 56px; top: 51px; padding: 2px; background: red }"
    answer = paint("<div class=at><i></i></div>", STAGE + css)
    assert answer["grid"][2][11:21] == "-" * 10
    assert answer["grid"][4] == " " * 10 + "|    .     |"
    assert shape_at(answer, 159, 94)["boxes"] == [[157, 92, 4, 4]]


def test_text_is_where_it_was_laid_out_and_only_if_it_shows(paint):
    html = """<b style="left: 600px; top: 0">right</b><b style="left: 20px; top: 100px" class=star>left</b>
      <b style="left: 300px; top: 40px">under</b><b style="inset: 30px 300px 120px 280px; background: navy"></b>
      <b hidden>one</b><b style="visibility: hidden">two</b><b style="opacity: 0">three</b>
      <b style="width: 1px; height: 1px; overflow: hidden">four</b>
      <b style="backface-visibility: hidden; rotate: y 180deg">five</b><details><summary></summary>six</details>"""
    css = "b { position: absolute } .star { text-transform: uppercase } .star::after { content: '★'; color: #c00 }"
    answer = paint(html, STAGE + css)
    assert answer["grid"][0].index("right") in range(58, 62)
    assert answer["grid"][5].strip() == "LEFT★"
    assert [text for entry in answer["colours"] for text in entry.get("texts", ())] == ["right", "LEFT", "★"]
    assert text_entry(answer, "★")["colour"] == "#cc0000"
    assert answer["warnings"] == []


def test_a_symbol_is_never_a_character_of_the_text(paint):
    answer = paint("<div class=at>a.b:c#</div>", STAGE + ".at { background: gold; color: black }")
    assert shape_at(answer, 150, 130)["symbol"] == "@"


def test_animations_are_described_at_rest(paint):
    css = """@keyframes drop { from { translate: 0 -900px } } @keyframes blink { from, to { opacity: 0 } }
      .at { background: red; animation: drop 600s; transition: background 600s } p { animation: blink 600s infinite }"""
    html = "<div class=at></div><p>Your move</p>"
    assert shape_at(paint(html, STAGE + css), 150, 100)["colour"] == "#ff0000"
    answer = paint(html, STAGE + css + ".at { background: blue }")
    assert shape_at(answer, 150, 100)["colour"] == "#0000ff"
    assert "Your move" in text_of(answer)


def test_a_frame_out_of_sight_gives_the_same_answer(paint, page):
    html, css = DRAWINGS["generated"]
    in_sight = paint(html, STAGE + css)
    paint("<p>Something shorter</p>")
    hiding = page.add_style_tag(content="iframe { position: fixed; left: -9999px; visibility: hidden }")
    try:
        assert paint(html, STAGE + css) == in_sight
    finally:
        hiding.evaluate("style => style.remove()")


def test_shapes_with_no_extent_are_passed_over(paint):
    html = """<p>Still here</p><p style="scale: 0; background: red">gone</p><svg><path d="" stroke=red />
      <circle r=0 stroke=red /><g transform="scale(0)"><use href="#a" /><circle id=a r=4 /></g><use id=u href="#u" />"""
    assert text_of(paint(html)).strip() == "Still here"
