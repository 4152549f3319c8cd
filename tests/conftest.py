"""Fixtures for every test, and a home folder that is not the user's."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from typer.testing import CliRunner

from earmark.cli import build_app  # earmark switches dependencies' telemetry off before any test imports them

SHARED = Path(__file__).parents[2] / "shared"


def pytest_configure(config):
    """One home for the whole run, so that the optimised network is built once. Workers and children inherit it."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell starts background jobs with Ctrl-C ignored
    if hasattr(config, "workerinput"):
        return
    home = tempfile.TemporaryDirectory(prefix="earmark-tests-")
    config.add_cleanup(home.cleanup)
    os.environ["TESTS_HUB"] = json.dumps({name: os.environ[name] for name in os.environ if name.startswith("HF_")})
    for name in list(os.environ):
        if name.startswith(("EARMARK_", "HF_", "HUGGINGFACE_", "XDG_")) or name in ("FORCE_COLOR", "GITHUB_ACTIONS"):
            del os.environ[name]
    os.environ.update(HOME=home.name, USERPROFILE=home.name, EARMARK_CACHE=f"{home.name}/cache", HF_HUB_OFFLINE="1")
    # Test workers share the cores.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")


@pytest.fixture(scope="session")
def shared():
    """The folder of real recordings and the test network."""
    if not SHARED.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs the real recordings in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def model(shared):
    return shared / "models" / "campplus.onnx"


@pytest.fixture(scope="session")
def segmenter_file(tmp_path_factory):
    """Fetched from the real hub. It is kept apart, so that other tests use the built-in detector on any machine."""
    folder, settings = tmp_path_factory.mktemp("hub"), json.loads(os.environ["TESTS_HUB"])
    environment = {name: value for name, value in os.environ.items() if name != "HF_HUB_OFFLINE"} | settings
    environment |= {"EARMARK_CACHE": str(folder), "HF_HUB_CACHE": str(folder / "empty")}
    script = "from earmark.network import hub; print(hub.fetch(hub.SEGMENTER))"
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    if done.returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs the hub: {done.stderr.splitlines()[-1]}")
    return Path(done.stdout.strip())


@pytest.fixture(scope="session")
def segmenter(segmenter_file):
    from earmark.network.segmenter import SegmenterNetwork
    from earmark.timeline.segmenters import NeuralSegmenter

    return NeuralSegmenter(SegmenterNetwork(segmenter_file))


@pytest.fixture(scope="session")
def cli():
    """Runs the command in this process: cli("identify", path, stdin=b"") has .exit_code, .stdout and .stderr."""

    def run(*words, stdin=None):
        return CliRunner().invoke(build_app(words[0] if words else None), list(map(str, words)), input=stdin)

    return run


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    """A folder of audio files to read; support/examples.py lists them."""
    from examples import make_examples

    return make_examples(tmp_path_factory.mktemp("examples"))


@pytest.fixture
def workspace(examples, tmp_path, monkeypatch):
    """Work in a copy of the examples, with a store of one's own that does not exist yet."""
    folder = shutil.copytree(examples, tmp_path / "workspace")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("EARMARK_DB", str(folder / "default.db"))
    return folder
