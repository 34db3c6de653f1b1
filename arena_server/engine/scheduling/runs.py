"""Work that goes on after the request that started it, so that later requests can ask how far it is."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from dataclasses import dataclass, field
from typing import Any

# A result with its `status`, or `running` with a stage and the fraction that is done.
Reading = dict[str, Any]


@dataclass
class Run:
    stage: str = "Waiting for a free core"
    fraction: float = 0.0
    task: asyncio.Task[Reading] = field(init=False)

    def note(self, stage: str, fraction: float) -> None:
        self.stage, self.fraction = stage, max(self.fraction, min(fraction, 1.0))

    async def wait(self, seconds: float) -> Reading:
        await asyncio.wait([self.task], timeout=max(seconds, 0))
        if self.task.done() and not self.task.cancelled():
            return self.task.result()
        return {"status": "running", "stage": self.stage, "fraction": round(self.fraction, 2)}


class Runs(dict[Hashable, Run]):
    """Those that are under way."""

    def join(self, key: Hashable, work: Callable[[Run], Coroutine[Any, Any, Reading]]) -> Run:
        """Starts `work` unless this key has a run."""
        if key not in self:
            run = self[key] = Run()
            run.task = asyncio.create_task(work(run))
            run.task.add_done_callback(lambda _task: self.pop(key))
        return self[key]

    async def close(self) -> None:
        tasks = [run.task for run in self.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
