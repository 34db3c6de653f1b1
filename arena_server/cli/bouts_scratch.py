"""`arena serve`, which also stops at the end of its input. So it cannot outlive a house that was killed."""

import os
import signal
import threading

from arena_server.cli import main


def _stop_with_input() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_stop_with_input, daemon=True).start()
    main()
