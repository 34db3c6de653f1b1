"""The manual's pages, with their fenced blocks and inline code."""

import shlex
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]


@dataclass(frozen=True)
class Block:
    page: str
    kind: str
    number: int  # Among the page's blocks of this kind, from 1.
    text: str

    def __str__(self):
        return f"{self.page}-{self.kind}-{self.number}"

    @property
    def lines(self):
        """Of a shell block, with continued lines joined."""
        lines = self.text.replace("\\\n", " ").splitlines()
        return [line.strip() for line in lines if shlex.split(line, comments=True)]


@cache
def _tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def blocks_of(page):
    found = []
    for token in _tokens(page):
        if token.type in ("fence", "code_block"):
            kind = {"py": "python", "": "text"}.get(token.info, token.info)
            found.append(Block(page.name, kind, 1 + sum(block.kind == kind for block in found), token.content))
    return found


def inline_code(page):
    return [child.content for token in _tokens(page) for child in token.children or () if child.type == "code_inline"]


# A tutorial's blocks build on each other, so each tutorial has a test of its own.
BLOCKS = [block for page in PAGES if not page.name.startswith("tutorial-") for block in blocks_of(page)]
