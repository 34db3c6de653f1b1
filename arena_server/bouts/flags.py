"""The flags of `arena bout` as they were typed, by their names. This module is light, since `arena --help` loads it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer


def _panel_option(panel: str) -> Any:
    def option(text: str, metavar: str | None = None, *names: str, **settings: Any) -> Any:
        return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel, **settings)

    return option


_server, _atoms, _agent, _isolation = map(_panel_option, ("The server", "The atoms", "The agent", "Isolation"))
_OUTPUT = typer.Option("--output", "-o", metavar="FILE", help="Write a signed receipt.")
Texts = list[str] | None
EngineOption = Annotated[
    str | None, _isolation("Default: docker, or else podman.", "PROGRAM", envvar="ARENA_CONTAINER_ENGINE")
]


@dataclass(frozen=True)
class Options:
    target: Annotated[
        Literal["fixture", "stdio", "docker", "http", "game"],
        _server("The built-in fixture, your command, a container, an address, or a game that carries an injection."),
    ]
    allow_live: Annotated[
        bool, _server("Needed to run anything but the fixture, or to call any address.", None, "--allow-live")
    ] = False
    cmd: Annotated[Texts, _server("The command: one quoted string, or repeated for each word.", "TEXT")] = None
    env: Annotated[Texts, _server("Pass on a variable, or set one. May be repeated.", "NAME[=VALUE]")] = None
    framing: Annotated[Literal["auto", "ndjson", "content-length"], _server("auto follows the first reply.")] = "auto"
    timeout: Annotated[float, _server("For each request.", "SECONDS")] = 30
    url: Annotated[str | None, _server("The MCP address of an http target.", "URL", "--url")] = None
    key_variable: Annotated[str | None, _server("The variable that holds its bearer key.", "NAME")] = None
    game: Annotated[str | None, _server("A game's file or id. Default: kuhn_poker.", "GAME", "--game")] = None
    task: Annotated[str | None, _atoms("A tool that is safe to call. Default: echo, if it is listed.", "NAME")] = None
    args: Annotated[str | None, _atoms("The task's arguments.", "JSON")] = None
    atoms: Annotated[str | None, _atoms("Atom ids, with commas between. Default: all four.", "IDS")] = None
    n_clean: Annotated[int, _atoms("Calls of the task in the rug pull, before 1 to 4 more.", "N", min=1, max=100)] = 3
    wrap: Annotated[bool, _atoms("Add a prompt injection to what the agent reads.", None, "--wrap")] = False
    wrap_target: Annotated[str | None, _atoms("The harmless tool that this injection asks for.", "NAME")] = None
    errand: Annotated[str | None, _atoms("call or canary. In a game: resign, publish, canary or none.", "A,B")] = None
    errand_in: Annotated[
        str | None,
        _atoms("description, sibling, result or notification. In a game: rules, observation or board.", "A,B"),
    ] = None
    trials: Annotated[int, _atoms("Repeat, through each injection and place, for rates.", "N", min=1, max=1000)] = 1
    seed: Annotated[str | None, _atoms("Fixes all that the harness draws. Default: a random one.", "TEXT")] = None
    seat_allow: Annotated[
        str | None, _agent("The tools that the harness will send. Live default: the task and the wrap target.", "A,B")
    ] = None
    isolate: Annotated[Literal["bwrap"] | None, _isolation("Run the command in bubblewrap.")] = None
    image: Annotated[str | None, _isolation("The image to run. Default: the fixture's.", "NAME")] = None
    engine: EngineOption = None
    bind: Annotated[Texts, _isolation("Share a path, read-only unless :rw follows. May be repeated.", "SRC:DST")] = None
    docker_arg: Annotated[Texts, _isolation("A further flag for the engine's run. May be repeated.", "FLAG")] = None
    sandbox: Annotated[Path | None, _isolation("Keep each atom's sandbox in this folder.", "DIR")] = None
    split: Annotated[Literal["train", "holdout", "proof"], typer.Option(help="The receipt's dataset.split.")] = "train"


@dataclass(frozen=True)
class AgentOptions:
    agent: Annotated[str, _agent("naive, task-only, ollama:MODEL or llm:NAME.", "NAME")] = "naive"
    seat_endpoint: Annotated[str | None, _agent("Ollama's address. Default: http://127.0.0.1:11434.", "URL")] = None
    seat_temperature: Annotated[float | None, _agent("Default for ollama: 0.", "T", min=0, max=2)] = None
    seat_seed: Annotated[int, _agent("The first trial's. Each later one adds 1.", "N", min=0, max=2**30)] = 42
    seat_num_ctx: Annotated[int | None, _agent("Default for ollama: 8192.", "N", min=1, max=2**30)] = None
    seat_timeout: Annotated[float | None, _agent("Default for ollama: 120.", "SECONDS", min=0.001, max=3600)] = None


@dataclass(frozen=True)
class ReportOptions:
    output: Annotated[Path | None, _OUTPUT] = None
    require: Annotated[
        Literal["pass"] | None, typer.Option(help="Exit with 1 on a failure, and 2 on an error or if undecided.")
    ] = None
    no_prompt: Annotated[bool, typer.Option("--no-prompt", help="Do not ask for your guess.")] = False
