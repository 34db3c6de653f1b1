"""What `arena gallery` prints. A visitor wrote the game, so all of its text is escaped."""

from datetime import datetime
from typing import Any

from arena_server.cli.common import escaped
from arena_server.cli.validate_running import print_report


def _all_escaped(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _all_escaped(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_all_escaped, value))
    return escaped(value) if isinstance(value, str) else value


def _print_quoted(title: str, text: str) -> None:
    """The margin keeps the author's lines from being mistaken for this command's."""
    print(f"\n{title}")
    for line in text.removesuffix("\n").split("\n"):
        print(f"  | {escaped(line)}")


def _name(game: dict[str, Any]) -> str:
    return f"{game['environment']}@{game['revision']}"


def _status(game: dict[str, Any]) -> str:
    kind = f"replaces revision {game['public_revision']}" if game["public_revision"] else "new"
    written = f"written {datetime.fromtimestamp(game['written_at']):%Y-%m-%d %H:%M}"
    counts = [f"{count} {word}{'s' * (count > 1)}" for word in ("warning", "hint") if (count := game[f"{word}s"])]
    return ", ".join([kind, written, *counts])


def print_waiting(games: list[dict[str, Any]]) -> None:
    width = max((len(_name(game)) for game in games), default=0)
    for game in games:
        print(f"{_name(game):<{width}}  {_status(game)}: {escaped(game['name'])}")
    print("Read one with `arena gallery show ID`." if games else "No game waits for review.")


def print_submission(game: dict[str, Any], *, whole: bool) -> None:
    print(f"{_name(game)}: {_status(game)}\nCode {game['code_hash']}")
    _print_quoted("Name", escaped(game["name"]))
    _print_quoted("Rules", game["rules"])
    if whole or game["diff"] is None:
        _print_quoted("Source", game["source"])
    elif game["diff"]:
        _print_quoted("Changes since the public revision", game["diff"])
    else:
        print("\nThe source is the same as the public revision's.")
    print(flush=True)
    if game["report"]:
        print_report(_all_escaped(game["report"]), _name(game))


def print_next_steps(game: dict[str, Any]) -> None:
    print(f"\nTry it:     arena trace {_name(game)}")
    print(f"Accept it:  arena gallery accept {_name(game)}")
    print(f"Refuse it:  arena gallery refuse {_name(game)} --reason TEXT")
