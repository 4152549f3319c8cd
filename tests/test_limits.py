"""The stated limits, in a process whose memory and processor time the system caps."""

import resource
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from media import with_wav_sizes

from earmark.audio import MAX_CLIP_S, load

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the cap on memory")

MEMORY_BYTES = 1 << 30
PROCESSOR_S = 120  # only so that a runaway ends


def capped(*words):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_S, PROCESSOR_S))

    command = [sys.executable, "-m", "earmark", *words, "--engine", "gmm"]
    return subprocess.run(command, capture_output=True, text=True, preexec_fn=cap)


@pytest.fixture
def enrolled(cli, workspace, monkeypatch):
    monkeypatch.setenv("EARMARK_THREADS", "1")
    assert cli("enroll", "ben", "ben1.wav", "ben2.wav", "--engine", "gmm").exit_code == 0


def test_the_longest_clip_is_identified(enrolled):
    soundfile.write("longest.wav", np.resize(load("ben3.wav").samples, int(MAX_CLIP_S * 16_000)), 16_000)
    done = capped("identify", "longest.wav")
    assert done.stdout.startswith("longest.wav: ben ("), done.stderr


def test_what_is_past_the_limits_is_refused(enrolled, workspace):
    header = (workspace / "ben3.wav").read_bytes()[:44]
    for name, claimed_bytes in {"stated.wav": 2 * 10**9, "unstated.wav": 0}.items():
        with (workspace / name).open("wb") as file:
            file.write(with_wav_sizes(header, claimed_bytes + 36, claimed_bytes))
            file.truncate(44 + 2 * 10**9)  # 17 hours of silence, which take no room on the disk
    soundfile.write("wide.wav", np.zeros((100, 65)), 16_000)
    soundfile.write("fast.wav", np.zeros(100), 10**9)
    done = capped("identify", "stated.wav", "unstated.wav", "wide.wav", "fast.wav")
    causes = ["limit of 30 minutes", "limit of 30 minutes", "65 channels", "sample rate"]
    assert done.returncode == 2
    assert [cause in line for cause, line in zip(causes, done.stderr.splitlines(), strict=True)] == [True] * 4
