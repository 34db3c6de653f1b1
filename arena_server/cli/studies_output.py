"""What `arena study` prints for a person."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

from arena_server.cli.common import printable
from arena_server.server.limits.quotas import SHARED

Report = Mapping[str, Any]


def print_created(study: Report, *, is_served: bool) -> None:
    """Only the link goes to standard output, so that a script can take it."""
    from arena_server.agents.registry import agent_named

    notes = [_heading(study), f"Follow it with: arena study show {study['id']}"]
    if study["matches"] % study["players"]:
        notes.append(f"Seats even out only across participants, since --matches is no multiple of {study['players']}.")
    if any(agent_named(one["condition"]).model for one in study["conditions"]):
        notes.append(_model_quota(study))
    if name := study["participant_param"]:
        notes.append(f"The site must add each id as ?{name}=ID. For Prolific, add ?{name}={{{{%PROLIFIC_PID%}}}}")
    if not is_served:
        notes.append("No server has used this store yet. Start `arena serve` with the same --data or --database.")
    if urlsplit(study["url"]).hostname in ("127.0.0.1", "localhost", "::1"):
        notes.append("This link works only on this machine. For others, run `arena serve` with --public-url.")
    print(printable("\n".join(notes)), file=sys.stderr)
    print(study["url"])


def _model_quota(study: Report) -> str:
    moves = SHARED.server_model_moves_per_day or 0
    matches = study["matches"] * (study["places"] or 0)
    each = f", which is {moves // matches:,} for each of its matches" if matches else ""
    return (
        f"A shared server gives this study {moves:,} moves of the model a day{each}. Past that, participants wait. "
        "To raise it, start `arena serve` with --limit server_model_moves_per_day=N."
    )


def print_list(studies: Sequence[Report]) -> None:
    if not studies:
        return print("There are no studies. `arena study create` makes one.")
    rows = [[one["id"], one["status"], one["environment"], *one["counts"].values(), one["title"]] for one in studies]
    return _print_table(["Study", "Status", "Game", *map(str.capitalize, studies[0]["counts"]), "Title"], rows)


def print_study(study: Report) -> None:
    places = f", with {study['places']:,} places" if study["places"] else ""
    lines = [
        _heading(study),
        f"The link is {study['status']}{places}: {study['url']}",
        f"Participants: {_counts(study['counts'])}. Matches: {_counts(study['endings']) or 'none'}.",
    ]
    if len(study["conditions"]) > 1:
        for counts in map(dict, study["conditions"]):
            lines.append(f"Against {counts.pop('condition')}: {_counts(counts)}.")
    if fallbacks := study["matches_with_fallbacks"]:
        lines.append(f"In {fallbacks:,} of them the opponent could not choose a move, and one was drawn at random.")
        failures, outages = study["matches_with_failures"], study["matches_with_outages"]
        lines.append(f"That was its own failure in {failures:,}, and an outage in {outages:,}.")
    print(printable("\n".join(lines)))
    if rows := [_columns(study, one) for one in study["participants"]]:
        print()
        _print_table(list(rows[0]), [list(row.values()) for row in rows])


def _columns(study: Report, person: Report) -> dict[str, object]:
    waited = f"{person['waited_seconds']:.0f} s{', timed out' if person['timed_out_at'] else ''}"
    return {
        "Participant": person["player_id"],
        **({"Site's id": person["site_id"]} if study["participant_param"] else {}),
        **({"Condition": person["condition"]} if len(study["conditions"]) > 1 else {}),
        "Agreed (UTC)": _to_the_second(person["agreed_at"]),
        **({"Waited": waited} if study["wait_seconds"] else {}),
        "Matches": person["matches_done"],
        "Status": person["status"],
        "Code": person["code"] or "",
    }


def print_codes(reports: Sequence[Report]) -> None:
    rows = []
    for report in reports:
        person = report["participant"]
        note = person and f"{person['player_id']}, completed {_to_the_second(person['completed_at'])} UTC"
        rows.append(
            [
                report["given"],
                report["verdict"],
                f"{note}, then withdrew" if note and person["withdrawn_at"] else note or "",
            ]
        )
    _print_table(["Code", "Verdict", "Earned by"], rows)


def print_closed(study: Report) -> None:
    print(f"{study['id']} is closed. Those who have agreed can still finish: {_counts(study['counts'])}.")


def _heading(study: Report) -> str:
    matches = f"{study['matches']:,} {'match' if study['matches'] == 1 else 'matches'} each"
    against = f" against {study['opponent']}" if study["opponent"] else ""
    return (
        f'{study["id"]}, "{study["title"]}": {matches} of {study["environment"]} revision {study["revision"]}{against}.'
    )


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def _to_the_second(timestamp: str) -> str:
    return timestamp[:19].replace("T", " ")


def _print_table(head: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Plain columns that are never wrapped or cut, since codes and ids are copied out of them."""
    cells = [[printable(cell) for cell in row] for row in (head, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
