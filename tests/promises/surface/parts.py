"""Everything that is public, read from the product. Each part gives names and facts, and may ask the `server`."""

import re
from dataclasses import fields
from pathlib import Path
from typing import get_args
from unittest.mock import MagicMock

import typer.main
import yaml

import arena_dataset
from arena_server import adapters, assets, client, limits
from arena_server.adapters import gymnasium_env, gymnasium_vector, pettingzoo_envs, vector
from arena_server.adapters.illegal import OnIllegal
from arena_server.adapters.textarena_env import ArenaTextEnv
from arena_server.adapters.trl_envs import OneMove, WholeMatch
from arena_server.agents.llm.config import _Table as ModelSettings
from arena_server.agents.llm.prompt_style import PromptStyle
from arena_server.agents.registry import _STRENGTHS as SEARCH_BOTS
from arena_server.audit import sdk
from arena_server.cli import app
from arena_server.cli.verify_proofs import CHECKERS
from arena_server.data.episodes.rows import SCHEMA
from arena_server.data.exports.filters import CHOICES, FILTER_NAMES
from arena_server.data.exports.formats import FORMATS
from arena_server.engine.meta import Meta
from arena_server.engine.sandbox.calls import Engine
from arena_server.errors import ArenaError, ErrorCode
from arena_server.server.limits.quotas import Quotas
from arena_server.server.routes.app import create_app
from arena_server.server.routes.http import json_response
from arena_server.server.tools import TOOLS
from tests.promises.surface import replies
from tests.promises.surface.describe import inside, of_arguments, of_command, of_routes, of_words
from tests.promises.surface.python_api import of_class, of_module

ROOT = Path(__file__).parents[3]

_NO_BOUND_ON_INPUT = re.compile(r"^[KMG]IB$|_QUEUED$|_AT_ONCE$")
_PAGES_OWN_ROUTES = re.compile(r"/static|/api/study/|/api/page/(?!tools/)")


def _text(*patterns):
    return "\n".join(path.read_text() for pattern in patterns for path in sorted(ROOT.glob(pattern)))


def _code_in(*pages):
    return " ".join(re.findall(r"```.*?```|`[^`]+`", _text(*(f"docs/{page}.md" for page in pages)), re.DOTALL))


def tools(_server):
    found = {}
    for name, tool in TOOLS.items():
        described = tool.describe()
        # The server refuses unknown arguments, though the published schema cannot say so.
        found |= of_arguments(f"tool {name}", {**described["inputSchema"], "additionalProperties": False})
        # Clients retry, and skip asking the person, on the strength of these.
        hints = [hint for hint in ("readOnlyHint", "idempotentHint") if described["annotations"][hint]]
        found |= {inside(f"tool {name}", hint): {} for hint in hints}
    return found


def routes(server):
    every = create_app(MagicMock(), MagicMock()).routes
    found = of_routes(route for route in every if not _PAGES_OWN_ROUTES.match(route.path))
    for code in get_args(ErrorCode):
        found[f"error {code}"] = {"is": json_response(ArenaError(code, "").reply()).status_code}
    for name, kind in re.findall(r"^# TYPE (arena_\w+) (\w+)", server.client().get("/metrics").text, re.MULTILINE):
        found[f"metric {name}"] = {"is": kind}
    return found


def commands(_server):
    variables = {*re.findall(r"\bARENA_[A-Z_]+", _text("arena_server/**/*.py"))}
    return {
        **of_command("arena", typer.main.get_command(app)),
        **of_words("variable", sorted(name for name in variables if name in _code_in("*"))),
        **of_words("quota", (quota.name for quota in fields(Quotas))),
        **of_arguments("a model in models.toml", ModelSettings.model_json_schema(), "setting"),
        **of_arguments("a prompt file", PromptStyle.model_json_schema(), "setting"),
        **_of_action("the audit action", yaml.safe_load(_text("actions/audit/action.yml"))),
    }


def _of_action(name, action):
    found = {name: {}} | {inside(name, f"output {word}"): {} for word in action["outputs"]}
    for word, declared in action["inputs"].items():
        found[inside(name, f"input {word}")] = {fact: declared.get(fact) for fact in ("required", "default")}
    return found


def python(_server):
    training, auditing = _code_in("training"), _code_in("audit-adapters") + _text("docs/examples/audit/*.py")
    found = of_module(arena_dataset, _code_in("data")) | of_module(client, _code_in("client"))
    found |= of_module(adapters, training) | of_module(sdk, auditing, implemented=("Adapter", "Target"))
    results = {
        "aec_env": pettingzoo_envs.ArenaAECEnv,
        "parallel_env": pettingzoo_envs.ArenaParallelEnv,
        "gym_env": gymnasium_env.ArenaGymEnv,
        "gym_vector_env": gymnasium_vector.ArenaGymVectorEnv,
        "vector_env": vector.ArenaVectorEnv,
        "vector_env's step": vector.Turns,
    }
    tuning = _code_in("fine-tuning")
    for function, cls in (("text_env", ArenaTextEnv), ("trl_env", WholeMatch), ("trl_env with one_move", OneMove)):
        found |= of_class(f"the result of {function}", cls, f"{tuning} get_reward")
    for function, cls in results.items():
        found |= of_class(f"the result of {function}", cls, training)
    return found | of_words("on_illegal", get_args(get_args(OnIllegal)[0]))


def pytorch(_server):
    return of_class("arena_dataset.TorchBatches", arena_dataset.TorchBatches, _code_in("data"))


def games(_server):
    styles, guide = _text("web/frame/*.css", "web/styles/theme.css"), assets.GUIDE.read_text()
    settings = {name for name in re.findall(r"--[a-z]+(?:-\w+)*", styles) if re.sub(r"\d", "0", name) in guide}
    return {
        **of_arguments("meta", Meta.model_json_schema(), "field"),
        **of_words("board class", sorted({*re.findall(r"\.(ui-[a-z]+)", styles)})),
        **of_words("board setting", sorted(settings)),
        **of_words("shipped game", sorted(path.stem for path in assets.ENVIRONMENTS.glob("*.js"))),
        **of_words("bot", SEARCH_BOTS),
        **of_words("engine", get_args(Engine)),
        **{
            f"limit {name}": {"at most": value}
            for name, value in vars(limits).items()
            if name.isupper() and isinstance(value, int | float) and not _NO_BOUND_ON_INPUT.search(name)
        },
    }


def data(_server):
    found = of_words("export format", FORMATS) | of_words("filter", FILTER_NAMES) | of_words("proof", CHECKERS)
    for kind in ("episode", "step"):
        found |= of_words(f"{kind} row's key", SCHEMA[kind])
    for name, choices in CHOICES.items():
        found |= of_words(name, choices)
    return found


PARTS = {
    part.__name__: part
    for part in (
        *(tools, routes, commands, python, pytorch, games, data),
        *(replies.playing_replies, replies.authoring_replies, replies.command_replies),
    )
}
