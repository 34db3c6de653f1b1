import json

import pytest
from pydantic import ValidationError

from arena_server.checks.paint.chromium import find_chromium
from arena_server.checks.paint.markup import NOT_PAINTED, describe_markup
from arena_server.checks.paint.schema import Paint
from arena_server.engine.markup import sanitise
from arena_server.engine.state import Board


def describe(html, legal=()):
    return describe_markup(sanitise(Board(html, "")), legal)


def test_markup_gives_text_in_reading_order():
    answer = describe(
        "<h1>Pot &amp; <b>be</b>ts</h1><p hidden>no</p><p style='display: none'>no</p>a<br>b"
        "<table><tr><td>X<td>O<tr><td>O<td>X</table><svg><title>no</title><path d='M0 0'/><text>7</text></svg>"
    )
    assert answer == {
        "painted": False,
        "width": None,
        "height": None,
        "grid": ["Pot & bets", "a", "b", "X O", "O X", "7"],
        "colours": None,
        "controls": [],
        "warnings": [NOT_PAINTED],
    }


def test_markup_knows_which_controls_lead_to_a_legal_action():
    answer = describe(
        "<b data-pick=a>A</b><b data-pick=z aria-label=Zed></b><div data-after=a><b data-pick=b>B</b></div>"
        "<div data-after=b><button data-action=go><i>Go</i> on</button><b data-action=stop></b></div>",
        ["go", "lost"],
    )
    assert [(one["label"], one["after"], one["enabled"], one["covered"]) for one in answer["controls"]] == [
        ("A", None, True, None),
        ("Zed", None, False, None),
        ("B", "a", True, None),
        ("Go on", "b", True, None),
        ("stop", "b", False, None),
    ]
    assert answer["warnings"][1:] == ['Legal action "lost": no element has this data-action.']


def test_a_readable_pick_is_enabled_with_no_legal_action():
    answer = describe("<b data-pick=a data-readable>A</b><b data-pick=b>B</b><p data-after=a>Its text</p>")
    assert [one["enabled"] for one in answer["controls"]] == [True, False]


def test_huge_markup_is_cut_short_and_keeps_the_legal_control():
    answer = describe("".join(f"<p data-action={number}>{'語' * 10}</p>" for number in range(6000)), ["5999"])
    assert len(json.dumps(answer, ensure_ascii=False, separators=(",", ":")).encode()) < 30_000
    assert answer["controls"][0]["action"] == "5999"
    assert answer["warnings"][1] == "Left out: 5800 of 6000 rows of text."


@pytest.mark.parametrize(
    "change",
    [
        {"grid": ["x"] * 201},
        {"grid": ["x" * 400] * 200},
        {"warnings": ["x" * 601]},
        {"width": 1e300},
        {"colours": [{"kind": "text", "colour": "red"}]},
        {"controls": [{"action": "a"}]},
    ],
)
def test_the_schema_refuses_what_no_painter_sends(change):
    with pytest.raises(ValidationError):
        Paint.model_validate(describe("x") | change)


def test_the_setting_names_the_browser_and_a_wrong_one_is_not_replaced(tmp_path, monkeypatch):
    for name in ("google-chrome", "mine"):
        (tmp_path / name).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("ARENA_CHROMIUM", raising=False)
    assert find_chromium() == str(tmp_path / "google-chrome")
    monkeypatch.setenv("ARENA_CHROMIUM", str(tmp_path / "mine"))
    assert find_chromium() == str(tmp_path / "mine")
    monkeypatch.setenv("ARENA_CHROMIUM", str(tmp_path / "absent"))
    assert find_chromium() is None
