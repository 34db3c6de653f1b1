"""What the operator is told of a study, of its answers, and of a completion code."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import orjson

from arena_server.agents.fallback_causes import causes_by_seat
from arena_server.data.episodes.rows import timestamp
from arena_server.data.store.studies import Participant, Study, StudyStore
from arena_server.errors import ArenaError
from arena_server.server.studies.codes import as_issued
from arena_server.server.studies.participation import admission
from arena_server.server.studies.progress import Progress, progress_of, read_progress
from arena_server.server.studies.survey import END

Report = dict[str, Any]

ANSWER_COLUMNS = ("player_id", "condition", "match_id", "match_number", "question", "answer", "answered_at")
_STATUSES = ("unfinished", "completed", "withdrawn")


def named_study(studies: StudyStore, name: str) -> Study:
    """By its id, or by its link."""
    study = studies.find("id", name) or studies.find("token", name.partition("?")[0].rstrip("/").rpartition("/")[2])
    if study is None:
        raise ArenaError("not_found", f"There is no study {name!r:.100} here. `arena study list` has the ids.")
    return study


def study_report(studies: StudyStore, study: Study, base_url: str) -> Report:
    attempts, forms = studies.attempts_by_table(study.id), studies.forms_by_table(study.id)
    people = [
        _person(one, progress_of(study, one, attempts[one.table_id], forms[one.table_id]))
        for one in studies.participants(study.id)
    ]
    stored = {one.match_id: one.end_reason for own in attempts.values() for one in own if not one.is_erased}
    endings = Counter(reason or "live" for reason in stored.values())
    failed = ["failure" in causes_by_seat(match.fallbacks).values() for match in studies.with_fallbacks(study.id)]
    return {
        "id": study.id,
        "title": study.title,
        "url": f"{base_url}/study/{study.token}",
        "status": admission(studies, study),
        "environment": study.environment_id,
        **{name: getattr(study, name) for name in ("revision", "players", "opponent", "matches", "places")},
        **{name: getattr(study, name) for name in ("move_seconds", "wait_seconds")},
        **{name: getattr(study, name) for name in ("participant_param", "completion_url")},
        "created_at": timestamp(study.created_at),
        "closed_at": _time(study.closed_at),
        "counts": _counts(people),
        "conditions": [
            {"condition": word, **_counts([one for one in people if one["condition"] == word])}
            for word in study.conditions
        ],
        "endings": dict(endings.most_common()),
        "matches_with_fallbacks": len(failed),
        "matches_with_failures": failed.count(True),
        "matches_with_outages": failed.count(False),
        "consent": study.consent,
        "participants": people,
    }


def answer_rows(studies: StudyStore, study: Study) -> list[Report]:
    """One for each question that was put. It is an export, so it has the pseudonym and never the site's id."""
    attempts, forms = studies.attempts_by_table(study.id), studies.forms_by_table(study.id)
    rows = []
    for person in studies.participants(study.id):
        counted = progress_of(study, person, attempts[person.table_id], []).counted
        matches = {match_id: (match_id, number) for number, match_id in enumerate(counted, 1)} | {END: (None, None)}
        sent = {form.about: form for form in forms[person.table_id]}
        for form, match in ((sent[about], match) for about, match in matches.items() if about in sent):
            for question, answer in orjson.loads(form.document).items():
                cells = (person.player_id, person.condition, *match, question, answer, timestamp(form.answered_at))
                rows.append(dict(zip(ANSWER_COLUMNS, cells, strict=True)))
    return rows


def code_reports(studies: StudyStore, study: Study, typed_codes: Iterable[str]) -> list[Report]:
    """A code is `valid` only the first time that it is given, since two people may hand in one."""
    reports: list[Report] = []
    seen = set()
    for typed in typed_codes:
        code = as_issued(typed)
        owner = studies.with_code(code)
        person = None
        if owner and owner.study_id == study.id:
            person = _person(owner, read_progress(studies, study, owner))
        if person is None or person["code"] is None:
            reports.append({"given": typed, "verdict": "unknown", "participant": None})
        else:
            reports.append({"given": typed, "verdict": "repeated" if code in seen else "valid", "participant": person})
        seen.add(code)
    return reports


def _counts(people: list[Report]) -> dict[str, int]:
    return {status: sum(one["status"] == status for one in people) for status in _STATUSES}


def _person(participant: Participant, progress: Progress) -> Report:
    has_completed = progress.completed_at is not None
    return {
        "player_id": participant.player_id,
        "status": "withdrawn" if participant.withdrawn_at else "completed" if has_completed else "unfinished",
        "site_id": participant.site_id,
        "condition": participant.condition,
        "first_seat": participant.first_seat,
        "matches_done": progress.done,
        "code": participant.code if has_completed else None,
        "agreed_at": timestamp(participant.agreed_at),
        "completed_at": _time(progress.completed_at),
        "withdrawn_at": _time(participant.withdrawn_at),
        "timed_out_at": _time(participant.timed_out_at),
        "waited_seconds": round(participant.waited, 1),
    }


def _time(seconds: float | None) -> str | None:
    return None if seconds is None else timestamp(seconds)
