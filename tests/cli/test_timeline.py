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
    assert [turn["speaker"] for turn in found] == ["ada", "ben", "unknown-1"] * 2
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
