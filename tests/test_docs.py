"""Runs the examples in README.md and docs/. CONTRIBUTING.md gives the rules."""

import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

from earmark.cli import build_app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?P<skip><!-- not run\b[^\n]*-->\s*)?^```(?P<language>\w*)\n(?P<code>.*?)^```$", re.M | re.S)


def commands_under(command, words=()):
    yield words, command
    for name, child in getattr(command, "commands", {}).items():
        yield from commands_under(child, (*words, name))


@pytest.fixture(scope="module")
def commands():
    return dict(commands_under(get_command(build_app())))


def command_lines(code):
    """The arguments of each `earmark` in a shell block, wherever it stands in a pipeline."""
    for line in code.replace("\\\n", " ").splitlines():
        if found := re.search(r"(?:^\s*|\| )(?:\S*bin/)?earmark (.*)", line):
            words = shlex.split(found[1], comments=True)
            yield words[: next((i for i, word in enumerate(words) if word in ("|", ">", "<", "&", "&&")), len(words))]


def check_usage(words, commands):
    path = max((path for path in commands if tuple(words[: len(path)]) == path), key=len)
    assert path or words[0].startswith("-"), f"no such command: {words}"
    known = {name for option in commands[path].params for name in (*option.opts, *option.secondary_opts)}
    assert {word.partition("=")[0] for word in words if word.startswith("--")} <= {*known, "--help"}, words


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, workspace, cli, commands, model, monkeypatch):
    monkeypatch.setenv("EARMARK_MODEL", str(model))
    monkeypatch.setenv("XDG_DATA_HOME", str(workspace / "data"))
    names = {"__name__": "example"}
    for block in BLOCK.finditer(page.read_text(encoding="utf-8")):
        if block["language"] == "python":
            code = compile(block["code"], f"an example in {page.name}", "exec")
            if not block["skip"]:
                exec(code, names)
        elif block["language"] in ("sh", "bash"):
            for words in command_lines(block["code"]):
                check_usage(words, commands)
                if not block["skip"]:
                    result = cli(*words)
                    assert result.exit_code in (0, 1), (words, result.stderr)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)", BLOCK.sub("", page.read_text(encoding="utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_examples_in_the_help_are_real(commands):
    for command in commands.values():
        for words in command_lines(command.help or ""):
            check_usage(words, commands)


def test_the_reference_lists_every_command(commands):
    reference = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    assert [path for path in commands if len(path) == 1 and f"`{path[0]}" not in reference] == []
