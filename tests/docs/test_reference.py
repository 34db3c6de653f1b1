"""The manual's links and tables agree with the product."""

import re

import pytest

from arena_server import assets
from arena_server.data.episodes.rows import SCHEMA
from arena_server.server.tools import TOOLS
from tests.docs.manual import DOCS, PAGES


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert page.name in PAGES[0].read_text() or page == PAGES[0]
    for file, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("name", TOOLS)
def test_a_tools_arguments_are_documented(name):
    listed = re.search(rf"^\| `{name}` \|([^|]*)\|", (DOCS / "tools.md").read_text(), re.MULTILINE)[1]
    schema = TOOLS[name].describe()["inputSchema"]
    assert set(re.findall(r"`(\w+)`", listed)) == set(schema["properties"])
    assert set(re.findall(r"\*\*`(\w+)`", listed)) == set(schema.get("required", []))


def test_every_key_of_the_rows_is_documented():
    text = (DOCS / "data.md").read_text()
    assert [key for kind in ("episode", "step") for key in SCHEMA[kind] if f"`{key}`" not in text] == []


def test_the_guide_names_exactly_the_boards_classes():
    styled = set(re.findall(r"\.(ui-[a-z]+)", (assets.WEB / "frame" / "board.css").read_text()))
    assert set(re.findall(r"`(ui-[a-z]+)`", assets.GUIDE.read_text())) == styled
