from arena_server.store import Store


class Solutions:
    def __init__(self, store: Store | None) -> None:
        pass

    def close(self) -> None:
        pass
