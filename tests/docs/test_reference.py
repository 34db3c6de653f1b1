"""The manual's links and tables agree with the product."""

import re

import pytest

from arena_server import assets
from arena_server.data.episodes.rows import SCHEMA
from arena_server.server.routes.manual import GROUPS
from arena_server.server.tools import TOOLS
from tests.docs.manual import DOCS, PAGES, ROOT, inline_code


def test_the_readme_groups_the_pages_as_the_server_does():
    rows = re.findall(r"^\| ([\w ]+) \| (\[.*)", (ROOT / "README.md").read_text(), re.MULTILINE)
    assert [(reader, tuple(re.findall(r"docs/([\w-]+)\.md", links))) for reader, links in rows] == [*GROUPS.items()]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_tests_and_modules_that_a_page_names_exist(page):
    code = " ".join(inline_code(page))
    files = re.findall(r"(?<![\w/])(?:tests|loader|docs|environments|actions)/[\w/.-]*", code)
    files += [name.replace(".", "/") for name in re.findall(r"\barena_server(?:\.\w+)+", code)]
    assert [name for name in files if not (ROOT / name).exists() and not (ROOT / f"{name}.py").exists()] == []


def test_the_pages_that_messages_and_comments_name_exist():
    sources = [*ROOT.glob("arena_server/**/*.py"), *ROOT.glob("web/**/*.js")]
    named = {name for path in sources for name in re.findall(r"\bdocs/[\w-]+\.md", path.read_text())}
    assert len(named) > 5
    assert [name for name in named if not (ROOT / name).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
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
