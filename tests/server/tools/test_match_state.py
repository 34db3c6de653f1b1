from arena_server.server.matches.seating import Setup
from arena_server.server.tools.match_state import verdict


def test_zeros_all_round_are_a_draw_only_between_rivals(arena, caller):
    def ended_on_zeros(game):
        edition = arena.library.find(caller.table, game)
        played = (arena.seating.start(caller, edition, Setup(["random", "random"], seed)) for seed in range(200))
        return next(match for match in played if match.ending and not any(seat.total_reward for seat in match.seats))

    assert verdict(arena, ended_on_zeros("tic_tac_toe"))["drawn"]
    assert not verdict(arena, ended_on_zeros("fireworks"))["drawn"]
