"""Fixtures for every test, and a home folder that is not the user's."""

import os
import shutil
import signal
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
