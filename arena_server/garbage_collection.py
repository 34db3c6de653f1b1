"""How often Python looks for reference cycles."""

import gc

_USUAL = gc.get_threshold()


def collect_less_often() -> None:
    """Imports, checks and search make many lasting objects. Scanning them again and again took a fifth of a check."""
    gc.set_threshold(10_000)


def collect_as_usual() -> None:
    """For a server that has started, where a cycle can hold a large request. What start-up made is not scanned."""
    gc.freeze()
    gc.set_threshold(*_USUAL)
