"""The benchmarks by name, and the machine that they ran on."""

import os
import platform
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from arena_server.bench import playing, scaling, searching, serving
from arena_server.bench.measure import Bench, Figure

_EXTRAS = {"classic": "rlcard", "v8": "py_mini_racer"}
_PACKAGES = ("arena-server", "quickjs-ng", "mini-racer", "pettingzoo", "open_spiel", "starlette", "uvicorn")


class Benchmark(NamedTuple):
    run: Callable[[Bench], Iterator[Figure]]
    extras: tuple[str, ...] = ()

    @property
    def missing_extras(self) -> list[str]:
        return [extra for extra in self.extras if find_spec(_EXTRAS[extra]) is None]


BENCHMARKS = {
    "selfplay": Benchmark(playing.selfplay, ("classic",)),
    "selfplay-v8": Benchmark(playing.selfplay_v8, ("v8",)),
    "adapter": Benchmark(playing.adapter, ("classic",)),
    "vector": Benchmark(playing.vector, ("classic",)),
    "vector-v8": Benchmark(partial(playing.vector, engine="v8"), ("classic", "v8")),
    "vector-real": Benchmark(playing.vector_real, ("v8",)),
    "search": Benchmark(searching.search),
    "search-v8": Benchmark(partial(searching.search, engine="v8"), ("v8",)),
    "replies": Benchmark(searching.replies),
    "workers": Benchmark(playing.workers),
    "moves": Benchmark(serving.moves),
    "loader": Benchmark(scaling.loading),
    "waking": Benchmark(serving.waking),
    "starting": Benchmark(serving.starting),
    "growth": Benchmark(scaling.growth),
}


def machine() -> dict[str, Any]:
    described = Path("/proc/cpuinfo").read_text().splitlines() if Path("/proc/cpuinfo").exists() else []
    names = (line.partition(":")[2].strip() for line in described if line.startswith("model name"))
    return {
        "processor": next(names, platform.machine()),
        "cores": os.cpu_count(),
        "load": round(os.getloadavg()[0], 2),
        "system": platform.system(),
        "python": platform.python_version(),
        "packages": {name: _version(name) for name in _PACKAGES},
    }


def _version(package: str) -> str | None:
    try:
        return version(package)
    except PackageNotFoundError:
        return None
