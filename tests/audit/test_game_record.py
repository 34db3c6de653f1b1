import json

import pytest

from arena_server.audit.targets.game_record import MatchRecord


def pushes(revision):
    view = {"match_id": "m", "revision": revision, "legal_actions": [] if revision else ["a"]}
    return [{"kind": "push", "view": {**view, "seat": seat}} for seat in (0, 1)]


def call(number, name, given, reply, meanwhile=()):
    answer = {"kind": "reply", "route": "person", "name": name, "given": given, "reply": {"ok": True, **reply}}
    return [{**line, "request": number} for line in ({"kind": "began"}, *meanwhile, answer, {"kind": "ended"})]


@pytest.mark.parametrize("push_comes_first", [False, True])
def test_a_move_is_judged_by_the_views_from_before_it(tmp_path, push_comes_first):
    (traffic := tmp_path / "traffic.jsonl").touch()
    record = MatchRecord(traffic, "m", [[0, "a"]])
    move = {"match_id": "m", "action": "a", "expected_revision": 0}
    lines = [
        *call(0, "join_match", {}, {"seat": 0}),
        *pushes(0),
        *call(1, "take_action", move, {}, pushes(1) * push_comes_first),
        *pushes(1),
    ]
    traffic.write_text("".join(json.dumps({"visitor": "c", "at": 0, **line}) + "\n" for line in lines))
    _, *views, moved = record.record([]).effects
    assert [view.details["revision"] for view in views] == [0, 0]
    assert moved.details["permitted"]
