"""The systemd unit, and the Dockerfile's steps as far as they run without an engine or a network."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import httpx
import pytest

ROOT = Path(__file__).parents[1]


def test_the_unit_passes_systemds_own_check():
    if not shutil.which("systemd-analyze"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs systemd-analyze")
    done = subprocess.run(
        ["systemd-analyze", "verify", ROOT / "deploy/earmark.service"], capture_output=True, text=True
    )
    assert done.returncode == 0 and "earmark.service" not in done.stderr, done.stderr


def test_what_the_dockerfile_copies_installs_and_serves_from_its_volume(tmp_path):
    lines = [line.partition(" ")[::2] for line in (ROOT / "Dockerfile").read_text().splitlines() if line[:1].isalpha()]
    steps, allowed = dict(lines), (ROOT / ".dockerignore").read_text().split()
    for *sources, target in (shlex.split(words) for verb, words in lines if verb == "COPY"):
        (folder := tmp_path / target.lstrip("/")).mkdir(parents=True, exist_ok=True)
        for source in sources:
            assert f"!{source}" in allowed
            shutil.copytree(ROOT / source, folder, dirs_exist_ok=True) if (ROOT / source).is_dir() else shutil.copy(
                ROOT / source, folder
            )
    install = next(shlex.split(words) for verb, words in lines if verb == "RUN" and "pip install" in words)
    place, _, extras = next(each for each in install if "[" in each).rstrip("]").partition("[")
    project = tmp_path / place.lstrip("/")
    assert (
        set(extras.split(","))
        <= tomllib.loads((project / "pyproject.toml").read_text())["project"]["optional-dependencies"].keys()
    )
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=project, check=True, capture_output=True
    )
    zipfile.ZipFile(next(project.glob("dist/*.whl"))).extractall(tmp_path / "site")

    settings = dict(each.split("=") for each in steps["ENV"].split())
    assert steps["USER"] not in ("0", "root") and all(each.startswith(steps["VOLUME"]) for each in settings.values())
    environment = os.environ | {name: f"{tmp_path}{path}" for name, path in settings.items()}
    environment["PYTHONPATH"] = str(tmp_path / "site")
    command = [sys.executable, "-m", *json.loads(steps["ENTRYPOINT"]), *json.loads(steps["CMD"])]
    assert "EARMARK_TOKEN" in subprocess.run(command, env=environment, capture_output=True, text=True).stderr
    on_loopback = [*command, "--host", "127.0.0.1", "--port", "0"]
    with subprocess.Popen(
        on_loopback, env=environment | {"EARMARK_TOKEN": "t" * 16}, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            url = next(word for line in server.stderr for word in line.split() if word.startswith("http://127"))
            assert httpx.get(f"{url}/page/main.js", trust_env=False, timeout=60).status_code == 200
        finally:
            server.terminate()
    assert Path(environment["EARMARK_DB"]).is_file()
