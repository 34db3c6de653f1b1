"""Files that another program has saved again are read, or get a message that names the cause."""

import json
import shutil

import pandas as pd
import pytest

from arena_dataset import DatasetError, load
from tests.support.exports import rows_of, run, write_rows

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # pandas is changing how it treats dates.


def frame_of(path, **options):
    return pd.read_json(path, lines=True, **options)


@pytest.fixture
def match(night, archive, tmp_path):
    return lambda name: write_rows(
        tmp_path / "match.jsonl", [row for row in rows_of(archive) if row["match_id"] == night.ids[name]]
    )


@pytest.mark.parametrize(
    ("saved", "said"),
    [
        (lambda path: "".join(json.dumps(row, indent=2) + "\n" for row in rows_of(path)), "pretty-printed.*jq -c"),
        (lambda path: json.dumps(rows_of(path), indent=2), "JSON array.*jq -c"),
        (lambda path: frame_of(path).to_csv(), "this is CSV"),
        (lambda path: frame_of(path).to_json(), "a whole table.*lines=True"),
        (lambda path: frame_of(path).to_json(orient="split"), "a whole table.*lines=True"),
        (lambda path: frame_of(path).to_json(orient="records", lines=True), r"action is \d\.0.*saved by pandas"),
    ],
    ids=["pretty", "array", "CSV", "columns", "split", "lines"],
)
@pytest.mark.parametrize("skip_torn", [False, True])
def test_the_loader_names_the_cause(match, tmp_path, saved, said, skip_torn):
    (tmp_path / "saved.jsonl").write_text(saved(match("resigned")))
    with pytest.raises(DatasetError, match=said):
        list(load(tmp_path / "saved.jsonl", skip_torn=skip_torn))


def test_the_commands_name_pandas_and_its_advice_works(match, tmp_path):
    original, saved = match("person"), tmp_path / "saved.jsonl"
    frame_of(original).to_json(saved, orient="records", lines=True)
    for command in (["verify"], ["import"], ["export", "-o", tmp_path / "out.parquet"]):
        ran = run(*command, saved)
        assert (ran.status > 0, "saved by pandas" in ran.output) == (True, True)
    frame_of(original, dtype=False, convert_dates=False).to_json(saved, orient="records", lines=True)
    assert run("verify", saved).status == 0


def test_a_proof_with_a_syntax_error_is_called_that(night, exported, tmp_path):
    proof = shutil.copytree(exported, tmp_path / "night") / "proof.json"
    text = json.dumps(json.loads(proof.read_text()), indent=2)
    proof.write_text(text, "utf-16")
    assert run("verify", proof, "--data", night.data).status == 0
    proof.write_text(text.replace('",\n', '"\n', 1))
    renamed = shutil.copy(proof, tmp_path / "signed.json")
    for status, *arguments in (
        (1, proof.parent),
        (2, proof),
        (2, proof, "--require", "pass"),
        (2, renamed, "--trust", night.server.url),
    ):
        ran = run("verify", *arguments)
        assert (ran.status, "is not valid JSON: Expecting ',' delimiter: line 3" in ran.output) == (status, True)


def test_the_proof_is_found_in_a_folder_that_was_zipped_by_hand(night, exported, tmp_path):
    shutil.copytree(exported, tmp_path / "zipped" / "night")
    (tmp_path / "zipped" / "__MACOSX").mkdir()
    packed = shutil.make_archive(tmp_path / "night", "zip", tmp_path / "zipped")
    reply = run("verify", packed, "--data", night.data, "--json").json
    assert (reply["ok"], [proof["status"] for proof in reply["proofs"]]) == (True, ["verified"])
