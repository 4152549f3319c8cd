import csv
import io
import os
from pathlib import Path

import pytest

from earmark.audio.overwriting import check_output
from earmark.errors import InputError
from earmark.plumbing.atomic import write_text
from earmark.plumbing.csv_text import csv_text


def test_an_input_is_never_the_output_under_any_name(tmp_path):
    source = tmp_path / "in.wav"
    source.touch()
    (tmp_path / "soft.wav").symlink_to(source)
    (tmp_path / "hard.wav").hardlink_to(source)
    (tmp_path / "old.wav").touch()
    for name in ("in.wav", "soft.wav", "hard.wav", f"../{tmp_path.name}/in.wav"):
        with pytest.raises(InputError, match="one of the inputs"):
            check_output(tmp_path / name, [b"audio", None, str(source)])
    check_output(tmp_path / "old.wav", [source, tmp_path / "gone.wav"])


def test_targets_that_cannot_be_written(tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        check_output(tmp_path, [])
    with pytest.raises(InputError, match="no folder"):
        check_output(tmp_path / "missing" / "out.wav", [])


def test_an_output_keeps_its_link_and_its_permissions(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    write_text(tmp_path / "link", "new")
    assert ((tmp_path / "real").read_text(), (tmp_path / "real").stat().st_mode & 0o777) == ("new", 0o600)


@pytest.fixture
def run(cli, workspace):
    cli("enroll", "ada", "ada1.wav", "--engine", "gmm")
    cli("index", "ada1.wav", "--engine", "gmm", "--index", "other")
    return lambda words: cli(*words.split(), *["--engine", "gmm"] * words.startswith("timeline"))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_no_command_writes_over_voices_or_recordings_or_in_the_wrong_form(run, workspace):
    Path("words.json").write_text('{"segments": []}')
    before = contents(workspace)
    for words, cause in {
        "timeline ada2.wav --format csv -o other": "database",
        "timeline ada2.wav --format csv -o default.db": "inputs",
        "timeline ada2.wav --format csv -o default.db.index": "inputs",
        "timeline ada2.wav --format csv -o ben1.wav": "holds audio",
        "timeline ada2.wav --json -o x.srt": "does not belong",
        "timeline ada2.wav --transcript words.json --format vtt -o x.srt": "does not belong",
        "enhance ada1.wav ada2.wav": "holds audio",
        "enhance ada1.wav other --force": "database",
    }.items():
        done = run(words)
        assert (done.exit_code, cause in done.stderr) == (2, True), words
    assert contents(workspace) == before
    assert run("enhance ada1.wav ada2.wav --force").exit_code == 0


@pytest.mark.parametrize("words", ["timeline ada2.wav -o turns.csv", "speakers export ada backup"])
def test_a_full_disk_leaves_what_was_there_and_a_retry_works(run, workspace, monkeypatch, words):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    Path("turns.csv").write_text("earlier")
    before = contents(workspace)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert "No space left" in run(words).stderr
    assert contents(workspace) == before
    assert run(words).exit_code == 0


def test_csv_cells_stay_text_and_numbers_stay_numbers():
    formulas, plain = ["=1+1", "@ada", "-2+3", " =A1", "\tada"], ["-3.5", "-5 dB", "-", "Lovelace, Ada", '"ada"']
    assert list(csv.reader(io.StringIO(csv_text([formulas, plain, [-1.5, None]])))) == [
        [f"'{cell}" for cell in formulas],
        plain,
        ["-1.5", ""],
    ]
