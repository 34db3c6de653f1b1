"""The questions that a new release is asked about its own files, by topic. Its answers are kept with them."""

import json

from tests.promises.questions import answer
from tests.promises.scripted_play import LABEL
from tests.support.exports import rows_of
from tests.support.server import Server


def conduct(play, folder):
    def asked(questions, server=None):
        return [{**question, "answer": answer(question, folder, server)} for question in questions]

    with Server(folder / "data") as server:
        store = asked(_of_the_store(play), server)
        store += _play_on(play, lambda question: asked([question], server)[0])
    return {
        "store": store,
        "loader": asked(_of_the_loader()),
        "exports": asked(_of_the_exports()),
        "proofs": asked(_of_the_proofs()),
        "game": asked(_of_the_game(play, rows_of(folder / "games.jsonl"))),
    }


def _get(path, headers=None):
    return {"request": {"path": path, "headers": headers or {}}}


def _bearer(table):
    return {"Authorization": f"Bearer {table.key}"}


def _tool(table, name, **arguments):
    return {"request": {"path": f"/api/tools/{name}", "headers": _bearer(table), "body": arguments}}


def _of_the_store(play):
    store = ["--data", "data", "--json"]
    cookie = {"Cookie": "; ".join(f"{name}={value}" for name, value in play.person.http.cookies.items())}
    return [
        *(_get(f"/api/episodes?match_id={match_id}") for match_id in play.finished),
        _get("/api/episodes", _bearer(play.guest)),
        _get(f"/api/episodes?match_id={play.live}"),
        _tool(play.guest, "get_environment", environment=play.game),
        _tool(play.guest, "get_environment", environment=play.draft),
        *(_tool(play.host, "get_environment", environment=play.draft, revision=number) for number in (1, 2)),
        _tool(play.host, "get_generated_release_audit_status", audit_id=play.audit),
        _get(f"/api/proofs/audits/{play.audit}"),
        _get(f"/api/proofs/games/{play.game}"),
        _get("/.well-known/arena-signing-keys.json"),
        {"arena": ["ladder", "kuhn_poker", *store], "only": ["matches", "bouts_only"]},  # Ratings may improve.
        {"arena": ["study", "show", play.study, "--public-url", "https://arena.example", *store]},
        {"arena": ["study", "show", play.paired_study, "--public-url", "https://arena.example", *store]},
        {"arena": ["study", "answers", play.paired_study, *store]},
        {"arena": ["study", "check", play.study, play.completion_code, *store]},
        {"request": {"path": "/api/page/tools/get_observation", "headers": cookie, "body": {"match_id": play.live}}},
    ]


def _play_on(play, ask):
    yield ask(_tool(play.host, "take_action", **play.held))
    yield ask(_tool(play.latecomer, "join_match", code=play.invite, label=LABEL))
    while True:
        for table in (play.guest, play.latecomer, play.host):
            yield (seen := ask(_tool(table, "get_observation", match_id=play.live)))
            if (view := seen["answer"]["lines"][0])["done"]:
                return
            if view["your_turn"]:
                move = {"action": view["legal_actions"][-1], "expected_revision": view["revision"]}
                yield ask(_tool(table, "take_action", match_id=play.live, **move))


def _of_the_loader():
    both = ("games.jsonl", "games.parquet")
    return [
        {"loader": "episodes", "source": "games.jsonl"},
        *({"loader": name, "source": source} for name in ("load", "transitions") for source in both),
    ]


def _of_the_exports():
    elsewhere = ["--data", "elsewhere", "--json"]
    return [
        {"arena": ["verify", "export.zip", "--trust", "keys.json", *elsewhere]},
        {"arena": ["import", "export.zip", *elsewhere]},
        {"arena": ["verify", "games.jsonl", *elsewhere]},
    ]


def _of_the_proofs():
    trusting = ["--trust", "keys.json", "--data", "elsewhere", "--json"]
    return [
        {"arena": ["verify", "game.proof.json", "--game", "game.js", "--require", "pass", *trusting]},
        {"arena": ["verify", "audit.proof.json", *trusting]},
        {"arena": ["verify", "audit.proof.json", "--require", "pass", *trusting]},
        {"arena": ["verify", "receipt.json", *trusting]},
        {"arena": ["receipt", "receipt.json"]},
    ]


def _of_the_game(play, rows):
    episode = next(row for row in rows if row["type"] == "episode" and row["environment"]["id"] == play.game)
    moves = [["bid 1", "bid 2", "bid 3"], ["bid 3", "bid 1", None], ["bid 2", "bid 3", "bid 1"]]
    playout = ["--seed", "promises", "--players", "3", "--actions", json.dumps(moves)]
    return [
        {"arena": ["trace", "game.js", *playout, "--data", "elsewhere", "--json"]},
        {"encode": episode["final_observations"][0], "game": "game.js", "players": 3},
    ]
