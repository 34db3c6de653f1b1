"""What the server may use of the loader."""

import ast
from pathlib import Path

import arena_dataset
import arena_server

PRIVATE_ATTRIBUTES = {name for name in arena_dataset.Episode.__annotations__ if name.startswith("_")}


def names_used(source):
    """The loader's names that a module imports or reads, and the private attributes that it reads of an episode."""
    nodes = list(ast.walk(ast.parse(source)))
    imports = [alias for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules = {alias.asname or alias.name for alias in imports if alias.name == "arena_dataset"}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module == "arena_dataset":
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.Attribute):
            owner = getattr(node.value, "id", None)
            if owner in modules or (node.attr in PRIVATE_ATTRIBUTES and owner != "self"):
                yield node.attr


def test_the_server_uses_exactly_the_shared_names():
    sources = (path.read_text() for path in Path(arena_server.__file__).parent.rglob("*.py"))
    used = {
        name for source in sources if "episode" in source or "arena_dataset" in source for name in names_used(source)
    }
    assert used - set(arena_dataset.__all__) == set(arena_dataset.SHARED_WITH_SERVER)


def test_no_shared_name_is_promised_to_users():
    assert not set(arena_dataset.SHARED_WITH_SERVER) & set(arena_dataset.__all__)


def test_each_way_to_reach_a_name_is_noticed():
    source = "import arena_dataset as d\nfrom arena_dataset import _a as a\nd._b, episode._lines, self._lines"
    assert sorted(names_used(source)) == ["_a", "_b", "_lines"]
