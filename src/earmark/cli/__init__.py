"""The `earmark` command. Its modules import only Typer at the top, and the rest where it is used."""

import gc
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from earmark.cli.failures import Guarded

START_UP_S = 1.0

# Help panel -> command -> "module:attribute" in this package: a function, or a Typer for a group.
COMMANDS = {
    "Recognise": {
        "demo": "demo:demo",
        "enroll": "enroll:enroll",
        "identify": "recognise:identify",
        "verify": "recognise:verify",
        "compare": "recognise:compare",
        "embed": "embed:embed",
    },
    "Recordings": {
        "timeline": "timeline:timeline",
        "cut": "cut:cut",
        "listen": "listen:listen",
        "enhance": "enhance:enhance",
        "index": "archive:index",
        "search": "archive:search",
        "discover": "discover:app",
    },
    "Manage": {
        "speakers": "speakers:app",
        "forget": "speakers:forget",
        "models": "models:app",
        "serve": "serve:serve",
        "wyoming": "wyoming:wyoming",
    },
    "Measure and train": {
        "evaluate": "evaluate:evaluate",
        "recipe": "recipe:app",
        "calibrate": "calibrate:calibrate",
        "train": "train:app",
    },
}


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"earmark {version('earmark')}")
        raise typer.Exit


def _earmark(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Tells who is speaking, in noise.

    Examples:
      earmark demo
      earmark enroll ada ada1.wav ada2.m4a
      earmark identify call.wav

    Exit status: 0 done or accepted, 1 not accepted, 2 error.
    """


def build_app(only: str | None = None) -> typer.Typer:
    """The whole application or, for a quick start, just the command that is about to run."""
    app = typer.Typer(
        cls=Guarded,
        callback=_earmark,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    entries = {name: (panel, target) for panel, commands in COMMANDS.items() for name, target in commands.items()}
    for name in [only] if only in entries else entries:
        panel, target = entries[name]
        module, attribute = target.split(":")
        command = getattr(import_module(f"{__name__}.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=panel)
        else:
            app.command(name, rich_help_panel=panel)(command)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command, then exit with its status."""
    words = sys.argv[1:] if arguments is None else arguments
    build_app(words[0] if words else None)(arguments, prog_name="earmark")


def run() -> None:
    """`main` as a process of its own, which need not collect garbage while it imports or exits: that costs 15%."""
    gc.disable()
    started = threading.Timer(START_UP_S, gc.enable)
    started.daemon = True
    started.start()
    try:
        main()
    finally:
        gc.freeze()
