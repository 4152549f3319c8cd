"""Runs the examples in README.md and docs/. CONTRIBUTING.md gives the rules."""

import re
import shlex
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from typer.main import get_command

from earmark import errors
from earmark.cli import build_app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"(?P<skip><!-- not run\b[^\n]*-->\s*)?^```(?P<language>\w*)\n(?P<code>.*?)^```$", re.M | re.S)


def prose_of(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def commands_under(command, words=()):
    yield words, command
    for name, child in getattr(command, "commands", {}).items():
        yield from commands_under(child, (*words, name))


@pytest.fixture(scope="module")
def commands():
    return dict(commands_under(get_command(build_app())))


def command_lines(code):
    """The arguments of each `earmark` in a shell block, wherever it stands in a pipeline, and the line's comment."""
    for line in code.replace("\\\n", " ").splitlines():
        if found := re.search(r"(?:^\s*|\| )(?:\S*bin/)?earmark (.*)", line):
            words = shlex.split(found[1], comments=True)
            end = next((i for i, word in enumerate(words) if word in ("|", ">", "<", "&", "&&")), len(words))
            yield words[:end], line.partition(" # ")[2]


def run_python(code, source, names):
    """A comment after `print(...)` is what that line prints, with … for any text."""
    printed = defaultdict(list)
    names["print"] = lambda *values: printed[sys._getframe(1).f_lineno].append(" ".join(map(str, values)))
    exec(code, names)
    for number, line in enumerate(source.splitlines(), 1):
        if said := re.fullmatch(r"\s*print\(.*\)  # (.*)", line):
            assert re.fullmatch(re.escape(said[1]).replace("…", ".*"), "; ".join(printed[number])), (line, printed)


def run_command(cli, words, comment):
    result = cli(*words)
    assert result.exit_code == ("exits with 1" in comment), (words, result.stderr)
    for said in re.findall(r'"(.*?)"', comment):
        assert said in result.stdout, (words, result.stdout)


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
                run_python(code, block["code"], names)
        elif block["language"] in ("sh", "bash"):
            for words, comment in command_lines(block["code"]):
                check_usage(words, commands)
                if not block["skip"]:
                    run_command(cli, words, comment)


def test_the_readme_holds_without_the_network(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("demo", "--save", ".", "--engine", "gmm").exit_code == 0
    [source] = (each["code"] for each in BLOCK.finditer(PAGES[0].read_text("utf-8")) if each["language"] == "python")
    source = source.replace('"voices.db"', '"voices.db", engine="gmm"')
    run_python(compile(source, "the README", "exec"), source, {})


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose_of(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose_of(target), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], (
                file,
                anchor,
            )


def test_examples_in_the_help_are_real(commands):
    for command in commands.values():
        for words, _ in command_lines(command.help or ""):
            check_usage(words, commands)


def test_the_reference_lists_every_error():
    reference = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    listed = set(re.findall(r"^\| `(\w+Error)` \| `(\w+)`", reference, re.M))
    assert listed == {
        (each.__name__, each.code) for each in vars(errors).values() if each in errors.EarmarkError.__subclasses__()
    }


def test_the_reference_lists_every_command(commands):
    reference = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    assert [path for path in commands if len(path) == 1 and f"`{path[0]}" not in reference] == []
