"""The manual's contents for programs: llms.txt and a JSON index, both built from the pages."""

import re
from dataclasses import dataclass
from functools import cache
from importlib.metadata import metadata
from pathlib import Path
from typing import Any

from arena_server import assets

FOLDER = assets.GUIDE.parent

# The pages by reader, in reading order. A test holds the README's table to this one.
GROUPS = {
    "Tutorials": ("tutorial-play", "tutorial-game", "tutorial-train"),
    "Players and agents": (
        "tools",
        "matches",
        "games",
        "other-libraries",
        "opponents",
        "policies",
        "models",
        "client",
        "ladder",
    ),
    "Game authors": ("writing-games", "checks", "paint", "solving", "publishing"),
    "Researchers": ("data", "exports", "training", "fine-tuning", "selfplay", "studies"),
    "Operators": ("cli", "sharing", "operating", "servers", "limits", "drills"),
    "Security testers": ("audit", "audit-adapters", "bouts", "proofs"),
    "Contributors": ("architecture", "promises", "speed"),
}

_FENCED = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)
_LINK = re.compile(r"\[([^\]]*)\]\([^)]*\)")
_NOT_PROSE = ("#", "|", "!", "- ", "1. ", ">", "<")


@dataclass(frozen=True)
class Page:
    path: str
    title: str
    summary: str
    headings: list[str]


@cache
def files() -> dict[str, Path]:
    """All that is served, by its path under the folder. A request picks from these, and never names a path."""
    found = (path for path in sorted(FOLDER.rglob("*")) if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(FOLDER).as_posix(): path for path in found}


@cache
def pages_of(group: str) -> list[Page]:
    return [read_page(f"{name}.md", (FOLDER / f"{name}.md").read_text("utf-8")) for name in GROUPS[group]]


def read_page(path: str, markdown: str) -> Page:
    text = _FENCED.sub("", markdown)
    title, *headings = re.findall(r"^#+ +(.+)", text, re.MULTILINE) or [path]
    prose = (block for block in map(str.strip, text.split("\n\n")) if block and not block.startswith(_NOT_PROSE))
    opening = " ".join(_LINK.sub(r"\1", next(prose, "")).split())
    return Page(path, title, " ".join(re.split(r"(?<=[.?!]) ", opening)[:2]), headings)


def _others(folder: str) -> list[str]:
    return [name for name in files() if name.startswith(f"{folder}/") and not name.endswith(".md")]


def _anchor(heading: str) -> str:
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def index(base_url: str) -> dict[str, Any]:
    package = metadata("arena-server")
    return {
        "name": "ArenaMCP",
        "version": package["Version"],
        "summary": package["Summary"],
        "pages": [
            {
                "title": page.title,
                "url": f"{base_url}/docs/{page.path}",
                "summary": page.summary,
                "sections": [{"title": heading, "anchor": _anchor(heading)} for heading in page.headings],
            }
            for group in GROUPS
            for page in pages_of(group)
        ],
        "schemas": [f"{base_url}/docs/{name}" for name in _others("schemas")],
        "examples": [f"{base_url}/docs/{name}" for name in _others("examples")],
        "tools": f"{base_url}/api/tools",
    }


def llms_txt(base_url: str) -> str:
    """In the form of llmstxt.org: a name, a quoted summary, and lists of links."""
    listed = index(base_url)
    lines = [f"# {listed['name']}", "", f"> {listed['summary']}."]
    for group in GROUPS:
        lines += ["", f"## {group}", ""]
        lines += [f"- [{page.title}]({base_url}/docs/{page.path}): {page.summary}" for page in pages_of(group)]
    lines += ["", "## Reference", "", f"- [Tools]({listed['tools']}): Every tool with its schema, as JSON"]
    lines += [f"- [Index]({base_url}/docs/index.json): These pages with their sections, as JSON", "", "## Optional", ""]
    lines += [f"- [{url.partition('/docs/')[2]}]({url})" for url in listed["schemas"] + listed["examples"]]
    return "\n".join(lines) + "\n"
