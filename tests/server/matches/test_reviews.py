import asyncio
from unittest.mock import patch

import orjson

from arena_server.data.analysis import review as job
from arena_server.errors import ArenaError
from arena_server.server.matches import reviews
from arena_server.server.tools import PERSON_COMMANDS
from arena_server.server.tools.definition import call_tool
from tests.support.games import game_source

ANY_NUMBER = "return { a: { type: 'number', minimum: 0, maximum: 1 } };"


async def in_this_process(_function, arguments, *, seconds, progress):
    return orjson.loads(orjson.dumps(job.review(**orjson.loads(orjson.dumps(arguments)), progress=progress)))


def with_calls(arena, caller, test):
    async def call(name, **arguments):
        while (reply := await call_tool(PERSON_COMMANDS, name, arena, caller, arguments)).get("review"):
            if reply["review"]["status"] != "running":
                return reply["review"]
        return reply

    async def finished(environment):
        match_id = (await call("start_match", environment=environment, seats=["random", "random"]))["match_id"]
        assert arena.match_service.load(match_id).ending
        return match_id

    with patch.object(reviews, "run_job", side_effect=in_this_process) as jobs:
        asyncio.run(test(call, finished, jobs))


def test_a_game_is_solved_once_and_a_match_is_reviewed_once_and_only_while_it_can_be_replayed(arena, caller):
    async def test(call, finished, jobs):
        live = await call("start_match", environment="kuhn_poker", seats=["agent", "human"])
        assert (await call("review_match", match_id=live["match_id"]))["error"]["code"] == "forbidden"
        first, second = await finished("kuhn_poker"), await finished("kuhn_poker")
        solved, joined = await asyncio.gather(*(call("review_match", match_id=first) for _ in range(2)))
        assert solved == joined == await call("review_match", match_id=first)
        assert (solved["method"], jobs.call_count) == ("exact", 1)

        arena.reviews = reviews.Reviews(arena.store, arena.library)  # As after a restart.
        with patch.object(job, "solved", side_effect=AssertionError):
            assert await call("review_match", match_id=first) == solved
            assert (await call("review_match", match_id=second))["method"] == "exact"
        assert (await call("delete_match", match_id=first))["deleted"] == 1
        assert (await call("review_match", match_id=first))["error"]["code"] == "not_found"

    with_calls(arena, caller, test)


def test_a_review_that_fails_can_be_tried_again_and_its_limits_are_told(arena, caller):
    async def test(call, finished, jobs):
        unlisted = game_source({"visibility": {"*": "everyone"}}, action_inputs=ANY_NUMBER)
        match_id = await finished(arena.drafts.create(caller.table, unlisted).id)
        with patch.object(reviews, "_MOST_MOVES", 3):
            assert "arena analyze" in (await call("review_match", match_id=match_id))["error"]["message"]
        jobs.side_effect = ArenaError("unavailable", "Killed.")
        assert await call("review_match", match_id=match_id) == {"status": "failed", "message": "Killed."}
        jobs.side_effect = in_this_process
        with patch.object(reviews, "_SEARCH_SECONDS", 0):
            cut_short = await call("review_match", match_id=match_id)
        assert [row["why_unjudged"] for row in cut_short["decisions"]] == ["out_of_time"] * 4

    with_calls(arena, caller, test)
