import time
from concurrent.futures import ThreadPoolExecutor

from arena_server.data.episodes.archive import stored_episodes
from arena_server.data.store.episodes import EpisodeFilter
from arena_server.server.studies.reports import study_report


def episodes_of(arena, study):
    return list(stored_episodes(arena.store.episodes, EpisodeFilter(study=study.id)))


def human_seat(episode):
    (seat,) = (seat for seat in episode["seats"] if seat["player_type"] == "human")
    return seat


def report_of(arena, study):
    return study_report(arena.participation.studies, arena.participation.study_at(study.token), "")


def at_once(*calls):
    with ThreadPoolExecutor(len(calls)) as threads:
        return list(threads.map(lambda call: call(), calls))


def let_time_pass(arena, state, seconds):
    arena.match_service.change(state["match"]["view"]["match_id"], lambda _referee: None, time.time() + seconds)
