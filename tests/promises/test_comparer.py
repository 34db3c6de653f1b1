"""Each kind of break is named, and each kind of addition passes. The cases are real models, commands and functions."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Protocol

import pytest
import typer
from pydantic import Field, create_model
from starlette.routing import Route

from arena_server.server.tools.arguments import Arguments
from tests.promises.surface import snapshot
from tests.promises.surface.compare import breaks, growth
from tests.promises.surface.describe import of_arguments, of_command, of_reply, of_routes, of_words
from tests.promises.surface.python_api import of_class, of_function


def tool(**fields):
    return of_arguments("tool t", create_model("T", __base__=Arguments, **fields).input_schema())


def typed(kind, default=None, **bounds):
    return tool(a=(Annotated[kind, Field(**bounds)], default))


def command(kind=str, default=None, *flags, word="go", declare=typer.Option, **settings):
    def go(value=default): ...

    go.__annotations__["value"] = Annotated[kind, declare(*flags, **settings)]
    app = typer.Typer(add_completion=False)
    app.callback()(lambda: None)
    app.command(word)(go)
    return of_command("arena", typer.main.get_command(app))


def route(path, *methods):
    return of_routes([Route(path, lambda request: None, methods=methods)])


def function(one):
    return of_function("f", one)


def described(cls, **options):
    return of_class("C", cls, "`a`, `b` and `run()`, of a Before( or an After(", **options)


class Before:
    def __init__(self, a):
        self.a, self.b = a, 0
        self.undocumented = 0

    def run(self): ...


@dataclass
class After:
    a: int
    run = None


class Pair(NamedTuple):
    a: int
    b: int


class Swapped(NamedTuple):
    b: int
    a: int


class Asked(Protocol):
    def run(self): ...


class AskedMore(Asked, Protocol):
    def stop(self): ...


NUMBER, TEXT = "tool t > argument a > integer", "tool t > argument a > string"

# (narrow, wide, what is said when wide becomes narrow). The other way round is an addition.
NARROWINGS = [
    ({}, tool(a=(int, 0)), "tool t was removed"),
    (tool(), tool(a=(int, 0)), "tool t > argument a was removed"),
    (typed(int, ...), typed(int), "argument a is now required"),
    (typed(int, le=5), typed(int, le=6), f"{NUMBER} is tighter: at most 5, where it was 6"),
    (typed(int, le=5), typed(int), f"{NUMBER} is tighter: at most 5, where it was unbounded"),
    (typed(int, ge=1), typed(int, ge=0), f"{NUMBER} is tighter: at least 1"),
    (typed(int, gt=0), typed(int, ge=0), f"{NUMBER} is tighter: at least"),
    (typed(int, lt=9), typed(int, le=9), f"{NUMBER} is tighter: at most"),
    (typed(str, max_length=8), typed(str, max_length=9), f"{TEXT} is tighter: longest 8"),
    (typed(str, min_length=1), typed(str), f"{TEXT} is tighter: shortest 1"),
    (typed(str, pattern="^a"), typed(str), f'{TEXT} now demands pattern "^a"'),
    (typed(int, multiple_of=2), typed(int), f"{NUMBER} now demands multipleOf 2"),
    (typed(int), typed(float), "argument a > number was removed"),
    (typed(int), typed(int | str), f"{TEXT} was removed"),
    (typed(int), typed(Any), "argument a no longer takes any type"),
    (typed(list[int]), typed(list[int | str]), "array > item > string was removed"),
    (typed(dict[str, int]), typed(dict[str, Any]), "any other key no longer takes any type"),
    (typed(Literal["x"]), typed(Literal["x", "y"]), f"{TEXT} no longer takes 'y'"),
    (typed(Literal["x", "y"]), typed(str), f"{TEXT} now takes only ['x', 'y']"),
    ({}, route("/a/{id}", "GET"), "route /a/… was removed"),
    (route("/a", "GET"), route("/a", "GET", "POST"), "route /a > POST was removed"),
    (route("/{id}", "GET"), route("/{other:path}", "GET"), "slashes in its parameter was removed"),
    (command(str, None, "--out"), command(str, None, "--out", "-o"), "arena > go > -o was removed"),
    (command(), command(envvar="ARENA_X"), "--value > variable ARENA_X was removed"),
    (command(str, ...), command(), "--value is now required"),
    (command(str, ..., declare=typer.Argument), command(declare=typer.Argument), "argument 1 is now required"),
    (command(Literal["x", "y"]), command(Literal["x", "y", "z"]), "--value no longer takes 'z'"),
    (command(int, max=5), command(int, max=6), "--value is tighter: at most 5"),
    (command(int), command(float), "--value now demands a whole number"),
    (command(Path, exists=True), command(Path), "--value now demands a path that exists"),
    (command(), command(list[str]), "--value > repeating was removed"),
    (function(lambda a: 0), function(lambda a, b=1: 0), "f > parameter b was removed"),
    (function(lambda a: 0), function(lambda a=1: 0), "f > parameter a is now required"),
    (function(lambda *, a: 0), function(lambda a: 0), "parameter a has changed: position 1 is now 'gone'"),
    (function(lambda a, /: 0), function(lambda a: 0), "parameter a now demands to be passed by position"),
    (function(lambda: 0), function(lambda **more: 0), "f > parameter ** was removed"),
    (of_reply("r", {"a": [{"b": 1}]}), of_reply("r", {"a": [{"b": 1}, {"c": 1}]}), "r > a > c was removed"),
    (of_words("board class", ["ui-row"]), of_words("board class", ["ui-row", "ui-die"]), "class ui-die was removed"),
    ({"limit X": {"at most": 1}}, {"limit X": {"at most": 2}}, "limit X is tighter: at most 1, where it was 2"),
]

# (before, after, what is said).
CHANGES = [
    (tool(), typed(int, ...), "tool t > argument a is new, and required"),
    (typed(int, 1), typed(int, 2), "argument a has changed: default 1 is now 2"),
    (typed(int | bool, 1), typed(int | bool, True), "argument a has changed: default 1 is now True"),
    (command(), command(word="run"), "arena > go was removed or renamed"),
    (command(), command(str, None, "--other"), "arena > go > --value was removed or renamed"),
    (command(str, "a"), command(str, "b"), "--value has changed: default 'a' is now 'b'"),
    (command(bool, None, "--value"), command(), "--value has changed: is 'a switch' is now 'a value'"),
    (function(lambda a: 0), function(lambda b: 0), "f > parameter a was removed or renamed"),
    (function(lambda a: 0), function(lambda a, b: 0), "f > parameter b is new, and required"),
    (function(lambda a, b: 0), function(lambda b, a: 0), "f > parameter a has changed: position 1 is now 2"),
    (function(lambda a=1: 0), function(lambda a=2: 0), "f > parameter a has changed: default '1' is now '2'"),
    (described(Before), described(After), "C > b was removed"),
    (described(Before), described(After), "C > run has changed: is 'a method' is now 'a value'"),
    (described(Pair), described(Swapped), "C > a has changed: position 0 is now 1"),
    (described(Asked, implemented=True), described(AskedMore, implemented=True), "C > stop is new, and required"),
    (described(type("E", (ValueError,), {})), described(type("E", (Exception,), {})), "base class ValueError was"),
    ({"error x": {"is": 409}}, {"error x": {"is": 400}}, "error x has changed: is 409 is now 400"),
]


@pytest.mark.parametrize(("narrow", "wide", "said"), NARROWINGS, ids=[case[2] for case in NARROWINGS])
def test_narrowing_is_named_and_widening_passes(narrow, wide, said):
    assert any(said in line for line in breaks(wide, narrow)), list(breaks(wide, narrow))
    assert list(breaks(narrow, wide)) == []
    assert growth(narrow, wide)
    assert growth(wide, wide) == []


@pytest.mark.parametrize(("before", "after", "said"), CHANGES, ids=[case[2] for case in CHANGES])
def test_a_change_is_named(before, after, said):
    assert any(said in line for line in breaks(before, after)), list(breaks(before, after))


def test_what_no_program_can_rely_on_is_free():
    assert typed(int, description="Old words") == typed(int, description="New words")
    assert route("/{id}", "GET") == route("/{name}", "GET")
    assert "C > undocumented" not in described(Before)
    assert list(breaks({}, typed(int, ...))) == []


def test_extending_adds_and_never_drops(tmp_path):
    snapshot.extend({"tools": typed(int, le=5)}, tmp_path)
    snapshot.extend(wider := {"tools": typed(int, le=6), "routes": route("/a", "GET")}, tmp_path)
    for narrower in ({**wider, "tools": typed(int, le=5), "new": {"x": {}}}, {"tools": wider["tools"]}):
        with pytest.raises(SystemExit, match="Nothing was written"):
            snapshot.extend(narrower, tmp_path)
        assert {file.stem: snapshot.read(file.stem, tmp_path) for file in tmp_path.iterdir()} == wider
