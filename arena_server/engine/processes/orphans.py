"""Ends a helper process whose parent was killed. A long call would otherwise run on."""

import os
import threading
import time

_SECONDS_BETWEEN_LOOKS = 0.25


def exit_with_parent(parent: int) -> None:
    """Returns at once. The parent passes its own id, since it may be gone before this process can ask."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
