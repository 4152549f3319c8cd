"""What only a real process shows: its imports, signals, pipes and terminal."""

import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from earmark.cli import speakers

EARMARK = [sys.executable, "-m", "earmark"]


def imported_by(*words):
    done = subprocess.run([sys.executable, "-X", "importtime", *EARMARK[1:], *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-500:]
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_help_imports_nothing_heavy():
    modules = imported_by("--help")
    assert "typer" in modules
    assert not modules & {"numpy", "soundfile", "onnxruntime", "huggingface_hub", "fastapi", "sqlite3"}


@pytest.mark.parametrize("engine", ["gmm", "neural"])
def test_identify_imports_only_what_it_needs(cli, workspace, model, engine):
    choice = ["--engine", engine, "--model", str(model)]
    assert cli("enroll", "ada", "ada1.wav", *choice).exit_code == 0
    unwanted = {"scipy", "sklearn", "av", "onnx", "huggingface_hub", "matplotlib", "rich", "torch"}
    assert not imported_by("identify", "ada2.wav", *choice) & unwanted


def test_ctrl_c_exits_cleanly(workspace):
    os.mkfifo("slow.wav")
    with subprocess.Popen([*EARMARK, "compare", "slow.wav", "ada1.wav"], stderr=subprocess.PIPE, text=True) as process:
        with Path("slow.wav").open("wb"):  # returns once the command has opened the other end
            process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1] == "earmark: interrupted\n"
    assert process.returncode == 130


@pytest.mark.parametrize("words", [["models"], ["models", "--json"]])
def test_output_that_cannot_be_written_never_looks_like_a_verdict(words):
    reader, writer = os.pipe()
    os.close(reader)
    closed = subprocess.run([*EARMARK, *words], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (closed.returncode, closed.stderr) == (141, b"")
    if Path("/dev/full").exists():
        with Path("/dev/full").open("w") as disk:
            full = subprocess.run([*EARMARK, *words], stdout=disk, stderr=subprocess.PIPE)
        assert (full.returncode, full.stderr) == (2, b"earmark: error: No space left on device\n")


def test_a_fault_of_our_own_is_an_error_too(cli, monkeypatch):
    monkeypatch.setattr(speakers.options, "open_recognizer", lambda *arguments: 1 / 0)
    result = cli("speakers")
    assert result.exit_code == 2
    assert result.stderr.startswith("earmark: error: unexpected ZeroDivisionError")


def test_bars_go_to_the_terminal_and_results_to_the_pipe():
    script = """
from earmark.cli import output
output.BAR_AFTER_S = 0
with output.progress() as report:
    report("[b]Working", 1, 2)
    output.say("result")
"""
    screen, terminal = pty.openpty()
    done = subprocess.run(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    )
    os.write(terminal, b"end")
    assert done.stdout == b"result\n"
    assert b"[b]Working" in os.read(screen, 1 << 16)
    os.close(screen)
    os.close(terminal)
