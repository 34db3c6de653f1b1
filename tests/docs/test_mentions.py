"""Commands and flags that the manual's prose or the product's messages mention are real."""

import re

import pytest
import typer.main

from arena_server.cli import app
from tests.docs.manual import DOCS, PAGES, ROOT, blocks_of, inline_code

ARENA = typer.main.get_command(app)

_COMMAND = re.compile(r"(?:^|(?<=bin/)|(?<=\| ))arena(?: +[^|&> ]\S*)+")
_FLAG = re.compile(r"(?<![\w-])--?[a-z][a-z-]*(?![\w-])")
_OF_OTHER_PROGRAMS = {"--enable-features", "--whole-sweeps", "--replace"}


def flags_of(command):
    return {"--help", *(flag for one in command.params for flag in (*one.opts, *one.secondary_opts))}


def every_flag(command):
    return flags_of(command).union(*map(every_flag, getattr(command, "commands", {}).values()))


def faults_in(text):
    """`text` starts with `arena`, and may have placeholders, brackets and `a|b`."""
    command, words = ARENA, re.sub(r"\"[^\"]*\"|'[^']*'|#.*", "", text).split()[1:]
    while hasattr(command, "commands") and words and re.match("[a-z]", words[0]):
        choices = words.pop(0).split("|")
        if unknown := [word for word in choices if word not in command.commands]:
            return [f"`{text}`: there is no command {word}" for word in unknown]
        command = command.commands[choices[0]]
    known = every_flag(command) if words[:1] == ["…"] else flags_of(command)
    return [f"`{text}`: there is no flag {flag}" for flag in _FLAG.findall(" ".join(words)) if flag not in known]


def test_a_wrong_command_or_flag_is_noticed():
    assert faults_in("arena audit checkout --release vulnerable|fixed [--json]") == []
    for wrong in ("serv", "audit chekout", "serve [--json]", "export -x", "keys make|brew"):
        assert len(faults_in(f"arena {wrong}")) == 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_commands_and_flags_exist(page):
    mentions = inline_code(page) + [line for block in blocks_of(page) if block.kind == "sh" for line in block.lines]
    commands = [command for text in mentions for command in _COMMAND.findall(text)]
    assert [fault for text in commands for fault in faults_in(text)] == []

    elsewhere = "".join(path.read_text() for path in [*DOCS.glob("examples/*.py"), *ROOT.glob("web/**/*.css")])
    known = every_flag(ARENA) | _OF_OTHER_PROGRAMS | {*re.findall(r"--[\w-]+", elsewhere)}
    assert [text for text in mentions if re.match("--[a-z]", text) and re.match(r"[\w-]+", text)[0] not in known] == []

    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    for text in mentions:
        assert all(target in targets for target in re.findall(r"(?:^|=\S+ )make ([a-z-]+)", text)), text
        modules = re.findall(r"python -m (tests[\w.]+)", text)
        assert all((ROOT / f"{module.replace('.', '/')}.py").exists() for module in modules), text


def test_the_commands_that_messages_and_comments_advise_exist():
    sources = [*ROOT.glob("arena_server/**/*.py"), *ROOT.glob("web/app/**/*.js")]
    advised = {text for path in sources for text in re.findall(r"`(arena [^`\n]+)`", path.read_text())}
    assert len(advised) > 10
    assert [fault for text in sorted(advised) for fault in faults_in(text)] == []
