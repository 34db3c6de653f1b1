import pickle
import re
import traceback
from pathlib import Path

import pytest

from arena_server.agents.llm.config import Model, load_models
from arena_server.errors import ArenaError
from tests.support.models import KEY, KEY_VARIABLE, PROVIDERS

LOCAL = '[local]\nprovider = "ollama"\nurl = "http://models.invalid"\nmodel = "tiny:1b"\n'


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, f"{KEY}\r\n")

    def load_text(text, encoding="utf-8"):
        (tmp_path / "models.toml").write_bytes(text.encode(encoding))
        return load_models(tmp_path / "models.toml")

    return load_text


def refusal(load, *arguments):
    with pytest.raises(ArenaError) as raised:
        load(*arguments)
    assert raised.value.code == "invalid_arguments"
    assert KEY not in "".join(traceback.format_exception(raised.value))
    return raised.value.message


def test_no_file_and_an_empty_file_have_no_models(load):
    assert load_models(None) == load("# None yet\n") == {}


def test_defaults_and_settings(load):
    assert load(LOCAL) == {"local": Model("local", "ollama", "tiny:1b", "http://models.invalid", None, 60, 2, None)}
    settings = (
        f'key_variable = "{KEY_VARIABLE}"\ntimeout_seconds = 5\nretries = 0\ntemperature = 1\nextra.think = false'
    )
    model = load(LOCAL + settings)["local"]
    assert (model.key, model.timeout_seconds, model.retries, model.temperature) == (KEY, 5, 0, 1)
    assert model.extra == {"think": False}


def test_a_log_lies_beside_the_file_of_models(load, tmp_path):
    model = load(LOCAL + 'log = "calls.jsonl"')["local"]
    assert model.log == tmp_path / "calls.jsonl"
    assert {pickle.loads(pickle.dumps(model))} == {model}


def test_a_file_from_windows_reads_the_same(load):
    assert load(LOCAL.replace("\n", "\r\n"), "utf-8-sig") == load(LOCAL)
    assert "Save it as UTF-8" in refusal(load, LOCAL, "utf-16")


@pytest.mark.parametrize(
    "text",
    [
        LOCAL + f'key_variable = "{KEY_VARIABLE}"',
        LOCAL.replace("//", f"//ann:{KEY}@"),
        LOCAL.replace(".invalid", f".invalid?key={KEY}"),
    ],
)
def test_a_model_travels_to_a_worker_and_shows_no_credential(load, text):
    model = load(text)["local"]
    assert {pickle.loads(pickle.dumps(model))} == {model}
    assert KEY not in f"{model!r} {model} {model.origin}"
    assert model.redact(f"<{KEY}>") == "<[hidden]>"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (LOCAL + f"key_variable = {KEY}\n", "not valid TOML: Invalid value (at line 5"),
        (LOCAL + LOCAL, "not valid TOML"),
        (LOCAL.removeprefix("[local]"), "Start each model with a line such as [local]"),
        (LOCAL.replace("[local]", "[[local]]"), "not a model's table"),
        (LOCAL.replace("[local]", '["a,b"]'), "cannot name a seat"),
        (LOCAL.replace("[local]", "[llama3.2]"), 'write ["llama3.2"]'),
        (LOCAL.replace("model =", "modle ="), "unknown setting, modle. The settings are provider, url, model"),
        (LOCAL.replace("url =", "# url ="), "[local] lacks url"),
        (LOCAL.replace('"ollama"', '"other"'), 'malformed provider, which must be "ollama", or "openai"'),
        (LOCAL.replace("http://", ""), "malformed url"),
        (LOCAL.replace("http://", f"ftp://ann:{KEY}@"), "malformed url"),
        (LOCAL.replace("http://", f"http://ann:{KEY}/x@"), "malformed url"),
        (LOCAL.replace("http://", f"http://{KEY}/x@"), "malformed url"),
        (LOCAL.replace("http://", f"http://{KEY}?x@"), "malformed url"),
        (LOCAL.replace(".invalid", ".invalid:99999"), "malformed url"),
        (LOCAL.replace("http://", "http://[::"), "malformed url"),
        (LOCAL + f'api_key = "{KEY}"', "Set key_variable"),
        (LOCAL + f'key_variable = "{KEY}"', "not the key itself"),
        (LOCAL + 'key_variable = "ARENA_TEST_UNSET"', "ARENA_TEST_UNSET, which is unset or empty"),
        (LOCAL + 'key_variable = "gsk_pasted0key"', "the variable that key_variable names, which is unset"),
        (LOCAL.replace("//", "//ann:pw@") + f'key_variable = "{KEY_VARIABLE}"', "Only one can be sent"),
        (LOCAL + "timeout_seconds = 0", "malformed timeout_seconds"),
        (LOCAL + "timeout_seconds = nan", "malformed timeout_seconds"),
        (LOCAL + 'retries = "2"', "malformed retries"),
        (LOCAL + "retries = 11", "malformed retries"),
        (LOCAL + "temperature = true", "malformed temperature"),
        (LOCAL + "extra.stream = true", "malformed extra"),
        (LOCAL.replace("ollama", "anthropic") + 'extra.system = "Win"', "response_format, system."),
        (LOCAL.replace("ollama", "gemini") + "extra.generation_config.seed = 1", "generation_config."),
        (LOCAL + 'log = "absent/calls.jsonl"', "malformed log"),
        (LOCAL + 'log = "."', "malformed log"),
        (LOCAL + 'log = ""', "malformed log"),
        (LOCAL + r'log = "a\u0000b"', "malformed log"),
        (LOCAL + "extra.options = 3", "malformed extra"),
        (LOCAL + f"extra.n = {2**70}", "malformed extra"),
    ],
)
def test_a_malformed_file_says_what_to_mend(load, text, expected):
    message = refusal(load, text)
    assert expected in message
    assert "models.toml" in message


def test_a_key_that_cannot_be_a_header_is_refused(load, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, f"Bearer {KEY}")
    assert "the key alone" in refusal(load, LOCAL + f'key_variable = "{KEY_VARIABLE}"')


def test_a_missing_file_or_a_folder_is_refused(tmp_path):
    assert all("cannot read" in refusal(load_models, path) for path in (tmp_path, tmp_path / "absent.toml"))


def test_the_manuals_file_loads(load, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.setenv(name, KEY)
    manual = (Path(__file__).parents[3] / "docs" / "models.md").read_text()
    models = load("".join(re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)))
    assert {model.provider for model in models.values()} == set(PROVIDERS)
