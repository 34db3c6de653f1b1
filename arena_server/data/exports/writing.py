"""Turns episodes into an export of any format and container, with one match in memory at a time."""

import gzip
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import IO, Any

from arena_dataset import COMPLETE_ENDINGS, split_of, transitions_of
from arena_server import limits
from arena_server.agents.llm.prompt_style import USUAL_STYLE, PromptStyle
from arena_server.data.episodes import archive
from arena_server.data.episodes.archive import Episode
from arena_server.data.episodes.differences import MismatchError
from arena_server.data.exports.additions import with_additions
from arena_server.data.exports.chat import as_completion, chat_rows, messages_of
from arena_server.data.exports.code import GAMES_FOLDER, CodeFinder, MissingCodeError
from arena_server.data.exports.counts import GameRevision, Tally
from arena_server.data.exports.dataset_card import dataset_card
from arena_server.data.exports.formats import CONVERSATIONS, ExportSpec
from arena_server.data.exports.minari_datasets import MakeSpaces, MinariWriter, NotEncodedError, require_minari
from arena_server.data.exports.progress import Progress, no_progress
from arena_server.data.proofs import Keyring
from arena_server.data.proofs.exports import Origin, sign_folder
from arena_server.engine.games.foreign.names import is_foreign
from arena_server.engine.sandbox.calls import GameError
from arena_server.errors import ArenaError

# Where a split's rows go. It is asked only once there is a row, so an empty split has no file.
_FileFor = Callable[[str], IO[bytes]]


@dataclass
class Export:
    """`episodes` have passed the filter as matches. Their decisions are filtered here."""

    spec: ExportSpec
    episodes: Iterable[Episode]
    code: CodeFinder
    keyring: Keyring | None
    may_share: Callable[[GameRevision], bool] = lambda _code: True
    origin: Origin = "store"
    tally: Tally = field(default_factory=Tally)
    progress: Progress = no_progress
    style: PromptStyle = USUAL_STYLE
    numeric_spaces: MakeSpaces | None = None  # For Minari. The caller brings it, since codecs are of a higher layer.

    def __post_init__(self) -> None:
        self.episodes = with_additions(self.episodes, self.spec, self.code, self.tally)

    def to_stream(self, file: IO[bytes], scratch: Path) -> None:
        """For every container but a folder. Nothing is written if there is nothing to export."""
        if self.spec.container == "zip":
            self.to_folder(scratch / "export")
            _zip(scratch / "export", file)
            return
        with ExitStack() as stack:

            @cache
            def only_file() -> Any:
                if self.spec.container == "gzip":
                    return stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0))
                return file

            if self.spec.format == "jsonl":
                for episode in self.episodes:
                    self._write_archive(episode, only_file())
            elif self.spec.format in CONVERSATIONS:
                self._write_chat(lambda _split: only_file())
            else:
                self._write_transitions(lambda _split: only_file())
        self._require_matches()

    def to_folder(self, folder: Path) -> None:
        is_chat = self.spec.format in CONVERSATIONS
        if self.spec.format == "minari":
            require_minari()
        if self.keyring and self.keyring.exists():
            self.keyring.signing_key()  # An unusable key fails before the work is done.
        folder.mkdir()
        minari = MinariWriter(folder, self.progress, self.code, self.numeric_spaces)
        splits: dict[str, str] = {}
        with ExitStack() as stack:

            @cache
            def file_for(split: str) -> IO[bytes]:
                splits[split] = f"{self.spec.format}/{split}.jsonl" if is_chat else f"transitions/{split}.parquet"
                (folder / splits[split]).parent.mkdir(exist_ok=True)
                return stack.enter_context((folder / splits[split]).open("wb"))

            if is_chat:
                self._write_chat(file_for)
            else:
                has_archive = self.spec.format == "jsonl"
                archive_file = stack.enter_context((folder / "episodes.jsonl").open("wb")) if has_archive else None
                self._write_transitions(file_for, archive_file, minari if self.spec.format == "minari" else None)
        self._require_matches()
        sources = {code: self._save_source(code, folder) for code in self.tally.games}
        card = dataset_card(self.spec, self.tally, splits, sources, minari.finish())
        (folder / "README.md").write_text(card, "utf-8")
        counts = {"matches": self.tally.matches.total(), "decisions": self.tally.decisions.total()}
        if self.keyring:
            sign_folder(self.keyring, folder, format=self.spec.format, origin=self.origin, **counts)

    def _write_archive(self, episode: Episode, file: IO[bytes]) -> None:
        file.writelines(archive.archive_lines([episode]))
        self.tally.count(episode, episode["steps"])

    def _write_transitions(
        self, file_for: _FileFor, archive_file: IO[bytes] | None = None, minari: MinariWriter | None = None
    ) -> None:
        from arena_server.data.exports.parquet import TransitionWriter

        wanted, keeps = self.spec.wanted, archive.decision_filter(self.spec.wanted)
        with ExitStack() as stack:
            writer_for = cache(lambda file: stack.enter_context(TransitionWriter(file)))
            for episode in self.episodes:
                # A match that was cut short would teach a false ending, so it must be asked for by its reason.
                included = episode["end_reason"] in (wanted.end_reason or COMPLETE_ENDINGS)
                transitions = list(filter(keeps, transitions_of(episode))) if included else []
                if minari and transitions and not self._added_to_minari(minari, episode, transitions):
                    continue
                if transitions:
                    writer_for(file_for(transitions[0]["split"])).add(transitions)
                if archive_file:
                    self._write_archive(episode, archive_file)
                elif transitions:
                    self.tally.count(episode, [episode["steps"][one["index"]] for one in transitions])
                else:
                    self.tally.left_out["no_decision" if included else episode["end_reason"]] += 1

    def _added_to_minari(self, minari: MinariWriter, episode: Episode, transitions: Sequence[archive.Row]) -> bool:
        if not self.numeric_spaces and any("\0" in one["action"] for one in transitions):
            self.tally.left_out["nul_in_action"] += 1
            return False
        try:
            minari.add(episode, transitions)
        except NotEncodedError as error:
            self.tally.left_out["no_encoding"] += 1
            self.tally.notes[episode["environment"]["id"]] = str(error)
            return False
        return True

    def _write_chat(self, file_for: _FileFor) -> None:
        keeps = archive.decision_filter(self.spec.wanted)
        for episode in self.episodes:
            chosen = {one["index"] for one in transitions_of(episode) if keeps(one) and not one["fallback"]}
            if not chosen:
                self.tally.left_out["no_decision"] += 1
                continue
            # The rows wait until the whole match has replayed, and a long match has gigabytes of them.
            with tempfile.SpooledTemporaryFile(4 * limits.MIB) as lines:
                lengths = []
                try:
                    rows = chat_rows(self.code.game(episode["environment"]), episode, chosen, self.style)
                    for row in map(as_completion, rows) if self.spec.format == "completions" else rows:
                        lengths.append(self.tally.tokens.measure(messages_of(row)))
                        lines.write(archive.ascii_json(row) + b"\n")
                except (MismatchError, GameError):
                    self.tally.left_out["no_replay"] += 1
                    continue
                self.tally.tokens.add(lengths)
                lines.seek(0)
                shutil.copyfileobj(lines, file_for(split_of(episode)))
            self.tally.count(episode, [episode["steps"][index] for index in chosen])

    def _require_matches(self) -> None:
        if self.tally.matches:
            return
        if not self.tally.left_out:
            raise ArenaError("not_found", "No finished match passes these filters, so there is nothing to export.")
        message = f"Every match was left out ({self.tally.left_out_text()}). {self.tally.advice()}"
        raise ArenaError("not_found", " ".join([message.strip(), *self.tally.note_lines()]))

    def _save_source(self, code: GameRevision, folder: Path) -> str:
        """Returns the text for the dataset card's Source column."""
        if is_foreign(code.id):
            return "in its library"
        if not self.may_share(code):
            return "not published, so left out"
        try:
            game = self.code.spec(code._asdict())
        except MissingCodeError:
            self.tally.missing_sources.append(code.id)
            return "not found"
        name = f"{GAMES_FOLDER}/{re.sub(r'[^A-Za-z0-9_-]', '_', code.id)[:60]}-{code.code_hash[:12]}.js"
        (folder / GAMES_FOLDER).mkdir(exist_ok=True)
        (folder / name).write_bytes(game.source.encode())
        return name


def _zip(folder: Path, file: IO[bytes]) -> None:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as packed:
        for path in sorted(folder.rglob("*")):
            if path.is_file():
                packed.write(path, path.relative_to(folder))
    shutil.rmtree(folder)
