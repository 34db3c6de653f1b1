"""Importing this makes the process read the `meta` of the shipped games once, instead of once for each new store.

The tests make hundreds of stores, and reading takes most of the time of each. The replies are a real worker's, and a
server that is started by its command reads the games as usual.
"""

from types import SimpleNamespace

from arena_server.data.catalog import files
from arena_server.data.catalog.editions import new_revision
from arena_server.data.catalog.resolver import files_by_hash
from arena_server.engine.sandbox.calls import Call, Program
from arena_server.engine.sandbox.worker import Worker

_DESCRIBE = [Call("describe", "[]")]


def _descriptions():
    with Worker() as worker:
        return {spec.source: worker.run(Program(spec.source), _DESCRIBE) for spec in files_by_hash([]).values()}


_DESCRIPTIONS = _descriptions()


def _new_revision(sandbox, *arguments):
    def run(program, calls):
        return (calls == _DESCRIBE and _DESCRIPTIONS.get(program.source)) or sandbox.run(program, calls)

    return new_revision(SimpleNamespace(run=run), *arguments)


files.new_revision = _new_revision
