import pytest

from tests.support.exports import Night
from tests.support.models import StandIn
from tests.support.server import Server


@pytest.fixture(scope="session")
def night(tmp_path_factory):
    """Its server stays up, so every command here runs beside one."""
    folder = tmp_path_factory.mktemp("night")
    with StandIn() as stand_in:
        (folder / "models.toml").write_text(stand_in.table("stand-in", retries=0))
        with Server(folder, "--models", folder / "models.toml") as server:
            yield Night(server, stand_in)


@pytest.fixture(scope="session")
def exported(night, tmp_path_factory):
    """The whole night as a folder in the default format."""
    return night.export(tmp_path_factory.mktemp("exported") / "night")


@pytest.fixture(scope="session")
def archive(exported):
    return exported / "episodes.jsonl"


@pytest.fixture(autouse=True)
def _own_store(tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_DATA", str(tmp_path / "store"))
    monkeypatch.delenv("ARENA_DATABASE", raising=False)
