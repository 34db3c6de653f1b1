"""A stranger's game in the operator's terminal."""

from datetime import datetime
from typing import Any

from arena_server.cli.reports import print_report


def spelled_out(text: str) -> str:
    """One line, with an escape for whatever could steer a terminal, reorder text or hide in it."""
    return "".join(char if char.isprintable() or char == "\t" else ascii(char)[1:-1] for char in text)


def _all_spelled_out(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _all_spelled_out(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_all_spelled_out, value))
    return spelled_out(value) if isinstance(value, str) else value


def _print_quoted(title: str, text: str) -> None:
    """The margin keeps the author's lines from passing for this command's."""
    print(f"\n{title}")
    for line in text.removesuffix("\n").split("\n"):
        print(f"  | {spelled_out(line)}")


def _name(game: dict[str, Any]) -> str:
    return f"{game['environment']}@{game['revision']}"


def _standing(game: dict[str, Any]) -> str:
    kind = f"replaces revision {game['public_revision']}" if game["public_revision"] else "new"
    written = f"written {datetime.fromtimestamp(game['written_at']):%Y-%m-%d %H:%M}"
    counts = [f"{count} {word}{'s' * (count > 1)}" for word in ("warning", "hint") if (count := game[f"{word}s"])]
    return ", ".join([kind, written, *counts])


def print_waiting(games: list[dict[str, Any]]) -> None:
    width = max((len(_name(game)) for game in games), default=0)
    for game in games:
        print(f"{_name(game):<{width}}  {_standing(game)}: {spelled_out(game['name'])}")
    print("Read one with `arena gallery show ID`." if games else "No game waits for review.")


def print_submission(game: dict[str, Any], *, whole: bool) -> None:
    print(f"{_name(game)}: {_standing(game)}\nCode {game['code_hash']}")
    _print_quoted("Name", spelled_out(game["name"]))
    _print_quoted("Rules", game["rules"])
    if whole or game["diff"] is None:
        _print_quoted("Source", game["source"])
    elif game["diff"]:
        _print_quoted("Changes since the public revision", game["diff"])
    else:
        print("\nThe source is the same as the public revision's.")
    print(flush=True)
    if game["report"]:
        print_report(_all_spelled_out(game["report"]), _name(game))


def print_next_steps(game: dict[str, Any]) -> None:
    print(f"\nTry it:     arena trace {_name(game)}")
    print(f"Accept it:  arena gallery accept {_name(game)}")
    print(f"Refuse it:  arena gallery refuse {_name(game)} --reason TEXT")
