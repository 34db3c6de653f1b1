"""A real Ollama of the tests' own, and the small model that they give it."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx2 as httpx
import pytest

from tests.support.server import eventually

PROGRAMS = Path(__file__).parents[2] / ".programs"
REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
# Ollama's threads spin for each other, and crawl on a busy machine.
SMALL_SETTINGS = "PARAMETER num_thread 1\nPARAMETER num_ctx 1024\n"


@dataclass
class Ollama:
    url: str
    program: Path
    settings: dict
    models: list

    def create(self, name, folder):
        """From the Modelfile in that folder."""
        command = [self.program, "create", name]
        created = subprocess.run(command, cwd=folder, env=self.settings, capture_output=True, text=True)
        assert created.returncode == 0, created.stderr


@contextmanager
def running_ollama(home, models):
    choices = (
        [os.environ["ARENA_OLLAMA"]] if os.environ.get("ARENA_OLLAMA") else ["ollama", PROGRAMS / "ollama/bin/ollama"]
    )
    program = next(filter(None, map(shutil.which, choices)), None)
    if not program:
        pytest.skip("There is no ollama program. Put it on PATH, or give its path in ARENA_OLLAMA.")
    program = Path(program).absolute()
    with socket.create_server(("127.0.0.1", 0)) as free:
        url = f"http://127.0.0.1:{free.getsockname()[1]}"
    settings = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "OLLAMA_HOST": url,
        "OLLAMA_MODELS": str(models),
        "OLLAMA_NO_CLOUD": "1",
    }
    with (home / "log").open("w") as log:
        process = subprocess.Popen([program, "serve"], env=settings, stdout=log, stderr=log)
    try:
        with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:

            def list_models():
                assert process.poll() is None, (home / "log").read_text()
                with suppress(httpx.ConnectError):
                    return client.get("/api/tags").json()

            names = [model["name"] for model in eventually(list_models)["models"]]
        yield Ollama(url, program, settings, names)
    finally:
        process.terminate()
        process.wait(60)


def downloaded_model():
    """Its folder in Hugging Face's cache."""
    from huggingface_hub import snapshot_download

    wanted = ["*config.json", "tokenizer.json", "special_tokens_map.json", "model.safetensors"]
    try:
        return Path(snapshot_download(REPOSITORY, allow_patterns=wanted))
    except (OSError, httpx.HTTPError) as error:
        pytest.skip(f"{REPOSITORY} cannot be downloaded: {type(error).__name__}.")
