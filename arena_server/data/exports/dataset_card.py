"""A folder export's README: a dataset card, whose front matter tells Hugging Face where the splits are."""

import re
from collections.abc import Iterable, Mapping, Sequence

from arena_dataset import SPLITS
from arena_server.data.episodes.rows import SCHEMA_VERSION
from arena_server.data.exports.counts import GameRevision, Tally
from arena_server.data.exports.filters import filter_texts
from arena_server.data.exports.formats import CONVERSATIONS, ExportSpec

_TRANSITIONS = (
    "`transitions/` has a row for each decision. It runs to the same seat's next decision, and its `reward` is all "
    "that the seat got in between. `obs` and `next_obs` are JSON text. A row with `fallback` was nobody's choice."
)
_PROOF = "`proof.json` signs every other file here. `arena verify FOLDER --trust KEYS` checks it."
_CONTENTS = {
    "jsonl": "`episodes.jsonl` has whole matches, which `arena verify` replays and `arena_dataset.load` reads.",
    "parquet": "`arena_dataset.load` reads this folder too.",
    "minari": "`minari.load_dataset` reads these, once `MINARI_DATASETS_PATH` is this folder: ",
    "chat": "`chat/` has a conversation for each decision. Its `messages` hold only what the seat had seen by then.",
    "completions": "`completions/` has a `prompt` and a `completion` for each decision. Train with no length limit.",
}


def dataset_card(
    spec: ExportSpec, tally: Tally, splits: Mapping[str, str], sources: Mapping[GameRevision, str], ids: Sequence[str]
) -> str:
    """`splits` names each split's file, `sources` says where each game's code is, and `ids` are Minari's."""
    filters = ", ".join(f"{name} = {_escaped(text)}" for name, text in filter_texts(spec.wanted).items())
    caveats = tally.caveats
    parts = [
        _front_matter(spec, splits),
        "# ArenaMCP matches",
        f"Matches: {tally.matches.total():,}. Decisions: {tally.decisions.total():,}. Schema: {SCHEMA_VERSION}.",
        f"Filters: {filters or 'none'}." + (f" Matches left out: {tally.left_out_text()}." if tally.left_out else ""),
        _CONTENTS[spec.format] + ", ".join(f"`{name}`" for name in ids),
        _TRANSITIONS if splits and spec.format not in CONVERSATIONS else "",
        "`state` is the whole game before the move, with what the seat could not see." if spec.with_state else "",
        "`datasets.load_dataset` takes this folder's path." if splits else "",
        "" if tally.unsigned else _PROOF,
        "## Games",
        _table(
            ["Game", "Id", "Revision", "Code hash (SHA-256)", "Validated", "Matches", "Source"],
            (
                [code.name, code.id, code.revision, code.code_hash, "yes" if code.validated else "no", n, sources[code]]
                for code, n in sorted(tally.games.items())
            ),
        ),
        "## Who played",
        "A route says how a move reached the server, and does not prove who was behind it.",
        _table(
            ["Player type", "Route", "Model or bot", "Decisions"], ([*who, n] for who, n in tally.players.most_common())
        ),
        _table(
            ["Take care with", "Count"],
            [
                ["Fallback moves, which the server chose for a seat that could not", caveats["fallback"]],
                ["Matches with a chosen seed, from which the deal could be worked out", caveats["seed_chosen"]],
                ["Matches in which seats shared a table, and could read each other's view", caveats["shared_table"]],
                ["Held-out matches whose deal is in an earlier split too", tally.shared_deals()],
            ],
        ),
        "## Endings",
        _table(["End reason", "Matches"], tally.endings.most_common()),
        "## Splits",
        "A hash of a match's id decides its split, or of its seed after `arena export --split-by deal`. So it stays "
        "there as the data grows.",
        _table(["Split", "Matches", "Decisions"], ([one, tally.matches[one], tally.decisions[one]] for one in SPLITS)),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _front_matter(spec: ExportSpec, splits: Mapping[str, str]) -> str:
    task = "text-generation" if spec.format in CONVERSATIONS else "reinforcement-learning"
    lines = ["pretty_name: ArenaMCP matches", "task_categories:", f"- {task}", "tags:", "- games"]
    if splits:
        lines += ["configs:", "- config_name: default", "  data_files:"]
        lines += [f"  - split: {split}\n    path: {splits[split]}" for split in SPLITS if split in splits]
    return "\n".join(["---", *lines, "---"])


def _table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [[f"{cell:,}" if isinstance(cell, int) else _escaped(str(cell)) for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *cells])


def _escaped(text: str) -> str:
    """Anyone can name a game, and must not be able to add a link, markup or a line to the card."""
    one_line = "".join(character if character.isprintable() else " " for character in text)
    return re.sub(r"[\\`*\[\]<>|&]|:(?=//)", r"\\\g<0>", one_line)
