"""With the models in place, no command goes online. strace watches, so native code counts too."""

import os
import shutil
import socket
import subprocess
import sys

import pytest

from earmark.cli import COMMANDS

SESSION = """
--version
models
demo --engine gmm
enroll --from speakers.csv
identify recordings call.wav ada2.m4a
identify call.wav --engine subband
identify call.wav --engine svm
verify ada call.wav
compare ada1.wav ada2.wav
timeline call.wav
cut call.wav ada -o cut.wav
listen -
enhance call.wav enhanced.wav
index recordings
search ada
discover
embed call.wav
speakers
evaluate voices --out report --enrol-files 2 --resamples 0
calibrate --reset
forget ben
"""
# `serve` and `wyoming` are servers that the user asks for; the other two take minutes on a large corpus.
LEFT_OUT = {"serve", "wyoming", "train", "recipe"}
RUN_SESSION = """
import sys
from earmark.cli import main
for line in sys.argv[1].strip().splitlines():
    try:
        main(line.split())
    except SystemExit as exit:
        assert exit.code in (0, 1), line
"""


@pytest.fixture
def attempts(tmp_path):
    """Runs Python as a user would, and gives its calls that name an internet address. Every connect is made to fail."""
    if not shutil.which("strace"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs strace")
    # Some libraries keep quiet in CI, and this process has told the others to.
    environment = {name: os.environ[name] for name in os.environ if name == "PATH" or name.startswith("EARMARK_")}
    (tmp_path / "home").mkdir()
    log = tmp_path / "calls"
    strace = ["strace", "-f", "--seccomp-bpf", "-o", log, "-e", "trace=connect,sendto,sendmsg,sendmmsg"]

    def run(script, *arguments, **variables):
        done = subprocess.run(
            [*strace, "-e", "inject=connect:error=ENETUNREACH", sys.executable, "-c", script, *arguments],
            env=environment | {"HOME": str(tmp_path / "home")} | variables,
            input=bytes(32_000),
            capture_output=True,
        )
        assert done.returncode == 0, done.stderr.decode()[-1000:]
        return [line for line in log.read_text().splitlines() if "AF_INET" in line]

    return run


@pytest.fixture
def hub_url():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}"


def test_no_command_goes_online_or_leaves_a_tracker_behind(
    attempts, workspace, model, hub_url, tmp_path, segmenter_file
):
    commands = {name for panel in COMMANDS.values() for name in panel}
    assert commands - {line.partition(" ")[0] for line in SESSION.splitlines()} == LEFT_OUT
    cache = segmenter_file.parents[1]
    assert attempts(RUN_SESSION, SESSION, EARMARK_MODEL=str(model), HF_ENDPOINT=hub_url, EARMARK_CACHE=cache) == []
    left = [str(path.relative_to(tmp_path)) for path in (tmp_path / "home").rglob("*") if path.is_file()]
    assert [path for path in left if not any(owner in path for owner in ("earmark", "matplotlib", "fontconfig"))] == []


def test_a_built_in_engine_fetches_no_segmenter(attempts, workspace, hub_url):
    session = "timeline call.wav --engine gmm\nindex call.wav --engine gmm"
    assert attempts(RUN_SESSION, session, HF_ENDPOINT=hub_url, EARMARK_CACHE="empty") == []


def test_with_no_model_the_hub_is_tried_once_and_nothing_else(attempts, workspace, hub_url):
    """This also shows that the watch sees a connection when there is one."""
    session = "compare ada1.wav ada2.wav\n" * 2
    (attempt,) = attempts(RUN_SESSION, session, HF_ENDPOINT=hub_url, EARMARK_CACHE="empty")
    assert f"htons({hub_url.rpartition(':')[2]})" in attempt
