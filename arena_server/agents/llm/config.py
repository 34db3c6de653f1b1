"""The operator's file of models. Nothing else names an endpoint or a key, and no error here repeats either."""

import os
import re
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal
from urllib.parse import parse_qsl, unquote, urlsplit

import orjson
from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from arena_server.agents.llm.prompt_style import USUAL_STYLE, PromptStyle, load_style, read_toml
from arena_server.errors import ArenaError

Provider = Literal["ollama", "openai", "anthropic", "gemini"]

HIDDEN = "[hidden]"

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,39}")
_SET_BY_THE_SERVER = ("model", "messages", "stream", "format", "response_format")
_ALSO_SET_FOR = {
    "anthropic": ("system",),
    "gemini": ("contents", "systemInstruction", "system_instruction", "generation_config"),
}
_SECRETS_NAME = re.compile(r"(^key|api.?key|(^|access|auth).?token|secret|password|authorization)$", re.IGNORECASE)
_SHORTEST_SECRET = 4  # Hiding a dummy such as "x" would only garble the text.

_EXPECTED = {
    "provider": '"ollama", or "openai" for any OpenAI-compatible endpoint, or "anthropic" or "gemini"',
    "url": 'an http or https address, such as "http://127.0.0.1:11434" or "https://example.com/v1"',
    "model": "the endpoint's id for the model, in 1 to 200 characters",
    "key_variable": "the name of the environment variable that holds the key, and not the key itself",
    "timeout_seconds": "a number above 0 and at most 3600",
    "retries": "a whole number from 0 to 10",
    "temperature": "a number from 0 to 2",
    "log": "the path of a file that can be written, in a folder that exists",
    "prompt": '"views", "changes" or the path of a TOML file',
    "extra": f"a table of JSON values to add to each request, other than {', '.join(_SET_BY_THE_SERVER)}",
}


@dataclass(frozen=True)
class Model:
    name: str
    provider: Provider
    model: str
    url: str = field(repr=False)  # It may hold a password, or a key in its query.
    key: str | None = field(default=None, repr=False)
    timeout_seconds: float = 60
    retries: int = 2
    temperature: float | None = None
    extra: dict[str, Any] = field(default_factory=dict, repr=False, hash=False)
    log: Path | None = None
    prompt: PromptStyle = field(default=USUAL_STYLE, repr=False)

    @property
    def origin(self) -> str:
        """As much of the URL as a log may show."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"

    @property
    def authorization(self) -> str | None:
        if self.key:
            return f"Bearer {self.key}"
        parts = urlsplit(self.url)
        if not (parts.username or parts.password):
            return None
        return "Basic " + b64encode(unquote(f"{parts.username}:{parts.password or ''}").encode()).decode()

    def redact(self, text: str) -> str:
        """For text that came from the endpoint, which knows the credentials and could repeat them."""
        parts = urlsplit(self.url)
        password = parts.password or parts.username or ""
        secrets = {(self.authorization or "").partition(" ")[2], password, unquote(password)}
        secrets.update(value for _, value in parse_qsl(parts.query))
        secrets.update(pair.split("=", 1)[-1] for pair in parts.query.split("&"))
        secrets.update(_secrets_in(self.extra))
        for secret in sorted(secrets, key=len, reverse=True):
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, HIDDEN)
                if "\\" in text:
                    text = re.sub("".join(map(_however_escaped, secret)), HIDDEN, text)
        return text


def _secrets_in(value: Any, name: str = "") -> Iterator[str]:
    """Some gateways take a key among the fields of a request."""
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _secrets_in(part, key)
    elif isinstance(value, list):
        for part in value:
            yield from _secrets_in(part, name)
    elif isinstance(value, str) and _SECRETS_NAME.search(name):
        yield value


def _however_escaped(character: str) -> str:
    """A pattern for it in JSON, or in JSON that is a string of other JSON."""
    backslashes = r"\\{0,3}" if character in '/"\\' else ""
    return rf"(?:{backslashes}{re.escape(character)}|\\{{1,2}}u(?i:{ord(character):04x}))"


class _Table(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    provider: Provider
    url: str = Field(pattern=r"^[!-~]+$")
    model: str = Field(min_length=1, max_length=200)
    key_variable: str | None = Field(None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    timeout_seconds: float = Field(Model.timeout_seconds, gt=0, le=3600)
    retries: int = Field(Model.retries, ge=0, le=10)
    temperature: float | None = Field(None, ge=0, le=2)
    extra: dict[str, Any] = {}
    log: str | None = Field(None, pattern=r"^[^\x00]+$")
    prompt: str = Field("views", pattern=r"^[^\x00]+$")

    @field_validator("url")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        parts = urlsplit(url)
        # An unescaped /, ? or # in a password ends the host early, and would make the rest look public.
        stray_password = "@" in parts.path + parts.query + parts.fragment
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or stray_password:
            raise ValueError
        return url

    @field_validator("extra")
    @classmethod
    def _can_join_a_request(cls, extra: dict[str, Any], read: ValidationInfo) -> dict[str, Any]:
        taken = (*_SET_BY_THE_SERVER, *_ALSO_SET_FOR.get(read.data.get("provider", ""), ()))
        if extra.keys() & taken or not isinstance(extra.get("options", {}), dict):
            raise ValueError
        try:
            orjson.dumps(extra)
        except TypeError:
            raise ValueError from None
        return extra


def load_models(path: Path | None) -> dict[str, Model]:
    if path is None:
        return {}
    try:
        tables = read_toml(path, "the file of models", "Check the path.")
        return {name: _model(name, table, path.parent) for name, table in tables.items()}
    except ValueError as fault:
        raise ArenaError("invalid_arguments", f"{path}: {fault}") from None


def _model(name: str, table: Any, folder: Path) -> Model:
    if not isinstance(table, dict):
        raise ValueError(f"{name} is not a model's table. Start each model with a line such as [local].")
    if not _NAME.fullmatch(name):
        raise ValueError(f"[{name}] cannot name a seat. Use up to 40 letters, digits, dots, hyphens and underscores.")
    try:
        settings = _Table.model_validate(table)
    except ValidationError as invalid:
        # A misspelt key is also a missing one, and the misspelling is the error to report.
        error = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
        raise ValueError(_explain(name, str(error["loc"][0]), table)) from None
    if settings.key_variable and "@" in urlsplit(settings.url).netloc:
        raise ValueError(f"[{name}] has both key_variable and a user in its url. Only one can be sent: remove one.")
    key = _key(name, settings.key_variable) if settings.key_variable else None
    # It is made absolute, since a worker may run in another folder.
    log = (folder / os.path.expanduser(settings.log)).absolute() if settings.log else None  # noqa: PTH111
    if log and not _can_be_written(log):
        raise ValueError(_explain(name, "log", table))
    others = settings.model_dump(exclude={"key_variable", "log", "prompt"})
    return Model(name=name, key=key, log=log, prompt=load_style(settings.prompt, folder), **others)


def _can_be_written(file: Path) -> bool:
    try:
        if file.exists():
            return not file.is_dir() and os.access(file, os.W_OK)
        return file.parent.is_dir() and os.access(file.parent, os.W_OK)
    except OSError:
        return False


def _explain(name: str, key: str, table: dict[str, Any]) -> str:
    if key in _EXPECTED:
        problem = "has a malformed" if key in table else "lacks"
        also = _ALSO_SET_FOR.get(str(table.get("provider")), ()) if key == "extra" else ()
        return f"[{name}] {problem} {key}, which must be {', '.join([_EXPECTED[key], *also])}."
    if isinstance(table[key], dict) and "provider" in table[key]:
        return f'[{name}.{key}] is a table inside another. For a name with a dot, write ["{name}.{key}"].'
    if "key" in key.lower():
        return f"[{name}] has an unknown setting, {key}. Set key_variable to {_EXPECTED['key_variable']}."
    return f"[{name}] has an unknown setting, {key}. The settings are {', '.join(_EXPECTED)}."


def _key(name: str, variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    # A key that was pasted in place of the variable's name has small letters in it.
    shown = f"the environment variable {variable}" if variable.isupper() else "the variable that key_variable names"
    if not key:
        raise ValueError(f"[{name}] needs {shown}, which is unset or empty. Put the key in it, and start again.")
    if not re.fullmatch(r"[!-~]+", key):
        raise ValueError(f"[{name}] needs {shown} to hold the key alone. It has a space or a character beyond ASCII.")
    return key
