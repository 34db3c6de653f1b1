import re
import subprocess
import sys
from pathlib import Path
from urllib.request import urlretrieve

import pytest

from arena_server import assets
from arena_server.episodes.rows import SCHEMA
from arena_server.tools import TOOLS

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]


def test_the_examples_run(server, tmp_path):
    output = subprocess.check_output([sys.executable, DOCS / "examples" / "random_agent.py", server.url], text=True)
    urlretrieve(output.split()[-1], tmp_path / "games.jsonl")
    printed = {
        page.name: [
            subprocess.check_output([sys.executable, "-c", block], cwd=tmp_path, text=True)
            for block in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
        ]
        for page in PAGES
    }
    assert all(output for outputs in printed.values() for output in outputs)
    assert all(re.search("pass|bet", printed[name][0]) for name in ("README.md", "data.md", "training.md"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert page.name in PAGES[0].read_text() or page == PAGES[0]
    for file, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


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
