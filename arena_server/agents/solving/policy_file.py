"""A solution as JSONL, with one row for each information state."""

from typing import BinaryIO

import orjson

from arena_server.agents.solving.solve import Solution


def write_policy(solution: Solution, file: BinaryIO) -> None:
    tree, strategy = solution.form.tree, solution.strategy.tolist()
    for infostate, leading in zip(tree.infostates, solution.form.leading.tolist(), strict=True):
        before = tree.infostates[tree.infostate_of[leading]] if leading >= tree.players else None
        probabilities = strategy[infostate.first_sequence : infostate.first_sequence + len(infostate.actions)]
        row = {
            "seat": infostate.seat,
            "infostate": infostate.key,
            "previous": before.key if before else None,
            "previous_action": before.actions[leading - before.first_sequence] if before else None,
            "observation": infostate.observation,
            "probabilities": dict(zip(infostate.actions, probabilities, strict=True)),
        }
        file.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
