"""serve."""

from typing import Annotated

import typer

from earmark.cli import options
from earmark.cli.output import notice
from earmark.errors import MissingExtraError


def serve(
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen. Anything but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 picks a free one.")] = 8000,
    token: Annotated[
        str | None,
        typer.Option(envvar="EARMARK_TOKEN", help="The API token. Prefer the variable: others can see arguments."),
    ] = None,
    recognition_token: Annotated[
        str | None,
        typer.Option(envvar="EARMARK_RECOGNITION_TOKEN", help="A second token, which may only recognise."),
    ] = None,
    false_accept: options.FalseAccept = options.FALSE_ACCEPT,
    index_file: options.IndexFile = None,
    db: options.Db = None,
    engine: options.Engine = "auto",
    model: options.Model = None,
) -> None:
    """Start the HTTP service and its web page.

    Examples:
      earmark serve
      earmark serve --db voices.db --port 9000
    """
    try:
        from earmark.server import Server
    except ModuleNotFoundError as error:
        raise MissingExtraError(f"the service needs {error.name}: pip install 'earmark[server]'") from error

    with options.open_recognizer(db, engine, model, false_accept) as (voices, _):
        server = Server(
            voices, host=host, port=port, token=token, recognition_token=recognition_token, index=index_file
        )
        notice(f"serving {voices.store.path} with the {voices.engine.name} engine at {server.url} (Ctrl-C stops it)")
        server.run_until_stopped()
