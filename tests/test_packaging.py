"""The package works once installed, away from the checkout."""

import ast
import json
import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from uv import find_uv_bin

ROOT = Path(__file__).parents[1]


def run(*words, **environment):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, done.stderr
    return done.stdout


def uv(*words):
    """Offline, with the build backend and the dependencies that are installed here."""
    return run(find_uv_bin(), *words, "--offline", "--no-build-isolation", "--python", sys.executable)


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_enrols_and_identifies(workspace, origin):
    if origin == "wheel":
        uv("build", ROOT, "--out-dir", "dist")  # by way of the source distribution
        (package,) = Path("dist").glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("not a git checkout")
    site = workspace / "site"
    uv("pip", "install", package, "--no-deps", "--target", site)

    assert run(sys.executable, "-c", "import earmark; print(earmark.__file__)", PYTHONPATH=str(site)).startswith(
        str(site)
    )
    command, clips = site / "bin" / "earmark", site / "earmark" / "demo" / "clips"
    run(command, "enroll", "ada", *(clips / "ada" / f"{n}.opus" for n in (1, 2, 3)), PYTHONPATH=str(site))
    assert json.loads(run(command, "identify", "ada4.wav", "--json", PYTHONPATH=str(site)))["speaker"] == "ada"


def test_every_import_is_a_declared_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    requirements = [
        *project["dependencies"],
        *(r for extra in project["optional-dependencies"].values() for r in extra),
    ]
    declared = {re.match(r"[\w-]+", requirement)[0] for requirement in requirements}
    # Parts of FastAPI and of distributed, which pin them; torch is installed by hand, to retrain one file.
    implied = {"starlette", "pydantic", "anyio", "dask", "cloudpickle", "torch", "earmark", *sys.stdlib_module_names}
    imported = set()
    for source in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(source.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    providers = packages_distributions()
    undeclared = {
        module
        for module in imported - implied
        if not declared & {name.lower().replace("_", "-") for name in providers.get(module, [module])}
    }
    assert not undeclared
