from arena_server.store import Store


class Ladders:
    def __init__(self, store: Store) -> None:
        pass
