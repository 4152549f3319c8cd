"""The core commands, as users type them, with the built-in engine."""

import json
import os
import shutil

import numpy as np
import pytest

from earmark.audio import Audio, load, write
from earmark.calibration import DEFAULT_FALSE_ACCEPT
from earmark.cli import options


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture(scope="module")
def store(cli, examples, tmp_path_factory):
    path = tmp_path_factory.mktemp("verbs") / "voices.db"
    assert cli("enroll", "--from", examples / "speakers.csv", "--db", path, "--engine", "gmm").exit_code == 0
    return path


@pytest.fixture
def enrolled(workspace, store):
    shutil.copy(store, os.environ["EARMARK_DB"])
    write("silence.wav", Audio(np.zeros(32_000), 16_000))


def test_identify_prints_the_documented_json_and_keeps_notices_off_stdout(cli, enrolled):
    result = cli("identify", "ada4.wav", "cleo4.wav", "silence.wav", "--json", "--top", "1")
    ada, cleo, silence = records(result)
    assert result.exit_code == 0
    assert len(result.stderr.splitlines()) == 1
    assert "using the built-in gmm engine" in result.stderr
    assert (ada["file"], ada["decision"], ada["speaker"], ada["engine"]) == ("ada4.wav", "match", "ada", "gmm")
    assert ada["candidates"] == [{"speaker": "ada", "llr": ada["llr"]}]
    assert {"speech_s", "snr_db"} <= ada["quality"].keys()
    assert (cleo["decision"], cleo["speaker"]) == ("unknown", None)
    assert (silence["decision"], silence["speaker"]) == ("no_speech", None)


def test_one_bad_file_in_a_folder_gets_its_line_and_the_others_their_results(cli, enrolled, workspace):
    (workspace / "voices/ada/ada2.wav").write_text("not audio")
    (workspace / "voices/ada/.DS_Store").write_text("junk")
    result = cli("identify", "voices/ada", "--json")
    assert result.exit_code == 2
    assert [(r["file"][-8:], r.get("speaker"), "error" in r) for r in records(result)] == [
        ("ada1.wav", "ada", False),
        ("ada2.wav", None, True),
        ("ada3.wav", "ada", False),
    ]
    table = cli("identify", "voices/ada")
    assert (table.exit_code, table.stdout.count("match")) == (2, 2)
    assert "ada2.wav is not audio" in table.stderr


def test_a_path_that_cannot_be_looked_at_stops_no_other(cli, enrolled):
    result = cli("identify", "x" * 300, "ben4.wav", "--json")
    assert [("error" in r, r.get("speaker")) for r in records(result)] == [(True, None), (False, "ben")]


def test_standard_input_channels_and_times(cli, enrolled, workspace):
    assert cli("identify", "-", stdin=(workspace / "ada2.m4a").read_bytes()).stdout.startswith("-: ada (")
    assert cli("identify", "stereo.wav", "--channel", "1").stdout.startswith("stereo.wav: ben (")
    assert cli("identify", "meeting.wav", "--start", "0:05.5", "--end", "9").stdout.startswith("meeting.wav: ben (")


def test_a_stricter_rate_raises_the_threshold(cli, enrolled):
    usual, strict = (
        records(cli("identify", "ada4.wav", "--json", *more))[0] for more in ([], ["--false-accept", "1e-4"])
    )
    assert strict["threshold"] > usual["threshold"]
    assert options.FALSE_ACCEPT == DEFAULT_FALSE_ACCEPT


@pytest.mark.parametrize("words", [("verify", "ada"), ("compare", "ada1.wav")])
@pytest.mark.parametrize(("file", "status"), [("ada4.wav", 0), ("ben4.wav", 1), ("silence.wav", 1)])
def test_the_exit_status_is_the_verdict(cli, enrolled, words, file, status):
    result = cli(*words, file, "--json")
    assert (result.exit_code, records(result)[0]["accepted"]) == (status, status == 0)
    assert cli(*words, file).stdout.startswith("not accepted" if status else "accepted")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("verify nobody ada1.wav", "nobody"),
        ("verify ada gone.wav", "gone.wav"),
        ("identify ada1.wav --engine best", "choose from"),
        ("identify ada1.wav --false-accept 5", "between 0 and 1"),
        ("identify ada1.wav --channel 3", "no channel 3"),
        ("identify ada1.wav --db ada2.wav", "ada2.wav"),
        ("identify ada1.wav --engine auto --model ada2.wav", "ada2.wav"),
        ("enroll ada", "give a name and audio files"),
        ("enroll ada1.wav ada2.wav", "the name first"),
        ("compare ada1.wav ada2.wav --db typo.db", "no store"),
        ("enroll ada --from voices", "--from"),
        ("enroll --from ada1.wav", "not UTF-8"),
        ("enroll dan silence.wav", "no speech"),
        ("speakers rename ada ben", "ben"),
        ("forget nobody", "nobody"),
    ],
)
def test_errors_are_one_line_and_status_2(cli, enrolled, words, cause):
    result = cli(*words.split(), *([] if "--engine" in words else ["--engine", "gmm"]))
    (line,) = result.stderr.splitlines()
    assert (result.exit_code, result.stdout) == (2, "")
    assert line.startswith("earmark: error: ")
    assert cause in line
    assert "unexpected" not in line


@pytest.mark.parametrize("words", ["identify ada1.wav", "verify ada ada1.wav", "speakers", "forget ada"])
def test_reading_a_missing_store_creates_nothing(cli, workspace, words):
    result = cli(*words.split(), "--db", "new/voices.db")
    assert result.exit_code == 2
    assert "voices.db" in result.stderr
    assert not (workspace / "new").exists()


@pytest.mark.parametrize("words", ["enroll --from", "index", "speakers export ada", "evaluate voices --out"])
def test_an_empty_argument_does_not_stand_for_the_working_folder(cli, enrolled, words):
    result = cli(*words.split(), "")
    assert result.exit_code == 2
    assert "is empty" in result.stderr


def test_a_pipe_named_by_its_path_can_be_read_twice(cli, workspace):
    reader, writer = os.pipe()
    write(f"{workspace}/short.flac", load("ada1.wav", end_s=2, rate=8000))
    os.write(writer, (workspace / "short.flac").read_bytes())
    os.close(writer)
    result = cli("enroll", "ada", f"/dev/fd/{reader}", "--range", "0-1", "--range", "1-2", "--force", "--json")
    os.close(reader)
    assert records(result)[0]["added"] == 2


def test_enrolling_again_changes_nothing_and_force_takes_silence(cli, enrolled):
    assert [(r["added"], r["repeated"]) for r in records(cli("enroll", "--from", "voices", "--json"))] == [(0, 3)] * 2
    assert cli("enroll", "ada", "silence.wav", "--force").stdout.startswith("ada: 1 recording added; ")


def test_a_manifest_gives_only_its_enroll_rows_and_survives_a_bad_one(cli, workspace):
    rows = "ada1.wav;ada;enroll\ngone.wav;ada;enroll\nada2.wav;ada;test\nben1.wav;ben;background\n"
    (workspace / "roles.csv").write_text("path;speaker;role\n" + rows)
    result = cli("enroll", "--from", "roles.csv")
    assert result.exit_code == 2
    assert "gone.wav" in result.stderr
    assert [(r["speaker"], r["recordings"]) for r in records(cli("speakers", "--json"))] == [("ada", 1)]


def test_managing_speakers(cli, enrolled, workspace):
    name = "[red]zoë[/red]"
    assert cli("speakers", "rename", "ada", name).exit_code == 0
    assert name in cli("speakers").stdout
    first, *others = records(cli("speakers", "recordings", name, "--json"))
    assert cli("speakers", "drop", name, first["id"]).exit_code == 0
    assert records(cli("speakers", "recordings", name, "--json")) == others
    assert "ada2.wav" in cli("speakers", "recordings", name).stdout
    assert cli("speakers", "export", name, "backup").exit_code == 0
    np.testing.assert_allclose(load(min((workspace / "backup").iterdir())).samples, load("ada2.wav").samples, atol=1e-4)
    assert cli("forget", name).exit_code == 0
    assert [r["speaker"] for r in records(cli("speakers", "list", "--json"))] == ["ben"]


def test_a_store_named_before_the_subcommand_is_the_one_changed(cli, enrolled, store):
    shutil.copy(store, "other.db")
    assert cli("speakers", "--db", "other.db", "rename", "ada", "eve").exit_code == 0
    assert "eve" in cli("speakers", "--db", "other.db").stdout
    assert "eve" not in cli("speakers").stdout


def test_file_names_cannot_drive_the_terminal(cli, enrolled):
    name = os.fsdecode(b"\x1b[2J\n\xff.wav")
    shutil.copy("ada4.wav", name)
    for files in ([name], [name, name]):
        assert r"\x1b[2J\n\udcff.wav" in cli("identify", *files).stdout
    assert records(cli("identify", name, "--json"))[0]["file"] == name
