from arena_server.solving.solutions import Solutions
from arena_server.store import Store
from arena_server.wakeups import Wakeups


class Analyst:
    def __init__(self, store: Store, solutions: Solutions, wakeups: Wakeups) -> None:
        pass

    async def close(self) -> None:
        pass
