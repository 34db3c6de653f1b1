import pytest

from tests.checks.paint.reading import control, shape_at

NARROW = "width: 60px; white-space: nowrap"
FAULTS = {
    '<p style="color: #fff">ghost</p>': 'Text "ghost" cannot be read: white #ffffff on white #fffdf9, contrast 1.0',
    '<p style="color: #ff0; background: #fff">pale</p>': "yellow #ffff00 on white #ffffff, contrast 1.1",
    '<p style="color: #222">dim</p>': 'Text "dim" cannot be read in the dark theme: black #222222 on black #1e2321',
    '<p style="background: #fff">card</p>': 'Text "card" cannot be read in the dark theme',
    '<i class=ui-disc style="background: #fff; box-shadow: none"></i>': 'Shape "i.ui-disc" cannot be seen',
    f'<p id=tag style="{NARROW}; overflow: hidden">a long label</p>': 'Text "a long label" is cut off by p#tag',
    f'<p id=tag style="{NARROW}; border: 1px solid">a long label</p>': 'Text "a long label" overflows p#tag',
    f'<p style="{NARROW}; margin-left: 660px">a long label</p>': 'Text "a long label" runs off the board',
    '<p style="margin: 0 0 -22px">above</p><p style="margin: 0">below</p>': 'Text "below" overlaps "above"',
    '<p style="height: 2000px"></p>': "Only the first 1600 px show",
}
SOUND = [
    '<p style="color: #fff; text-shadow: 0 0 2px #000">haloed</p>',
    '<p style="color: #fff">🎲</p>',
    '<p style="color: #0000; background: linear-gradient(red, #e50) text">title</p>',
    '<div style="height: 30px; overflow: auto">a<br>log<br>that<br>scrolls</div>',
    "<button data-action=illegal>Faint while it is off</button>",
    '<div style="position: relative">Card<i style="position: absolute; inset: 0; background: #0002"></i></div>',
]
VEIL = '<div class=veil style="position: absolute; inset: 0; {}"></div>'
GO = "<button data-action=go style='{}'>Go</button>"
BROKEN_CONTROLS = [
    (GO.format("") + VEIL.format(""), "its control is covered by div.veil", {"covered": True}),
    (GO.format("") + VEIL.format("background: red; pointer-events: none"), "covered by div.veil", {"covered": True}),
    (GO.format("position: absolute; left: 900px"), "is off the board", {"off_board": True, "visible": False}),
    (GO.format("display: none"), "is hidden", {"visible": False, "covered": False}),
    (GO.format("opacity: 0"), "is invisible", {"visible": False}),
    (GO.format("pointer-events: none"), "takes no clicks", {"visible": True}),
    ("<span data-action=go></span>", "has no size", {"visible": False}),
    (
        f"<div id=lid style='height: 0; overflow: hidden'>{GO.format('')}</div>",
        "cut off by div#lid",
        {"visible": False},
    ),
    ("<button data-action=go data-after=k>Go</button>", 'waits for data-pick="k"', {"after": "k", "box": None}),
]


@pytest.mark.parametrize("html", FAULTS)
def test_a_fault_draws_one_warning(paint, html):
    [warning] = paint("<h1>Title</h1>" + html)["warnings"]
    assert FAULTS[html] in warning


@pytest.mark.parametrize("html", SOUND)
def test_a_sound_trick_draws_none(paint, html):
    assert paint("<h1>Title</h1>" + html)["warnings"] == []


@pytest.mark.parametrize("html", ["", "<p hidden>x</p>", '<p style="color: #fff">x</p>', "<div class=ui-felt></div>"])
def test_a_blank_board(paint, html):
    assert paint(html)["warnings"][0].startswith("The board is blank")


@pytest.mark.parametrize(("html", "fault", "fields"), BROKEN_CONTROLS)
def test_a_legal_action_that_cannot_be_played(paint, html, fault, fields):
    answer = paint(f"<h1>Title</h1><div style='position: relative'>{html}</div>", legal=["go", "stay"])
    assert answer["warnings"][0].startswith('Legal action "go"')
    assert fault in answer["warnings"][0]
    assert answer["warnings"][1] == 'Legal action "stay": no element has this data-action.'
    assert fields.items() <= control(answer, "go").items()


def test_an_unpainted_click_area_under_artwork_is_sound(paint):
    html = """<svg width=100 height=100><rect data-action=go width=100 height=100 fill=transparent />
      <circle cx=50 cy=50 r=70 fill=red pointer-events=none /></svg>"""
    answer = paint(html, legal=["go"])
    assert answer["warnings"] == []
    assert control(answer, "go")["box"] == [310, 22, 100, 100]


def test_controls_behind_a_pick_are_checked_as_they_will_appear(paint, page):
    html = """<button data-pick=a>A</button><div data-after=a><button data-pick=b>B</button></div>
      <div data-after=b><button data-action=near>Near</button>
      <button data-action=far style="position: absolute; left: -300px">Far</button></div>"""
    answer = paint(html, legal=["near", "far"])
    assert answer["warnings"] == ['Legal action "far": its control is off the board.']
    assert [(entry["label"], entry["after"], entry["visible"]) for entry in answer["controls"]] == [
        ("A", None, True),
        ("B", "a", False),
        ("Near", "b", False),
        ("Far", "b", False),
    ]
    assert page.frames[1].locator("[data-waiting]").count() == 2


def test_after_a_pick_only_the_controls_that_it_opened_are_judged(paint):
    html = """<button data-pick=a>A</button><button data-action=pass>Pass</button>
      <div data-after=a style="position: absolute; inset: 0; background: var(--sunken)">
      <button data-action=near>Near</button>
      <button data-action=far style="position: absolute; left: -300px">Far</button></div>"""
    answer = paint(html, legal=["pass", "near", "far"], picked=["a"])
    assert [one for one in answer["warnings"] if "Legal" in one] == [
        'Legal action "far": its control is off the board.'
    ]
    assert (control(answer, "near")["visible"], control(answer, "pass")["covered"]) == (True, True)
    assert not control(paint(html, legal=["pass", "near", "far"]), "near")["visible"]


def test_painting_leaves_the_frame_as_it_was(paint, page):
    html = '<p>dim</p><svg><circle id="c" r="9"></circle><use href="#c" x="50"></use></svg>'
    answer = paint(html, "p { color: #eee } p::after { content: '!' }", theme="dark")
    assert "cannot be read in the light theme" in answer["warnings"][0]
    left = "[board.innerHTML, document.documentElement.dataset.theme, document.documentElement.lastChild.localName]"
    assert page.frames[1].evaluate(left) == [html, "dark", "body"]


def test_a_go_board_keeps_every_stone_and_its_faulty_control(paint):
    stones = {point: "#000000" if point % 2 else "#ffffff" for point in range(0, 360, 7)}
    points = [
        f'<div data-action={point} class=point style="--stone: {stones.get(point, "none")}"></div>'
        for point in range(361)
    ]
    css = """#board { display: grid; grid-template-columns: repeat(19, 36px); padding: 0; background: #dcb35c }
      .point { height: 36px; border-radius: 50%; background: var(--stone); border: 1px solid #0004 }
      .point:last-child { pointer-events: none }"""
    answer = paint("".join(points), css, [str(point) for point in range(361)])
    seen = {point: shape_at(answer, point % 19 * 36 + 18, point // 19 * 36 + 18)["colour"] for point in range(361)}
    assert {point: colour for point, colour in seen.items() if colour in ("#000000", "#ffffff")} == stones
    assert answer["controls"][-1]["action"] == "360"
    assert answer["warnings"][-1].startswith(f"Left out: {361 - len(answer['controls'])} of 361 controls")


def test_the_largest_markup_gets_a_bounded_answer_that_says_so(paint):
    html = "".join(f"<button data-action={number}>語{number}</button>" for number in range(6500))
    answer = paint(html, legal=[str(number) for number in range(10_000)])
    assert answer["height"] == 1600
    assert "as the board is too large" in answer["warnings"][-1]
