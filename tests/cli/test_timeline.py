import json
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile


@pytest.fixture
def run(cli, workspace, model, monkeypatch):
    monkeypatch.setenv("EARMARK_MODEL", str(model))
    return cli


def records(done):
    assert done.exit_code == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def pcm(file):
    return soundfile.read(file, dtype="int16")[0].tobytes()


def test_from_no_store_to_a_named_transcript(run):
    assert "unknown-3" in run("timeline", "meeting.mp3", "--picture", "turns.png").stdout
    assert Path("turns.png").exists() and not Path("default.db").exists()
    assert run("timeline", "meeting.mp3", "--enroll", "unknown-1=ada", "--enroll", "unknown-9=x").exit_code == 2
    assert not Path("default.db").exists()
    found = records(run("timeline", "meeting.mp3", "--enroll", "unknown-1=ada", "--enroll", "unknown-2=ben", "--json"))
    assert [turn["speaker"] for turn in found] == ["ada", "ben", "unknown-3"] * 2
    run("timeline", "-", "--transcript", "meeting.srt", "-o", "named.srt", stdin=Path("meeting.mp3").read_bytes())
    assert "ben: I am waiting" in Path("named.srt").read_text()
    run("timeline", "stereo.wav", "--by-channel", "-o", "call.rttm")
    assert {tuple(line.split()[2::5]) for line in Path("call.rttm").read_text().splitlines()} == {
        ("1", "ada"),
        ("2", "ben"),
    }
    one, several = records(run("identify", "ben1.wav", "meeting.wav", "--json"))
    assert (one["speaker"], one["quality"]["several_voices"], several["quality"]["several_voices"]) == (
        "ben",
        False,
        True,
    )


def test_summary_and_paragraphs(run):
    talks = records(run("timeline", "meeting.mp3", "--summary", "--json", "--speakers", 2))
    assert len(talks) == 2 and sum(each["share"] for each in talks) == pytest.approx(1)
    assert "Interruptions" in run("timeline", "meeting.mp3", "--summary").stdout
    run("timeline", "meeting.mp3", "--transcript", "meeting.srt", "-o", "named.txt")
    assert Path("named.txt").read_text().startswith("unknown-1: I would like to ask about my order.\n\nunknown-2: I am")


def test_cutting_from_a_timeline_and_from_hits(run):
    run("enroll", "ben", "ben1.wav", "ben2.wav")
    run("index", "meeting.wav")
    listings = [run(*words, "--json").stdout for words in (("timeline", "meeting.mp3"), ("search", "ben"))]
    ways = [(["meeting.mp3", "ben"], None), (["ben"], None), (["meeting.mp3", "ben", "--from", "-"], listings[0])]
    lengths_s = []
    for words, stdin in (*ways, (["--from", "-"], listings[1])):
        lengths_s += [records(run("cut", *words, "-o", "out.flac", "--force", "--json", stdin=stdin))[0]["duration_s"]]
        (result,) = records(run("identify", "out.flac", "--json"))
        assert (result["speaker"], result["quality"]["several_voices"]) == ("ben", False)
    assert min(lengths_s) > 0.9 * max(lengths_s)
    assert "holds audio" in run("cut", "meeting.mp3", "ben", "-o", "ada1.wav").stderr
    assert "it has unknown-1, ben" in run("cut", "meeting.mp3", "zed", "-o", "new.wav").stderr
    assert "search --json" in run("cut", "--from", "meeting.srt", "-o", "new.wav").stderr


def test_a_mistyped_store_is_reported(run):
    assert "no store at typo.db" in run("timeline", "ada1.wav", "--db", "typo.db").stderr


def test_enrolling_from_ranges(run):
    (added,) = records(run("enroll", "ada", "meeting.wav", "--range", "0-2", "--range", "0:02-0:04", "--json"))
    assert added["added"] == 2 and added["speech_s"] <= 4
    for wrong in ("5", "a-b", "4-2"):
        assert run("enroll", "ada", "meeting.wav", "--range", wrong).exit_code == 2


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--format", "csv", "-o", "meeting.wav"], "one of the inputs"),
        (["--transcript", "meeting.srt", "-o", "meeting.srt"], "one of the inputs"),
        (["--transcript", "speakers.csv"], "not a transcript"),
        (["-o", "turns.doc"], "--format"),
        (["--picture", "turns.doc"], ".png"),
        (["--json", "--format", "csv"], "choose one"),
        (["--speakers", "2", "--max-speakers", "3"], "not both"),
        (["--format", "txt"], "without a transcript"),
        (["--summary", "-o", "talk.rttm"], "a summary cannot"),
        (["--transcript", "meeting.srt", "-o", "named.csv"], "a transcript cannot"),
        (["--enroll", "ada"], "unknown-1=ada"),
    ],
)
def test_mistakes_are_named_before_any_work(run, words, cause):
    done = run("timeline", "meeting.wav", *words)
    assert done.exit_code == 2 and cause in done.stderr


def test_listening_to_a_pipe(run):
    assert run("listen", stdin=b"").exit_code == 2
    run("enroll", "ada", "ada1.wav", "ada2.wav")
    updates = records(run("listen", "--json", stdin=pcm("ada4.wav") + b"\0"))
    assert [each["end"] for each in updates[:3]] == [0.5, 1.0, 1.5] and updates[5]["speaker"] == "ada"
    for file in ("ada4.wav", "ada2.m4a"):
        assert "not raw PCM" in run("listen", "-", stdin=Path(file).read_bytes()).stderr
    for coding in ("<f4", ">i2"):
        samples = np.frombuffer(pcm("ada4.wav"), "<i2") / (32768 if "f" in coding else 1)
        assert "not raw PCM" in run("listen", stdin=samples.astype(coding).tobytes()).stderr
    assert "not raw PCM" in run("listen", stdin=Path("meeting.mp3").read_bytes()[500:]).stderr
    bytewise = (np.frombuffer(pcm("ada4.wav"), "<i2") >> 8).astype(np.int8)
    assert "not raw PCM" in run("listen", stdin=bytewise.tobytes()).stderr
    assert "the stream has a sample rate of 44 Hz" in run("listen", "--rate", 44, stdin=b"").stderr


def test_listening_to_a_microphone_until_it_is_unplugged(run, monkeypatch):
    class Microphone:
        def __init__(self, rate, *, device, **settings):
            assert (rate, device) == (16_000, 3)
            self.rest = pcm("ada4.wav")

        def __enter__(self):
            return self

        def __exit__(self, *error):
            pass

        def read(self, frames):
            if not self.rest:
                raise ConnectionError("Device unavailable")
            chunk, self.rest = self.rest[: 2 * frames], self.rest[2 * frames :]
            return chunk, False

    run("enroll", "ada", "ada1.wav", "ada2.wav")
    monkeypatch.setitem(
        sys.modules, "sounddevice", SimpleNamespace(RawInputStream=Microphone, PortAudioError=ConnectionError)
    )
    done = run("listen", "--device", "3")
    assert "  ada  " in done.stdout and "cannot record from the microphone: Device unavailable" in done.stderr
    monkeypatch.setitem(sys.modules, "sounddevice", None)
    assert "earmark[microphone]" in run("listen", "--device", "3").stderr
