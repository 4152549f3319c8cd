import json
from pathlib import Path

import pytest

from earmark import audio


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_index_then_enrol_then_search(cli, workspace, model, monkeypatch):
    monkeypatch.setenv("EARMARK_MODEL", str(model))
    Path("recordings/broken.wav").write_text("no audio")
    done = cli("index", "recordings", "meeting.mp3", "--json")
    problem, summary = lines(done)
    assert (done.exit_code, Path(problem["file"]).name, problem["code"]) == (2, "broken.wav", "bad_audio")
    assert (summary["new"], summary["unreadable"]) == (4, 1)

    cli("enroll", "ben", "ben1.wav", "ben2.wav")
    hits = lines(cli("search", "ben", "--json"))
    assert [each["llr"] for each in hits] == sorted((each["llr"] for each in hits), reverse=True)
    assert sorted(Path(each["file"]).name for each in hits) == ["ben-noisy.wav", "meeting.mp3", "meeting.mp3"]
    first = min((each for each in hits if each["file"].endswith(".mp3")), key=lambda each: each["start"])
    ada_s, ben_s = (audio.load(f"{name}4.wav").duration_s for name in ("ada", "ben"))
    assert (first["start"], first["end"]) == pytest.approx((ada_s, ada_s + ben_s), abs=0.7)
    assert lines(cli("search", "ben", "--json", "--top", 1)) == hits[:1]

    table = cli("search", "stereo.wav", "--channel", 0).stdout
    assert ("ada-noisy.wav" in table, "ben-noisy.wav" in table) == (True, False)
    assert "Erased 3 files" in cli("index", "--remove", "recordings").stdout
    assert cli("index", "--delete").exit_code == 0
    assert "there is no index" in cli("search", "ben").stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("search zoe", "zoe"),
        ("search absent.wav", "cannot open absent.wav"),
        ("search noise.wav", "no speech"),
        ("search ada --start 1", "sample clip"),
        ("index absent", "no folder or file absent"),
        ("index recordings --delete", "--remove takes one out"),
        ("index --remove", "needs a folder"),
    ],
)
def test_mistakes_get_one_line(cli, workspace, words, cause):
    cli("enroll", "ada", "ada1.wav", "--engine", "gmm")
    cli("index", "ada1.wav", "--engine", "gmm")
    done = cli(*words.split(), "--engine", "gmm")
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


def test_a_discovered_voice_is_searched_cut_enrolled_and_corrected_by_its_id(cli, workspace, model, monkeypatch):
    def records(*words):
        done = cli(*words, "--json")
        assert done.exit_code == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    monkeypatch.setenv("EARMARK_MODEL", str(model))
    records("index", "meeting.wav", "ben1.wav")
    ada, ben, cleo = dict.fromkeys(turn["speaker"] for turn in records("timeline", "meeting.wav"))
    [listed] = records("discover")
    assert (listed["voice"], listed["files"], listed["sample"].keys()) == (ben, 2, {"file", "start", "end"})
    assert len(records("discover", "--all")) == 3 and ben in cli("discover").stdout
    assert len({hit["file"] for hit in records("search", ben)}) == 2
    assert records("cut", ben, "-o", "out.wav")[0]["duration_s"] > 10
    assert records("enroll", "ben", "--voice", ben)[0]["added"] >= 2
    records("discover", "merge", cleo, ada)
    [moved] = records("discover", "move", "meeting.wav", "--start", 0, "--end", "0:02")
    assert {turn["speaker"] for turn in records("timeline", "meeting.wav")} == {moved["voice"], ada, "ben"}
    assert records("timeline", "meeting.wav", "--speakers", 3)[0]["speaker"] == "unknown-1"
