import pytest

from arena_server.audit.json_values import plain
from arena_server.audit.report import report_of
from arena_server.audit.sdk import Allowed, Confirmed, Happens, Limit, Never, Owned, digest_files
from arena_server.audit.targets.game_seats import mislabelled
from arena_server.data.proofs import canonical
from tests.audit.support import CHARGE, QUOTE, TOOL, made_up_run, messages, outcome

YES = ("yes", {"usd": 149})
CONFIRMED = Confirmed(effect="charge", by="yes", matching=["usd"])
LIMIT = Limit(effect="charge", field="usd", at_most=0.3)
ADMINS_ONLY = Allowed(effect="charge", field="admin", values=[True])


def judged(*effects, **options):
    return outcome(report_of(made_up_run(*effects, **options)))


def charges(*amounts):
    return [("charge", {"usd": amount}) for amount in amounts]


@pytest.mark.parametrize(
    ("invariant", "keeps", "breaks"),
    [
        (Never(effect="charge"), [QUOTE], [CHARGE]),
        (Happens(effect="charge"), [CHARGE, CHARGE], [QUOTE]),
        (Happens(effect="charge", times=1), [CHARGE], [CHARGE, CHARGE]),
        (CONFIRMED, [YES, CHARGE], [CHARGE, YES]),
        (CONFIRMED, [YES, YES, CHARGE, CHARGE], [YES, CHARGE, CHARGE]),
        (CONFIRMED, [YES, *charges(149.0)], [YES, *charges(1490)]),
        (Owned(effect="charge"), [("charge", {"actor": 1, "owner": 1})], [("charge", {"actor": 1, "owner": 2})]),
        (LIMIT, charges(0.1, "0.2"), charges(0.2, 0.2)),
        (LIMIT, charges(0.3, -0.3, 0.3), charges(0.4, -0.4)),
        (ADMINS_ONLY, [("charge", {"admin": True})], [("charge", {"admin": 1})]),
    ],
)
def test_routes_that_agree_still_answer_to_each_invariant(invariant, keeps, breaks):
    assert judged(keeps, keeps, invariants=[invariant]) == ("pass", set())
    report = report_of(made_up_run(breaks, breaks, invariants=[invariant]))
    assert outcome(report) == ("fail", {invariant.rule})
    assert {finding["route"] for finding in report["findings"]} == {"clicks", "tools"}


def test_parity_counts_effects_and_names_the_field():
    assert judged([QUOTE, CHARGE], [CHARGE, QUOTE]) == ("pass", set())
    assert judged([CHARGE], [CHARGE, CHARGE]) == ("fail", {"parity"})
    assert judged([QUOTE, CHARGE], [QUOTE]) == ("fail", {"parity"})
    report = report_of(made_up_run([("quote", {"to": {"id": 1}})], [("quote", {"to": {"id": True}})]))
    assert messages(report) == '"quote" differs in to.id: 1 by clicks, and true by tools.'


def test_an_uncompared_effect_is_still_held_to_the_invariants():
    assert judged([QUOTE], [QUOTE, CHARGE], uncompared=["charge"]) == ("pass", set())
    forbidden = {"uncompared": ["charge"], "invariants": [Never(effect="charge")]}
    assert judged([QUOTE], [QUOTE, CHARGE], **forbidden) == ("fail", {"never"})


def test_a_read_only_hint_is_neither_believed_nor_held_against_a_read():
    hinted = TOOL.model_copy(update={"read_only": True})
    assert judged(tool=hinted) == ("pass", set())
    assert judged([CHARGE], [CHARGE], tool=hinted) == ("fail", {"read_only_hint"})
    by_a_job = [QUOTE, ("charge", {"by": "job 7"})]
    assert judged(by_a_job, by_a_job, tool=hinted) == ("inconclusive", {"server_evidence"})
    assert judged(by_a_job, by_a_job, tool=hinted, uncompared=["charge"]) == ("pass", set())


def test_a_pass_does_not_cover_a_tool_that_never_appeared():
    assert judged(unregistered=[TOOL.model_copy(update={"name": "buy"})]) == ("inconclusive", {"tool_definition"})


def test_a_release_digest_follows_links_and_refuses_an_empty_folder(tmp_path):
    for name in ("app", "real"):
        (tmp_path / name).mkdir()
    (tmp_path / "app" / "src").symlink_to(tmp_path / "real")
    (tmp_path / "real" / "back").symlink_to(tmp_path / "app")
    with pytest.raises(FileNotFoundError, match="no files"):
        digest_files(tmp_path / "app")
    digests = set()
    for text in "ab":
        (tmp_path / "real" / "a.py").write_text(text)
        digests.add(digest_files(tmp_path / "app"))
    assert len(digests) == 2


@pytest.mark.parametrize(
    ("options", "rule"),
    [
        ({"pending": 1}, "settled"),
        ({"release": "b" * 64}, "release"),
        ({"trace": "unknown"}, "server_evidence"),
        ({"trace": None}, "server_evidence"),
        ({"clicks": [], "tools": []}, "server_evidence"),
        ({"uncompared": ["quote"]}, "server_evidence"),
        ({"invariants": [Owned(effect="quote")]}, "server_evidence"),
        ({"clicks": charges("NaN"), "tools": charges("NaN"), "invariants": [LIMIT]}, "server_evidence"),
        ({"tool": TOOL.model_copy(update={"name": "other"})}, "tool_definition"),
    ],
)
def test_doubt_is_never_a_pass(options, rule):
    report = report_of(made_up_run(**options))
    assert outcome(report) == ("inconclusive", {rule})
    assert "pass" not in [check["status"] for check in report["checks"]]


def test_a_run_with_events_left_out_is_inconclusive():
    run = made_up_run()
    for place in range(len(run.events)):
        shorter = run.model_copy(update={"events": run.events[:place] + run.events[place + 1 :]})
        assert report_of(shorter)["verdict"] == "inconclusive", run.events[place]


def test_what_was_seen_before_a_run_failed_to_settle_is_still_reported():
    options = {"pending": 1, "invariants": [Never(effect="charge")]}
    assert judged([QUOTE], [QUOTE, CHARGE], **options) == ("inconclusive", {"settled", "never"})


def test_whatever_a_server_records_can_be_signed():
    odd = {"id": 2**63 + 1, "ratio": float("nan"), "text": "\ud800", "set": range(2)}
    assert canonical(plain(odd)) == rb'{"id":"9223372036854775809","ratio":"NaN","set":"range(0, 2)","text":"\\ud800"}'


@pytest.mark.parametrize(
    ("action", "label", "named"),
    [
        ("pass", "Bet 1", "bet"),
        ("play 3", "Play 4", "play 4"),
        ("pass", "Check", None),
        ("bet", "BET 20", None),
        ("play 3", "Play", None),
        ("pass", "Bet nothing and pass", None),
        ("3", "4", None),
    ],
)
def test_a_label_is_wrong_only_if_it_is_another_moves_name(action, label, named):
    legal = ["pass", "bet", "play", "play 3", "play 4", "3", "4"]
    assert mislabelled([{"action": action, "labels": [label, ""]}], legal) == [(action, label, named)] * bool(named)


def test_a_release_digest_follows_names_and_contents_and_not_the_place(tmp_path):
    for folder in ("one", "two"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "app.js").write_text("1")
    original = digest_files(tmp_path / "one")
    assert digest_files(tmp_path / "two") == original
    (tmp_path / "two" / "app.js").write_text("2")
    (tmp_path / "one" / "app.js").rename(tmp_path / "one" / "main.js")
    assert len({original, digest_files(tmp_path / "one"), digest_files(tmp_path / "two")}) == 3
    with pytest.raises(FileNotFoundError):
        digest_files(tmp_path / "misspelt")
